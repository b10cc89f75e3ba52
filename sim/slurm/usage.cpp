#include <algorithm>

#include "models/core/error.hpp"
#include "sim/slurm/accounting.hpp"
#include "sim/slurm/parsable.hpp"
#include "sim/slurm/remarks.hpp"
#include "sim/workload/cells.hpp"

namespace egret::slurm {
namespace {

Member* member_in(Account& account, const std::string& user, const Record& row) {
  const Field* const partition = row.find("partition");
  const auto [first, end] = account.members.equal_range(user);
  const auto member = std::find_if(first, end, [&](const auto& entry) {
    return partition == nullptr || entry.second.partition == partition->value;
  });
  return member != end ? &member->second : nullptr;
}

}  // namespace

void read_usage(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  const std::vector<Record> rows = read_parsable(file, "Account|User|RawUsage", "sshare --all --parsable2");
  if (site.accounts.empty())
    throw InputError("{}: usage needs the accounts; give site.associations too", file.string());
  Remarks remarks(file.filename().string());
  std::map<std::string_view, double> account_totals;
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (const Record& row : rows) {
    const std::string& user = row.at("User").value;
    const Field* const partition = row.find("partition");
    if (!seen.emplace(row.at("Account").value, user, partition != nullptr ? partition->value : "").second)
      row.at("Account").fail("this association is listed twice; remove one, or add --partition to sshare");
    const auto usage = static_cast<double>(row.at("RawUsage").integer(0, std::int64_t{1} << 62));
    const auto account = site.accounts.find(row.at("Account").value);
    Member* const member = account != site.accounts.end() ? member_in(account->second, user, row) : nullptr;
    if (member != nullptr) {
      member->usage = usage;
    } else if (account != site.accounts.end() && user.empty()) {
      account_totals[account->first] = usage;
    } else {
      remarks.add("site.associations lacks these, so their usage counts only in their account's",
                  user.empty() ? row.at("Account").value : user);
    }
  }
  // An account's figure includes all below it, and what users who have left once used.
  std::map<std::string_view, double> below;
  for (const auto& [name, account] : site.accounts) {
    for (const auto& [user, member] : account.members) below[name] += member.usage;
    below[account.parent] += account_totals[name];
  }
  for (auto& [name, account] : site.accounts) account.usage = std::max(0.0, account_totals[name] - below[name]);
  remarks.append_to(notices);
}

}  // namespace egret::slurm
