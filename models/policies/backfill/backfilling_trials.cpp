// Whether a job whose trial is over goes on.

#include "models/policies/backfill/backfilling_policy.hpp"

namespace egret {

/// Each job whose trial is over goes on if it would be started now, and otherwise returns to its place.
void Backfilling::review_trials() {
  begin_pass();
  std::vector<Trials::Tried*>& over = trials_->end_those_due(now_);
  for (Trials::Tried* tried : over) estimate_again(tried->cohort);
  TrialReview review(over, ranking_, [this](const RunningJob& job, const Cohort& attempt) { go_on(job, attempt); });

  terms_.are_plain() ? review_beside_head(review) : review_beside_heads(review);
  for (const Trials::Tried* tried : over) {
    returning_ = tried->cohort.first;
    dispatcher_->stop(*tried->job);
    returning_.reset();
  }
}

void Backfilling::review_beside_head(TrialReview& review) {
  start_in_queue_order();
  Cohort* const head = queue_.empty() ? nullptr : &next_head();
  review.keep_unless(
      [&](const Trials::Tried& tried) { return head != nullptr && tried.rank < ranking_.rank(kQueueOrder, *head); });
  if (review.is_over() || depth_ == 0) return;
  protect(*head);
  if (depth_ > 1) reserve_deeper(/*starts=*/false);
  review.keep_those_that_backfill({now_, *machine_, queue_, planner_, *rule_});
}

void Backfilling::review_beside_heads(TrialReview& review) {
  const auto find_all_heads = [&](bool starts) {
    heads_.clear();
    for (const std::int64_t tier : tiers_of(queue_, machine_->pools())) {
      if (!find_heads(tier, starts)) return;
    }
  };
  find_all_heads(/*starts=*/true);
  find_all_heads(/*starts=*/false);
  review.keep_unless([&](const Trials::Tried& tried) {
    const Heads::Head* const head = heads_.before(*tried.cohort.oldest, machine_->pools());
    return head != nullptr && std::pair(pool_of(tried.cohort).tier, tried.rank) <
                                  std::pair(machine_->pools().of(*head->job).tier, head->rank);
  });
  if (review.is_over() || depth_ == 0) return;
  find_all_heads(/*starts=*/false);
  review.keep_those_that_backfill({now_, *machine_, queue_, planner_, *rule_});
}

/// The job keeps its cores after a trial, and counts as if it had been stopped and started in this attempt.
void Backfilling::go_on(const RunningJob& job, const Cohort& attempt) {
  planner_.on_finish(job, now_);
  rule_->on_finish(job, {.run_time = attempt.survived, .interrupted = true});
  count_on(job, attempt);
}

}  // namespace egret
