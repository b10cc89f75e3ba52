#include "sim/world/world.hpp"

namespace egret {
namespace {

/// How far users who react have fallen behind the log, and how much they got done.
class Lateness final : public Extension {
 public:
  explicit Lateness(World& world) : workload_(world.workload()) {}

  void report(Outcome& outcome) override {
    const std::vector<Seconds>& logged = workload_.feedback->logged_submits;
    std::vector<double>& column = outcome.columns["lateness"];
    std::vector<Seconds> ends;
    Seconds first = kNever;
    Seconds last = -kNever;
    Seconds total = 0;
    for (const Job& job : workload_.jobs) {
      const JobId id = job.request.id;
      const JobRecord& record = outcome.records[id];
      column.push_back(job.request.submit - logged[id]);
      if (!workload_.is_measured(job.request)) continue;
      first = std::min(first, logged[id]);
      last = std::max(last, logged[id]);
      if (!record.ran()) continue;
      total += column.back();
      ends.push_back(record.start + record.run_time);
    }
    // The same span under every policy. A makespan would be that of the one user who falls furthest behind.
    const auto done = std::ranges::count_if(ends, [&](Seconds end) { return end <= last; });
    outcome.metrics["throughput"] = last > first ? static_cast<double>(done) * kDay / (last - first) : 0.0;
    outcome.metrics["lateness.mean"] = total / std::max<double>(1, ends.size());
  }

 private:
  const Workload& workload_;
};

}  // namespace

void add_feedback(World& world) {
  if (world.workload().feedback) world.emplace<Lateness>();
}

}  // namespace egret
