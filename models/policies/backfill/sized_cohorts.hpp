#pragma once

#include "models/planner/planner.hpp"
#include "models/policies/backfill/ranking.hpp"

namespace egret {

/// Puts the flexible jobs of a backfilling pass into the sizes that their rule and the machine allow.
class SizedCohorts {
 public:
  SizedCohorts(Sizing rules, std::vector<ClassId> class_order, Planner& planner)
      : sizing(std::move(rules)), class_order_(std::move(class_order)), planner_(planner) {}

  /// The cohorts of the last pass are no longer valid.
  void begin_pass(const Dispatcher& dispatcher) {
    dispatcher_ = &dispatcher;
    sized_.clear();
  }

  /// The largest size that the rule allows now and that `starts_in`. That test may leave a place behind: the last
  /// call is for the result.
  template <class Test>
  std::optional<Cohort> to_start(const Cohort& cohort, Seconds not_before, Test starts_in) {
    const int widest = widest_now(cohort);
    if (widest == 0) return std::nullopt;
    const SizeRange range =
        sizing.choose({*cohort.oldest, *cohort.sizes, cohort.estimate, *dispatcher_, widest, not_before});
    int last = 0;
    const auto test = [&](int cores) { return starts_in(in_size(cohort, last = cores)); };
    const auto cores = cohort.sizes->largest_that(range.least, std::min(range.most, widest), test);
    if (!cores || (*cores != last && !test(*cores))) return std::nullopt;
    return in_size(cohort, *cores);
  }

  /// The size for which a blocked job waits. None that a limit would hold.
  Cohort to_wait_for(const Cohort& cohort) {
    const Sizes& sizes = *cohort.sizes;
    const int wanted = sizing.choose({*cohort.oldest, sizes, cohort.estimate, *dispatcher_, widest_now(cohort)}).least;
    const auto is_allowed = [&](int cores) { return !is_held(in_size(cohort, cores)); };
    return in_size(cohort, sizes.largest_that(sizes.least, wanted, is_allowed).value_or(sizes.least));
  }

  /// Valid for the rest of the pass.
  Cohort in_size(Cohort cohort, int cores) {
    if (sized_.empty() || sized_.back().job.id != cohort.oldest->id || sized_.back().job.cores != cores)
      sized_.push_back(Sizing::in_size(*cohort.oldest, cores, *dispatcher_, class_order_));
    const Sized& sized = sized_.back();
    const ClassSet narrowed = cohort.homes != cohort.demand->homes() ? cohort.homes & sized.demand.homes() : 0;
    cohort.homes = narrowed != 0 ? narrowed : sized.demand.homes();
    cohort.sized = &sized.job;
    cohort.demand = &sized.demand;
    cohort.time_factor = sized.time_factor;
    return cohort;
  }

  const Sizing sizing;

 private:
  bool is_held(const Cohort& sized) const { return sized.limits != nullptr && dispatcher_->is_held(sized.request()); }

  int widest_now(const Cohort& cohort) {
    const Sizes& sizes = *cohort.sizes;
    const int usable = dispatcher_->machine().usable_cores(dispatcher_->terms().island);
    const auto fits = [&](int cores) {
      const Cohort sized = in_size(cohort, cores);
      return !is_held(sized) && planner_.fit({sized.request(), *sized.demand, sized.request().limit}, place_);
    };
    return sizes.largest_that(sizes.least, std::min(sizing.most_of(sizes), sizes.round_down(usable)), fits).value_or(0);
  }

  std::vector<ClassId> class_order_;
  Planner& planner_;
  const Dispatcher* dispatcher_ = nullptr;
  std::deque<Sized> sized_;
  Allocation place_;
};

}  // namespace egret
