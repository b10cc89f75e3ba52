#include "sim/workload/generator.hpp"

#include <algorithm>
#include <array>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <deque>

#include "sim/workload/builder.hpp"
#include "sim/workload/lublin.hpp"

namespace egret {
namespace {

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
  Seconds activity;  ///< When it arrives, before the load is set. See lublin::DailyCycle.
};

/// Repeats are copies of the model's own draws, so sizes and run times keep its distributions.
class JobSource {
 public:
  explicit JobSource(const GeneratorOptions& options)
      : options_(options), random_(make_random(options.seed, "generate")) {}

  GeneratedJob next() {
    const bool repeats = options_.users > 0 && !recent_.empty() && uniform() < kRepeatShare;
    const Application application =
        repeats ? recent_[static_cast<std::size_t>(uniform() * static_cast<double>(recent_.size()))]
                : new_application();
    recent_.push_back(application);
    if (recent_.size() > kRecentJobs) recent_.pop_front();
    const double spread = options_.users > 0 ? kRunTimeSpread * (2 * uniform() - 1) : 0;
    const GeneratedJob job{application, std::round(application.usual_run_time * std::exp(spread)), activity_};
    activity_ += lublin::draw_gap(random_);
    return job;
  }

 private:
  double uniform() { return boost::random::uniform_01<double>()(random_); }

  Application new_application() {
    const int size = lublin::draw_size(random_, options_.processors);
    Application application{size, lublin::draw_run_time(random_, size)};
    if (options_.users == 0) return application;
    application.number = applications_++ % kApplicationNumbers + 1;
    application.user = static_cast<int>(std::pow(options_.users + 1, uniform()));  // Zipf's law: a few do most.
    Seconds wanted = application.usual_run_time * std::exp(kRunTimeSpread) * std::pow(kLargestPadding, uniform());
    if (uniform() < kCarelessShare) wanted = std::max(wanted, lublin::draw_long_run_time(random_));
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
double gap_scale(const GeneratorOptions& options, const lublin::DailyCycle& cycle) {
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

std::string generated_header(const GeneratorOptions& options) {
  return fmt::format(
      "; Version: 2.2\n"
      "; Computer: none; a synthetic log from the Lublin-Feitelson model\n"
      "; Note: egret generate --jobs {0} --processors {1}{2} --users {3} --seed {4}\n"
      "; MaxJobs: {0}\n; MaxRecords: {0}\n; Preemption: No\n; MaxProcs: {1}\n",
      options.jobs, options.processors, options.load ? fmt::format(" --load {}", *options.load) : "", options.users,
      options.seed);
}

}  // namespace

void generate_swf(const GeneratorOptions& options, const std::function<void(std::string_view)>& write) {
  const lublin::DailyCycle cycle;
  const double scale = gap_scale(options, cycle);
  write(generated_header(options));
  JobSource source(options);
  for (int number = 1; number <= options.jobs; ++number) {
    const auto [application, run_time, activity] = source.next();
    write(fmt::format("{0} {1} -1 {2} {3} -1 -1 {3} {4} -1 1 {5} -1 {6} -1 -1 -1 -1\n", number,
                      std::llround(cycle.time_at(activity * scale)), std::llround(run_time), application.size,
                      application.request, application.user, application.number));
  }
}

}  // namespace egret
