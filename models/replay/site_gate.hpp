#pragma once

#include <deque>
#include <functional>
#include <set>
#include <unordered_map>

#include "models/replay/replay.hpp"
#include "models/site/admission.hpp"
#include "models/site/site.hpp"

namespace egret {

/// Stands between submission and the policy: it refuses the jobs that the site never allows, and holds those that it
/// does not allow yet. It also gives the machine the site's calendar.
class SiteGate final : public Extension {
 public:
  /// Is told of a job that is held, and of what it waits for.
  using HoldListener = std::function<void(const JobRequest& job, std::string_view reason)>;

  /// Without `holds_jobs`, the limits over several jobs are left to the policy, which keeps Quotas of its own.
  SiteGate(Replay& replay, Site site, HoldListener listener = {}, bool holds_jobs = true);

  /// With the workload's names.
  const Site& site() const { return site_; }

  bool admit(JobRequest& job) override;
  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  std::optional<WaitReason> why_waiting(const JobRequest& job) const override;
  void report(Outcome& outcome) override;

 private:
  class Bookings;

  /// A job passes its quotas one after another, and counts in each from then on.
  struct QuotaCheck {
    const std::vector<Quota>* quotas;
    Usage usage;
    std::size_t passed = 0;
    std::optional<Seconds> held_since{};
  };

  Admission::Verdict examine(JobRequest& job);
  void assign_queues(JobRequest& job, const std::vector<const QueueRule*>& queues);
  NameId queue_id(const std::string& name);
  /// True once the job has passed them all.
  bool go_on(JobId job, QuotaCheck& check);
  void hold(JobId job, QuotaCheck& check);
  std::string limit_name(const Quota& quota, const Usage& job) const;
  void report_unused_rules(Outcome& outcome) const;

  Replay& replay_;
  const Cluster& cluster_;
  Site site_;
  HoldListener listener_;
  bool holds_jobs_;
  Quotas quotas_;
  Admission admission_;
  std::shared_ptr<Bookings> bookings_;
  std::unordered_map<JobId, QuotaCheck> checks_;
  std::unordered_map<const Usage*, std::deque<JobId>> held_at_;  ///< By Quota::use.
  std::int64_t refused_ = 0;
  std::int64_t held_ = 0;
  std::int64_t rerouted_ = 0;
  std::int64_t without_account_ = 0;
  std::int64_t without_qos_ = 0;
  std::int64_t sharing_limited_nodes_ = 0;
  Seconds time_held_ = 0;
};

}  // namespace egret
