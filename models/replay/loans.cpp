// Which cores make up each malleable job's share. A job keeps those that it has, as far as it can.

#include "models/replay/loans.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace egret {
namespace {

constexpr auto kIdOf = [](const Borrower* job) { return job->job->request->id; };

/// A job that fits in one class stays in one, and none borrows a slower core than it has.
Demand demand_of_step(const RunningJob& job, const JobRequest& step, const Cluster& cluster) {
  const NodeClass& slowest = cluster.classes()[job.slowest_class];
  const bool spreads = cluster.spreads_jobs() || job.grant.size() > 1;
  return Demand(step, cluster).within([&](ClassId id) {
    const NodeClass& nodes = cluster.classes()[id];
    return id == job.slowest_class || (spreads && nodes.speed >= slowest.speed && nodes.fabric == slowest.fabric);
  });
}

}  // namespace

Borrower& Loans::add(const RunningJob& job, const JobRequest& step) {
  if (job.slot >= slots_.size()) slots_.resize(job.slot + 1);
  CoreSet room = std::move(slots_[job.slot].loan);  // It spares allocations.
  room.clear();
  Borrower& added = slots_[job.slot] = {
      .job = &job, .loan = std::move(room), .step = step, .demand = demand_of_step(job, step, cluster_)};
  added.size = added.own_size = job.request->cores;
  const Demand::Zone classes = added.demand.classes();
  if (first_classes_.empty()) first_classes_.assign(classes.begin(), classes.end());
  added.is_like_first = added.demand.nodes() == 0 && std::ranges::equal(classes, first_classes_);
  jobs_.insert(std::ranges::upper_bound(jobs_, job.request->id, {}, kIdOf), &added);
  return added;
}

void Loans::remove(Borrower& job) {
  for (const CoreRange& range : job.loan) lent_.remove(range.begin, range.end);
  std::erase(jobs_, &job);
  job.job = nullptr;
}

template <class Visitor>
int Loans::for_each_idle(CoreRange within, int most, Visitor visit) const {
  int found = 0;
  for (CoreId core = within.begin; found < most && (core = idle_.find(core, within.end)) < within.end;) {
    const CoreRange idle{core, idle_.find(core, std::min(within.end, core + most - found), /*is_in=*/false)};
    found += idle.size();
    core = idle.end;
    visit(idle);
  }
  return found;
}

void Loans::find_idle_cores() {
  idle_ = open_;
  idle_ -= lent_;
}

void Loans::lend(Borrower& job, CoreRange cores) {
  lent_.add(cores.begin, cores.end);
  idle_.remove(cores.begin, cores.end);
  job.has_changed = true;
  add_range(job.loan, cores, cluster_.class_around(cores.begin));
}

/// They lie within one of its ranges.
void Loans::take_back(Borrower& job, CoreRange cores) {
  take_back(job, cores, std::ranges::upper_bound(job.loan, cores.begin, {}, &CoreRange::end));
}

void Loans::take_back(Borrower& job, CoreRange cores, CoreSet::iterator range) {
  lent_.remove(cores.begin, cores.end);
  job.has_changed = true;
  const CoreRange rest{cores.end, std::exchange(range->end, cores.begin)};
  if (range->size() > 0 && rest.size() > 0) {
    job.loan.insert(range + 1, rest);
  } else if (rest.size() > 0) {
    *range = rest;
  } else if (range->size() == 0) {
    job.loan.erase(range);
  }
}

void Loans::name_cores(const Allocation& allocation, CoreSet& chosen) {
  find_open_cores();
  find_idle_cores();
  const auto is_idle = [&](const ClassShare& share) {
    const CoreRange all = cluster_.class_cores(share.node_class);
    return idle_.count(all.begin, all.end) >= share.cores;
  };
  // For a job with named nodes, the others would mostly shrink on the wrong ones.
  if (allocation.nodes.empty() && !std::ranges::all_of(allocation.grant, is_idle)) {
    for (Borrower* job : jobs_) job->bound = job->most;
    share_spare_cores(jobs_, machine_, allocation.grant, level_);
    for (Borrower* job : off_their_shares()) shrink(*job);
    find_idle_cores();
  }
  chosen.clear();
  bool has_all = true;
  const auto take = [&](CoreRange within, int missing) {
    const auto choose = [&](CoreRange cores) { add_range(chosen, cores, cluster_.class_around(within.begin)); };
    missing -= for_each_idle(within, missing, choose);
    // The idle ones may be elsewhere. A job that loses cores here then moves there.
    for (CoreId core = within.begin; missing > 0 && core < within.end; ++core) {
      if (!open_[core] || idle_[core]) continue;
      choose({core, core + 1});
      --missing;
    }
    has_all = has_all && missing == 0;
  };
  for (const NodeShare& share : allocation.nodes) take(cluster_.node_cores(share.node), share.room.cores);
  if (allocation.nodes.empty()) {
    for (const ClassShare& share : allocation.grant) take(cluster_.class_cores(share.node_class), share.cores);
  }
  if (!has_all) machine_.name_cores(allocation, chosen);  // It runs in a reservation, where nothing is lent.
}

