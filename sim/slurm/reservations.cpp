#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <chrono>
#include <cmath>

#include "models/core/error.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMaxReservations = 10'000;
constexpr std::size_t kMaxRepeats = 200'000;  ///< Over all reservations.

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

bool has_flag(const Record& record, std::string_view names) {
  return std::ranges::any_of(record["flags"].list(), [&](const std::string& flag) { return is_among(flag, names); });
}

void note_flags(const Record& record, Remarks& remarks) {
  constexpr std::string_view kSettled =
      "ALL_NODES DAILY FLEX HOURLY IGNORE_JOBS MAGNETIC MAINT NO_HOLD_JOBS* OVERLAP PART_NODES REPLACE_DOWN SPEC_NODES "
      "STATIC* TIME_FLOAT USER_DELETE WEEKDAY WEEKEND WEEKLY";
  for (const std::string& flag : record["flags"].list()) {
    if (!is_among(flag, kSettled)) remarks.add_unmodelled("Flags=" + flag);
  }
}

std::vector<NodeId> read_reserved_nodes(const Record& record, const NodesByName& known, Remarks& remarks) {
  const Field& list = record.at("Nodes");
  std::vector<NodeId> nodes;
  if (has_flag(record, "ALL_NODES") || list.is("ALL")) {
    for (NodeId node = 0; node < std::ssize(known); ++node) nodes.push_back(node);
    return nodes;
  }
  for (const std::string& name : list.hosts()) {
    if (const auto node = known.find(name); node != known.end()) {
      nodes.push_back(node->second);
    } else {
      remarks.add("the platform lacks these reserved nodes", name);
    }
  }
  return nodes;
}

/// From the pairs of NodeName and CoreIDs, or else from CoreCnt if that is less than the nodes have.
std::map<NodeId, int> read_reserved_cores(const Record& record, std::vector<NodeId> nodes, const NodesByName& known,
                                          const Cluster& cluster) {
  std::map<NodeId, int> cores;
  std::int64_t all = 0;
  const auto count = record["corecnt"].limit().value_or(0);
  // Slurm counts cores there, and a node may count threads.
  const double cpus = sacct::parse_count(sacct::resource(record["tres"].value, "cpu")).value_or(0);
  const int threads = count > 0 ? std::max(1, static_cast<int>(std::min(cpus / count, 1024.0))) : 1;
  const std::vector<std::string> names = nonempty_cells(record["nodename"].value, ' ');
  const std::vector<std::string> ids = nonempty_cells(record["coreids"].value, ' ');
  if (names.size() != ids.size()) record.head.fail("each NodeName in it needs its CoreIDs; export it again");
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Field& field = record["coreids"];
    const Field own{field.name, ids[index], field.where};
    const auto node = known.find(names[index]);
    if (node != known.end() && !own.is_unset())
      cores[node->second] =
          threads * static_cast<int>(Field{own.name, '[' + own.value + ']', own.where}.hosts().size());
  }
  for (const NodeId node : nodes) all += cluster.classes()[cluster.class_of_node(node)].real_cores();
  const std::int64_t asked = std::int64_t{count} * threads;
  if (names.empty() && asked > 0 && asked < all) {
    std::ranges::sort(nodes);
    for (std::size_t index = 0; index < nodes.size(); ++index)
      cores[nodes[index]] = static_cast<int>(std::max<std::int64_t>(
          1, (asked + std::ssize(nodes) - 1 - static_cast<std::int64_t>(index)) / std::ssize(nodes)));
  }
  std::erase_if(cores, [&](const auto& own) {
    return own.second >= cluster.classes()[cluster.class_of_node(own.first)].real_cores();
  });
  return cores;
}

/// "now+90minutes", as it was typed to make the reservation. Nothing for a date.
std::optional<Seconds> read_time_ahead(const Field& field) {
  if (!boost::istarts_with(field.value, "now")) return std::nullopt;
  const std::string rest = field.value.substr(std::min<std::size_t>(4, field.value.size()));
  const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  for (const auto& [names, unit] :
       {std::pair{"second*", 1.0}, {"minute*", 60.0}, {"hour*", kHour}, {"day*", kDay}, {"week*", 7 * kDay}}) {
    if (digits == rest.size() || is_among(rest.substr(digits), names))
      return parse_number(rest.substr(0, digits)).value_or(0) * unit;
  }
  field.fail("write it like now+60minutes");
}

