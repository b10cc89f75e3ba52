#include <fmt/core.h>

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>

#include "models/core/random.hpp"
#include "sim/output/csv.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<std::int64_t> kGiveUpAfter(
    {.name = "failures.give_up_after",
     .help = "The run fails after this many random failures in a row during which jobs were open and none ended.",
     .fallback = 20000,
     .min = 1,
     .used_by = "with failures.node_mtbf, failures.link_mtbf or failures.scheduler_mtbf"});

class Outages final : public Extension {
 public:
  Outages(World& world, const OutagePlan& plan, OutageTargets targets)
      : world_(world),
        targets_(std::move(targets)),
        mtbf_(plan.mtbf),
        mean_repair_(plan.mean_repair),
        most_fruitless_failures_(plan.mtbf ? world.settings.get(kGiveUpAfter) : 0),
        random_(make_random(world.spec.seed, "failures." + targets_.kind)),
        states_(targets_.count) {
    Clock& clock = world.clock();
    std::vector<Outage> listed = plan.listed;
    std::erase_if(listed, [&](const Outage& outage) { return outage.until <= clock.now(); });
    std::ranges::stable_sort(listed, {}, &Outage::from);  // Those before the first job all take effect with it.
    for (const Outage& outage : listed) clock.at(outage.from, [this, outage] { fail(outage.target, outage.from); });
    for (const Outage& outage : listed) clock.at(outage.until, [this, target = outage.target] { repair(target); });
    if (mtbf_ && targets_.count > 0) plan_random_failure();
  }

  void on_job_event(JobEvent event, const JobRequest& /*job*/, std::string_view /*reason*/) override {
    if (event == JobEvent::kAccepted) ++open_jobs_;
    if (event != JobEvent::kEnded && event != JobEvent::kKilled && event != JobEvent::kFailed) return;
    --open_jobs_;
    fruitless_failures_ = 0;
  }

  /// KIND_failures.csv, `failures.KIND_failures` and `failures.KIND_downtime`.
  void report(Outcome& outcome) override {
    const std::string& kind = targets_.kind;
    std::string& file = outcome.files[kind + "_failures.csv"] = kind + ",name,from,until\n";
    const Seconds origin = world_.workload().origin;
    Seconds downtime = 0;
    for (const Outage& outage : log_) {
      downtime += std::min(outage.until, world_.now()) - outage.from;
      file += fmt::format("{},{},{},{}\n", outage.target, csv_text(targets_.name(outage.target)),
                          csv_number(origin + outage.from),
                          outage.until == kNever ? "" : csv_number(origin + outage.until));
    }
    outcome.metrics["failures." + kind + "_failures"] = std::ssize(log_);
    outcome.metrics["failures." + kind + "_downtime"] = downtime;
  }

 private:
  struct State {
    int causes = 0;  ///< The outages that hold it down.
    std::size_t log_entry = 0;
  };

  void fail(int target, Seconds since) {
    if (states_[target].causes++ > 0) return;
    states_[target].log_entry = log_.size();
    log_.push_back({target, world_.now()});
    world_.last_outage_change = since;
    targets_.change(target, false);
  }

  void repair(int target) {
    if (--states_[target].causes > 0) return;
    world_.last_outage_change = log_[states_[target].log_entry].until = world_.now();
    targets_.change(target, true);
  }

  // One Poisson process for all targets stands for one each. A draw that hits a target that is down is void.
  void plan_random_failure() {
    world_.clock().at(world_.now() + exponential(*mtbf_ / targets_.count), [this] { fail_at_random(); });
  }

  void fail_at_random() {
    if (open_jobs_ > 0 && ++fruitless_failures_ > most_fruitless_failures_) {
      world_.give_up(fmt::format("no job has ended in {} {} failures (raise failures.{}_mtbf, or {})",
                                 most_fruitless_failures_, targets_.kind, targets_.kind, kGiveUpAfter.name()));
    }
    const int target = boost::random::uniform_int_distribution(0, targets_.count - 1)(random_);
    const Seconds repair_time = exponential(mean_repair_);
    if (states_[target].causes == 0) {
      fail(target, world_.now());
      world_.clock().at(world_.now() + repair_time, [this, target] { repair(target); });
    }
    plan_random_failure();
  }

  Seconds exponential(Seconds mean) { return boost::random::exponential_distribution(1 / mean)(random_); }

  World& world_;
  OutageTargets targets_;
  std::optional<Seconds> mtbf_;
  Seconds mean_repair_;
  std::int64_t most_fruitless_failures_;
  Random random_;
  std::vector<State> states_;
  std::vector<Outage> log_;
  std::int64_t open_jobs_ = 0;
  std::int64_t fruitless_failures_ = 0;  ///< Since a job last left the system.
};

}  // namespace

void add_outages(World& world, const OutagePlan& plan, OutageTargets targets) {
  world.emplace<Outages>(plan, std::move(targets));
}

}  // namespace egret
