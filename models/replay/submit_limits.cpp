#include "models/replay/submit_limits.hpp"

#include <unordered_map>
#include <utility>

namespace egret {
namespace {

class SubmitLimits final : public Extension {
 public:
  SubmitLimits(Replay& replay, const Site& site) : replay_(replay), site_(site), quotas_(site) {}

  bool admit(JobRequest& job) override {
    const std::vector<const QueueRule*> queues = site_.queues_of(job);
    const Standing* const standing = &quotas_.of(job, queues.empty() ? nullptr : queues.front());
    if (!has_room(*standing) || held_.contains(standing)) {
      held_[standing].push_back(job.id);
      return false;
    }
    count(job.id, *standing);
    return true;
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    if (!is_last_event(event)) return;
    const auto own = counted_.extract(job.id);
    if (!own) return;
    for (const Quota& quota : *own.mapped()) quota.charge({.jobs = 1}, {}, -1);
    if (std::exchange(is_releasing_, true)) return;  // A job that it lets in may be refused at once.
    while (release_next()) continue;
    is_releasing_ = false;
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job) const override {
    const auto holds_it = [&](const auto& entry) { return std::ranges::count(entry.second, job.id) > 0; };
    if (std::ranges::none_of(held_, holds_it)) return std::nullopt;
    return WaitReason{"one of the site's limits on submitted jobs kept it outside the queue"};
  }

  bool amends_jobs() const override { return false; }

 private:
  using Standing = std::vector<Quota>;

  static bool has_room(const Standing& standing) {
    return std::ranges::none_of(standing, [](const Quota& quota) {
      return quota.use != nullptr && quota.rule.max_submitted_jobs && quota.use->jobs >= *quota.rule.max_submitted_jobs;
    });
  }

  void count(JobId job, const Standing& standing) {
    for (const Quota& quota : standing) quota.charge({.jobs = 1}, {}, 1);
    counted_[job] = &standing;
  }

  /// The earliest that has room.
  bool release_next() {
    auto next = held_.end();
    for (auto entry = held_.begin(); entry != held_.end(); ++entry) {
      if (has_room(*entry->first) && (next == held_.end() || entry->second.front() < next->second.front()))
        next = entry;
    }
    if (next == held_.end()) return false;
    const JobId job = next->second.front();
    count(job, *next->first);
    next->second.pop_front();
    if (next->second.empty()) held_.erase(next);
    replay_.resubmit(job, *this);
    return true;
  }

  Replay& replay_;
  const Site& site_;
  Quotas quotas_;  ///< Its own, in which waiting jobs count.
  std::unordered_map<JobId, const Standing*> counted_;
  std::unordered_map<const Standing*, std::deque<JobId>> held_;
  bool is_releasing_ = false;
};

}  // namespace

std::unique_ptr<Extension> make_submit_limits(Replay& replay, const Site& site) {
  const auto limits = [](const auto& entry) {
    return entry.second.max_submitted_jobs || entry.second.max_submitted_per_user;
  };
  const auto account_limits = [&](const auto& entry) {
    return limits(entry) || std::ranges::any_of(entry.second.members, limits);
  };
  const auto qos_limits = [](const auto& entry) {
    const Qos& qos = entry.second;
    return qos.max_submitted_jobs || qos.per_user.max_submitted_jobs || qos.per_account.max_submitted_jobs;
  };
  const bool has_any = std::ranges::any_of(site.accounts, account_limits) || std::ranges::any_of(site.qos, qos_limits);
  return has_any ? std::make_unique<SubmitLimits>(replay, site) : nullptr;
}

}  // namespace egret
