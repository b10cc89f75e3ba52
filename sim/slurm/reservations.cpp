#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "models/core/error.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMaxReservations = 10'000;
constexpr KeyTable kReservationKeys{
    .settled =
        "Accounts Comment CoreCnt CoreIDs Duration EndTime Features Flags NodeCnt NodeName Nodes PartitionName "
        "StartTime State TRES Users",
    .unmodelled = "AllowedPartitions BurstBuffer Groups Licenses MaxStartDelay QOS Watts"};

Seconds read_date(const Field& field) {
  // A bare number may be a year or a spreadsheet's day, unless it is as large as seconds since 1970 are.
  constexpr double kEarliestEpoch = 1e8;
  const auto time = sacct::parse_time(field.value);
  if (!time || parse_number(field.value).value_or(kEarliestEpoch) < kEarliestEpoch)
    field.fail("expected a date such as 2024-03-04T10:00:00; export it with SLURM_TIME_FORMAT unset");
  return *time;
}

/// True if it takes all nodes.
bool read_reservation_flags(const Record& record, Remarks& remarks) {
  bool takes_all = false;
  for (const std::string& flag : record["flags"].list()) {
    takes_all = takes_all || is_among(flag, "ALL_NODES");
    if (is_among(flag, "HOURLY DAILY WEEKLY WEEKDAY WEEKEND")) {
      remarks.add("these reservations repeat, and hold only at the time that is listed", record.head.value);
    } else if (!is_among(flag, "MAINT SPEC_NODES ALL_NODES PART_NODES STATIC* IGNORE_JOBS NO_HOLD_JOBS* USER_DELETE")) {
      remarks.add_unmodelled("Flags=" + flag);
    }
  }
  return takes_all;
}

std::vector<std::pair<NodeId, NodeId>> read_reserved_nodes(const Record& record, const NodesByName& known,
                                                           Remarks& remarks) {
  const Field& list = record.at("Nodes");
  if (read_reservation_flags(record, remarks) || list.is("ALL")) return {{0, static_cast<NodeId>(known.size())}};
  if (record.find("coreids") != nullptr)
    remarks.add("these reservations of single cores take whole nodes", record.head.value);
  std::vector<NodeId> nodes;
  for (const std::string& name : list.hosts()) {
    if (const auto node = known.find(name); node != known.end()) {
      nodes.push_back(node->second);
    } else {
      remarks.add("the platform lacks these reserved nodes", name);
    }
  }
  return node_ranges(std::move(nodes));
}

std::vector<std::string> read_owners(const Field& field, Remarks& remarks) {
  std::vector<std::string> names = field.list();
  if (std::erase_if(names, [](const std::string& name) { return name.starts_with('-'); }) > 0) {
    remarks.add_unmodelled(field.name + " that are excluded");
  }
  return names;
}

}  // namespace

std::vector<std::pair<NodeId, NodeId>> node_ranges(std::vector<NodeId> nodes) {
  std::ranges::sort(nodes);
  std::vector<std::pair<NodeId, NodeId>> ranges;
  for (const NodeId node : nodes) {
    if (ranges.empty() || ranges.back().second < node) ranges.emplace_back(node, node);
    ranges.back().second = node + 1;
  }
  return ranges;
}

std::vector<AdvanceReservation> read_reservations(const std::filesystem::path& file, const NodesByName& nodes,
                                                  std::vector<std::string>& notices) {
  std::vector<Line> lines = read_lines(file);
  if (lines.empty())
    throw InputError("{}: the file is empty; give the output of 'scontrol show reservation'", file.string());
  std::erase_if(lines, [](const Line& line) { return boost::iequals(line.text, "No reservations in the system"); });
  Remarks remarks(file.filename().string());
  std::vector<AdvanceReservation> reservations;
  std::set<std::string> names;
  for (const Record& record : parse_listing(lines, "ReservationName")) {
    if (record.head.value.empty()) record.head.fail("give it a name");
    if (!names.insert(record.head.value).second) record.head.fail("this reservation is listed twice; remove one");
    if (names.size() > kMaxReservations)
      record.head.fail(fmt::format("more than the limit of {} reservations", kMaxReservations));
    remarks.sort_out(record, kReservationKeys);
    AdvanceReservation reservation{.name = record.head.value,
                                   .from = read_date(record.at("StartTime")),
                                   .until = read_date(record.at("EndTime")),
                                   .nodes = read_reserved_nodes(record, nodes, remarks),
                                   .on_request = true};
    if (reservation.until <= reservation.from) record.at("EndTime").fail("this is not after StartTime; correct it");
    reservation.users = read_owners(record["users"], remarks);
    reservation.accounts = read_owners(record["accounts"], remarks);
    if (reservation.nodes.empty()) {
      remarks.add("these reservations have no node of the platform, and are passed over", reservation.name);
    } else {
      reservations.push_back(std::move(reservation));
    }
  }
  remarks.append_to(notices);
  return reservations;
}

}  // namespace egret::slurm
