#include "sim/explain/wait_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/core/error.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/metrics.hpp"
#include "sim/platform/quantity.hpp"
#include "sim/run/text_table.hpp"

namespace egret {
namespace {

constexpr std::size_t kJobsNamed = 5;

constexpr std::array<std::string_view, kWaitCauses> kCauseTexts{
    "its user's limits kept it out of the queue",
    "too few cores were free",
    "enough cores were free, but not in one node class",
    "enough cores were free, but too little memory",
    "it fitted, but was held back while earlier jobs waited",
    "it fitted, but was held back while later jobs waited",
    "it fitted, and no other job waited",
    "its nodes were being found or woken",
    "enough cores were free, but not on as many nodes as it asked for",
    "enough cores were free, but too few GPUs",
    "the nodes that had room were reserved, or would be before its limit",
    "it ran, in an attempt that was lost"};

/// A name from a log, as it is if that cannot disturb a terminal.
std::string shown_name(const std::string& name) {
  const std::string quoted = quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

std::string memory_text(const JobRequest& job) {
  return quantity_text(static_cast<double>(job.memory_per_core) * job.cores, Quantity::kBytes);
}

std::string request_text(const JobRequest& job) {
  std::string text = counted(job.cores, "core");
  if (job.gpus() > 0) text += (job.memory_per_core > 0 ? ", " : " and ") + counted(job.gpus(), "GPU");
  if (job.memory_per_core > 0) text += " and " + memory_text(job);
  if (job.shape == nullptr) return text;
  if (job.shape->nodes > 0) text += " on " + counted(job.shape->nodes, "node");
  return job.shape->exclusive ? text + ", exclusively" : text;
}

std::string against_truth(Seconds guess, Seconds truth) {
  if (guess <= 0 || truth <= 0) return spoken_duration(guess);
  const double factor = std::max(guess / truth, truth / guess);
  if (factor < 1.005) return spoken_duration(guess) + ", which was right";
  return fmt::format("{}, {} times too {}", spoken_duration(guess),
                     factor < 100 ? fmt::format("{:.3g}", factor) : readable_number(std::round(factor)),
                     guess > truth ? "long" : "short");
}

std::string ending_text(const PastJob& job) {
  if (job.final_state == "COMPLETED_SUCCESSFULLY") return "completed";
  return job.final_state == "COMPLETED_WALLTIME_REACHED" ? "was killed at its limit"
                                                         : "was lost in a failure, or cancelled";
}

std::string involvement_table(const std::string& title, const std::string& time_header, const PastJob& job,
                              const std::vector<Involvement>& parts) {
  if (parts.empty()) return "";
  std::vector<std::vector<std::string>> rows{{"job", "user", "cores", "memory", "submitted", time_header}};
  for (const auto& [other, time, amount] : std::span(parts).first(std::min(parts.size(), kJobsNamed))) {
    const Seconds offset = other->request.submit - job.request.submit;
    rows.push_back({shown_name(other->name), shown_name(other->user), readable_number(other->request.cores),
                    other->request.memory_per_core > 0 ? memory_text(other->request) : "-",
                    spoken_duration(std::abs(offset)) + (other->is_ahead_of(job) ? " before" : " after"),
                    spoken_duration(time)});
  }
  return fmt::format("\n{}: {}{}\n{}", title, counted(parts.size(), "job"),
                     parts.size() > kJobsNamed ? ", chiefly" : "", text_table(rows, "<<>>>>"));
}

}  // namespace

std::string spoken_duration(Seconds duration) {
  if (duration < 59.95) return fmt::format("{:.3g} s", duration);
  struct Scale {
    Seconds below;
    Seconds step;
    std::int64_t steps_in_unit;
    const char* unit;
    const char* step_name;
  };
  for (const Scale& scale :
       {Scale{3599.5, 1, 60, "min", "s"}, {86370, 60, 60, "h", "min"}, {kNever, 3600, 24, "d", "h"}}) {
    if (duration >= scale.below) continue;
    const auto [units, steps] = std::lldiv(std::llround(duration / scale.step), scale.steps_in_unit);
    return fmt::format("{} {}", units, scale.unit) + (steps == 0 ? "" : fmt::format(" {} {}", steps, scale.step_name));
  }
  return "forever";
}

std::string job_text(const Cluster& cluster, const PastJob& job, bool is_subprogram) {
  const JobRequest& request = job.request;
  const ClassId slowest = cluster.slowest_class(cluster.grant_of(job.cores));
  const Seconds counted_run = job.run_time() + job.saved_time;
  const Seconds truth = counted_run / cluster.duration(1, slowest);
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<10} {}\n", label, value);
  };
  if (!job.user.empty()) line("user", shown_name(job.user));
  line(is_subprogram ? "was given" : "asked for", request_text(request));
  line("submitted", fmt::format("at {} s", csv_number(request.submit)));
  line("started", fmt::format("at {} s, on class {}{}", csv_number(job.start), shown_name(job.node_class),
                              job.attempts > 1 ? fmt::format(", at attempt {}", job.attempts) : ""));
  line("ran", fmt::format("{} and {}; bounded slowdown {}", spoken_duration(job.run_time()), ending_text(job),
                          readable_number(job.slowdown)));
  text +=
      fmt::format("\nEstimate against truth{}\n", cluster.duration(1, slowest) == 1 ? "" : ", at the reference speed");
  line("run time", (job.final_state == "COMPLETED_SUCCESSFULLY" ? "" : "over ") + spoken_duration(truth));
  const Seconds known = job.final_state == "COMPLETED_SUCCESSFULLY" ? truth : 0;
  line("estimate", against_truth(job.estimate, known));
  line("request", against_truth(request.limit, known));
  return text;
}

std::string wait_text(const PastJob& job, const WaitAnalysis& analysis) {
  std::string text =
      job.wait() > 0 ? fmt::format("Why it waited {}\n", spoken_duration(job.wait())) : "It did not wait.\n";
  for (std::size_t cause = 0; cause < kWaitCauses; ++cause) {
    const Seconds time = analysis.time_by_cause[cause];
    // Less is the rounding of the times in jobs.csv.
    if (time <= 1e-7 * job.wait()) continue;
    text += fmt::format("  {:>12} {:4.0f}%  {}\n", spoken_duration(time), 100 * time / job.wait(), kCauseTexts[cause]);
  }
  if (const auto& ended = analysis.ended_as_it_was_chosen; !ended.empty()) {
    text += fmt::format("  Its turn came when job {}{} ended.\n", shown_name(ended.front()->name),
                        ended.size() > 1 ? " and " + counted(ended.size() - 1, "other") : "");
  }
  if (analysis.overtaken > 0) text += fmt::format("  It overtook {}.\n", counted(analysis.overtaken, "earlier job"));
  return text + involvement_table("Held the cores while they were short", "held for", job, analysis.core_holders) +
         involvement_table("Held the memory while it was short", "held for", job, analysis.memory_holders) +
         involvement_table("Held the GPUs while they were short", "held for", job, analysis.gpu_holders) +
         involvement_table("Had waited longest while it fitted", "for", job, analysis.oldest_waiting) +
         involvement_table("Overtook it", "ran for", job, analysis.overtakers);
}

}  // namespace egret
