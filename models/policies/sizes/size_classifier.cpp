#include "models/policies/sizes/size_classifier.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "models/core/error.hpp"
#include "models/neurofuzzy/explanation.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "models/presets/presets.hpp"

namespace egret {
namespace {

const std::vector<std::string> kSizeIndicators{"length", "typical_length", "request", "width", "pressure", "free"};

/// The pressure that counts lies so far from the present one to its mean over the run.
constexpr double kShareOfUsual = 0.5;
/// Otherwise nearly every running job would change its size at each start and each end, and gain next to nothing.
constexpr double kTolerance = 0.25;

/// What the waiting jobs of a pool lose: the slowdown that one second adds to them all.
class Pressure {
 public:
  void add(double urgency, Seconds now) {
    total_ = total(now);
    since_ = now;
    first_ = std::min(first_, now);
    rate_ = std::max(0.0, rate_ + urgency / kSlowdownBound);
  }
  /// From the start of the run.
  double total(Seconds now) const { return total_ + rate_ * (now - since_); }
  double mean(Seconds now) const { return total(now) / (kDay + std::max(0.0, now - first_)); }
  double rate() const { return rate_; }

 private:
  double rate_ = 0;
  double total_ = 0;
  Seconds since_ = 0;
  Seconds first_ = kNever;
};

class SizeClassifier final : public EarliestFinish {
 public:
  SizeClassifier(const Cluster& cluster, neurofuzzy::Model model, bool learns, bool resizes, SizeLessonSink sink)
      : EarliestFinish(cluster),
        model_(std::move(model)),
        area_charge_(model_.combination.at("area_charge")),
        width_charge_(model_.combination.at("width_charge")),
        resizes_(resizes),
        sink_(std::move(sink)),
        inputs_(model_.evaluation.characteristics().size()) {
    if (learns)
      learner_.emplace(model_.classifier,
                       neurofuzzy::LearningOptions{.rate = 0.3, .shape_share = 0.02, .forgetting = 1e-4});
  }

  SizeRange choose(const SizeQuestion& asked) override {
    const int most = size_for(asked.job, asked.sizes, asked.estimate, asked.dispatcher);
    return choose_up_to(asked, most);
  }

  void on_arrival(const JobRequest& job, const Estimate& estimate, const Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    waiting_[job.id] = estimate;
    pressure_of(job, dispatcher).add(estimate.urgency, dispatcher.now());
  }

  void on_start(const RunningJob& job, const Estimate& estimate, const Dispatcher& dispatcher) override {
    EarliestFinish::on_start(job, estimate, dispatcher);
    Pressure& pressure = pressure_of(*job.asked, dispatcher);
    if (job.slot >= running_.size()) running_.resize(job.slot + 1);
    looks_.resize(running_.size(), kNever);
    Running& own = running_[job.slot];
    own.sizes = dispatcher.sizes_of(*job.asked);
    own.job = own.sizes != nullptr && !own.sizes->shares_equally ? &job : nullptr;
    if (own.job != nullptr) {
      measure(*job.asked, estimate, dispatcher, job.held_cores());
      own.lesson.inputs = inputs_;
      own.estimate = estimate;
      own.pressure_before = pressure.total(dispatcher.now());
      if (resizes_ && own.sizes->is_malleable) next_look_ = looks_[job.slot] = dispatcher.now();
    }
    if (const auto waited = waiting_.extract(job.asked->id)) pressure.add(-waited.mapped().urgency, dispatcher.now());
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    EarliestFinish::on_finish(job, ending, dispatcher);
    Running& own = running_[job.slot];
    looks_[job.slot] = kNever;
    if (std::exchange(own.job, nullptr) == nullptr || ending.interrupted || (!learner_ && !sink_)) return;
    set_target(job, ending.run_time, own, dispatcher);
    if (learner_) learner_->learn(model_.classifier, own.lesson.inputs, own.lesson.targets, own.lesson.weight);
    if (sink_) sink_(job.asked->id, dispatcher.now(), own.lesson);
  }

  /// A job that outlasts its estimate is judged again, as one that will take twice as long as it has.
  void resize(Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    if (now < next_look_) return;
    next_look_ = kNever;
    for (std::size_t slot = 0; slot < looks_.size(); ++slot) {
      if (looks_[slot] <= now) {
        const Running& own = running_[slot];
        const Seconds age = now - own.job->start;
        const Estimate estimate = age > 0 && age >= own.estimate.run_time
                                      ? Estimate::of(*own.job->asked, std::max(2 * age, own.estimate.mean_run_time))
                                      : own.estimate;
        const int size = size_for(*own.job->asked, *own.sizes, estimate, dispatcher);
        dispatcher.let_grow(*own.job, {1.0 * size, own.sizes->most, kTolerance});
        looks_[slot] = now + std::max({age, own.estimate.run_time, kSlowdownBound});
      }
      next_look_ = std::min(next_look_, looks_[slot]);
    }
  }

  void explain(const JobRequest& job, Json& facts) override {
    const Sizes* const sizes = dispatcher_->sizes_of(job);
    const auto waiting = waiting_.find(job.id);
    if (sizes == nullptr || sizes->shares_equally || waiting == waiting_.end()) return;
    const int size = size_for(job, *sizes, waiting->second, *dispatcher_);
    Json& own = facts["size"];
    own["the classifier's size (cores)"] = size;
    own["how it was used"] = resizes_ && sizes->is_malleable
                                 ? "it started in its least size, with a share of the idle cores by that size"
                                 : "it took the size up to that with which it was expected to end first";
    neurofuzzy::explain(model_, indicators_, own);
  }

