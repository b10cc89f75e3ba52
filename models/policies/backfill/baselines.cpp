#include <algorithm>
#include <cmath>

#include "models/policies/built_in.hpp"

namespace egret::baseline {
namespace {

double shortest_first(const JobRequest& /*job*/, const Estimate& estimate, Seconds /*now*/) {
  return -estimate.run_time;
}

std::unique_ptr<Policy> ordered_by(PolicyContext& context, const QueueOrder& order,
                                   OrderBasis basis = OrderBasis::kRequest) {
  return configure_backfilling(context, {.queue_order = order, .backfill_order = order, .order_basis = basis});
}

}  // namespace

std::unique_ptr<Policy> fcfs(PolicyContext& context) { return make_backfilling(context.cluster, {.depth = 0}); }

std::unique_ptr<Policy> easy(PolicyContext& context) { return configure_backfilling(context, {}); }

std::unique_ptr<Policy> easy_sjbf(PolicyContext& context) {
  return configure_backfilling(context, {.backfill_order = shortest_first, .order_basis = OrderBasis::kRequest});
}

std::unique_ptr<Policy> easy_plus_plus(PolicyContext& context) {
  return configure_backfilling(context, {.backfill_order = shortest_first,
                                         .predictor = make_last_two_predictor(/*revises=*/false),
                                         .order_basis = OrderBasis::kRequest});
}

std::unique_ptr<Policy> conservative(PolicyContext& context) {
  return make_conservative(context.cluster, with_settings(context, {.depth = std::numeric_limits<int>::max()}));
}

std::unique_ptr<Policy> sjf(PolicyContext& context) { return ordered_by(context, shortest_first); }

std::unique_ptr<Policy> saf(PolicyContext& context) {
  return ordered_by(context, [](const JobRequest& job, const Estimate& estimate, Seconds /*now*/) {
    return -estimate.run_time * job.cores;
  });
}

std::unique_ptr<Policy> wfp3(PolicyContext& context) {
  const auto score = [](const JobRequest& job, const Estimate& estimate, Seconds now) {
    const double ratio = (now - job.submit) / estimate.run_time;
    return ratio * ratio * ratio * job.cores;
  };
  return ordered_by(context, score, OrderBasis::kRequestAndAge);
}

std::unique_ptr<Policy> f1(PolicyContext& context) {
  return ordered_by(context, [start = context.log_start](const JobRequest& job, const Estimate& estimate, Seconds) {
    return -(std::log10(estimate.run_time) * job.cores + 870 * std::log10(std::max(1.0, job.submit - start)));
  });
}

}  // namespace egret::baseline
