#include "models/policies/sizes/sizing.hpp"

namespace egret {
namespace {

class Largest final : public SizeRule {
 public:
  SizeRange choose(const SizeQuestion& asked) override { return {asked.sizes.least, asked.sizes.most}; }
};

/// No size ends before it has run, so the search stops at the first that takes too long.
int best_by_plan(const SizeQuestion& asked, int most) {
  const Cluster& cluster = asked.dispatcher.machine().cluster();
  std::pair best(kNever, asked.sizes.least);
  for (int cores = most; cores >= asked.sizes.least; cores -= asked.sizes.step) {
    const Seconds time = asked.estimate.run_time * asked.sizes.time_factor(cores);
    if (asked.dispatcher.now() + cluster.duration(time, cluster.by_speed().front()) > best.first) break;
    best = std::min(best, {asked.planned_end(cores), cores});
  }
  return best.second;
}

}  // namespace

std::shared_ptr<SizeRule> make_largest_size() { return std::make_shared<Largest>(); }

void EarliestFinish::on_start(const RunningJob& job, const Estimate& estimate, const Dispatcher& /*dispatcher*/) {
  ends_.add(job, estimate.run_time * job.time_factor);
}

SizeRange EarliestFinish::choose_up_to(const SizeQuestion& asked, int most) {
  const Sizes& sizes = asked.sizes;
  if (sizes.serial == 1) return {sizes.least, sizes.least};  // All sizes take equally long.
  if (asked.planned_end) return {best_by_plan(asked, most), most};
  const std::pair<Seconds, int> later = best_later(asked, most);
  const Pool& pool = asked.dispatcher.machine().pools().of(asked.job);
  const Seconds time = cluster_.duration(asked.estimate.run_time, cluster_.slowest_of(pool.classes));
  const int widest = std::min(asked.widest_now, most);
  const auto beats_later = [&](int less) {
    return asked.dispatcher.now() + time * sizes.time_factor(widest - less) <= later.first;
  };
  const auto less = sizes.largest_that(0, widest - sizes.least, beats_later);
  return less ? SizeRange{widest - *less, widest} : SizeRange{later.second, later.second};
}

std::pair<Seconds, int> EarliestFinish::best_later(const SizeQuestion& asked, int most) {
  const Machine& machine = asked.dispatcher.machine();
  const Sizes& sizes = asked.sizes;
  const Demand least(asked.dispatcher.in_size(asked.job, sizes.least), cluster_);
  const Seconds time =
      cluster_.duration(asked.estimate.run_time, cluster_.slowest_of(machine.pools().of(asked.job).classes));
  boost::container::small_vector<int, 16> free(cluster_.class_count());
  for (const ClassId id : least.classes()) free[id] = machine.free_cores(id);
  const auto size_then = [&] {
    int in_one = 0;
    int in_all = 0;
    int largest_class = 0;
    for (const ClassId id : least.classes()) {
      const int each = least.cores_in(id) / (sizes.least / sizes.step);
      in_one = std::max(in_one, free[id] / each * sizes.step);
      in_all += std::max(0, free[id]) / each * sizes.step;
      largest_class = std::max(largest_class, cluster_.capacity(asked.job, id));
    }
    return std::min(most, cluster_.spreads_jobs() || std::min(in_all, most) > largest_class ? in_all : in_one);
  };

  std::pair best(kNever, sizes.least);
  const auto consider = [&](Seconds start) {
    const int size = size_then();
    if (size >= sizes.least) best = std::min(best, {start + time * sizes.time_factor(size), size});
    return size == most || start + time * sizes.time_factor(most) > best.first;
  };
  ends_.correct(asked.dispatcher.now());
  const std::vector<ExpectedEnds::Release>& releases = ends_.releases();
  auto next = releases.begin();
  Seconds start = asked.not_before;
  if (start <= asked.dispatcher.now()) start = next != releases.end() ? next->time : kNever;
  for (; start < kNever; start = next != releases.end() ? next->time : kNever) {
    for (; next != releases.end() && next->time <= start; ++next) free[next->node_class] += next->cores;
    if (consider(std::max(start, asked.dispatcher.now()))) break;
  }
  return best;
}

}  // namespace egret
