#include "models/policies/backfill/trials.hpp"

#include <algorithm>

namespace egret {

Forecast Trials::forecast(Predictor* predictor, const JobRequest& job, Seconds now, Seconds survived) const {
  Forecast forecast{Estimate::of(job, job.limit)};
  if (predictor != nullptr && predictor->chooses_trials()) {
    forecast = predictor->forecast(job, now, survived);
  } else {
    const Estimate estimate = predictor != nullptr ? predictor->predict(job, now) : forecast.whole;
    if (estimate.run_time > survived) forecast.whole = estimate;
    if (survived == 0 && job.limit > plain_length_) forecast.trial = {plain_length_, Estimate::of(job, plain_length_)};
  }
  if (!job.takes_trials) forecast.trial = {};
  return forecast;
}

void Trials::begin(const RunningJob& job, const Cohort& form) {
  if (job.slot >= running_.size()) running_.resize(job.slot + 1);
  Tried& tried = running_[job.slot];
  tried.job = &job;
  if (form.demand != &tried.demand) tried.demand = *form.demand;
  tried.cohort = {.oldest = form.oldest,
                  .first = form.first,
                  .last = form.first,
                  .estimate = form.estimate,
                  .homes = form.homes,
                  .demand = &tried.demand,
                  .survived = form.trial.length};
  time(tried);
}

/// A trial runs from when the job's cores are found.
void Trials::time(Tried& tried) {
  const RunningJob& job = *tried.job;
  tried.end = job.cores.empty() ? kNever : cluster_.end_time(job.start, tried.cohort.survived, job.slowest_class);
  ends_.emplace(tried.end, job.slot);
}

Trials::Tried* Trials::find(const RunningJob& job) {
  return job.slot < running_.size() && ends_.contains({running_[job.slot].end, job.slot}) ? &running_[job.slot]
                                                                                          : nullptr;
}

void Trials::on_delayed_start(const RunningJob& job) {
  Tried* const tried = find(job);
  if (tried == nullptr) return;
  ends_.erase({tried->end, job.slot});
  time(*tried);
}

std::optional<Ticket> Trials::drop(const RunningJob& job) {
  const Tried* const tried = find(job);
  if (tried == nullptr) return std::nullopt;
  ends_.erase({tried->end, job.slot});
  return tried->cohort.first;
}

std::vector<Trials::Tried*>& Trials::end_those_due(Seconds now) {
  due_.clear();
  for (; next_end() <= now; ends_.erase(ends_.begin())) {
    const Cohort& cohort = due_.emplace_back(&running_[ends_.begin()->second])->cohort;
    if (cohort.oldest->id >= survived_.size()) survived_.resize(cohort.oldest->id + 1);
    survived_[cohort.oldest->id] = cohort.survived;
  }
  return due_;
}

}  // namespace egret