/// scontrol shows the start as it was at the time of the listing, which it does not show.
Seconds read_floating(const Record& record, const LogSpan& log, Remarks& remarks) {
  if (const auto ahead = read_time_ahead(record.at("StartTime"))) return *ahead;
  const Seconds start = log.zone.instant(read_date(record.at("StartTime"))) - log.zero;
  const auto [first, last] = log.first_and_last.value_or(std::pair(start, start));
  remarks.add(fmt::format("these float, and are taken to be listed at the log's {} submission; StartTime=now+60minutes "
                          "says how far ahead they are",
                          start > last ? "last" : "first"),
              record.head.value);
  return std::max(0.0, start - (start > last ? last : first));
}

/// Its times on the log's clock. One that repeats is listed with its next time, so if that lies after the log, it held
/// throughout.
std::vector<std::pair<Seconds, Seconds>> read_times(const Record& record, const LogSpan& log, std::size_t most) {
  constexpr Seconds kLeastHorizon = 30 * kDay;
  const Seconds from = read_date(record.at("StartTime"));
  const Seconds until = read_date(record.at("EndTime"));
  if (until <= from) record.at("EndTime").fail("this is not after StartTime; correct it");
  const auto on_clock = [&](Seconds date) { return log.zone.instant(date) - log.zero; };
  if (!has_flag(record, "HOURLY DAILY WEEKLY WEEKDAY WEEKEND") || !log.first_and_last)
    return {{on_clock(from), on_clock(until)}};

  const auto [first, last] = *log.first_and_last;
  const Seconds period = has_flag(record, "HOURLY") ? kHour : has_flag(record, "WEEKLY") ? 7 * kDay : kDay;
  const bool skips_weekends = has_flag(record, "WEEKDAY");
  const bool skips_weekdays = has_flag(record, "WEEKEND");
  const double turns = std::floor((first - on_clock(until)) / period) - 1;
  const Seconds horizon = last + std::max(kLeastHorizon, last - first);
  std::vector<std::pair<Seconds, Seconds>> times;
  for (Seconds shift = period * (on_clock(from) > last ? turns : std::max(0.0, turns));
       on_clock(from + shift) <= horizon; shift += period) {
    const std::chrono::weekday day(std::chrono::sys_days(std::chrono::days(static_cast<int>((from + shift) / kDay))));
    const bool is_weekend = day == std::chrono::Saturday || day == std::chrono::Sunday;
    if (shift != 0 && (is_weekend ? skips_weekends : skips_weekdays)) continue;
    if (times.size() == most)
      record.head.fail(
          fmt::format("the reservations come more than the limit of {} times; shorten the log", kMaxRepeats));
    if (!times.empty() && on_clock(from + shift) <= times.back().second) {
      times.back().second = on_clock(until + shift);
    } else {
      times.emplace_back(on_clock(from + shift), on_clock(until + shift));
    }
  }
  if (times.empty()) times.emplace_back(on_clock(from), on_clock(until));
  return times;
}

std::vector<std::string> read_owners(const Field& field, Remarks& remarks) {
  std::vector<std::string> names = field.list();
  if (std::erase_if(names, [](const std::string& name) { return name.starts_with('-'); }) > 0) {
    remarks.add_unmodelled(field.name + " that are excluded");
  }
  return names;
}

}  // namespace

NodesByName nodes_by_name(const Cluster& cluster) {
  NodesByName nodes;
  for (NodeId node = 0; node < cluster.node_count(); ++node) nodes.emplace(cluster.node_name(node), node);
  return nodes;
}

std::vector<std::pair<NodeId, NodeId>> node_ranges(std::vector<NodeId> nodes) {
  std::ranges::sort(nodes);
  std::vector<std::pair<NodeId, NodeId>> ranges;
  for (const NodeId node : nodes) {
    if (ranges.empty() || ranges.back().second < node) ranges.emplace_back(node, node);
    ranges.back().second = node + 1;
  }
  return ranges;
}

std::vector<AdvanceReservation> read_reservations(const std::filesystem::path& file, const Cluster& cluster,
                                                  std::vector<std::string>& notices, const LogSpan& log) {
  const NodesByName nodes = nodes_by_name(cluster);
  std::size_t repeats = 0;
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
    note_flags(record, remarks);
    const std::vector<NodeId> own = read_reserved_nodes(record, nodes, remarks);
    AdvanceReservation reservation{.name = record.head.value,
                                   .nodes = node_ranges(own),
                                   .on_request = true,
                                   .is_flexible = has_flag(record, "FLEX"),
                                   .is_magnetic = has_flag(record, "MAGNETIC"),
                                   .cores = read_reserved_cores(record, own, nodes, cluster)};
    if (has_flag(record, "TIME_FLOAT")) {
      reservation.floats_ahead = read_floating(record, log, remarks);
    } else {
      const auto times = read_times(record, log, kMaxRepeats - repeats + 1);
      std::tie(reservation.from, reservation.until) = times.front();
      reservation.repeats.assign(times.begin() + 1, times.end());
      repeats += reservation.repeats.size();
    }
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
