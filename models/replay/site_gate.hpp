#pragma once

#include <map>

#include "models/replay/bookings.hpp"
#include "models/site/admission.hpp"
#include "models/site/site.hpp"

namespace egret {

/// Stands between submission and the policy: it refuses the jobs that the site never allows, and gives each other one
/// its pool. It also gives the machine the site's calendar.
class SiteGate final : public Extension {
 public:
  SiteGate(Replay& replay, Site site);

  /// With the workload's names.
  const Site& site() const { return site_; }
  /// For whoever keeps the limits on running jobs.
  HoldLog& holds() { return holds_; }

  bool admit(JobRequest& job) override;
  std::optional<std::string> complete(JobRequest& job) override;
  bool allows(const JobRequest& job) override { return admission_.allows(job, site_.queues_of(job)); }
  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;

  void report(Outcome& outcome) override;

 private:
  Admission::Verdict examine(JobRequest& job);
  void assign_queues(JobRequest& job, const std::vector<const QueueRule*>& queues);
  NameId queue_id(const std::string& name);
  void assign_pool(JobRequest& job, const std::vector<const QueueRule*>& queues);
  void report_unused_rules(Outcome& outcome) const;

  Replay& replay_;
  const Cluster& cluster_;
  Site site_;

  Quotas quotas_;
  Admission admission_;
  Bookings bookings_;
  bool has_tenants_;                                                                    ///< Some job may own its nodes.
  std::map<std::pair<std::vector<const QueueRule*>, std::string_view>, PoolId> pools_;  ///< By partitions and QOS.
  HoldLog holds_;
  std::int64_t refused_ = 0;

  std::int64_t rerouted_ = 0;
  std::int64_t without_account_ = 0;
  std::int64_t without_qos_ = 0;
};

}  // namespace egret
