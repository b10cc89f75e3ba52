#include "models/policies/fuzzy/run_time_classes.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace egret {
namespace {

constexpr std::string_view kClassPrefix = "within_";
constexpr Seconds kClockError = 1e-3;  // A trial's length comes back from the clock a little short.

}  // namespace

std::optional<Seconds> RunTimeClasses::bound_of(std::string_view output) {
  if (!output.starts_with(kClassPrefix)) return std::nullopt;
  output.remove_prefix(kClassPrefix.size());
  int seconds = 0;
  std::from_chars(output.data(), output.data() + output.size(), seconds);
  return seconds > 0 && output == std::to_string(seconds) ? std::optional<Seconds>(seconds) : std::nullopt;
}

RunTimeClasses::RunTimeClasses(const neurofuzzy::Architecture& architecture) {
  std::map<Seconds, int> ascending;
  for (int output = 0; output < architecture.output_count(); ++output) {
    if (const auto bound = bound_of(architecture.outputs[output])) ascending[*bound] = output;
  }
  for (const auto& [bound, output] : ascending) {
    bounds_.push_back(bound);
    outputs_.push_back(output);
  }
}

void RunTimeClasses::set_targets(const JobRequest& job, Seconds survived, Seconds run_time, bool has_ended,
                                 std::span<neurofuzzy::Target> targets) const {
  for (const int output : outputs_) targets[output].reset();
  for (std::size_t i = 0; i < bounds_.size() && bounds_[i] < job.limit; ++i) {
    if (bounds_[i] <= survived + kClockError) continue;
    if (has_ended ? run_time <= bounds_[i] : run_time + kClockError < bounds_[i]) {
      if (has_ended) targets[outputs_[i]] = 1;
      return;
    }
    targets[outputs_[i]] = 0;
  }
}

Forecast RunTimeClasses::forecast(const JobRequest& job, Estimate untried, std::span<const double> outputs,
                                  Seconds survived, Terms terms) const {
  Forecast forecast{untried};
  double chance_to_survive = 1;
  double left = 1;  // The membership of the classes to come. The next three are sums over those so far.
  double urgency = 0;
  Seconds time = 0;
  double log_time = 0;
  double best_rate = 0;
  for (std::size_t i = 0; left > 0; ++i) {
    const bool is_last = i == bounds_.size() || bounds_[i] >= job.limit;
    const Seconds bound = is_last ? job.limit : bounds_[i];
    const double share = is_last ? 1 : outputs[outputs_[i]];
    if (bound <= survived && !is_last) {
      chance_to_survive *= 1 - share;
      continue;
    }
    const Seconds middle = std::sqrt(bound * (i == 0 ? 1 : bounds_[i - 1]));
    const double membership = left * share;
    left -= membership;
    urgency += membership * urgency_of(middle);
    time += membership * middle;
    if (survived > 0) log_time += membership * std::log(middle);
    const Seconds cost = time + left * bound + terms.overhead;
    if (is_last || bound > terms.longest || 1 - left < terms.least_chance || urgency / cost <= best_rate) continue;
    best_rate = urgency / cost;
    forecast.trial = {bound, {cost, cost, terms.optimism * urgency}};
  }
  if (survived > 0) {
    const Seconds typical = std::min(std::exp(log_time), job.limit);
    forecast.whole = {typical, std::clamp(untried.mean_run_time / chance_to_survive, typical, job.limit), urgency};
  }
  return forecast;
}

}  // namespace egret
