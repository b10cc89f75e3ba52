#include "models/policies/carbon_shift.hpp"

#include <cmath>
#include <map>
#include <utility>

namespace egret {
namespace {

constexpr Seconds kOneDay = 86'400;
constexpr double kLeastSaving = 0.05;  // A smaller one is within any forecast's error.

const Parameter<double> kCarbonPatience({.name = "policy.carbon_patience",
                                         .help = "The longest that a job is put off for cleaner electricity.",
                                         .unit = "s",
                                         .fallback = kOneDay / 2,
                                         .max = 30 * kOneDay,
                                         .used_by = "with policy.strategy=carbon"});

const Parameter<double> kCarbonStretch({.name = "policy.carbon_stretch",
                                        .help = "Nor is it put off for more than this many times its request.",
                                        .fallback = 24,
                                        .used_by = "with policy.strategy=carbon"});

class CarbonShift final : public Policy {
 public:
  CarbonShift(std::unique_ptr<Policy> policy, CarbonOutlook outlook, const Settings& settings)
      : policy_(std::move(policy)),
        outlook_(std::move(outlook)),
        patience_(settings.get(kCarbonPatience)),
        stretch_(settings.get(kCarbonStretch)) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const bool is_requeued = std::exchange(interrupted_, std::nullopt) == job.id;
    const Seconds time = is_requeued ? dispatcher.now() : cleanest_start(job, dispatcher.now());
    time > dispatcher.now() ? void(put_off_.emplace(time, &job)) : policy_->on_arrival(job, dispatcher);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    if (ending.interrupted) interrupted_ = job.request->id;
    policy_->on_finish(job, ending, dispatcher);
  }

  void schedule(Dispatcher& dispatcher) override {
    for (; !put_off_.empty() && put_off_.begin()->first <= dispatcher.now(); put_off_.erase(put_off_.begin()))
      policy_->on_arrival(*put_off_.begin()->second, dispatcher);
    policy_->schedule(dispatcher);
    if (!put_off_.empty()) dispatcher.wake_at(put_off_.begin()->first);
  }

  void on_start(const RunningJob& job) override { policy_->on_start(job); }
  void on_delayed_start(const RunningJob& job) override { policy_->on_delayed_start(job); }
  void on_machine_change() override { policy_->on_machine_change(); }
  const std::vector<Quota>* quotas_of(const RunningJob& job) const override { return policy_->quotas_of(job); }
  void watch(JobId job) override { policy_->watch(job); }
  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
    if (std::ranges::none_of(put_off_, [&](const auto& entry) { return entry.second->id == job.id; }))
      return policy_->why_waiting(job, fits);
    return WaitReason{"it was put off until electricity was cleaner"};
  }
  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    policy_->explain(job, dispatcher, facts);
  }

 private:
  /// Now, or one of the steps to come. Of equal ones, the first.
  Seconds cleanest_start(const JobRequest& job, Seconds now) const {
    constexpr double kRounding = 1e-9;
    const auto emission = [&](Seconds start) {
      return outlook_.integral_to(start + job.limit, now) - outlook_.integral_to(start, now);
    };
    const Seconds latest = job.submit + std::min(patience_, stretch_ * job.limit);
    Seconds best = now;
    double to_beat = emission(now) * (1 - kLeastSaving);
    for (Seconds start = outlook_.next_step(now, now); start <= latest; start = outlook_.next_step(start, now)) {
      const double own = emission(start);
      if (own >= to_beat) continue;
      best = start;
      to_beat = own * (1 - kRounding);
    }
    return best;
  }

  std::unique_ptr<Policy> policy_;
  CarbonOutlook outlook_;
  Seconds patience_;
  double stretch_;
  std::multimap<Seconds, const JobRequest*> put_off_;
  std::optional<JobId> interrupted_;  ///< It arrives again at once, if it does.
};

}  // namespace

double CarbonOutlook::integral_to(Seconds time, Seconds now) const {
  if (!is_past_) return series_.integral(now, time);
  const double days = std::floor((time - now) / kOneDay);
  return days * series_.integral(now - kOneDay, now) + series_.integral(now - kOneDay, time - (days + 1) * kOneDay);
}

Seconds CarbonOutlook::next_step(Seconds time, Seconds now) const {
  if (!is_past_) return series_.next_step(time);
  if (time - now >= kOneDay) return kNever;  // Later days are expected to be no better.
  const Seconds yesterday = series_.next_step(time - kOneDay);
  return yesterday <= now ? std::max(yesterday + kOneDay, std::nextafter(time, kNever)) : kNever;
}

std::unique_ptr<Policy> shift_for_carbon(std::unique_ptr<Policy> policy, CarbonOutlook outlook,
                                         const Settings& settings) {
  return std::make_unique<CarbonShift>(std::move(policy), std::move(outlook), settings);
}

}  // namespace egret
