#include <nlohmann/json.hpp>

#include "models/fuzzy/value.hpp"
#include "sim/output/csv.hpp"
#include "sim/run/text_table.hpp"
#include "sim/study/explain/explain.hpp"
#include "sim/text/quantity.hpp"

namespace egret {
namespace {

std::string named_values_table(const char* kind, const Json& values) {
  std::vector<std::vector<std::string>> rows{{kind, "value"}};
  for (const Json& value : values)
    rows.push_back({value["name"], to_text(fuzzy::Interval{value["low"], value["high"]})});
  return text_table(rows, "<<");
}

/// The header's second word is also the key of each entry's amount.
std::string amounts_table(const std::vector<std::string>& header, const Json& entries) {
  std::vector<std::vector<std::string>> rows{header};
  for (const Json& entry : entries)
    rows.push_back({entry["name"], fmt::format("{:.0f}", entry[header[1]].get<double>())});
  return text_table(rows, "<>");
}

using Parts = std::map<JobId, JobWatch::Part>;
using Stretch = JobWatch::Stretch;

bool is_ahead_of(const JobRequest& job, const JobRequest& other) {
  return std::pair(job.submit, job.id) < std::pair(other.submit, other.id);
}

std::string parts_table(const std::string& title, const std::string& time_header, const JobRequest& job,
                        const Parts& parts, const Workload& workload) {
  constexpr std::size_t kJobsNamed = 5;
  std::vector<std::pair<JobId, JobWatch::Part>> ranked(parts.begin(), parts.end());
  std::erase_if(ranked, [](const auto& entry) { return entry.second.time == 0; });
  if (ranked.empty()) return "";
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.amount; });
  std::vector<std::vector<std::string>> rows{{"job", "user", "cores", "memory", "submitted", time_header}};
  for (const auto& [id, part] : std::span(ranked).first(std::min(ranked.size(), kJobsNamed))) {
    const JobRequest& other = workload.jobs[id].request;
    const double memory = static_cast<double>(other.memory_per_core) * other.cores;
    rows.push_back(
        {shown_name(workload.job_names[id]), other.user ? shown_name(workload.users[*other.user]) : "",
         readable_number(other.cores), memory > 0 ? quantity_text(memory, Quantity::kBytes) : "-",
         spoken_duration(std::abs(other.submit - job.submit)) + (is_ahead_of(other, job) ? " before" : " after"),
         spoken_duration(part.time)});
  }
  return fmt::format("\n{}: {}{}\n{}", title, counted(ranked.size(), "job"),
                     ranked.size() > kJobsNamed ? ", chiefly" : "", text_table(rows, "<<>>>>"));
}

/// The longest first. Work that checkpoints saved was no wait.
std::string totals_text(const std::vector<Stretch>& stretches, Seconds wait, Seconds saved_time) {
  std::map<std::string_view, Seconds> by_reason{{JobWatch::kLostAttempt, -saved_time}};
  for (const Stretch& stretch : stretches) by_reason[stretch.reason.text] += stretch.until - stretch.from;
  std::vector<std::pair<std::string_view, Seconds>> totals(by_reason.begin(), by_reason.end());
  std::ranges::stable_sort(totals, std::greater(), [](const auto& total) { return total.second; });
  std::string text = fmt::format("Why it waited {}\n", spoken_duration(wait));
  for (const auto& [reason, time] : totals) {
    if (time > 1e-9 * wait)
      text += fmt::format("  {:>12} {:4.0f}%  {}\n", spoken_duration(time), 100 * time / wait, reason);
  }
  return text;
}

std::string stretches_table(std::vector<Stretch> stretches, const Workload& workload) {
  constexpr std::size_t kStretchesShown = 10;
  const std::size_t count = stretches.size();
  if (count < 2) return "";
  std::ranges::stable_sort(stretches, std::greater(), [](const Stretch& one) { return one.until - one.from; });
  stretches.resize(std::min(count, kStretchesShown));
  std::ranges::sort(stretches, {}, &Stretch::from);
  std::vector<std::vector<std::string>> rows{{"from (s)", "for", "reason"}};
  for (const auto& [from, until, reason] : stretches) {
    const std::string other =
        reason.other != nullptr ? " (job " + shown_name(workload.job_names[reason.other->id]) + ")" : "";
    rows.push_back({csv_number(workload.origin + from), spoken_duration(until - from), reason.text + other});
  }
  return fmt::format("\nStretch by stretch{}\n{}",
                     count > kStretchesShown ? fmt::format(": the longest {} of {}", kStretchesShown, count) : "",
                     text_table(rows, ">><"));
}

}  // namespace

