// How many of the idle cores each malleable job is due.

#include <cmath>
#include <utility>

#include "models/replay/loans.hpp"
#include "models/site/quotas.hpp"

namespace egret {
namespace {

/// The cores, the power and the room in the site's limits that are still to be shared out.
class Spare {
 public:
  Spare(const Machine& machine, const Grant& kept) : machine_(machine) {
    for (ClassId id = 0; id < machine.cluster().class_count(); ++id) cores_.push_back(machine.free_cores(id));
    for (const auto [id, cores] : kept) cores_[id] -= cores;
  }

  /// So many are sure to be there for the job.
  int cores_for(const Borrower& job) const {
    if (machine_.power() != nullptr || job.quotas != nullptr || job.demand.nodes() > 0) return 0;
    int cores = 0;
    for (const ClassId id : job.demand.classes()) cores += std::max(cores_[id], 0);
    return cores;
  }

  /// Raises the job's share to at least `size`. False if it cannot have that, or no more afterwards.
  bool give(Borrower& job, int size) {
    size = std::min(size, job.bound);
    const bool is_checked = machine_.power() != nullptr || job.quotas != nullptr;
    for (const ClassId id : job.demand.classes()) {
      const int each = job.demand.cores_in(id);
      while (job.share < size && cores_[id] >= each) {
        if (is_checked && !charge_step(job)) return false;
        const int steps = is_checked || job.demand.nodes() > 0 ? 1 : std::min(size - job.share, cores_[id]);
        job.share += steps * job.step.cores;
        cores_[id] -= steps * each;
      }
    }
    return size <= job.share && job.share < job.bound;
  }

  /// The limits are the policy's, and go by the jobs' own sizes.
  static void restore_limits(const Borrower& job) {
    for (int size = job.own_size; job.quotas != nullptr && size < job.share; size += job.step.cores) {
      for (const Quota& quota : *job.quotas) quota.charge(usage_of(job.step), {}, -1);
    }
  }

 private:
  static Usage usage_of(const JobRequest& step) {
    return {0, step.cores, 1, step.gpus(), step.cores * step.memory_per_core, step.shape};
  }

  bool charge_step(const Borrower& job) {
    const PowerBudget* const power = machine_.power();
    const Microwatts draw = power != nullptr ? power->most_claim(job.demand, 0).draw : 0;
    if (power != nullptr && !power->has_room({drawn_ + draw, 0}, machine_.now())) return false;
    if (job.quotas != nullptr) {
      const Usage usage = usage_of(job.step);
      if (std::ranges::any_of(*job.quotas, [&](const Quota& quota) { return quota.obstacle(usage).has_value(); }))
        return false;
      for (const Quota& quota : *job.quotas) quota.charge(usage, {}, 1);
    }
    drawn_ += draw;
    return true;
  }

  const Machine& machine_;
  boost::container::small_vector<int, 16> cores_;  ///< By class.
  Microwatts drawn_ = 0;
};

constexpr double kLevelRounding = 1e-9;

/// The usual case, in which all draw on the same cores and nothing else binds. It finds the last level by bisection.
void share_like_cores(std::span<Borrower* const> jobs, int cores) {
  double heaviest = 0;
  for (const Borrower* job : jobs) heaviest = std::max(heaviest, job->weight);
  const std::size_t count = jobs.size();
  boost::container::small_vector<double, 192> table(3 * count, boost::container::default_init);
  double* const rates = table.data();  // Cores for each step of the level.
  double* const least = rates + count;
  double* const most = least + count;
  double top = 0;
  for (std::size_t job = 0; job < count; ++job) {
    rates[job] = jobs[job]->weight / heaviest;
    least[job] = jobs[job]->own_size;
    most[job] = std::max(jobs[job]->own_size, jobs[job]->bound);
    top = std::max(top, most[job] / rates[job]);
    cores += jobs[job]->own_size;
  }
  const auto due = [&](std::size_t job, double level) {
    return static_cast<int>(std::min(std::max(level * rates[job] + (1 - kLevelRounding), least[job]), most[job]));
  };
  double level = 0;
  std::int64_t given = 0;
  for (std::uint64_t step = std::bit_floor(static_cast<std::uint64_t>(top) + 1); step > 0; step /= 2) {
    const double tried = level + static_cast<double>(step);
    std::int64_t total = 0;
    for (std::size_t job = 0; job < count; ++job) total += due(job, tried);
    level = total <= cores ? tried : level;
  }
  for (std::size_t job = 0; job < count; ++job) given += jobs[job]->share = due(job, level);
  for (std::size_t job = 0; job < count && given < cores; ++job) {
    const int next = due(job, level + 1);
    given += next - std::exchange(jobs[job]->share, next);
  }
}

}  // namespace

// As water fills a basin: a level rises, and each job below it grows to the level times its weight. It rises by one
// core at a time, or as far at once as all jobs at the level can follow.
void share_spare_cores(std::span<Borrower* const> jobs, const Machine& machine, const Grant& kept) {
  Spare spare(machine, kept);
  const auto is_usual = [](const Borrower* job) { return job->is_like_first && job->quotas == nullptr; };
  if (machine.power() == nullptr && std::ranges::all_of(jobs, is_usual))
    return share_like_cores(jobs, spare.cores_for(*jobs[0]));
  boost::container::small_vector<std::pair<double, Borrower*>, 64> growing;  // With their levels.
  for (Borrower* job : jobs) {
    job->share = job->own_size;
    if (job->share < job->bound) growing.emplace_back(job->share / job->weight, job);
  }
  for (double level = 0; !growing.empty();) {
    level = std::max(level, std::ranges::min(growing, {}, [](const auto& one) { return one.first; }).first);
    double next = kNever;
    double weights = 0;
    double heaviest = 0;
    int cores = std::numeric_limits<int>::max();
    for (const auto& [own, job] : growing) {
      if (const double first = job->own_size / job->weight; first > level) {
        next = std::min(next, first);
        continue;
      }
      weights += job->weight;
      heaviest = std::max(heaviest, job->weight);
      cores = std::min(cores, spare.cores_for(*job));
    }
    level = std::min(next, level + std::max(1.0, std::floor(cores * heaviest / weights)) / heaviest);
    auto kept_end = growing.begin();
    for (auto [own, job] : growing) {
      const auto due = static_cast<int>(std::min<double>(std::ceil(level * job->weight - kLevelRounding), job->bound));
      if (due <= job->share || spare.give(*job, due)) *kept_end++ = {job->share / job->weight, job};
    }
    growing.erase(kept_end, growing.end());
  }
  for (const Borrower* job : jobs) Spare::restore_limits(*job);
}

}  // namespace egret
