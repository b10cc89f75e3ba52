#pragma once

#include <algorithm>

#include "models/policies/backfill/waiting_queue.hpp"

namespace egret {

struct Between {
  double least;
  double most;

  static Between only(double value) { return {value, value}; }
  void include(Between other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
};

/// What the oldest jobs of some cohorts of one group have in common, whole or on trial.
struct CohortRange {
  const JobRequest* any;  ///< All have its size, memory and shape.
  Ticket first;
  Between submit;
  Between limit;
  Between priority;
  Between estimate;
  Seconds shortest;        ///< Of their estimates and their trials.
  double weight;           ///< The greatest.
  double pressing_weight;  ///< The same of those that are pressing. Below 0 if none is.

  static CohortRange of(const Cohort& cohort, bool is_pressing) {
    const JobRequest& job = *cohort.oldest;
    CohortRange range{&job,
                      cohort.first,
                      Between::only(job.submit),
                      Between::only(job.limit),
                      Between::only(job.priority),
                      Between::only(cohort.estimate.run_time),
                      cohort.shortest_attempt(),
                      cohort.weight,
                      is_pressing ? cohort.weight : -1};
    if (cohort.trial.length > 0) {
      range.estimate.include(Between::only(cohort.trial.estimate.run_time));
      range.weight = std::max(range.weight, cohort.trial_weight);
    }
    return range;
  }

  void include(const CohortRange& other) {
    first = std::min(first, other.first);
    submit.include(other.submit);
    limit.include(other.limit);
    priority.include(other.priority);
    estimate.include(other.estimate);
    shortest = std::min(shortest, other.shortest);
    weight = std::max(weight, other.weight);
    pressing_weight = std::max(pressing_weight, other.pressing_weight);
  }
};

}  // namespace egret
