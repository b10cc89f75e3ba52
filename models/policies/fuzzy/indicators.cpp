#include "models/policies/fuzzy/indicators.hpp"

#include <algorithm>
#include <cmath>

namespace egret {
namespace {

using fuzzy::crisp;

enum OwnIndicator { kRequest, kWidth, kTimeOfDay, kOwnCount };
enum KinIndicator { kLast, kSecondLast, kMean, kShare, kRecentSurvival, kSurvival, kPause, kRunning, kPerKin };

constexpr double kLogOfLongestTime = 13.815510557964274;  // ln 1e6
constexpr std::size_t kRecentJobs = 1024;

// The newest job's part in each moving average.
constexpr double kMeanSmoothing = 0.3;
constexpr double kRecentUrgencySmoothing = 0.2;
constexpr double kUrgencySmoothing = 0.03;

/// The plain mean of the first values, then an exponential one.
void average_in(double& mean, double value, int count, double smoothing) {
  mean += std::max(smoothing, 1.0 / count) * (value - mean);
}

}  // namespace

double to_time_scale(Seconds duration) {
  return duration <= 0 ? 0 : std::min(1.0, std::log(1 + duration) / kLogOfLongestTime);
}

Seconds from_time_scale(double value) { return std::exp(value * kLogOfLongestTime) - 1; }

const std::vector<std::string>& Indicators::names() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> found{"request", "width", "time_of_day"};
    for (const std::string kin : {"user_", "twin_", "sibling_", "executable_", "namesake_", "account_", "partition_"}) {
      for (const char* fact :
           {"last", "second_last", "mean", "share", "recent_survival", "survival", "pause", "running"}) {
        found.push_back(kin + fact);
      }
    }
    found.emplace_back("gpus");
    return found;
  }();
  return all;
}

Indicators::Indicators(const Cluster& cluster, const fuzzy::EvaluationModel& model, const Machine* machine)
    : whole_machine_(cluster), machine_(machine), recent_(kRecentJobs), values_(names().size(), fuzzy::kUnknown) {
  for (int indicator = 0; indicator < std::ssize(names()); ++indicator) {
    is_used_.push_back(static_cast<char>(model.uses(indicator)));
  }
  for (int kin = 0; kin < kKinCount; ++kin) {
    if (std::ranges::count(std::span(is_used_).subspan(kOwnCount + kin * kPerKin, kPerKin), 0) < kPerKin)
      used_kin_.push_back(static_cast<Kin>(kin));
  }
}

Indicators::History* Indicators::history_of(const JobRequest& job, Kin kin) {
  std::optional<NameId> owner = kin == kExecutable ? job.executable : kin == kPartition ? job.queue : job.user;
  if (kin == kAccount) {
    if (job.shape == nullptr || job.shape->account.empty()) return nullptr;
    owner = accounts_.try_emplace(job.shape->account, accounts_.size()).first->second;
  }
  // Jobs of unknown users can still be twins of each other.
  if ((!owner && kin != kTwin) || (kin == kNamesake && !job.executable)) return nullptr;
  const Seconds request = (kin == kTwin || kin == kSibling) && job.limit_known ? job.limit : 0;
  const std::int64_t detail = kin == kTwin ? job.cores : kin == kNamesake ? std::int64_t{*job.executable} : 0;
  return &histories_[{kin, owner ? *owner + 1L : 0L, detail, request}];
}

const Indicators::Known& Indicators::known_of(const JobRequest& job) {
  const auto hash = std::size_t{job.user.value_or(0)} * 97 + job.cores * 31U + static_cast<std::size_t>(job.limit / 60);
  Known& known = recent_[hash % kRecentJobs];
  std::tie(known.job.id, known.job.submit) = std::pair(job.id, job.submit);
  if (known.job == job) return known;
  const Pool& pool = machine_ != nullptr ? machine_->pools().of(job) : whole_machine_[0];
  known = {job, {}, to_time_scale(job.limit), std::log(pool.width_of(job)) / std::log(pool.cores + 1.0)};
  for (const Kin kin : used_kin_) known.family[kin] = history_of(job, kin);
  return known;
}

