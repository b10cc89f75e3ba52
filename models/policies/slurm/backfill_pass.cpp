#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "models/policies/slurm/node_space.hpp"
#include "models/policies/slurm/passes.hpp"

namespace egret::slurm {
namespace {

/// The bf_max_job_* limits on how many jobs a pass looks at.
class Allowances {
 public:
  Allowances(const SchedulerConfig::Backfill& config, const JobQueue& queue)
      : most_per_user_(config.most_per_user),
        ahead_(queue.lengths_by_owner()),
        all_ahead_(std::reduce(ahead_.begin(), ahead_.end())),
        of_user_(ahead_.size()),
        most_{config.most_per_partition, config.most_per_user_and_partition, config.most_per_association} {}

  /// Whether each of the jobs to come would fail the next test.
  bool are_spent() const { return all_ahead_ == 0; }

  /// Once for each job in turn. It is the quickest test, and in a deep queue the one that most jobs fail.
  bool has_any_for_user(const Candidate& job) {
    if (ahead_[job.owner] == 0) return false;
    --ahead_[job.owner];
    --all_ahead_;
    return true;
  }

  /// After that test: counts the job, unless one of its other counts is full.
  bool take(const Candidate& job) {
    const std::array<std::uint64_t, kKinds> keys{
        job.partition->index, std::uint64_t{job.owner} << 24 | job.partition->index, job.association};
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      if (most_[kind] > 0 && counts_[kind][keys[kind]] == most_[kind]) return false;
    }
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      if (most_[kind] > 0) ++counts_[kind][keys[kind]];
    }
    if (++of_user_[job.owner] == most_per_user_) all_ahead_ -= std::exchange(ahead_[job.owner], 0);
    return true;
  }

 private:
  static constexpr std::size_t kKinds = 3;

  int most_per_user_;
  std::vector<int> ahead_;  ///< By Candidate::owner: the jobs to come that may still be looked at.
  int all_ahead_;
  std::vector<int> of_user_;
  std::array<int, kKinds> most_;
  std::array<std::unordered_map<std::uint64_t, int>, kKinds> counts_;
};

/// A reservation matters only to a later job that has room now, so none is worked out until such a job comes.
class BackfillPass {
 public:
  BackfillPass(Controller& controller, const Timer& resolution)
      : controller_(controller),
        occupancy_(controller.occupancy),
        config_(controller.config.backfill),
        resolution_(resolution),
        now_(controller.now()),
        power_(controller.machine().power()),
        space_(resolution.last(now_), resolution.last(now_ + config_.window), occupancy_.working_nodes()),
        vacancy_(occupancy_),
        too_long_(controller.queue.kind_count(), kNever),
        failures_(controller.queue.kind_count()),
        reserved_in_(controller.queue.partitions().size()) {
    const bool is_timeless = power_ == nullptr && controller.machine().calendar().entries().empty() &&
                             controller.config.preemption.type == SchedulerConfig::PreemptType::kNone &&
                             config_.least_age_to_reserve == 0;
    if (is_timeless && !occupancy_.leases().empty()) same_until_ = occupancy_.leases().front().deadline - 1;
    if (power_ == nullptr) return;
    for (const Lease& lease : occupancy_.leases()) load_.add_until(lease.deadline, -lease.started->running->draw);
  }

  /// See run_backfill_pass(). What has no room now has none later under the same reservations.
  Seconds next_chance() const {
    constexpr Seconds kClockRounding = 1e-3;
    return saw_room_ ? std::min(same_until_, space_.next_span(now_)) - kClockRounding : kNever;
  }
  bool is_table_full() const { return is_table_full_; }

  /// True if it started.
  bool consider(Candidate& job) {
    while (could_start(job) && !is_table_full_) {
      saw_room_ = true;
      if (planned_ == blocked_.size()) return start(job);
      // Only a reservation that begins before its limit can take its room.
      for (bool has_room = true; has_room && planned_ < blocked_.size() && !is_table_full_; ++planned_)
        has_room = plan(*blocked_[planned_]) > now_ + job.limit && power_ == nullptr;
    }
    return false;
  }

  void keep_in_view(const Candidate& job) { blocked_.push_back(&job); }

 private:
  /// A job with this limit found no reservation after so many changes of the plan.
  using Failure = std::pair<Seconds, int>;

  /// What first_room() gave, and the nodes that were chosen then.
  struct Search {
    const Kind* kind = nullptr;
    NodeSet among;
    Seconds latest = 0;
    Seconds time = kNever;
    NodeSet chosen;
  };

