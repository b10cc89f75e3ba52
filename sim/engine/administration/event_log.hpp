#pragma once

#include <string>
#include <string_view>

#include "sim/engine/scheduler.hpp"

namespace egret {

/// events.csv: what the site would tell each user of their jobs.
class EventLog final : public Extension {
 public:
  explicit EventLog(Replay& replay) : replay_(replay) {}

  void add(const JobRequest& job, std::string_view event, std::string_view detail);

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  void report(Outcome& outcome) override { outcome.files["events.csv"] = std::move(rows_); }

 private:
  Replay& replay_;
  std::string rows_ = "time,user,job_id,event,detail\n";
};

}  // namespace egret
