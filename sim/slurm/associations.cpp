#include <algorithm>
#include <utility>

#include "models/core/error.hpp"
#include "sim/slurm/accounting.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/text/cells.hpp"

namespace egret::slurm {
namespace {

constexpr KeyTable kAssociationKeys{
    .settled =
        "AdminLevel Classification Comment Coordinator DefaultAccount DefaultQOS DefaultWCKey Description Fairshare "
        "Flags GrpCPUs GrpJobs GrpMemory GrpNodes GrpTRES MaxCPUs MaxCPUsPerJob MaxJobs MaxNodes MaxNodesPerJob "
        "MaxTRES "
        "MaxTRESPerJob MaxWall MaxWallDurationPerJob Organization Partition Priority QOS QosLevel Share Shares WCKeys",
    .unmodelled = kUnmodelledLimits,
    .is_zero_neutral = false};

/// Takes a value off `rest`, and the colon after it. One in no quotes may hold colons too, as in a time or in
/// gres/gpu:a100=2.
std::string take_dump_value(std::string_view& rest, const std::string& where) {
  rest = trimmed(rest);
  const bool is_quoted = rest.starts_with('\'') || rest.starts_with('"');
  for (std::size_t end = 0;; ++end) {
    end = std::min(rest.find(':', end), rest.size());
    const std::string_view value = trimmed(rest.substr(0, end));
    const std::string_view after = trimmed(rest.substr(std::min(end + 1, rest.size())));
    const bool is_in_gres = value.substr(value.find_last_of(",=") + 1).starts_with("gres/");
    const bool is_at_key = !after.empty() && std::isalpha(static_cast<unsigned char>(after.front())) != 0;
    const bool is_closed = value.size() > 1 && value.back() == rest.front();
    if (is_quoted ? is_closed : after.empty() || (is_at_key && !is_in_gres)) {
      rest = after;
      return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
    }
    if (after.empty()) throw InputError("{}: a quote is not closed, or text follows it; correct the line", where);
  }
}

/// KIND - 'NAME':KEY=VALUE:KEY='VALUE'
Record parse_dump_line(const Line& line) {
  const std::size_t dash = line.text.find('-');
  const std::string kind(trimmed(std::string_view(line.text).substr(0, dash)));
  if (dash == std::string::npos || !is_among(kind, "Cluster Parent Account User QOS")) {
    throw InputError(
        "{}: expected \"Cluster -\", \"Parent -\", \"Account -\" or \"User -\" at {}; give the file that 'sacctmgr "
        "dump' writes",
        line.where, quote(line.text));
  }
  std::string_view rest = std::string_view(line.text).substr(dash + 1);
  Record record{{kind, take_dump_value(rest, line.where), line.where}};
  if (record.head.value.empty()) record.head.fail("give it a name");
  while (!rest.empty()) {
    const std::size_t equals = rest.find('=');
    std::string name(trimmed(rest.substr(0, equals)));
    const char sign = name.ends_with('+') || name.ends_with('-') ? name.back() : '\0';
    if (sign != '\0') name.pop_back();
    if (equals == std::string_view::npos || name.empty() || leading_key(name + '=') != name)
      throw InputError("{}: expected KEY=VALUE at {}; correct the line", line.where, quote(rest));
    rest.remove_prefix(equals + 1);
    Field field{name, take_dump_value(rest, line.where), line.where};
    if (sign != '\0') {  // QOS+=a,b stands for QOS=+a,+b.
      for (const std::string& item : Field{name, std::exchange(field.value, ""), ""}.list())
        field.value += sign + item + ',';
    }
    if (!record.fields.emplace(field.key(), field).second) field.fail("this key is given twice; remove one");
  }
  return record;
}

void read_association(const Record& record, Association& association, Remarks& remarks) {
  constexpr std::int64_t kSharesOfParent = 0x7fffffff;  // As sacctmgr dumps Fairshare=parent.
  remarks.sort_out(record, kAssociationKeys);
  read_job_limits(record, association.limits, remarks);
  read_active_limits(record, "grp", "", association, remarks);
  for (const auto& [key, field] : record.fields) {
    if (key == "maxjobs") association.max_jobs_per_user = field.limit();
    if (key == "priority" && !field.is_unset()) association.priority = field.count(0, UINT32_MAX);
    if (key == "defaultqos") association.default_qos = field.value;
    if (is_among(key, "QOS QosLevel")) association.qos = field.list();
    if (is_among(key, "Fairshare Share Shares")) {
      const std::int64_t shares = field.is("parent") ? kSharesOfParent : field.count(0, UINT32_MAX);
      association.shares = shares == kSharesOfParent ? std::nullopt : std::optional(shares);
    }
  }
}

class TreeReader {
 public:
  TreeReader(Site& site, Remarks& remarks) : site_(site), remarks_(remarks) {
    site.accounts.clear();
    site.default_accounts.clear();
    site.accounts[parent_].is_exported = true;
  }

  void add(const Record& record) {
    const std::string kind = record.head.key();
    if (kind == "cluster") {
      if (std::exchange(has_cluster_, true)) record.head.fail("this is a second cluster; give the dump of one");
      read_association(record, site_.accounts.at("root"), remarks_);
    } else if (kind == "parent") {
      parent_ = record.head.value;
      if (!site_.accounts.contains(parent_)) record.head.fail("no Account line before this defines it; add one");
    } else if (kind == "account") {
      add_account(record);
    } else if (kind == "user") {
      add_member(record);
    } else {
      remarks_.add("these QOS are passed over, since only site.qos defines any", record.head.value);
    }
  }

 private:
  void add_account(const Record& record) {
    if (std::ssize(site_.associations("", parent_)) > Account::kMaxDepth)
      record.head.fail(fmt::format("more than the limit of {} accounts are above it", Account::kMaxDepth));
    const auto [entry, is_new] = site_.accounts.try_emplace(record.head.value);
    if (!is_new) record.head.fail("this account is defined twice; remove one");
    entry->second.parent = parent_;
    entry->second.is_exported = true;
    read_association(record, entry->second, remarks_);
  }

  void add_member(const Record& record) {
    const std::string& user = record.head.value;
    Member member;
    read_association(record, member, remarks_);
    if (const Field* partition = record.find("partition")) member.partition = partition->value;
    const Member* const twin = site_.find_member(user, parent_, member.partition);
    if (twin != nullptr && twin->partition == member.partition)
      record.head.fail("this user is in the account twice; remove one");
    site_.accounts.at(parent_).members.emplace(user, std::move(member));
    const Field* const usual = record.find("defaultaccount");
    site_.default_accounts.try_emplace(user, usual != nullptr ? usual->value : parent_);
  }

  Site& site_;
  Remarks& remarks_;
  std::string parent_ = "root";
  bool has_cluster_ = false;
};

}  // namespace

void read_associations(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  const std::vector<Line> lines = read_lines(file);
  if (lines.empty()) throw InputError("{}: the file is empty; give the one that 'sacctmgr dump' writes", file.string());
  Remarks remarks(file.filename().string());
  TreeReader tree(site, remarks);
  for (const Line& line : lines) tree.add(parse_dump_line(line));
  site.first_limit_counts = true;
  remarks.append_to(notices);
}

}  // namespace egret::slurm