  /// Of `nodes_`. A job mostly repeats the first tries of the like job before it.
  const Search& search(const Candidate& job, std::size_t attempt, Seconds latest) {
    searches_.resize(std::max(searches_.size(), attempt + 1));
    Search& known = searches_[attempt];
    if (known.kind == job.kind && known.among == nodes_ && (known.time <= latest || known.latest == latest))
      return known;
    known.kind = job.can_preempt ? nullptr : job.kind;
    known.among = known.chosen = nodes_;
    known.latest = latest;
    known.time = first_room(job, latest);
    known.chosen.clear();
    if (known.time == kNever) return known;
    for (const Stretch& nodes : vacancy_.choose()) known.chosen.add(nodes.first, nodes.first + nodes.count);
    return known;
  }

  /// Leaves in `nodes_` those that the job could have from `start` to its limit. Returns when it is worth trying again.
  Seconds find_nodes(const Candidate& job, Seconds start) {
    nodes_.intersect(*job.kind->nodes, occupancy_.working_nodes());
    const Seconds opening = occupancy_.obey_calendar(job, start, nodes_);
    return std::min(opening, space_.narrow(start, start + job.limit, nodes_));
  }

  /// Under the reservations made so far. What cannot start now cannot later in the pass.
  bool could_start(const Candidate& job) {
    Seconds& too_long = too_long_[job.kind->index];
    if (job.limit >= too_long) return false;
    if (power_ != nullptr && !(controller_.has_power(job) && power_->fits(controller_.power_claim(job), now_, load_)))
      return false;
    find_nodes(job, now_);
    if (occupancy_.has_room(job.kind->demand, nodes_) || (job.can_preempt && has_room_by_preemption(job))) return true;
    too_long = job.can_preempt || occupancy_.has_room(job.kind->demand, *job.kind->nodes) ? job.limit : 0;
    return false;
  }

  /// Leaves `vacancy_` without the jobs that this one could preempt.
  bool has_room_by_preemption(const Candidate& job) {
    vacancy_.begin(job.kind->demand, nodes_);
    if (!job.can_preempt) return vacancy_.has_room();
    for (const Lease& lease : occupancy_.leases()) {
      if (can_preempt(job, lease)) vacancy_.remove(lease, controller_.preemption.suspends(lease));
    }
    return vacancy_.has_room();
  }

  bool can_preempt(const Candidate& job, const Lease& lease) const {
    return job.can_preempt && controller_.preemption.can_preempt(job, *lease.started, now_);
  }

  /// A job that has to preempt waits for its victims to leave, and gets a reservation like any other.
  bool start(Candidate& job) {
    same_until_ = now_;
    ++changes_;
    for (Search& known : searches_) known.kind = nullptr;
    if (occupancy_.has_room(job.kind->demand, nodes_)) {
      if (const PowerClaim claim = power_ != nullptr ? controller_.power_claim(job) : PowerClaim(); claim.draw > 0)
        load_.add(now_, now_ + claim.span, -claim.draw);
      start_on_best(controller_, job, nodes_);
      return true;
    }
    controller_.make_room(job, nodes_);
    return false;
  }

  /// When `nodes_` would have room if every job ran to its limit, or kNever if that is after `latest`. To save time,
  /// Slurm lets jobs end in groups, each of which reaches twice as far, and so may find a later time than need be.
  Seconds first_room(const Candidate& job, Seconds latest) {
    constexpr Seconds kFirstGroup = 30;
    if (has_room_by_preemption(job)) return now_;
    const std::vector<Lease>& leases = occupancy_.leases();
    Seconds time = now_;
    Seconds base = kNever;
    Seconds reach = controller_.config.selects_whole_nodes ? 0 : kFirstGroup;
    occupancy_.find_lease_on(nodes_, [&](std::size_t place) {
      const Lease& lease = leases[place];
      if (can_preempt(job, lease)) return false;
      time = std::max(lease.deadline, now_ + 1);
      if (time > latest) return note_beyond_window(time), true;
      if (base == kNever) base = Timer{resolution_.phase, kFirstGroup}.next(time);
      vacancy_.remove(lease);
      const Seconds following = place + 1 < leases.size() ? leases[place + 1].deadline - base : 0;
      if (reach > 0 && following <= reach) return false;
      if (vacancy_.has_room()) return true;
      if (reach > 0) reach = widened(reach, following);
      return false;
    });
    return time <= latest && vacancy_.has_room() ? time : kNever;
  }

  /// The plan may change once the window reaches this time, if it does not yet.
  void note_beyond_window(Seconds time) {
    if (time >= space_.end()) same_until_ = std::min(same_until_, time - config_.window);
  }

  /// Likewise once a job that is planned from now on reaches into other reservations, unless it has too few nodes
  /// anyway.
  void note_reach(const Candidate& job, bool has_nodes, Seconds later) {
    if (same_until_ <= now_ || (!has_nodes && later < kNever)) return;
    offered_.intersect(*job.kind->nodes, occupancy_.working_nodes());
    same_until_ =
        space_.same_until(now_ + job.limit, same_until_ + job.limit, offered_, nodes_, later < kNever) - job.limit;
  }

