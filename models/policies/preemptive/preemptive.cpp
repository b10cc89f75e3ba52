#include "models/policies/preemptive/preemptive.hpp"

#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_map>

#include "models/policies/preemptive/draft.hpp"

namespace egret {
namespace {

class Preemptive final : public Policy {
 public:
  Preemptive(const Cluster& cluster, PreemptiveRules rules)
      : cluster_(cluster), rules_(std::move(rules)), counting_(cluster), draft_(cluster) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    world_ = &dispatcher;
    const auto [known, is_new] = entries_.try_emplace(job.id);
    Entry& entry = known->second;
    if (is_new) admit(entry, job, dispatcher);
    // A job that the network slows has done less than was counted. If a save took that back, the job would come ever
    // nearer to the point at which it is saved, and never pass it.
    const Seconds counted = std::exchange(entry.is_leaving, false) ? entry.done : 0;
    entry.done = entry.done_before = is_new ? 0 : std::max(counted, dispatcher.work_kept(job));
    entry.scored_at = entry.next_rank = -kNever;
    order_.push_back(&entry);
    ++waiting_;
    if (rules_.sizing) rules_.sizing->tell(&SizeRule::on_arrival, job, entry.estimate, dispatcher);
  }

  void on_start(const RunningJob& job) override {
    Entry& entry = entries_.at(job.request->id);
    order_.push_back(&entry);
    note_start(entry, job);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    Entry& entry = entries_.at(job.request->id);
    catch_up(entry, now);
    entry.held_before = entry.held;
    entry.done_before = entry.done;
    entry.running = nullptr;
    entry.is_running = false;
    std::erase(order_, &entry);
    if (rules_.sizing) rules_.sizing->tell(&SizeRule::on_finish, job, ending, dispatcher);
    if (ending.interrupted) return;  // It may go on.
    if (rules_.predictor) rules_.predictor->on_finish(entry.whole, ending, now);
    rules_.order->on_finish(entry.whole, ending, now);
    free_slots_.push_back(entry.whole.slot);
    entries_.erase(job.request->id);
  }

  void schedule(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    terms_ = dispatcher.terms();
    by_node_ = by_node_ || dispatcher.machine().works_by_node(terms_.island);
    if (waiting_ > 0 || rules_.order->keeps_queues()) {
      sort();
      while (waiting_ > 0 && pass()) sort();
      if (rules_.order->keeps_queues()) move_waiting_back();
    }
    if (waiting_ > 0 || rules_.order->keeps_queues()) ask_for_pass();
    if (rules_.sizing) rules_.sizing->tell(&SizeRule::resize, dispatcher);
  }

