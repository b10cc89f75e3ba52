#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <nlohmann/json.hpp>

#include "models/core/random.hpp"
#include "models/policies/built_in.hpp"
#include "models/policies/slurm/passes.hpp"
#include "models/policies/slurm/site_factor.hpp"

namespace egret::slurm {
namespace {

/// A preempted job takes a moment to leave, and the controller looks once a second.
constexpr Seconds kLeavingTime = 1;

/// On whole seconds, as Slurm's records are.
Timer draw_timer(const PolicyContext& context, std::string_view name, Seconds period) {
  Random random = make_random(context.seed, name);
  const auto phase = boost::random::uniform_int_distribution<std::int64_t>(1, std::llround(period))(random);
  return {std::floor(context.log_start) - static_cast<Seconds>(phase), period};
}

/// Runs each of Slurm's passes when Slurm would, but for those that cannot start anything.
class SlurmPolicy final : public Policy {
 public:
  SlurmPolicy(PolicyContext& context, const Site& site)
      : site_factor_(SiteFactor::from_settings(context, site.scheduler.priority)),
        controller_(site, context.cluster, context.log_start, context.holds, {.site_factor = site_factor_ != nullptr}),
        config_(site.scheduler),
        full_timer_(draw_timer(context, "slurm.main", std::max(1.0, config_.main.interval))),
        backfill_timer_(draw_timer(context, "slurm.backfill", config_.backfill.interval)),
        priority_timer_(draw_timer(context, "slurm.priority", config_.priority.period)),
        resolution_(draw_timer(context, "slurm.resolution", config_.backfill.resolution)),
        prioritized_at_(context.log_start) {
    if (site_factor_) controller_.on_start = std::bind_front(&SiteFactor::on_start, site_factor_.get());
  }

  void watch(JobId job) override { watched_ = job; }

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    update_priorities(dispatcher);
    const bool is_requeued = std::exchange(interrupted_, std::nullopt) == job.id;
    const Seconds eligible = is_requeued ? now + config_.preemption.requeue_delay + 1 : now;
    if (!controller_.add(job, dispatcher, eligible, site_factor_ ? site_factor_->of_new(job, dispatcher) : 0)) return;
    if (is_requeued) last_eligible_ = eligible;
    if (job.id == watched_) note_reason(is_requeued ? "BeginTime" : "None", now);
    ask_for_pass(std::max(now, last_pass_ + config_.main.batch_delay));
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    update_priorities(dispatcher);
    controller_.release(job, now);
    if (site_factor_) site_factor_->on_finish(job, ending, now);
    if (ending.interrupted) interrupted_ = job.request->id;
    ask_for_pass(config_.main.defers ? std::max(now, last_pass_ + config_.main.batch_delay) : now);
  }

  void on_delayed_start(const RunningJob& job) override {
    controller_.renew(job);
    note_change();
  }
  void on_machine_change() override { note_change(); }

  void schedule(Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    const bool is_new_instant = std::exchange(last_call_, now) < now;
    const auto is_due = [&](const Timer& timer) { return is_new_instant && timer.last(now) == now; };
    update_priorities(dispatcher);
    controller_.attend(dispatcher, dispatcher.can_pin());
    resume(dispatcher, /*ends_loans=*/false);

    const bool backfills = is_due(backfill_timer_);
    Controller::Evictions evictions;
    do {
      controller_.look();
      const bool is_full = evictions.has_lent || (needs_full_pass_ && is_due(full_timer_));
      if (config_.main.interval < 0) std::tie(pass_at_, needs_full_pass_) = std::pair(kNever, false);
      if (config_.main.interval > 0 && (is_full || pass_at_ <= now)) run_main(is_full, now);
      if (backfill_from_ <= now && backfills && !controller_.has_lent()) {
        const std::uint64_t version = dispatcher.machine().version();
        backfill_from_ = run_backfill_pass(controller_, resolution_);
        needs_full_pass_ = needs_full_pass_ || version != dispatcher.machine().version();
      }
      evictions = controller_.evict();
      if (evictions.has_ended_any) pass_at_ = std::max(pass_at_, now + kLeavingTime);
    } while (evictions.has_lent);
    resume(dispatcher, /*ends_loans=*/true);
    controller_.log_holds();

    if (depends_on_time(dispatcher)) note_change();
    const Seconds next = std::min(evictions.next, next_pass(dispatcher));
    if (next < kNever) dispatcher.wake_at(next);
  }

