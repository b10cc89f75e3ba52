#include "sim/engine/administration/event_log.hpp"

#include <fmt/core.h>

#include <iterator>

#include "sim/output/csv.hpp"

namespace egret {

void EventLog::add(const JobRequest& job, std::string_view event, std::string_view detail) {
  const Workload& workload = replay_.workload();
  fmt::format_to(std::back_inserter(rows_), "{},{},{},{},{}\n", csv_number(workload.origin + replay_.now()),
                 job.user ? csv_text(workload.users[*job.user]) : "", csv_text(workload.job_names[job.id]), event,
                 csv_text(detail));
}

void EventLog::on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) {
  switch (event) {
    case JobEvent::kAccepted:
      return add(job, "accepted", job.queue ? "in queue " + std::string(replay_.workload().queues[*job.queue]) : "");
    case JobEvent::kRefused:
      return add(job, "refused", reason);
    case JobEvent::kStarted:
      return add(job, "started", "");
    case JobEvent::kEnded:
      return add(job, "ended", "");
    case JobEvent::kKilled:
      return add(job, "killed", "it reached its time limit");
    case JobEvent::kRequeued:
      return add(job, "requeued", reason);
    case JobEvent::kFailed:
      return add(job, "failed", reason);
  }
}

}  // namespace egret
