#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/core/random.hpp"
#include "sim/world/fault_plan.hpp"
#include "sim/world/world.hpp"

namespace egret {

/// Takes the nodes, the links or the scheduler down and brings them back as a plan says, and keeps the log of it.
/// Outages of one target that overlap or touch count as one.
class Outages : public Extension {
 public:
  struct Targets {
    std::string kind;  ///< "node", "link" or "scheduler".
    int count = 0;
    std::function<std::string(int)> name;
    std::function<void(int, bool up)> change;
  };

  Outages(World& world, const OutagePlan& plan, Targets targets);

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  /// KIND_failures.csv, `failures.KIND_failures` and `failures.KIND_downtime`.
  void report(Outcome& outcome) override;

 private:
  struct State {
    int causes = 0;  ///< The outages that hold it down.
    std::size_t log_entry = 0;
  };

  void fail(int target);
  void repair(int target);
  void plan_random_failure();
  void fail_at_random();
  Seconds exponential(Seconds mean);

  World& world_;
  Targets targets_;
  std::optional<Seconds> mtbf_;
  Seconds mean_repair_;
  std::int64_t most_fruitless_failures_;
  Random random_;
  std::vector<State> states_;
  std::vector<Outage> log_;
  std::int64_t open_jobs_ = 0;
  std::int64_t fruitless_failures_ = 0;  ///< Since a job last left the system.
};

}  // namespace egret