std::pair<CoreSet, int> Loans::part_within(const Borrower& job, std::span<const CoreRange> cores) const {
  CoreSet part;
  int count = 0;
  for (const CoreRange& own : job.loan) {
    for (const CoreRange& other : cores) {
      const CoreRange both{std::max(own.begin, other.begin), std::min(own.end, other.end)};
      if (both.size() > 0) count += part.emplace_back(both).size();
    }
  }
  if (job.demand.nodes() == 0) return {part, job.own_size + count};
  // It may have moved to other cores of a node, and needs all of them.
  CoreSet whole;
  for (CoreRange range : job.loan) {
    cluster_.for_each_node(std::array{range}, [&](NodeId node, int there) {
      if (overlaps(part, cluster_.node_cores(node)))
        add_range(whole, {range.begin, range.begin + there}, cluster_.class_around(range.begin));
      range.begin += there;
    });
  }
  return {whole, job.own_size + cluster_.nodes_of(whole) * job.step.cores};
}

void Loans::follow(std::span<const CoreRange> cores, bool are_free) {
  if (open_as_of_ != machine_.version() - 1) return;
  ++*open_as_of_;
  for (const CoreRange& range : cores)
    are_free ? open_.add(range.begin, range.end) : open_.remove(range.begin, range.end);
}

void Loans::find_open_cores() {
  if (open_as_of_ == machine_.version()) return;
  if (machine_.calendar().entries().empty()) open_as_of_ = machine_.version();
  open_.clear();
  machine_.mark_free_cores(open_);
  const Seconds now = machine_.now();
  for (const Calendar::Entry& entry : machine_.calendar().around(now, now)) {
    if (entry.is_fence || entry.from > now || entry.until <= now) continue;
    open_.remove(cluster_.node_cores(entry.first).begin, cluster_.node_cores(entry.end - 1).end);
  }
}

void Loans::revise(bool may_grow) {
  find_open_cores();
  take_back_closed();
  for (Borrower* job : jobs_) job->bound = may_grow ? job->most : std::min(job->most, job->size);
  if (machine_.rooms().empty()) return void(lend_shares());
  // Others may have shrunk for a job that then finds no room. So it starts over, with that job's bound.
  std::vector<std::pair<CoreSet, int>> before;
  before.reserve(jobs_.size());
  for (const Borrower* job : jobs_) before.emplace_back(job->loan, job->size);
  const BitSet lent_before = lent_;
  while (!lend_shares()) {
    lent_ = lent_before;
    for (std::size_t index = 0; index < jobs_.size(); ++index)
      std::tie(jobs_[index]->loan, jobs_[index]->size) = before[index];
  }
}

/// On a machine with rooms, take_back_without_room() sees to it.
void Loans::take_back_closed() {
  if (!machine_.rooms().empty() || lent_.is_subset_of(open_)) return;
  for (Borrower* job : jobs_) {
    for (const CoreRange& range : CoreSet(job->loan)) {
      for (CoreId core = range.begin; core < range.end; ++core) {
        if (open_[core]) continue;
        take_back(*job, {core, core + 1});
        --job->size;
      }
    }
  }
}

/// It also takes what the job keeps out of the spare room.
void Loans::take_back_without_room(Borrower& job) {
  std::map<NodeId, CoreSet> by_node;
  for (CoreRange range : job.loan) {
    cluster_.for_each_node(std::array{range}, [&](NodeId node, int cores) {
      by_node[node].push_back({range.begin, range.begin + cores});
      range.begin += cores;
    });
  }
  const bool is_loose = job.demand.nodes() == 0;
  for (const auto& [node, cores] : by_node) {
    const ClassId id = cluster_.class_of_node(node);
    const int room = job.demand.supply(id, spare_[node])[0];
    const auto is_open = [&](CoreRange range) { return open_.count(range.begin, range.end) == range.size(); };
    const bool keeps_node = room > 0 && std::ranges::all_of(cores, is_open);
    int steps = !is_loose && keeps_node ? 1 : 0;
    if (!is_loose && !keeps_node) job.size -= job.step.cores;
    for (const CoreRange& range : cores) {
      for (CoreId core = range.begin; core < range.end; ++core) {
        const bool keeps = is_loose ? open_[core] && steps < room : keeps_node;
        if (!keeps) take_back(job, {core, core + 1});
        if (is_loose) keeps ? ++steps : --job.size;
      }
    }
    if (steps > 0) spare_[node].add(-1, job.demand.slice(id, 0, steps));
  }
}

/// Valid until the next call. Which jobs they are is as good as random, so nothing branches on that.
std::span<Borrower* const> Loans::off_their_shares() {
  changing_.resize(jobs_.size());
  std::size_t count = 0;
  for (Borrower* job : jobs_) {
    changing_[count] = job;
    count += job->size != job->share ? 1 : 0;
  }
  return std::span(changing_).first(count);
}

