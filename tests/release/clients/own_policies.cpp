// The egret program with a Policy, a queue order and a parameter of a user's own.

#include <vector>

#include "models/policies/registry.hpp"
#include "sim/cli/program.hpp"

namespace {

const egret::Parameter<double> kPause(
    {.name = "newest.pause", .help = "Idle time after each job.", .unit = "s", .fallback = 0});

/// Runs one job at a time, the newest first.
class Newest final : public egret::Policy {
 public:
  explicit Newest(egret::Seconds pause) : pause_(pause) {}

  void on_arrival(const egret::JobRequest& job, const egret::Dispatcher& /*dispatcher*/) override {
    waiting_.push_back(&job);
  }

  void on_finish(const egret::RunningJob& /*job*/, const egret::Ending& /*ending*/,
                 const egret::Dispatcher& dispatcher) override {
    ready_ = dispatcher.now() + pause_;
  }

  void schedule(egret::Dispatcher& dispatcher) override {
    if (waiting_.empty() || !dispatcher.running().empty()) return;
    if (dispatcher.now() < ready_) {
      dispatcher.wake_at(ready_);
      return;
    }
    const egret::JobRequest& job = *waiting_.back();
    waiting_.pop_back();
    dispatcher.start(job, {{0, job.cores}}, job.limit / 2);
  }

 private:
  egret::Seconds pause_;
  egret::Seconds ready_ = -egret::kNever;
  std::vector<const egret::JobRequest*> waiting_;
};

std::unique_ptr<egret::Policy> make_newest(egret::PolicyContext& context) {
  return std::make_unique<Newest>(context.settings.get(kPause));
}

std::unique_ptr<egret::Policy> make_longest(egret::PolicyContext& context) {
  const egret::QueueOrder order = [](const egret::JobRequest& /*job*/, const egret::Estimate& estimate,
                                     egret::Seconds /*now*/) { return estimate.run_time; };
  return egret::configure_backfilling(context, {.queue_order = order, .backfill_order = order});
}

}  // namespace

int main(int argc, char** argv) {
  egret::register_policy({"newest", "One job at a time, the newest first.", make_newest});
  egret::register_policy({"longest", "Longest estimate first, with backfilling.", make_longest});
  return egret::run_command_line(argc, argv, EGRET_DATA_DIR);
}
