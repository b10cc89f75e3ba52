#include "sim/explain/past_schedule.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/output/csv.hpp"

namespace egret {
namespace {

Cluster read_past_cluster(const std::filesystem::path& file) {
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  root.format_version(1);
  constexpr int kMostCores = 1 << 30;
  std::vector<NodeClass> classes;
  int cores = 0;
  for (const JsonField& field : root.at("classes").items()) {
    NodeClass& nodes = classes.emplace_back(NodeClass{field.at("name").text()});
    nodes.cores = static_cast<int>(field.at("cores").integer(1, kMostCores));
    nodes.count = static_cast<int>(field.at("count").integer(1, (kMostCores - cores) / nodes.cores));
    nodes.speed = field.at("speed").positive_number();
    if (const JsonField memory = field.at("memory"); !memory.is_null()) {
      nodes.memory = static_cast<Bytes>(memory.number(0, 0x1p62));
    }
    cores += nodes.total_cores();
  }
  if (classes.empty() || classes.size() > Cluster::kMaxClasses)
    root.fail("the classes are damaged; run the simulation again");
  Cluster cluster(std::move(classes));
  cluster.set_reference_speed(root.at("reference_speed").positive_number());
  return cluster;
}

/// Reads "0-3 8", split where one class ends. Empty if it is anything else, or names a core that the cluster lacks.
CoreSet read_core_ranges(std::string_view text, const Cluster& cluster) {
  CoreSet cores;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    CoreId first = -1;
    next = std::from_chars(next, end, first).ptr;
    CoreId last = first;
    if (next != end && *next == '-') next = std::from_chars(next + 1, end, last).ptr;
    if (first < 0 || last < first || last >= cluster.core_count()) return {};
    if (next != end && *next != ' ') return {};
    if (next != end) ++next;
    for (; first <= last; first = cores.back().end) {
      cores.push_back({first, std::min(last + 1, cluster.class_cores(cluster.class_of_core(first)).end)});
    }
  }
  return cores;
}

void read_past_jobs(const std::filesystem::path& file, PastSchedule& schedule) {
  const CsvTable table(file);
  const std::size_t name = table.column("job_id"), user = table.column("user"), node_class = table.column("node_class"),
                    submit = table.column("submission_time"), limit = table.column("requested_time"),
                    memory = table.column("memory_per_core"), search = table.column("search_time"),
                    start = table.column("starting_time"), finish = table.column("finish_time"),
                    estimate = table.column("estimate"), ranges = table.column("allocated_resources"),
                    state = table.column("final_state"), attempts = table.column("attempts");
  schedule.jobs.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto text = [&](std::size_t column) { return std::string(table.text(row, column)); };
    const auto number = [&](std::size_t column) { return table.number(row, column); };
    const auto whole = [&](std::size_t column, double most) {
      return std::llround(std::clamp(number(column), 0.0, most));
    };
    CoreSet cores = read_core_ranges(table.text(row, ranges), schedule.cluster);
    if (cores.empty() || number(start) < number(submit) || number(finish) < number(start)) {
      throw InputError("{}:{}: this job's cores or times are not as Egret wrote them; run the simulation again",
                       file.string(), row + 2);
    }
    JobRequest request{static_cast<JobId>(row), 0, number(submit), number(limit), whole(memory, 0x1p62)};
    for (const CoreRange& range : cores) request.cores += range.size();
    // The search time is kept in single precision, so it may seem a little longer than the wait.
    const Seconds granted = std::clamp(number(start) - number(search), number(submit), number(start));
    schedule.jobs.push_back({text(name), text(user), text(node_class), request, request.submit, granted, number(start),
                             number(finish), number(estimate), std::move(cores), text(state),
                             static_cast<int>(whole(attempts, 1e9))});
  }
}

void read_admissions(const std::filesystem::path& file, PastSchedule& schedule) {
  const CsvTable table(file);
  const std::size_t name = table.column("job_id"), event = table.column("event"), time = table.column("time");
  std::map<std::string_view, Seconds> accepted;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (table.text(row, event) == "accepted") accepted.emplace(table.text(row, name), table.number(row, time));
  }
  for (PastJob& job : schedule.jobs) {
    const auto found = accepted.find(job.name);
    if (found != accepted.end()) job.admitted = std::clamp(found->second, job.request.submit, job.granted);
  }
}

void read_node_outages(const std::filesystem::path& file, PastSchedule& schedule) {
  const CsvTable table(file);
  const std::size_t node = table.column("node"), name = table.column("name"), from = table.column("from"),
                    until = table.column("until");
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const double last_node = schedule.cluster.node_count() - 1;
    const CoreRange cores =
        schedule.cluster.node_cores(static_cast<NodeId>(std::clamp(table.number(row, node), 0.0, last_node)));
    PastJob& outage = schedule.outages.emplace_back();
    outage.name = fmt::format("({} was down)", table.text(row, name));
    outage.cores = {cores};
    outage.admitted = outage.granted = outage.start = table.number(row, from);
    outage.finish = table.text(row, until).empty() ? kNever : table.number(row, until);
    outage.request = {static_cast<JobId>(schedule.jobs.size() + row), cores.size(), outage.start};
  }
}

}  // namespace

PastSchedule read_past_schedule(const std::filesystem::path& folder) {
  PastSchedule schedule{read_past_cluster(folder / "cluster.json"), {}};
  read_past_jobs(folder / "jobs.csv", schedule);
  if (exists(folder / "events.csv")) read_admissions(folder / "events.csv", schedule);
  if (exists(folder / "node_failures.csv")) read_node_outages(folder / "node_failures.csv", schedule);
  return schedule;
}

}  // namespace egret