std::span<const fuzzy::Interval> Indicators::measure(const JobRequest& job, Seconds now) {
  const auto& [like, family, request, width] = known_of(job);
  values_[kRequest] = {job.limit_known ? request : 0, request};
  values_[kWidth] = crisp(width);
  values_.back() = crisp(job.gpus() / (job.gpus() + 1.0));
  if (is_used_[kTimeOfDay] != 0) values_[kTimeOfDay] = crisp(job.submit / kDay - std::floor(job.submit / kDay));
  for (const Kin kin : used_kin_) {
    const int first = kOwnCount + kin * int{kPerKin};
    std::fill_n(values_.begin() + first, kPerKin, fuzzy::kUnknown);
    if (family[kin] != nullptr) measure_kin(*family[kin], job, now, first);
  }
  return values_;
}

void Indicators::measure_kin(const History& history, const JobRequest& job, Seconds now, std::size_t first) {
  const std::span<fuzzy::Interval> values = std::span(values_).subspan(first);
  const auto within_request = [&](double time) { return crisp(std::min(time, values_[kRequest].high)); };
  if (is_used_[first + kRunning] != 0) {
    values[kRunning] = crisp(history.starts.empty() ? 0 : to_time_scale(now - history.starts.front().first));
  }
  if (is_used_[first + kPause] != 0) {
    values[kPause] = crisp(history.finished == 0 ? 1 : to_time_scale(job.submit - history.last_finish));
  }
  if (history.finished == 0) return;
  values[kLast] = within_request(history.last);
  if (history.finished > 1) values[kSecondLast] = within_request(history.second_last);
  values[kMean] = within_request(history.mean);
  values[kShare] = crisp(history.share);
  values[kRecentSurvival] = crisp(1 - std::sqrt(history.recent_urgency));
  values[kSurvival] = crisp(1 - std::sqrt(history.urgency));
}

std::optional<Bytes> Indicators::usual_memory(const JobRequest& job) const {
  if (job.user && *job.user < last_memory_.size() && last_memory_[*job.user]) return last_memory_[*job.user];
  return job.memory_per_core > 0 ? std::optional(job.memory_per_core) : std::nullopt;
}

void Indicators::on_start(const RunningJob& job) {
  if (job.slot >= started_.size()) started_.resize(job.slot + 1);
  Started& started = started_[job.slot];
  started = {job.start, known_of(*job.asked).family};
  for (History* history : started.histories) {
    if (history == nullptr) continue;
    if (history->starts.empty() || history->starts.back().first < job.start) history->starts.emplace_back(job.start, 0);
    ++history->starts.back().second;
  }
}

void Indicators::on_finish(const RunningJob& job, const Ending& ending, Seconds now) {
  const Started& started = started_[job.slot];
  const double time = to_time_scale(ending.run_time);
  const double urgency = urgency_of(ending.run_time);
  for (History* history : started.histories) {
    if (history == nullptr) continue;
    const auto start = std::ranges::lower_bound(history->starts, std::pair(started.time, 0));
    if (--start->second == 0) history->starts.erase(start);
    if (ending.interrupted) continue;
    const int count = ++history->finished;
    history->second_last = history->last;
    history->last = time;
    history->last_finish = now;
    average_in(history->mean, time, count, kMeanSmoothing);
    average_in(history->share, std::min(1.0, ending.run_time / job.asked->limit), count, kMeanSmoothing);
    average_in(history->recent_urgency, urgency, count, kRecentUrgencySmoothing);
    average_in(history->urgency, urgency, count, kUrgencySmoothing);
  }
  if (const auto user = job.asked->user; user && ending.used_memory_per_core) {
    if (*user >= last_memory_.size()) last_memory_.resize(*user + 1);
    last_memory_[*user] = ending.used_memory_per_core;
  }
}

}  // namespace egret