  bool asks_site() const override { return true; }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
    const auto entry = entries_.find(job.id);
    if (entry == entries_.end()) return std::nullopt;
    if (entry->second.has_room_made) return WaitReason{"other jobs were being saved to make room for it"};
    if (const int size = entry->second.sized.job.cores; fits && size != job.cores)
      return WaitReason{fmt::format("it waited for room in the size that the policy gave it, {} cores", size)};
    if (fits && std::ranges::any_of(order_, &Entry::has_room_made))
      return WaitReason{"it fitted, but that room was kept for a job ahead of it"};
    return std::nullopt;
  }

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    if (rules_.predictor) rules_.predictor->explain(job, dispatcher.now(), facts);
    if (rules_.sizing) rules_.sizing->tell(&SizeRule::explain, job, facts);
    if (const Seconds done = entries_.at(job.id).done; done > 0) facts["work done before (s)"] = done;
  }

 private:
  struct Entry : Standing {
    std::int64_t tier = 0;
    double place = 0;  ///< Its score, unless it is starving.
    std::int64_t ticket = 0;
    Seconds next_rank = -kNever;  ///< Its place holds until then, unless the order has news.
    int held_cores = 0;
    const RunningJob* running = nullptr;
    bool is_leaving = false;       ///< It is being saved, or has been and is not back yet.
    bool is_removed = false;       ///< From the draft.
    bool has_room_made = false;    ///< By the last pass.
    Sized sized{};                 ///< Its least size until it first starts.
    const Sizes* sizes = nullptr;  ///< If the policy chooses among them.
    bool is_malleable = false;
    Seconds done_before = 0;  ///< These two as of its last start.
    Seconds held_before = 0;
    Seconds restart = 0;
    double slowness = 1;  ///< Seconds on its nodes for one of its work.
    RunningJob whole{};   ///< Its attempts as one, for the predictor.
  };

  static bool goes_before(const Entry* one, const Entry* other) {
    return std::tuple(other->tier, other->place, one->ticket) < std::tuple(one->tier, one->place, other->ticket);
  }

  void admit(Entry& entry, const JobRequest& job, const Dispatcher& dispatcher) {
    entry.job = &job;
    entry.estimate = rules_.predictor ? rules_.predictor->predict(job, dispatcher.now()) : Estimate::of(job, job.limit);
    entry.tier = dispatcher.machine().pools().of(job).tier;
    entry.ticket = ++last_ticket_;
    entry.is_malleable = dispatcher.sizes_of(job) != nullptr && dispatcher.sizes_of(job)->is_malleable;
    entry.sizes = rules_.sizing ? rules_.sizing->sizes_of(job, dispatcher) : nullptr;
    entry.sized = entry.sizes != nullptr ? Sizing::in_size(job, entry.sizes->least, dispatcher, rules_.class_order)
                                         : Sized{job, Demand(job, cluster_, rules_.class_order), 1};
    for (const ClassId id : entry.sized.demand.classes()) by_node_ = by_node_ || !counting_.admit(entry.sized.job, id);
  }

  void catch_up(Entry& entry, Seconds now) const {
    if (entry.is_running) {
      const Seconds time = entry.running->cores.empty() ? 0 : std::max(0.0, now - entry.running->start);
      entry.held = entry.held_before + time;
      if (!entry.is_leaving) entry.done = entry.done_before + std::max(0.0, time - entry.restart) / entry.slowness;
    }
    entry.waited = now - entry.job->submit - entry.held;
  }

  void rank(Entry& entry) {
    catch_up(entry, dispatcher_->now());
    const bool may_borrow = entry.is_running && !entry.is_leaving && entry.is_malleable;
    if (may_borrow) {
      const Seconds gained = std::max(0.0, dispatcher_->work_kept(*entry.job) - entry.done);
      entry.done_before += gained;
      entry.done += gained;
    }
    const double before = entry.score;
    rules_.order->rank(entry);
    if (rules_.order->keeps_queues() && entry.score != before) entry.ticket = ++last_ticket_;
    entry.place = entry.waited >= rules_.starvation ? kNever : entry.score;
    constexpr Seconds kEarlyForRounding = 1;
    const Seconds due = entry.is_running ? entry.running->start + time_to_pass(entry) : kNever;
    const Seconds starves = entry.place < kNever ? entry.job->submit + entry.held + rules_.starvation : kNever;
    entry.next_rank = may_borrow ? -kNever : std::min(due, starves) - kEarlyForRounding;
  }

  /// From its start.
  static Seconds time_to_pass(const Entry& entry) {
    return std::min(entry.restart + (entry.pass_at_done - entry.done_before) * entry.slowness,
                    entry.pass_at_held - entry.held_before);
  }

  void sort() {
    const Seconds until = rules_.order->begin_pass(*dispatcher_) ? kNever : dispatcher_->now();
    for (Entry* entry : order_) {
      if (entry->next_rank <= until) rank(*entry);
    }
    // Few jobs move from one pass to the next.
    auto next = std::ranges::is_sorted_until(order_, goes_before);
    for (int moves = 0; next != order_.end() && moves < 8; ++moves) {
      std::rotate(std::upper_bound(order_.begin(), next, *next, goes_before), next, next + 1);
      next = std::is_sorted_until(next, order_.end(), goes_before);
    }
    if (next == order_.end()) return;
    std::sort(next, order_.end(), goes_before);
    std::inplace_merge(order_.begin(), next, order_.end(), goes_before);
  }

  void move_waiting_back() {
    for (Entry* entry : std::views::reverse(order_)) {
      if (entry->is_running && !entry->is_leaving) entry->ticket = --first_ticket_;
    }
  }

  void ask_for_pass() {
    const Seconds now = dispatcher_->now();
    Seconds next = kNever;
    for (const Entry* entry : order_) {
      if (entry->next_rank >= next || !entry->is_running || entry->is_leaving || entry->running->cores.empty())
        continue;
      const Seconds time = time_to_pass(*entry);
      if (const Seconds due = time < kNever ? cluster_.grid().after(entry->running->start, time) : kNever; due > now)
        next = std::min(next, due);
    }
    if (next < kNever) dispatcher_->wake_at(next);
  }

  /// One that is cut off from the scheduler cannot be told to, and one whose nodes are being found has none to give.
  bool can_give_way(const Entry& entry, const Machine& machine) const {
    if (!entry.is_running || entry.running->cores.empty()) return false;
    bool is_reached = true;
    if (machine.withholds_nodes())
      cluster_.for_each_node(entry.running->cores,
                             [&](NodeId node, int /*cores*/) { is_reached &= !machine.is_withheld(node); });
    return is_reached;
  }

  /// True if another pass could start more.
  bool pass() {
    const Machine& machine = dispatcher_->machine();
    int reach = machine.free_cores();  // With the cores of the jobs that are behind.
    behind_.clear();
    std::ptrdiff_t leaving = 0;
    for (Entry* entry : std::views::reverse(order_)) {
      entry->has_room_made = false;
      if (!can_give_way(*entry, machine)) continue;
      entry->is_leaving ? void(behind_.insert(behind_.begin() + leaving++, entry)) : behind_.push_back(entry);
      reach += entry->held_cores;
    }
    drafted_.clear();
    saved_.clear();
    has_draft_ = false;
    bool is_cut_short = false;
    const Entry* refused = nullptr;
    for (Entry* entry : order_) {
      if (!behind_.empty() && entry == behind_.back() && !entry->is_leaving) {
        behind_.pop_back();
        std::exchange(entry->is_removed, false) ? saved_.push_back(entry) : void(reach -= entry->held_cores);
      }
      if (entry->is_running || (entry->sized.job.cores > reach && !terms_.preempts)) continue;
      if (terms_.has_limits && dispatcher_->is_held(entry->sized.job)) continue;
      if (refused != nullptr && refused->job->pool == entry->job->pool &&
          refused->sized.demand == entry->sized.demand && refused->sized.job.limit <= entry->sized.job.limit)
        continue;
      if (!has_draft_ && start_if_free(*entry)) {
        reach -= entry->held_cores;
        continue;
      }
      if (!has_draft_ && terms_.preempts && dispatcher_->preempts_for(*entry->job, entry->sized.demand)) return false;
      // The site counts a job in its limits only once it has started.
      const void* const limits = terms_.has_limits ? dispatcher_->limits_of(*entry->job) : nullptr;
      const auto has_same_limits = [&](const auto& other) {
        return dispatcher_->limits_of(*other.first->job) == limits;
      };
      if (limits != nullptr && std::ranges::any_of(drafted_, has_same_limits)) {
        is_cut_short = true;
      } else if (entry->sized.job.cores <= reach && make_room(*entry)) {
        for (const ClassShare& share : drafted_.back().second.grant) reach -= share.cores;
      } else {
        refused = entry;
      }
    }
    for (Entry* entry : behind_) entry->is_removed = false;
    // A job that was saved at once may fit on other nodes.
    return follow_draft() && (is_cut_short || (!saved_.empty() && (by_node_ || cluster_.class_count() > 1)));
  }

  /// Takes jobs out of the draft from the back of the order until this one fits. Those that still fit then stay.
  bool make_room(Entry& entry) {
    if (!std::exchange(has_draft_, true)) draft_.begin(dispatcher_->machine(), by_node_);
    auto place = draft_.add(entry.sized.job, entry.sized.demand);
    auto next = behind_.begin();
    for (; !place && next != behind_.end(); ++next) {
      if (std::exchange((*next)->is_removed, true)) continue;
      draft_.remove(*(*next)->running);
      place = draft_.add(entry.sized.job, entry.sized.demand);
    }
    for (Entry* other : std::views::reverse(std::ranges::subrange(behind_.begin(), next))) {
      if (other->is_removed && draft_.put_back(*other->running)) other->is_removed = false;
    }
    if (place) drafted_.emplace_back(&entry, std::move(*place));
    has_draft_ = !drafted_.empty();
    return place.has_value();
  }

  /// False if it starts no job.
  bool follow_draft() {
    for (Entry* entry : saved_) {
      catch_up(*entry, dispatcher_->now());
      entry->is_leaving = true;
      dispatcher_->save(*entry->running);
    }
    bool has_started = false;
    const Machine& machine = dispatcher_->machine();
    for (auto& [entry, place] : drafted_) {
      const JobRequest& job = entry->sized.job;
      entry->has_room_made = !machine.allows(job, place) || !machine.has_power(job, place.grant);
      if (entry->has_room_made || (terms_.has_limits && dispatcher_->is_held(job))) continue;
      start(*entry, std::move(place));
      has_started = true;
    }
    return has_started;
  }

  std::optional<Allocation> free_place(const Sized& sized) const {
    const Machine& machine = dispatcher_->machine();
    auto place = first_place(machine, sized.job, sized.demand, by_node_);
    return place && machine.has_power(sized.job, place->grant) ? place : std::nullopt;
  }

  /// A flexible job takes what its rule allows of the free cores. It keeps that size after a save.
  void choose_size(Entry& entry) {
    const Sizes& sizes = *entry.sizes;
    const auto in_size = [&](int cores) {
      return Sizing::in_size(*entry.job, cores, *dispatcher_, rules_.class_order);
    };
    const auto fits = [&](int cores) {
      if (cores > dispatcher_->machine().free_cores()) return false;
      const Sized sized = in_size(cores);
      return free_place(sized) && !dispatcher_->is_held(sized.job);
    };
    // In its least size it may be too slow to end before a reservation.
    const int least = fits(sizes.least) ? sizes.least : sizes.logged;
    const auto widest = sizes.largest_that(least, std::max(least, rules_.sizing->most_of(sizes)), fits);
    if (!widest) return;
    const int most = rules_.sizing->choose({*entry.job, sizes, entry.estimate, *dispatcher_, *widest}).most;
    entry.sized = in_size(sizes.largest_that(least, std::clamp(most, least, *widest), fits).value_or(*widest));
  }

  bool start_if_free(Entry& entry) {
    if (entry.sizes != nullptr && entry.whole.request == nullptr) choose_size(entry);
    auto place = free_place(entry.sized);
    if (!place) return false;
    start(entry, *std::move(place));
    return true;
  }

  void start(Entry& entry, Allocation place) {
    const JobRequest* const molded = entry.sizes != nullptr ? &entry.sized.job : nullptr;
    --waiting_;
    note_start(entry, dispatcher_->carry_out(*entry.job, {std::move(place), entry.estimate.run_time, molded}));
    rank(entry);  // For when its next pass is due.
  }

  void note_start(Entry& entry, const RunningJob& job) {
    entry.running = &job;
    entry.is_running = true;
    entry.held_cores = job.held_cores();
    entry.is_leaving = false;
    entry.scored_at = entry.next_rank = -kNever;
    entry.restart = entry.done_before > 0 ? cluster_.duration(rules_.restart, job.slowest_class) : 0;
    entry.slowness = cluster_.duration(job.time_factor, job.slowest_class);
    if (rules_.sizing) rules_.sizing->tell(&SizeRule::on_start, job, entry.estimate, *world_);
    if (entry.whole.request != nullptr) return;
    if (free_slots_.empty()) free_slots_.push_back(slots_++);
    entry.whole = {entry.job, entry.job, free_slots_.back(), world_->now()};
    free_slots_.pop_back();
    if (rules_.predictor) rules_.predictor->on_start(entry.whole);
    rules_.order->on_start(entry.whole, entry.estimate);
  }

  const Cluster& cluster_;
  PreemptiveRules rules_;
  Counting counting_;
  bool by_node_ = false;
  std::unordered_map<JobId, Entry> entries_;
  std::vector<Entry*> order_;  ///< Of the jobs that wait or run.
  std::size_t waiting_ = 0;
  std::int64_t first_ticket_ = 0;
  std::int64_t last_ticket_ = 0;
  std::vector<std::size_t> free_slots_;  ///< For Entry::whole.
  std::size_t slots_ = 0;
  const Dispatcher* world_ = nullptr;

  // Of the current pass.
  Dispatcher* dispatcher_ = nullptr;
  SiteTerms terms_;
  std::vector<Entry*> behind_;  ///< The running jobs that it has not come to, in the order in which they give way.
  Draft draft_;
  bool has_draft_ = false;
  std::vector<std::pair<Entry*, Allocation>> drafted_;
  std::vector<Entry*> saved_;
};

}  // namespace

std::unique_ptr<Policy> make_preemptive(const Cluster& cluster, PreemptiveRules rules) {
  return std::make_unique<Preemptive>(cluster, std::move(rules));
}

}  // namespace egret
