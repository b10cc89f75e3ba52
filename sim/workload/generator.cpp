#include <algorithm>
#include <array>
#include <bit>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <deque>
#include <numeric>
#include <vector>

#include "models/core/job.hpp"
#include "models/core/random.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/load.hpp"

namespace egret {
namespace {

constexpr int kHalfHours = 48;
constexpr Seconds kHalfHour = 1800;

double uniform(Random& random) { return boost::random::uniform_01<double>()(random); }

double gamma(Random& random, double shape, double scale) {
  return boost::random::gamma_distribution<double>(shape, scale)(random);
}

Seconds draw_from_mixture(Random& random, double short_share) {
  constexpr double kLongestLog = 12;
  while (true) {
    const double log_time = uniform(random) < short_share ? gamma(random, 4.2, 0.94) : gamma(random, 312, 0.03);
    if (log_time <= kLongestLog) return std::floor(std::exp(log_time));
  }
}

/// The mass of gamma(8.1737, 3.9631) within a half of `centre`, up to a constant, by Simpson's rule.
double half_hour_weight(int centre) {
  const auto density = [](double x) { return std::pow(x, 8.1737 - 1) * std::exp(-x / 3.9631); };
  return density(centre - 0.5) + 4 * density(centre) + density(centre + 0.5);
}

int draw_size(Random& random, int processors) {
  constexpr double kSerialShare = 0.244;
  constexpr double kPowerOfTwoShare = 0.576;
  constexpr double kLow = 0.8;
  constexpr double kLowStageShare = 0.86;
  const double kind = uniform(random);
  if (kind < kSerialShare || processors == 1) return 1;

  const double high = std::log2(processors);
  const double middle = std::max(kLow, high - 2.5);
  const bool is_low = uniform(random) < kLowStageShare;
  const double log_size = std::lerp(is_low ? kLow : middle, is_low ? middle : high, uniform(random));
  if (kind >= kSerialShare + kPowerOfTwoShare) return static_cast<int>(std::lround(std::exp2(log_size)));
  return static_cast<int>(std::min(1U << std::lround(log_size), std::bit_floor(static_cast<unsigned>(processors))));
}

/// Whole seconds, at least 1.
Seconds draw_run_time(Random& random, int size) { return draw_from_mixture(random, 0.78 - 0.0054 * size); }

/// The run time of the model's long jobs, whatever their size.
Seconds draw_long_run_time(Random& random) { return draw_from_mixture(random, 0); }

/// The gap between two arrivals, in seconds of an hour of average activity.
Seconds draw_gap(Random& random) {
  constexpr double kLongestLog = 13;
  while (true) {
    const double log_gap = gamma(random, 10.2303 * 1.0225, 0.4871);
    if (log_gap <= kLongestLog) return std::exp(log_gap);
  }
}

/// Converts between the time of day and activity: the seconds of average activity since the first midnight.
class DailyCycle {
 public:
  DailyCycle() : activity_before_(kHalfHours + 1) {
    constexpr int kQuietest = 11;  // The model counts half-hours from 1, and its day starts with this one.
    for (int i = kQuietest; i < kQuietest + kHalfHours; ++i)
      activity_before_[(i - 1) % kHalfHours + 1] = half_hour_weight(i);
    std::partial_sum(activity_before_.begin(), activity_before_.end(), activity_before_.begin());
    const double total = activity_before_.back();
    for (Seconds& activity : activity_before_) activity = activity / total * kDay;
  }

  Seconds time_at(Seconds activity) const {
    const Seconds today = std::fmod(activity, kDay);
    const auto after = std::ranges::upper_bound(activity_before_, today);
    const double fraction = (today - after[-1]) / (after[0] - after[-1]);
    return activity - today + (static_cast<double>(after - 1 - activity_before_.begin()) + fraction) * kHalfHour;
  }

  Seconds activity_at(Seconds time) const {
    const Seconds today = std::fmod(time, kDay);
    const auto index = static_cast<int>(today / kHalfHour);
    return time - today + std::lerp(activity_before_[index], activity_before_[index + 1], today / kHalfHour - index);
  }

