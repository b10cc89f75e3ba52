#include "sim/explain/past_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "models/core/error.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/shapes_file.hpp"
#include "sim/output/stored_run.hpp"

namespace egret {
namespace {

using ShapesByJob = std::map<std::string, const JobShape*, std::less<>>;

std::vector<PastJob> read_past_jobs(const std::filesystem::path& file, const Cluster& cluster,
                                    const ShapesByJob& shapes, std::size_t first_id) {
  const CsvTable table(file);
  const std::size_t name = table.column("job_id"), user = table.column("user"), node_class = table.column("node_class"),
                    submit = table.column("submission_time"), limit = table.column("requested_time"),
                    memory = table.column("memory_per_core"), search = table.column("search_time"),
                    start = table.column("starting_time"), finish = table.column("finish_time"),
                    estimate = table.column("estimate"), ranges = table.column("allocated_resources"),
                    state = table.column("final_state"), width = table.column("requested_number_of_resources"),
                    attempts = table.column("attempts");
  const bool has_checkpoints = std::ranges::count(table.header(), "saved_time") > 0;
  std::vector<PastJob> jobs;
  jobs.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto text = [&](std::size_t column) { return std::string(table.text(row, column)); };
    const auto number = [&](std::size_t column) { return table.number(row, column); };
    const auto whole = [&](std::size_t column, double most) {
      return std::llround(std::clamp(number(column), 0.0, most));
    };
    CoreSet cores = parse_allocation(table.text(row, ranges), cluster).value_or(CoreSet());
    if (cores.empty() || number(start) < number(submit) || number(finish) < number(start)) {
      throw InputError("{}:{}: this job's cores or times are not as Egret wrote them; run the simulation again",
                       file.string(), row + 2);
    }
    JobRequest request{static_cast<JobId>(first_id + row), std::max(1, static_cast<int>(whole(width, 1e9))),
                       number(submit), number(limit)};
    request.memory_per_core = whole(memory, 1e18 / request.cores);
    if (const auto shape = shapes.find(table.text(row, name)); shape != shapes.end()) request.shape = shape->second;
    // The search time is kept in single precision, so it may seem a little longer than the wait.
    const Seconds granted = std::clamp(number(start) - number(search), number(submit), number(start));
    jobs.push_back({text(name), text(user), text(node_class), request, request.submit, granted, number(start),
                    number(finish), number(estimate), std::move(cores), text(state),
                    static_cast<int>(whole(attempts, 1e9))});
    jobs.back().slowdown =
        std::ranges::count(table.header(), "bounded_slowdown") > 0
            ? number(table.column("bounded_slowdown"))
            : std::max(1.0, (number(finish) - number(submit)) / std::max(10.0, jobs.back().run_time()));
    if (has_checkpoints) jobs.back().saved_time = number(table.column("saved_time"));
  }
  return jobs;
}

Calendar read_calendar(const std::filesystem::path& file, const Cluster& cluster) {
  const CsvTable table(file);
  std::set<int> on_request;
  std::vector<Calendar::Entry> entries;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto number = [&](std::string_view column) { return table.number(row, table.column(column)); };
    const auto whole = [&](std::string_view column) { return static_cast<int>(std::clamp(number(column), 0.0, 1e9)); };
    entries.push_back(
        {whole("reservation"), whole("first_node"), whole("last_node") + 1, number("from"), number("until")});
    if (std::ranges::count(table.header(), "on_request") > 0 && whole("on_request") > 0)
      on_request.insert(entries.back().id);
  }
  Calendar calendar(std::move(entries));
  for (const int id : on_request) calendar.fence_in(id, cluster.node_count());
  return calendar;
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
  PastSchedule schedule{read_stored_cluster(folder), {}};
  const auto shapes =
      run_wrote(folder, kShapesName) ? read_shapes(folder / kShapesName, schedule.shapes) : ShapesByJob();
  schedule.jobs = read_past_jobs(folder / "jobs.csv", schedule.cluster, shapes, 0);
  if (run_wrote(folder, "reservations.csv"))
    schedule.calendar = read_calendar(folder / "reservations.csv", schedule.cluster);
  if (run_wrote(folder, "events.csv")) read_admissions(folder / "events.csv", schedule);
  if (run_wrote(folder, "node_failures.csv")) read_node_outages(folder / "node_failures.csv", schedule);
  if (run_wrote(folder, "attempts.csv")) {
    schedule.lost_attempts = read_past_jobs(folder / "attempts.csv", schedule.cluster, shapes,
                                            schedule.jobs.size() + schedule.outages.size());
    for (PastJob& attempt : schedule.lost_attempts) attempt.admitted = attempt.granted;  // Its job does the waiting.
  }
  return schedule;
}

}  // namespace egret