 private:
  struct Running {
    const RunningJob* job = nullptr;  ///< Null for one whose size is not this rule's.
    const Sizes* sizes = nullptr;
    Estimate estimate;
    neurofuzzy::Example lesson;
    double pressure_before = 0;
  };

  Pressure& pressure_of(const JobRequest& job, const Dispatcher& dispatcher) {
    const PoolId pool = dispatcher.machine().pools().of(job).first_alike;
    if (pool >= pressures_.size()) pressures_.resize(pool + 1);
    return pressures_[pool];
  }

  /// Sets the indicators and the inputs. `taken` cores count as free.
  void measure(const JobRequest& job, const Estimate& estimate, const Dispatcher& dispatcher, int taken) {
    const Pool& pool = dispatcher.machine().pools().of(job);
    const Pressure& pressure = pressure_of(job, dispatcher);
    const double usual = pressure.mean(dispatcher.now());
    const std::array values{to_time_scale(estimate.mean_run_time),
                            to_time_scale(estimate.run_time),
                            to_time_scale(job.limit),
                            std::log(pool.width_of(job)) / std::log(pool.cores + 1.0),
                            to_time_scale(kDay * std::lerp(pressure.rate(), usual, kShareOfUsual)),
                            std::clamp(1.0 * (dispatcher.machine().free_cores(pool) + taken) / pool.cores, 0.0, 1.0)};
    std::ranges::transform(values, indicators_.begin(), fuzzy::crisp);
    model_.evaluation.evaluate(indicators_, inputs_);
  }

  /// The output goes from the least size at 0 to the largest at 1, by equal factors.
  int size_for(const JobRequest& job, const Sizes& sizes, const Estimate& estimate, const Dispatcher& dispatcher) {
    measure(job, estimate, dispatcher, 0);
    double output = 0;
    model_.classifier.predict(inputs_, {&output, 1});
    const double cores = sizes.least * std::pow(1.0 * sizes.most / sizes.least, output);
    return std::clamp(static_cast<int>(std::lround(cores / sizes.step)) * sizes.step, sizes.least, sizes.most);
  }

  /// The size that would have added the least slowdown: the job's own, and that of the jobs which waited while it ran.
  void set_target(const RunningJob& job, Seconds run_time, Running& own, const Dispatcher& dispatcher) {
    constexpr int kSizesTried = 9;
    const Sizes& sizes = *own.sizes;
    const Seconds now = dispatcher.now();
    const Pressure& pressure = pressure_of(*job.asked, dispatcher);
    const double meanwhile = (pressure.total(now) - own.pressure_before) / std::max(now - job.start, 1.0);
    const double price = area_charge_ * std::lerp(meanwhile, pressure.mean(now), kShareOfUsual);
    const double share = dispatcher.machine().pools().of(*job.asked).share_of(*job.asked) / sizes.logged;
    const double factor = std::pow(1.0 * sizes.most / sizes.least, 1.0 / (kSizesTried - 1));
    std::pair best(kNever, 0);
    double cores = sizes.least;
    for (int index = 0; index < kSizesTried; ++index, cores *= factor) {
      const Seconds time = run_time * sizes.time_factor(static_cast<int>(std::lround(cores)));
      const double held = cores * share;
      best = std::min(
          best, {time / std::max(run_time, kSlowdownBound) + price * time * held * (1 + width_charge_ * held), index});
    }
    own.lesson.targets = {best.second / (kSizesTried - 1.0)};
    // Where much was at stake, a wrong size costs more.
    own.lesson.weight = std::min(1.0, std::sqrt(best.first) / 4);
  }

  neurofuzzy::Model model_;
  double area_charge_;
  double width_charge_;
  bool resizes_;
  SizeLessonSink sink_;
  std::optional<neurofuzzy::Learner> learner_;
  const Dispatcher* dispatcher_ = nullptr;
  std::array<fuzzy::Interval, 6> indicators_{};
  std::vector<fuzzy::Interval> inputs_;
  std::vector<Pressure> pressures_;  ///< By pool.
  std::unordered_map<JobId, Estimate> waiting_;
  std::vector<Running> running_;  ///< By slot.
  std::vector<Seconds> looks_;    ///< The same: when each is to be judged again.
  Seconds next_look_ = kNever;
};

}  // namespace

neurofuzzy::Model starting_size_model(const Settings& settings) {
  const JsonField file = load_file_or_preset(settings.find(kSizeModel), "job-sizes.json");
  neurofuzzy::Model model = neurofuzzy::read_model(file, kSizeIndicators);
  if (model.classifier.architecture().outputs != std::vector<std::string>{"size"})
    file.at("classifier").at("outputs").fail("a model of sizes has the one output 'size'");
  const JsonField constants = file.at(neurofuzzy::kCombinationKey);
  constants.allow_keys({"area_charge", "width_charge"});
  for (const char* name : {"area_charge", "width_charge"}) constants.at(name).number(0, 1e6);
  return model;
}

std::shared_ptr<SizeRule> make_size_classifier(const Cluster& cluster, const Settings& settings, bool resizes,
                                               SizeLessonSink sink) {
  return std::make_shared<SizeClassifier>(cluster, starting_size_model(settings), settings.get(kLearning), resizes,
                                          std::move(sink));
}

}  // namespace egret