 private:
  std::vector<Seconds> activity_before_;  ///< Each half-hour, and the day's end.
};

constexpr double kRepeatShare = 0.7;     ///< Of jobs, which run a recent job's application again.
constexpr std::size_t kRecentJobs = 10;  ///< How far back a repeat looks.
constexpr double kRunTimeSpread = 0.2;   ///< A run is within exp(+-this) of its application's usual time.
constexpr double kLargestPadding = 6;    ///< A request is up to this many times the longest run, before rounding.
constexpr double kCarelessShare = 0.3;   ///< Of applications, which ask for a long job's time however short they are.
constexpr int kApplicationNumbers = 10'000;  ///< They are used again after that, as names are on a real machine.
constexpr std::array<Seconds, 13> kRoundRequests{300,   600,   900,   1800,  3600,   7200,  14400,
                                                 28800, 43200, 64800, 86400, 172800, 259200};

/// What stays the same when a user repeats a job. -1 is SWF's unknown.
struct Application {
  int size;
  Seconds usual_run_time;
  int number = -1;
  int user = -1;
  int request = -1;
};

struct GeneratedJob {
  Application application;
  Seconds run_time;
  Seconds activity;  ///< When it arrives, before the load is set. See DailyCycle.
};

/// Repeats are copies of the model's own draws, so sizes and run times keep its distributions.
class JobSource {
 public:
  explicit JobSource(const GeneratorOptions& options)
      : options_(options), random_(make_random(options.seed, "generate")) {}

  GeneratedJob next() {
    const bool repeats = options_.users > 0 && !recent_.empty() && uniform(random_) < kRepeatShare;
    const Application application =
        repeats ? recent_[static_cast<std::size_t>(uniform(random_) * static_cast<double>(recent_.size()))]
                : new_application();
    recent_.push_back(application);
    if (recent_.size() > kRecentJobs) recent_.pop_front();
    const double spread = options_.users > 0 ? kRunTimeSpread * (2 * uniform(random_) - 1) : 0;
    const GeneratedJob job{application, std::round(application.usual_run_time * std::exp(spread)), activity_};
    activity_ += draw_gap(random_);
    return job;
  }

 private:
  Application new_application() {
    const int size = draw_size(random_, options_.processors);
    Application application{size, draw_run_time(random_, size)};
    if (options_.users == 0) return application;
    application.number = applications_++ % kApplicationNumbers + 1;
    application.user = static_cast<int>(std::pow(options_.users + 1, uniform(random_)));  // Zipf's law: a few do most.
    Seconds wanted =
        application.usual_run_time * std::exp(kRunTimeSpread) * std::pow(kLargestPadding, uniform(random_));
    if (uniform(random_) < kCarelessShare) wanted = std::max(wanted, draw_long_run_time(random_));
    application.request =
        static_cast<int>(*std::ranges::lower_bound(kRoundRequests, std::min(wanted, kRoundRequests.back())));
    return application;
  }

  GeneratorOptions options_;
  Random random_;
  std::deque<Application> recent_;
  int applications_ = 0;
  Seconds activity_ = 0;
};

/// The factor on the gaps that gives the wanted load. It draws the jobs a first time, so that none need be stored.
double gap_scale(const GeneratorOptions& options, const DailyCycle& cycle) {
  if (!options.load || options.jobs < 2) return 1;
  JobSource source(options);
  double core_seconds = 0;
  Seconds last_activity = 0;
  for (int i = 0; i < options.jobs; ++i) {
    const GeneratedJob job = source.next();
    core_seconds += job.application.size * job.run_time;
    last_activity = job.activity;
  }
  const Seconds span = core_seconds / (options.processors * *options.load);
  if (span > kMaxLogSeconds)
    throw InputError("--load {} stretches the log past the limit of 1e12 s; raise it", *options.load);
  return cycle.activity_at(span) / last_activity;
}

}  // namespace

void generate_swf(const GeneratorOptions& options, const std::function<void(std::string_view)>& write) {
  const DailyCycle cycle;
  const double scale = gap_scale(options, cycle);
  write(
      fmt::format("; Version: 2.2\n"
                  "; Computer: none; a synthetic log from the Lublin-Feitelson model\n"
                  "; Note: egret generate --jobs {0} --processors {1}{2} --users {3} --seed {4}\n"
                  "; MaxJobs: {0}\n; MaxRecords: {0}\n; Preemption: No\n; MaxProcs: {1}\n",
                  options.jobs, options.processors, options.load ? fmt::format(" --load {}", *options.load) : "",
                  options.users, options.seed));
  JobSource source(options);
  for (int number = 1; number <= options.jobs; ++number) {
    const auto [application, run_time, activity] = source.next();
    write(fmt::format("{0} {1} -1 {2} {3} -1 -1 {3} {4} -1 1 {5} -1 {6} -1 -1 -1 -1\n", number,
                      std::llround(cycle.time_at(activity * scale)), std::llround(run_time), application.size,
                      application.request, application.user, application.number));
  }
}

}  // namespace egret
