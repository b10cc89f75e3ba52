#pragma once

#include <functional>
#include <map>

#include "models/replay/checkpoints.hpp"

namespace egret {

/// The sizes of a workload's flexible jobs, and their requests in those.
class FlexibleJobs {
 public:
  /// `first` is the course of a first attempt, for which limits allow. For `shares_equally`, see Sizes.
  FlexibleJobs(Workload& workload, const Cluster& cluster, Course first, bool shares_equally);

  /// Works out the sizes of a job that has been admitted, as far as `is_allowed` takes it in them.
  void admit(const JobRequest& job, const std::function<bool(const JobRequest&)>& is_allowed);
  /// Null for a rigid job.
  const Sizes* sizes_of(JobId job) const { return sizes_[job].least < sizes_[job].most ? &sizes_[job] : nullptr; }
  /// `job` is in its logged size.
  JobRequest in_size(const JobRequest& job, int cores) const;
  /// The same for a copy of it in any size.
  void change_size(JobRequest& sized, const JobRequest& job, int cores) const;
  /// What it takes to grow by one step.
  JobRequest step_of(const JobRequest& job) const;
  /// Empty unless jobs that were drawn as flexible have to stay rigid.
  std::string notice() const;

 private:
  bool can_change(const JobRequest& job, int nodes) const;
  const JobShape* shape_on(const JobRequest& job, int nodes) const;

  Workload& workload_;
  const Cluster& cluster_;
  Course first_;
  bool shares_equally_;
  std::vector<Sizes> sizes_;  ///< By job.
  std::int64_t kept_rigid_ = 0;
  mutable std::map<std::tuple<const JobShape*, int, int>, const JobShape*> shapes_;  ///< By logged and new nodes.
};

}  // namespace egret
