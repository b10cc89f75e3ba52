#include "models/replay/flexible_jobs.hpp"

#include <algorithm>
#include <cmath>

namespace egret {

FlexibleJobs::FlexibleJobs(Workload& workload, const Cluster& cluster, Course first, bool shares_equally)
    : workload_(workload),
      cluster_(cluster),
      first_(first),
      shares_equally_(shares_equally),
      sizes_(workload.jobs.size()) {}

bool FlexibleJobs::can_change(const JobRequest& job, int nodes) const {
  const JobShape& shape = job.shape_or_plain();
  const auto is_even = [&](const Counted& own) { return !own.is_on_nodes() || own.count % nodes == 0; };
  return shape.reservation.empty() && shape.slices.empty() && job.cores % nodes == 0 && shape.gpus % nodes == 0 &&
         std::ranges::all_of(shape.counted, is_even);
}

void FlexibleJobs::admit(const JobRequest& job, const std::function<bool(const JobRequest&)>& is_allowed) {
  constexpr double kRounding = 1e-9;
  const Flexibility flexibility = workload_.flexibility[job.id];
  if (flexibility == Flexibility::kRigid || job.cores < 2) return;
  const int steps = job.binds_nodes() ? fewest_nodes(job, cluster_) : job.cores;
  if (!can_change(job, steps)) return void(++kept_rigid_);

  Sizes& sizes = sizes_[job.id];
  sizes.logged = job.cores;
  sizes.step = job.cores / steps;
  sizes.serial = std::min(1.0, (1 / workload_.efficiency - 1) / (job.cores - 1));
  sizes.is_malleable = flexibility == Flexibility::kMalleable;
  sizes.shares_equally = sizes.is_malleable && shares_equally_;
  const auto takes = [&](int cores) {
    if (cores == job.cores) return true;
    const JobRequest sized = in_size(job, cores);
    return cluster_.can_ever_run(sized) && is_allowed(sized);
  };
  const int steps_of_machine = cluster_.core_count() / sizes.step;
  const double most = std::min<double>(steps * workload_.size_range + kRounding, steps_of_machine);
  sizes.most = sizes.largest_that(job.cores, static_cast<int>(most) * sizes.step, takes).value_or(job.cores);
  const int least = static_cast<int>(std::ceil(steps / workload_.size_range - kRounding)) * sizes.step;
  const auto takes_less = [&](int less) { return takes(job.cores - less); };
  sizes.least = job.cores - sizes.largest_that(0, job.cores - std::max(least, sizes.step), takes_less).value_or(0);
}

const JobShape* FlexibleJobs::shape_on(const JobRequest& job, int nodes) const {
  const int logged = job.cores / sizes_[job.id].step;
  const JobShape*& known = shapes_[{job.shape, logged, nodes}];
  if (known != nullptr) return known;
  JobShape shape = *job.shape;
  shape.nodes = nodes;
  shape.gpus = shape.gpus / logged * nodes;
  for (Counted& own : shape.counted) own.count = own.is_on_nodes() ? own.count / logged * nodes : own.count;
  return known = workload_.shapes.add(shape);
}

JobRequest FlexibleJobs::in_size(const JobRequest& job, int cores) const {
  JobRequest sized = job;
  change_size(sized, job, cores);
  return sized;
}

void FlexibleJobs::change_size(JobRequest& sized, const JobRequest& job, int cores) const {
  const Sizes& sizes = sizes_[job.id];
  const bool is_logged = cores == job.cores;
  sized.cores = cores;
  sized.limit = is_logged ? job.limit : first_.length(first_.work_within(job.limit) * sizes.time_factor(cores));
  sized.shape = is_logged || !job.binds_nodes() ? job.shape : shape_on(job, cores / sizes.step);
}

JobRequest FlexibleJobs::step_of(const JobRequest& job) const {
  JobRequest step = in_size(job, sizes_[job.id].step);
  if (step.shape == nullptr || step.shape->counted.empty()) return step;
  JobShape shape = *step.shape;
  std::erase_if(shape.counted, [](const Counted& own) { return !own.is_on_nodes(); });  // It has its licences.
  step.shape = workload_.shapes.add(shape);
  return step;
}

std::string FlexibleJobs::notice() const {
  if (kept_rigid_ == 0) return {};
  return fmt::format("{} flexible jobs stay rigid: each asks for a reservation, or for unequal parts of its nodes",
                     kept_rigid_);
}

}  // namespace egret
