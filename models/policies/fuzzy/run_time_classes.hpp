#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/neurofuzzy/classifier.hpp"
#include "models/policies/predictor.hpp"

namespace egret {

/// The classifier's outputs `within_N`. Each is a job's membership in the class that ends at N seconds, among the jobs
/// that outlast the shorter classes. The request cuts the classes off, and the last reaches up to it.
class RunTimeClasses {
 public:
  /// How the worth of a trial is judged: see CombinationConstants.
  struct Terms {
    Seconds overhead = 0;
    double optimism = 1;
    Seconds longest = kNever;
    double least_chance = 0;
  };

  /// The N of such an output's name.
  static std::optional<Seconds> bound_of(std::string_view output);

  explicit RunTimeClasses(const neurofuzzy::Architecture& architecture);

  bool empty() const { return bounds_.empty(); }
  const std::vector<int>& outputs() const { return outputs_; }

  /// What an attempt teaches of the classes beyond `survived`. If it has not ended, `run_time` is only a least value.
  void set_targets(const JobRequest& job, Seconds survived, Seconds run_time, bool has_ended,
                   std::span<neurofuzzy::Target> targets) const;
  /// Rules out the classes up to `survived`, and picks the trial that ends the most urgency for each second.
  Forecast forecast(const JobRequest& job, Estimate untried, std::span<const double> outputs, Seconds survived,
                    Terms terms) const;

 private:
  std::vector<Seconds> bounds_;  ///< Ascending.
  std::vector<int> outputs_;     ///< In the same order.
};

}  // namespace egret
