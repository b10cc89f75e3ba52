#pragma once

#include <memory>

#include "models/planner/expected_ends.hpp"

namespace egret {

/// The slowdown that 10 s of waiting add to a job of this length.
constexpr double urgency_of(Seconds run_time) { return run_time > kSlowdownBound ? kSlowdownBound / run_time : 1; }

/// Times are at the reference speed, above 0, and at most the limit.
struct Estimate {
  Seconds run_time = 0;       ///< The typical one.
  Seconds mean_run_time = 0;  ///< Higher than that for a job that may fail at once or run long.
  double urgency = 0;         ///< The mean of urgency_of(run time).

  /// The estimate of a predictor that names one run time.
  static Estimate of(const JobRequest& job, Seconds run_time);
  bool operator==(const Estimate&) const = default;
};

/// A short run, after which a job that has not ended may be stopped.
struct Trial {
  Seconds length = 0;   ///< At the reference speed, and below the limit. 0: the job gets none.
  Estimate estimate{};  ///< Of that run alone.

  bool operator==(const Trial&) const = default;
};

/// What to expect of a job if it is run whole, and if it is tried.
struct Forecast {
  Estimate whole;
  Trial trial{};
};

/// Estimates run times from requests and from the past.
class Predictor {
 public:
  virtual ~Predictor() = default;

  virtual Estimate predict(const JobRequest& job, Seconds now) = 0;
  /// True if a user's waiting jobs are to be estimated again when one of that user's jobs ends, or runs on for long.
  virtual bool revises() const { return false; }
  /// True if forecast() decides who gets a trial. Otherwise the plain rule does.
  virtual bool chooses_trials() const { return false; }
  /// For a job that has outlasted a trial of `survived` seconds, or 0.
  virtual Forecast forecast(const JobRequest& job, Seconds now, Seconds /*survived*/) { return {predict(job, now)}; }

  virtual void on_start(const RunningJob& /*job*/) {}
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/, Seconds /*now*/) {}
  virtual void explain(const JobRequest& /*job*/, Seconds /*now*/, nlohmann::json& /*facts*/) {}
};

/// The estimate is the request.
std::unique_ptr<Predictor> make_request_predictor();

/// EASY++ (Tsafrir, Etsion and Feitelson, 2007): the mean of the user's last two run times.
std::unique_ptr<Predictor> make_last_two_predictor(bool revises);

}  // namespace egret