  Seconds widened(Seconds reach, Seconds at_least) const {
    if (config_.window_step > 0)
      return reach + std::ceil((at_least - reach) / config_.window_step) * config_.window_step;
    while (reach < at_least) reach *= 2;
    return reach;
  }

  /// Tries the nodes that are not reserved from now on, then from each later time at which some are released.
  /// Returns when its reservation begins, or kNever.
  Seconds plan(const Candidate& job) {
    int& reserved = reserved_in_[job.partition->index];
    if (config_.most_reserved_per_partition > 0 && reserved == config_.most_reserved_per_partition) return kNever;
    const Failure failure{job.limit, changes_};
    if (!job.can_preempt && failures_[job.kind->index] == failure) return kNever;
    const Seconds horizon = now_ + config_.window;
    Seconds from = now_;
    for (std::size_t attempt = 0; from <= horizon; ++attempt) {
      const Seconds later = find_nodes(job, from);
      const bool has_nodes = nodes_.count() >= job.fewest_nodes();
      if (from == now_) note_reach(job, has_nodes, later);
      const Search* const found = has_nodes ? &search(job, attempt, std::min(later, horizon)) : nullptr;
      if (found == nullptr || found->time == kNever) {
        from = later;
        continue;
      }
      const Seconds start = std::max(from, found->time);
      const PowerClaim claim = power_ != nullptr ? controller_.power_claim(job) : PowerClaim();
      if (const Seconds powered = power_ != nullptr ? power_->earliest(claim, start, load_) : start; powered > start) {
        from = powered;
        continue;
      }
      if (start == now_) same_until_ = now_;
      const Seconds begin = resolution_.last(start);
      const Seconds end = resolution_.last(start + job.limit);
      if (start > from && !space_.is_free(begin, end, found->chosen)) {
        from = start;
        continue;
      }
      is_table_full_ = space_.records() >= (config_.table_size > 0 ? config_.table_size : config_.most_tested);
      space_.reserve(begin, end, found->chosen);
      for (const Seconds edge : {begin, end}) note_beyond_window(edge);
      if (claim.draw > 0) load_.add(start, start + claim.span, -claim.draw);
      ++reserved;
      ++changes_;
      return begin;
    }
    note_beyond_window(from);
    if (!job.can_preempt) failures_[job.kind->index] = failure;
    return kNever;
  }

  Controller& controller_;
  const Occupancy& occupancy_;
  const SchedulerConfig::Backfill& config_;
  const Timer& resolution_;
  Seconds now_;
  const PowerBudget* power_;
  Profile load_;  ///< What running jobs and reservations take of it.
  NodeSpace space_;
  Vacancy vacancy_;
  NodeSet nodes_;
  NodeSet offered_;
  Seconds same_until_ = now_;      ///< If nothing happens, a pass before then would make the same reservations.
  std::vector<Seconds> too_long_;  ///< By Kind::index: the least limit with which it is known not to start.
  std::vector<Failure> failures_;  ///< The same.
  std::vector<Search> searches_;   ///< By the number of the try.
  int changes_ = 1;
  std::vector<int> reserved_in_;  ///< By Partition::index.
  std::vector<const Candidate*> blocked_;
  std::size_t planned_ = 0;  ///< Of those.
  bool saw_room_ = false;
  bool is_table_full_ = false;
};

}  // namespace

Seconds run_backfill_pass(Controller& controller, const Timer& resolution) {
  const SchedulerConfig::Backfill& config = controller.config.backfill;
  BackfillPass pass(controller, resolution);
  Allowances allowances(config, controller.queue);
  std::unordered_map<std::string_view, int> blocked_tasks;
  int tested = 0;
  int started = 0;
  for (Candidate* job : controller.queue.in_order()) {
    if (allowances.are_spent()) break;
    if (!allowances.has_any_for_user(*job)) continue;
    if (job->has_started || job->eligible > controller.now() || job->is_one_too_many()) continue;
    int* const tasks = job->submission.array.empty() ? nullptr : &blocked_tasks[job->submission.array];
    if (tasks != nullptr && *tasks >= std::max(1, config.most_reserved_per_array)) continue;
    if (!allowances.take(*job)) continue;
    const bool is_within_limits = !controller.limit_against(*job);
    if (is_within_limits && pass.consider(*job)) {
      if (++started == config.most_started) break;
    } else {
      if (tasks != nullptr) *tasks += is_within_limits ? 1 : config.most_reserved_per_array + 1;
      if (is_within_limits && job->may_reserve(config, controller.now())) pass.keep_in_view(*job);
    }
    if (++tested == config.most_tested || pass.is_table_full() || controller.has_lent()) break;
  }
  controller.queue.drop_started();
  return pass.next_chance();
}

}  // namespace egret::slurm