  bool asks_site() const override { return true; }
  const std::vector<Quota>* quotas_of(const RunningJob& job) const override { return controller_.quotas_of(job); }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
    const Candidate* const own = controller_.queue.find(job.id);
    if (own != nullptr && own->eligible > last_call_) return WaitReason{"Slurm does not start a requeued job at once"};
    if (auto held = controller_.why_waiting(job); held || own == nullptr) return held;
    if (!fits) return std::nullopt;
    return WaitReason{reason_ == "Priority" ? "it fitted, but jobs of higher priority were waiting"
                                            : "it fitted, and waited for Slurm's next pass"};
  }

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    facts["started by"] = controller_.starting() == nullptr ? "the end of its suspension"
                          : is_in_main_pass_                ? "the main scheduler"
                                                            : "the backfill scheduler";
    if (job.id == watched_) {
      note_reason({}, dispatcher.now());
      for (const auto& [reason, seconds] : reasons_)
        facts["reasons"].push_back({{"name", reason}, {"seconds", seconds}});
    }
    const Candidate* const starting = controller_.starting();
    if (starting == nullptr || (!config_.priority.is_multifactor && !site_factor_)) return;
    facts["priority"] = starting->priority;
    if (site_factor_) facts["factors"].push_back({{"name", "site"}, {"points", starting->site_factor}});
    if (!config_.priority.is_multifactor) return;
    const Priorities::Factors factors = controller_.priorities.factors(*starting);
    for (const auto& [name, points] : {std::pair{"age", factors.age},
                                       {"association", factors.association},
                                       {"fair share", factors.fair_share},
                                       {"job size", factors.size},
                                       {"partition", factors.partition},
                                       {"QOS", factors.qos},
                                       {"TRES", factors.tres}}) {
      facts["factors"].push_back({{"name", name}, {"points", points}});
    }
  }

 private:
  void note_change() {
    needs_full_pass_ = true;
    ask_for_backfill();
  }

  void ask_for_backfill() {
    if (config_.backfill.is_on) backfill_from_ = -kNever;
  }

  void ask_for_pass(Seconds time) {
    pass_at_ = std::min(pass_at_, time);
    note_change();
  }

  /// Only the last of the periodic calculations since the previous event has any effect.
  void update_priorities(const Dispatcher& dispatcher) {
    const Seconds last = priority_timer_.last(dispatcher.now());
    if (!controller_.priorities.change_with_time() || last <= prioritized_at_) return;
    if (site_factor_) site_factor_->update(controller_.queue.in_order(), dispatcher);
    controller_.queue.update_priorities(prioritized_at_ = last);
    note_change();
  }

  void run_main(bool is_full, Seconds now) {
    std::optional<std::string_view> reason;
    const ReasonListener listener = [&](const Candidate& job, std::string_view own) {
      if (job.job->id == watched_ && !reason) reason = own;
    };
    const std::uint64_t version = controller_.machine().version();
    is_in_main_pass_ = true;
    needs_full_pass_ = !run_main_pass(controller_, is_full, watched_ ? listener : nullptr);
    is_in_main_pass_ = false;
    if (backfill_from_ == kNever || version != controller_.machine().version()) ask_for_backfill();
    last_pass_ = now;
    pass_at_ = kNever;
    const Candidate* const job = watched_ ? controller_.queue.find(*watched_) : nullptr;
    if (job == nullptr || job->eligible > now) return;
    note_reason(reason.value_or(controller_.limit_against(*job).value_or("Priority")), now);
  }

  void note_reason(std::string_view reason, Seconds now) {
    if (!reason_.empty() && now > reason_since_) reasons_[reason_] += now - reason_since_;
    reason_ = reason;
    reason_since_ = now;
  }

  void resume(const Dispatcher& dispatcher, bool ends_loans) {
    if (!controller_.has_suspended()) return;
    const Controller::Returns returns = controller_.resume(ends_loans);
    for (const JobRequest* job : returns.lost) {
      interrupted_ = job->id;
      on_arrival(*job, dispatcher);
    }
  }

  /// Whether a pass could start a job for no other reason than that it comes later.
  bool depends_on_time(const Dispatcher& dispatcher) const {
    const Seconds now = dispatcher.now();
    const Seconds longest_timer = std::max(config_.main.interval, config_.backfill.interval);
    const auto is_ahead = [&](Seconds time) { return time + longest_timer > now; };
    return is_ahead(last_eligible_) || (config_.preemption.exempt_time > 0 && !dispatcher.running().empty()) ||
           is_ahead(dispatcher.machine().calendar().last_opening());
  }

  Seconds next_pass(const Dispatcher& dispatcher) const {
    const Seconds now = dispatcher.now();
    if (controller_.queue.empty()) return kNever;
    const bool reranks = controller_.priorities.change_with_time() && !dispatcher.running().empty();
    return std::min({pass_at_, needs_full_pass_ && config_.main.interval > 0 ? full_timer_.next(now) : kNever,
                     backfill_from_ < kNever ? backfill_timer_.next(std::max(now, backfill_from_)) : kNever,
                     reranks ? priority_timer_.next(now) : kNever});
  }

  std::unique_ptr<SiteFactor> site_factor_;
  Controller controller_;
  const SchedulerConfig& config_;
  Timer full_timer_;
  Timer backfill_timer_;
  Timer priority_timer_;
  Timer resolution_;
  Seconds prioritized_at_;
  Seconds pass_at_ = kNever;  ///< Of the main scheduler, for a submission or an end.
  Seconds last_pass_ = -kNever;
  Seconds last_call_ = -kNever;
  Seconds last_eligible_ = -kNever;
  bool needs_full_pass_ = false;
  Seconds backfill_from_ = kNever;    ///< No earlier backfill pass could start a job.
  std::optional<JobId> interrupted_;  ///< It arrives again at once, if it does.

  // For explain().
  std::optional<JobId> watched_;
  bool is_in_main_pass_ = false;
  std::string_view reason_;
  Seconds reason_since_ = 0;
  std::map<std::string_view, Seconds> reasons_;
};

}  // namespace
}  // namespace egret::slurm

namespace egret {

std::unique_ptr<Policy> make_slurm_policy(PolicyContext& context) {
  static const Site unconfigured;
  return std::make_unique<slurm::SlurmPolicy>(context, context.site != nullptr ? *context.site : unconfigured);
}

}  // namespace egret
