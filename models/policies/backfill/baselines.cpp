#include <algorithm>
#include <cmath>

#include "models/policies/built_in.hpp"

namespace egret {
namespace {

double shortest_first(const JobRequest& /*job*/, const Estimate& estimate, Seconds /*now*/) {
  return -estimate.run_time;
}

double smallest_area(const JobRequest& job, const Estimate& estimate, Seconds /*now*/) {
  return -estimate.run_time * job.cores;
}

double wfp3(const JobRequest& job, const Estimate& estimate, Seconds now) {
  const double ratio = (now - job.submit) / estimate.run_time;
  return ratio * ratio * ratio * job.cores;
}

/// Among jobs of one size, none of these orders prefers the younger or the longer.
OrderBound bound_of(const QueueOrder& order) {
  return [=](const CohortRange& range, Seconds now) {
    return order({.cores = range.any->cores, .submit = range.submit.least}, {range.estimate.least}, now);
  };
}

PolicyEntry::Maker ordered_by(const QueueOrder& order, OrderBasis basis = OrderBasis::kRequest) {
  return [=](PolicyContext& context) {
    return configure_backfilling(context, {.queue_order = order,
                                           .backfill_order = order,
                                           .order_basis = basis,
                                           .bounds = {bound_of(order), bound_of(order)}});
  };
}

std::unique_ptr<Policy> f1(PolicyContext& context) {
  return ordered_by([start = context.log_start](const JobRequest& job, const Estimate& estimate, Seconds) {
    return -(std::log10(estimate.run_time) * job.cores + 870 * std::log10(std::max(1.0, job.submit - start)));
  })(context);
}

PolicyEntry::Maker easy_sjbf(bool predicts) {
  return [=](PolicyContext& context) {
    return configure_backfilling(context, {.backfill_order = shortest_first,
                                           .predictor = predicts ? make_last_two_predictor(/*revises=*/false) : nullptr,
                                           .order_basis = OrderBasis::kRequest,
                                           .bounds = {nullptr, bound_of(shortest_first)}});
  };
}

std::unique_ptr<Policy> fcfs(PolicyContext& context) {
  BackfillingRules rules{.depth = 0};
  rules.sizing = choose_sizing(context);
  return make_backfilling(context.cluster, std::move(rules));
}

std::unique_ptr<Policy> easy(PolicyContext& context) { return configure_backfilling(context, {}); }

std::unique_ptr<Policy> conservative(PolicyContext& context) {
  if (context.settings.get(kPreempt)) return easy(context);  // Where later jobs give way, none delays an earlier one.
  return make_conservative(context.cluster, with_settings(context, {.depth = std::numeric_limits<int>::max()}));
}

}  // namespace

std::vector<PolicyEntry> baseline_policies() {
  constexpr PolicyTraits kTraits{.reads_priorities = false, .is_per_island = true};
  return {{"fcfs",
           "First come, first served.",
           fcfs,
           {.reads_requests = false, .reads_priorities = false, .is_per_island = true}},
          {"easy", "FCFS with backfilling that never delays the first blocked job.", easy, kTraits},
          {"easy-sjbf", "EASY that tries the shortest requests first when backfilling.", easy_sjbf(false), kTraits},
          {"easy-plus-plus", "easy-sjbf on the mean of each user's last two run times.", easy_sjbf(true), kTraits},
          {"conservative", "Backfilling with a reservation for every job.", conservative, kTraits},
          {"sjf", "Shortest job first, with backfilling.", ordered_by(shortest_first), kTraits},
          {"saf", "Smallest area (time x cores) first, with backfilling.", ordered_by(smallest_area), kTraits},
          {"wfp3", "Highest (wait / time)^3 x cores first, with backfilling.",
           ordered_by(wfp3, OrderBasis::kRequestAndAge), kTraits},
          {"f1", "Lowest log10(time) x cores + 870 log10(submission) first, with backfilling.", f1, kTraits}};
}

}  // namespace egret
