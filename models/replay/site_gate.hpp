#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "models/replay/replay.hpp"
#include "models/site/site.hpp"

namespace egret {

/// Stands between submission and the policy: it refuses the jobs that the site never allows, and holds those that it
/// does not allow yet. It also gives the machine the site's calendar.
class SiteGate final : public Extension {
 public:
  /// Is told of a job that is held, and of what it waits for.
  using HoldListener = std::function<void(const JobRequest& job, std::string_view reason)>;

  SiteGate(Replay& replay, Site site, HoldListener listener = {});

  bool admit(JobRequest& job) override;
  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  void report(Outcome& outcome) override;

 private:
  /// The active jobs of one user, account or QOS, and those that wait to join them.
  struct Quota {
    const UserRule* rule;
    std::string_view owner;  ///< "user", "account" or "QOS".
    int jobs = 0;
    std::int64_t cores = 0;
    std::int64_t gpus = 0;
    std::deque<JobId> held{};
  };
  /// A job passes its quotas one after another, and counts in each from then on.
  struct Passage {
    std::array<Quota*, 3> quotas{};
    std::size_t passed = 0;
    int cores = 0;
    int gpus = 0;
    std::optional<Seconds> held_since{};
  };
  using Quotas = std::map<std::string_view, Quota, std::less<>>;

  Passage passage_of(const JobRequest& job);
  std::optional<std::string> examine(JobRequest& job, const Passage& passage);
  std::optional<std::string> assign_queue(JobRequest& job);
  void grant_reservations(JobRequest& job);
  static bool try_charge(Quota& quota, Passage& passage);
  /// True once the job has passed them all.
  bool go_on(JobId job, Passage& passage);
  void report_unused(Outcome& outcome) const;

  Replay& replay_;
  const Cluster& cluster_;
  Site site_;
  HoldListener listener_;
  std::vector<NameId> queue_ids_;  ///< Of the site's queues, in the workload's table.
  std::vector<Quota> users_;
  Quotas accounts_;
  Quotas qos_;
  std::unordered_map<JobId, Passage> passages_;
  std::int64_t refused_ = 0;
  std::int64_t held_ = 0;
  std::int64_t rerouted_ = 0;
  Seconds time_held_ = 0;
};

}  // namespace egret
