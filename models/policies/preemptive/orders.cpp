// The published preemptive policies, and any queue order as one.

#include <bit>
#include <numeric>

#include "models/core/error.hpp"
#include "models/policies/built_in.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast.hpp>

namespace egret {
namespace {

/// A time that a pass was asked for comes back from the clock a little short.
constexpr Seconds kClockRounding = 1e-6;

const Parameter<std::string> kServiceLevels(
    {.name = "policy.service_levels",
     .help = "The bounds between the queues of las, parted by semicolons: GPU-seconds, or core-seconds in a workload "
             "without GPUs.",
     .fallback = "3250;7200",
     .used_by = "by the policy las"});

std::vector<double> read_service_levels(const std::string& text) {
  std::vector<std::string> parts;
  std::vector<double> bounds;
  for (const std::string& part : boost::split(parts, text, boost::is_any_of(";"))) {
    double bound = 0;
    if (!boost::conversion::try_lexical_convert(boost::trim_copy(part), bound) ||
        !(bound > (bounds.empty() ? 0 : bounds.back())) || bound == kNever)
      throw InputError("policy.service_levels={}: write rising numbers above 0, such as 3250;7200", quote(text));
    bounds.push_back(bound);
  }
  return bounds;
}

/// Tiresias's least attained service (Gu et al., NSDI 2019).
class AttainedService final : public PreemptiveOrder {
 public:
  AttainedService(std::vector<double> bounds, bool counts_gpus)
      : bounds_(std::move(bounds)), counts_gpus_(counts_gpus) {}

  bool begin_pass(const Dispatcher& /*dispatcher*/) override { return false; }
  bool keeps_queues() const override { return true; }

  void rank(Standing& job) override {
    const double width = counts_gpus_ ? job.job->gpus() : job.job->cores;
    auto next = bounds_.begin();
    while (next != bounds_.end() && (job.held + kClockRounding) * width >= *next) ++next;
    job.score = static_cast<double>(bounds_.begin() - next);
    job.pass_at_held = next != bounds_.end() && width > 0 ? *next / width : kNever;
  }

 private:
  std::vector<double> bounds_;
  bool counts_gpus_;
};

/// An estimate that the job has outlived grows as it does under backfilling.
class ShortestRemaining final : public PreemptiveOrder {
 public:
  void rank(Standing& job) override {
    Seconds estimate = job.estimate.run_time;
    for (int corrections = 1; estimate <= job.done + kClockRounding && estimate < job.job->limit; ++corrections)
      estimate = corrected_estimate(job.estimate.run_time, corrections, job.job->limit);
    job.score = job.done - estimate;
    job.pass_at_done = estimate < job.job->limit ? estimate : kNever;
  }
};

/// Run times fall into classes that end at 16 s, 32 s, 64 s and so on. A job's index is that of the start of its
/// class: over any number of classes from there, the most jobs that have ended for each second that jobs have run.
class Gittins final : public PreemptiveOrder {
 public:
  Gittins() { std::iota(by_index_.begin(), by_index_.end(), 0); }

  bool begin_pass(const Dispatcher& /*dispatcher*/) override {
    if (!std::exchange(has_news_, false)) return false;
    const auto used = static_cast<std::size_t>(std::ranges::find(times_, 0) - times_.begin());
    std::array<double, kClasses> indices{};
    for (std::size_t first = 0; first < used; ++first) {
      double ended = 0;
      Seconds time = 0;
      for (std::size_t last = first; last < used; ++last)
        indices[first] = std::max(indices[first], (ended += ended_[last]) / (time += times_[last]));
    }
    // Every end moves the indices, but few change their order.
    const auto keeps_order = [&](std::size_t one, std::size_t next) {
      return (indices[one] <=> indices[next]) == (indices_[one] <=> indices_[next]);
    };
    if (std::ranges::adjacent_find(by_index_, std::not_fn(keeps_order)) == by_index_.end()) return false;
    indices_ = indices;
    std::ranges::sort(by_index_, {}, [&](std::size_t own) { return indices_[own]; });
    return true;
  }

  void rank(Standing& job) override {
    const auto units = static_cast<std::uint64_t>((job.done + kClockRounding) / kFirstBound);
    const std::size_t own = std::min<std::size_t>(std::bit_width(units), kClasses - 1);
    job.score = indices_[own];
    job.pass_at_done = bound_of(own);
  }

  void on_finish(const RunningJob& /*job*/, const Ending& ending, Seconds /*now*/) override {
    has_news_ = true;
    std::size_t own = 0;
    for (Seconds from = 0;; from = bound_of(own++)) {
      times_[own] += std::min(std::max(ending.run_time, 1.0), bound_of(own)) - from;
      if (ending.run_time <= bound_of(own)) break;
    }
    ++ended_[own];
  }

 private:
  static constexpr std::size_t kClasses = 24;
  static constexpr Seconds kFirstBound = 16;

  static Seconds bound_of(std::size_t own) { return own + 1 < kClasses ? kFirstBound * (1 << own) : kNever; }

  std::array<double, kClasses> ended_{};
  std::array<Seconds, kClasses> times_{};   ///< That jobs have spent in each.
  std::array<double, kClasses> indices_{};  ///< As of the last change in their order.
  std::array<std::size_t, kClasses> by_index_{};
  bool has_news_ = false;
};

/// A job that has not outlasted a trial ranks as if it had asked for that long.
class ByQueueOrder final : public PreemptiveOrder {
 public:
  ByQueueOrder(QueueOrder order, Seconds trial) : order_(std::move(order)), trial_(trial) {}

  void rank(Standing& job) override {
    const bool is_on_trial =
        job.job->takes_trials && job.done + kClockRounding < trial_ && trial_ < job.estimate.run_time;
    job.pass_at_done = is_on_trial ? trial_ : kNever;
    job.score = order_ ? order_(*job.job, is_on_trial ? Estimate::of(*job.job, trial_) : job.estimate,
                                job.job->submit + job.waited)
                       : static_cast<double>(is_on_trial);
  }

 private:
  QueueOrder order_;
  Seconds trial_;
};

}  // namespace

std::unique_ptr<PreemptiveOrder> make_preemptive_order(QueueOrder order, Seconds trial) {
  return std::make_unique<ByQueueOrder>(std::move(order), trial);
}

std::vector<PolicyEntry> preemptive_policies() {
  const auto las = [](PolicyContext& context) {
    auto bounds = read_service_levels(context.settings.get(kServiceLevels));
    return configure_preemptive(context, {std::make_unique<AttainedService>(std::move(bounds), context.has_gpus)});
  };
  const auto srtf = [](PolicyContext& context) {
    return configure_preemptive(context, {std::make_unique<ShortestRemaining>(), choose_predictor(context, nullptr)});
  };
  const auto gittins = [](PolicyContext& context) {
    return configure_preemptive(context, {std::make_unique<Gittins>()});
  };
  const auto traits = [](bool reads_requests) {
    return PolicyTraits{
        .reads_requests = reads_requests, .reads_priorities = false, .is_per_island = true, .saves_jobs = true};
  };
  return {{"las", "Least attained service first, as in Tiresias. It saves running jobs.", las, traits(false)},
          {"srtf", "Shortest remaining time first. It saves running jobs.", srtf, traits(true)},
          {"gittins", "Highest Gittins index of the run times so far first. It saves running jobs.", gittins,
           traits(false)}};
}

}  // namespace egret
