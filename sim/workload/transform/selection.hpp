#pragma once

#include <optional>
#include <string_view>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// By JobId: the job's id in another workload, if it is there.
using NewIds = std::vector<std::optional<JobId>>;

/// Adds the dependencies, arrays and joint jobs of `from` to `to`. Returns how many jobs lose a predecessor.
std::int64_t copy_links(const Workload& from, const NewIds& new_id, Workload& to);
/// Replaces those of `to`.
void take_links(Workload& from, Workload& to);

/// The ascending ids of each name that several jobs have.
std::vector<std::vector<JobId>> jobs_of_one_name(const Workload& workload);

/// Call it after removing or reordering jobs, while each still has its old id. It makes ids equal positions again, and
/// lets names and dependencies follow. A dependency on a job that is gone is dropped and counted.
void renumber_jobs(Workload& workload);

/// Keeps the jobs [begin, end), and the skipped records that stand among them in the file.
void keep_jobs(Workload& workload, std::size_t begin, std::size_t end);

int widest_job(const Workload& workload);

/// Turns what a user types for an instant into seconds on a log's own clock.
struct LogDates {
  static LogDates of(const Workload& workload);

  /// Takes seconds, or a day or a time in the log's zone: "2024-03-04", "2024-03-04T10:00", "2024-03-04T1000". Anything
  /// else is an InputError, as is a date for a log that has none.
  Seconds on_clock(std::string_view text) const;

  std::optional<Seconds> zero = 0;  ///< The seconds since 1970 at which the clock read 0.
  TimeZone zone{};
  std::optional<std::pair<Seconds, Seconds>> first_and_last{};  ///< Of its submissions, on its clock.
};

/// The work of the jobs that can run, each up to its limit, over the work that the cluster could do between the first
/// submission and the last. Nothing if those are one instant. Jobs from before the export began do not count.
std::optional<double> offered_load(const Workload& workload, const Cluster& cluster);

/// Takes out of the jobs' shapes what the cluster does not describe, with a notice for each part.
void fit_shapes(Workload& workload, const Cluster& cluster, const Settings& settings);

/// Under `workload.feedback`, keeps what the log says of when its jobs ended. It comes before all transforms.
void note_feedback(Workload& workload, const Settings& settings);

/// Draws which jobs of a log are moldable or malleable.
void draw_flexible_jobs(Workload& workload, const Settings& settings, std::uint64_t seed);

/// For a job whose cores have been multiplied by `factor`: its nodes follow, each with as many GPUs as before.
void scale_shape(JobRequest& job, double factor, ShapeTable& shapes);

}  // namespace egret
