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

/// The usual case, in which all draw on the same cores and nothing else binds. It searches for the last level.
void share_like_cores(std::span<Borrower* const> jobs, int cores, double& last_level) {
  const double heaviest = std::ranges::max(jobs, {}, &Borrower::weight)->weight;
  const std::size_t count = jobs.size();
  boost::container::small_vector<double, 192> table(3 * count, boost::container::default_init);
  double* const rates = table.data();  // Cores for each step of the level.
  double* const least = rates + count;
  double* const most = least + count;
  std::int64_t wanted = 0;
  for (std::size_t job = 0; job < count; ++job) {
    rates[job] = jobs[job]->weight / heaviest;
    least[job] = jobs[job]->own_size;
    most[job] = jobs[job]->share = std::max(jobs[job]->own_size, jobs[job]->bound);
    wanted += jobs[job]->share;
    cores += jobs[job]->own_size;
  }
  if (wanted <= cores) return;
  const auto due = [&](std::size_t job, double level) {
    return static_cast<int>(std::min(std::max(level * rates[job] + (1 - kLevelRounding), least[job]), most[job]));
  };
  const auto has_enough_for = [&](double level) {
    std::int64_t total = 0;
    for (std::size_t job = 0; job < count; ++job) total += due(job, level);
    return level == 0 || total <= cores;
  };
  double level = std::floor(last_level * heaviest);
  double step = 1;
  if (has_enough_for(level)) {
    for (; has_enough_for(level + step); step *= 2) level += step;
  } else {
    while (!has_enough_for(level = std::max(0.0, level - step))) step *= 2;
  }
  while ((step /= 2) >= 1) level += has_enough_for(level + step) ? step : 0;
  last_level = level / heaviest;
  std::int64_t given = 0;
  for (std::size_t job = 0; job < count; ++job) given += jobs[job]->share = due(job, level);
  for (std::size_t job = 0; job < count && given < cores; ++job) {
    const int next = due(job, level + 1);
    given += next - std::exchange(jobs[job]->share, next);
  }
}

/// Lets those jobs keep their sizes that are near their shares. So that no core idles, as few as possible make up for
/// that, each as far as it stays near its own.
void keep_near_sizes(std::span<Borrower* const> jobs) {
  boost::container::small_vector<std::array<int, 2>, 64> leeways;  // Downwards and upwards.
  int surplus = 0;
  for (Borrower* job : jobs) {
    const auto margin = static_cast<int>(job->tolerance * job->share);
    const int least = std::max(job->own_size, job->share - margin);
    const int most = std::max(job->share, std::min(job->bound, job->share + margin));
    const int miss = (job->size - job->share) * static_cast<int>((least <= job->size) & (job->size <= most));
    surplus += miss;
    job->share += miss;
    leeways.push_back({job->share - least, most - job->share});
  }
  const int way = surplus > 0 ? 0 : 1;
  for (int left = std::abs(surplus); left > 0;) {
    const auto widest = std::ranges::max_element(leeways, {}, [&](const auto& leeway) { return leeway[way]; });
    const int change = std::min(left, std::exchange((*widest)[way], 0));
    jobs[widest - leeways.begin()]->share += surplus > 0 ? -change : change;
    left -= change;
  }
}

}  // namespace

// As water fills a basin: a level rises, and each job below it grows to the level times its weight. It rises by one
// core at a time, or as far at once as all jobs at the level can follow.
void share_spare_cores(std::span<Borrower* const> jobs, const Machine& machine, const Grant& kept, double& last_level) {
  Spare spare(machine, kept);
  const auto is_usual = [](const Borrower* job) { return job->is_like_first && job->quotas == nullptr; };
  if (machine.power() == nullptr && std::ranges::all_of(jobs, is_usual)) {
    share_like_cores(jobs, spare.cores_for(*jobs[0]), last_level);
    if (jobs[0]->tolerance > 0) keep_near_sizes(jobs);
    return;
  }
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