/// False if a job has found no room for its share. Its bound is then what it did find.
bool Loans::lend_shares() {
  share_spare_cores(jobs_, machine_, {}, level_);
  spare_ = machine_.rooms();
  for (Borrower* job : jobs_) {
    if (spare_.empty()) break;
    take_back_without_room(*job);
  }
  const std::span changing = off_their_shares();
  for (Borrower* job : changing) shrink(*job);
  find_idle_cores();
  for (Borrower* job : changing) {
    if (spare_.empty() && !machine_.has_slept()) grow_in_place(*job);
  }
  bool has_all = true;
  for (Borrower* job : changing) {
    if (job->size < job->share) spare_.empty() ? grow(*job) : grow_by_node(*job);
    if (job->size == job->share) continue;
    job->bound = job->size;
    has_all = false;
  }
  return has_all;
}

/// A job with a node count gives back its last nodes, and any other its smallest ranges, which keeps them few.
void Loans::shrink(Borrower& job) {
  const auto give_back = [&](CoreSet::iterator range, CoreId from, int steps) {
    const CoreRange cores{from, range->end};
    if (!spare_.empty() && steps > 0) {
      cluster_.for_each_node(std::array{cores}, [&](NodeId node, int count) {
        spare_[node].add(1, job.demand.slice(cluster_.class_of_node(node), 0, std::min(steps, count)));
      });
    }
    take_back(job, cores, range);
    job.size -= steps * job.step.cores;
  };
  while (job.size > job.share) {
    if (job.demand.nodes() == 0) {
      std::uint64_t least = ~std::uint64_t{0};  // By size, then position, with no branch.
      for (std::size_t index = 0; index < job.loan.size(); ++index)
        least = std::min(least, static_cast<std::uint64_t>(job.loan[index].size()) << 32 | index);
      const auto smallest = job.loan.begin() + static_cast<std::uint32_t>(least);
      const int cores = std::min(smallest->size(), job.size - job.share);
      give_back(smallest, smallest->end - cores, cores);
      continue;
    }
    const CoreId first = cluster_.node_cores(cluster_.node_of_core(job.loan.back().end - 1)).begin;
    for (int steps = 1; !job.loan.empty() && job.loan.back().end > first; steps = 0)
      give_back(job.loan.end() - 1, std::max(first, job.loan.back().begin), steps);
  }
}

/// Onto the idle cores beside those that it has borrowed, which keeps its ranges few.
void Loans::grow_in_place(Borrower& job) {
  if (job.size >= job.share) return;
  const int before = job.size;
  const auto takes = [&](CoreId core) {
    if (job.size == job.share || !idle_[core]) return false;
    idle_.remove(core);
    lent_.add(core);
    ++job.size;
    return true;
  };
  CoreRange all{0, 0};
  for (auto range = job.loan.begin(); range != job.loan.end() && job.size < job.share; ++range) {
    if (range->begin >= all.end) all = cluster_.class_around(range->begin);
    while (range->begin > all.begin && takes(range->begin - 1)) --range->begin;
    while (range->end < all.end && takes(range->end)) {
      const auto next = range + 1;
      ++range->end;
      if (range->end == all.end || next == job.loan.end() || next->begin != range->end) continue;
      range->end = next->end;
      job.loan.erase(next);
    }
  }
  job.has_changed = job.has_changed || job.size > before;
}

/// The lowest cores, and sleeping ones last.
void Loans::grow(Borrower& job) {
  const auto take = [&](CoreRange cores) { lend(job, cores); };
  for (const ClassId id : job.demand.classes()) {
    const CoreRange all = cluster_.class_cores(id);
    for (CoreId core = all.begin; machine_.sleeping_cores(id) > 0 && core < all.end; ++core) {
      if (!machine_.is_asleep(core)) job.size += for_each_idle({core, core + 1}, job.share - job.size, take);
    }
    job.size += for_each_idle(all, job.share - job.size, take);
  }
}

void Loans::grow_by_node(Borrower& job) {
  for (const bool is_asleep : {false, true}) {
    for (const ClassId id : job.demand.classes()) {
      for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1) && job.size < job.share; ++node) {
        if (spare_[node].cores <= 0 || machine_.is_asleep(node) != is_asleep) continue;
        const CoreRange own = cluster_.node_cores(node);
        const bool is_loose = job.demand.nodes() == 0;
        if (!is_loose && (overlaps(job.job->cores, own) || overlaps(job.loan, own))) continue;
        const int each = job.demand.slice(id).cores;
        const int idle = idle_.count(own.begin, own.end);
        const int steps = std::min({job.demand.supply(id, spare_[node])[0], idle / each, job.share - job.size});
        if (steps <= 0) continue;
        for_each_idle(own, steps * each, [&](CoreRange cores) { lend(job, cores); });
        spare_[node].add(-1, job.demand.slice(id, 0, steps));
        job.size += steps * job.step.cores;
      }
    }
  }
}

}  // namespace egret