std::string facts_text(const Json& facts, std::string_view title) {
  std::string text = fmt::format("{}\n", title);
  for (const auto& [key, value] : facts.get_ref<const Json::object_t&>()) {
    if (value.is_number()) text += fmt::format("  {}: {}\n", key, readable_number(value));
    if (value.is_string()) text += fmt::format("  {}: {}\n", key, value.get<std::string>());
  }
  for (const auto& [key, kind] :
       {std::pair{"indicators", "indicator"}, {"evaluations", "evaluation"}, {"outputs", "output"}}) {
    if (facts.contains(key)) text += '\n' + named_values_table(kind, facts[key]);
  }
  if (facts.contains("factors")) text += '\n' + amounts_table({"factor", "points"}, facts["factors"]);
  if (facts.contains("reasons")) text += '\n' + amounts_table({"Slurm's reason", "seconds"}, facts["reasons"]);
  if (!facts.contains("rules")) return text;
  text += "\nStrongest rules\n";
  for (const Json& rule : facts["rules"]) {
    text += fmt::format("  {:.3f}  {}. {}\n", rule["strength"].get<double>(), rule["number"].get<int>(),
                        rule["text"].get<std::string>());
  }
  return text;
}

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

std::string shown_name(std::string_view name) {
  const std::string quoted = quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

std::string wait_text(const JobWatch& watch, JobId id, const Workload& workload, const Outcome& outcome) {
  constexpr Seconds kSameInstant = 1e-3;  // The time of a search is kept in single precision.
  const JobRequest& job = workload.jobs[id].request;
  const auto chosen_at = [&](JobId one) { return outcome.records[one].start - outcome.records[one].search_time; };
  std::vector<Stretch> stretches = watch.stretches;
  std::erase_if(stretches, [&](const Stretch& one) { return one.from >= outcome.records[id].start; });
  Parts held_back_for;
  for (const auto& [from, until, reason] : stretches) {
    if (reason.other == nullptr) continue;
    JobWatch::Part& part = held_back_for[reason.other->id];
    part.amount = part.time += until - from;
  }
  Parts overtakers;
  std::size_t overtaken = 0;
  std::vector<JobId> just_ended;
  for (JobId other = 0; other < workload.jobs.size(); ++other) {
    const JobRecord& record = outcome.records[other];
    if (other == id || !record.ran()) continue;
    const JobRequest& request = workload.jobs[other].request;
    if (is_ahead_of(request, job) && chosen_at(other) > chosen_at(id) + kSameInstant) ++overtaken;
    if (is_ahead_of(job, request) && chosen_at(other) < chosen_at(id) - kSameInstant)
      overtakers[other] = {record.run_time, record.run_time * request.cores};
    if (chosen_at(id) > job.submit + kSameInstant &&
        std::abs(record.start + record.run_time - chosen_at(id)) <= kSameInstant)
      just_ended.push_back(other);
  }

  const Seconds wait = outcome.times(workload.jobs[id]).wait;
  std::string text = wait > 0 ? totals_text(stretches, wait, outcome.history(id).saved_time) : "It did not wait.\n";
  if (!watch.losses.empty()) {
    const auto& [time, node] = watch.losses.back();
    text += fmt::format("  It lost an attempt at {} s, when the node {} failed{}.\n",
                        csv_number(workload.origin + time), quote(node),
                        watch.losses.size() > 1 ? ", and " + counted(watch.losses.size() - 1, "earlier one") : "");
  }
  if (!just_ended.empty()) {
    text += fmt::format("  Its turn came when job {}{} ended.\n", shown_name(workload.job_names[just_ended.front()]),
                        just_ended.size() > 1 ? " and " + counted(just_ended.size() - 1, "other") : "");
  }
  if (overtaken > 0) text += fmt::format("  It overtook {}.\n", counted(overtaken, "earlier job"));
  const auto& [cores, memory, gpus] = watch.holders;
  return text + stretches_table(stretches, workload) +
         parts_table("Held the cores while they were short", "held for", job, cores, workload) +
         parts_table("Held the memory while it was short", "held for", job, memory, workload) +
         parts_table("Held the GPUs while they were short", "held for", job, gpus, workload) +
         parts_table("It was held back for", "for", job, held_back_for, workload) +
         parts_table("Overtook it", "ran for", job, overtakers, workload);
}

}  // namespace egret
