#include "models/policies/lists/list_scheduling.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/heads.hpp"
#include "models/policies/backfill/trials.hpp"
#include "models/program/characteristics.hpp"

namespace egret {
namespace {

class ListScheduling final : public Policy {
 public:
  ListScheduling(const PolicyContext& context, std::unique_ptr<ListRules> rules)
      : cluster_(context.cluster), programs_(context), rules_(std::move(rules)), planner_(cluster_) {
    if (const auto trials = trial_rules(context, nullptr)) trials_.emplace(cluster_, *trials, planner_);
  }

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const program::Subprogram* subprogram = programs_.subprogram_of(job.id);
    const Demand demand(job, cluster_);
    std::vector<SizingOption> asked;
    for (const ClassId id : demand.spans_classes() ? Demand::Zone() : demand.classes()) {
      const program::Sizing shape{id, job.cores};
      asked.push_back({shape, subprogram != nullptr ? programs_.requests().expected_time(*subprogram, shape)
                                                    : cluster_.duration(job.limit, id)});
    }
    Candidate& candidate =
        queue_[{-dispatcher.machine().pools().of(job).tier, rules_->on_arrival(job), job.id}] = {&job, {}};
    for (const SizingOption& size : rules_->options(job, std::move(asked))) add_option(candidate, size, dispatcher);
    if (const PowerBudget* const power = dispatcher.machine().power()) {
      std::erase_if(candidate.options, [&](const Option& option) {
        return power->is_hopeless(power->most_claim(option.demand, option.request.limit), dispatcher.now());
      });
    }
    if (candidate.options.empty()) {
      const ClassId slowest = cluster_.slowest_of(demand.classes());
      candidate.options.push_back(
          {{{slowest, job.cores}, cluster_.duration(job.limit, slowest)}, job, demand, job.limit});
    }
    for (const Option& option : candidate.options) planner_.on_arrival(option.request, option.demand);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    rules_->on_finish(*job.request, ending);
    if (trials_) trials_->on_finish(job, dispatcher.now());
  }

  void on_start(const RunningJob& job) override {
    rules_->on_arrival(*job.request);
    rules_->on_start(*job.request, {{job.slowest_class, job.request->cores}, job.deadline - job.start});
    planner_.on_start(job, job.request->limit);
  }

  void on_delayed_start(const RunningJob& job) override {
    planner_.on_delayed_start(job);
    if (trials_) trials_->on_delayed_start(job);
  }

  void schedule(Dispatcher& dispatcher) override {
    planner_.begin_pass(dispatcher);
    if (trials_) review_trials(dispatcher);
    const bool preempts = dispatcher.terms().preempts;
    const auto may_start = [&] { return preempts || dispatcher.machine().free_cores() > 0; };
    if (!queue_.empty() && may_start()) planner_.plan_afresh();
    Heads firsts(cluster_, 1);
    int left_waiting = 0;
    for (auto next = queue_.begin(); next != queue_.end() && left_waiting < kPlanDepth && may_start();) {
      const JobRequest& job = *next->second.job;
      const bool is_held = dispatcher.is_held(job);
      if (!is_held && plan(next->first, next->second, dispatcher)) {
        next = queue_.erase(next);
        continue;
      }
      ++next;
      left_waiting += is_held ? 0 : 1;
      if (is_held || !preempts) continue;
      if (dispatcher.preempts_for(job, firsts.beside(Demand(job, cluster_)))) return;
      firsts.add({&job}, dispatcher.machine().pools().of(job));
    }
    if (trials_) trials_->ask_for_pass(dispatcher);
  }

  bool asks_site() const override { return true; }

  std::optional<WaitReason> why_waiting(const JobRequest& /*job*/, bool fits) const override {
    if (!fits) return std::nullopt;
    return WaitReason{"it fitted, but waited for better nodes, or would have delayed another job's reservation"};
  }

  void explain(const JobRequest& job, const Dispatcher& /*dispatcher*/, nlohmann::json& facts) override {
    facts["cores asked for"] = job.cores;
    facts["shape chosen"] = shape_text(chosen_.shape, cluster_);
    facts["expected run time (s)"] = chosen_.time;
    rules_->explain(job, facts);
  }

 private:
  static constexpr int kPlanDepth = 256;  ///< Waiting jobs that one pass looks at, which bounds its time.

  using Place = std::tuple<std::int64_t, ListRules::Rank, JobId>;  ///< In the queue, after the higher tiers.

  /// A size, as the planner sees it.
  struct Option {
    SizingOption size;
    JobRequest request;  ///< The job's own, or molded to the option.
    Demand demand;
    Seconds estimate;  ///< At the reference speed.
  };
  struct Candidate {
    const JobRequest* job = nullptr;
    std::vector<Option> options;
  };

  void add_option(Candidate& candidate, const SizingOption& size, const Dispatcher& dispatcher) const {
    const auto [node_class, cores] = size.shape;
    JobRequest request = *candidate.job;
    if (cores != request.cores || !contains(request.allowed_classes, node_class)) {
      programs_.requests().apply(*programs_.subprogram_of(request.id), {cores, class_bit(node_class)}, request);
      request.limit = dispatcher.with_checkpoints(request.limit);
    }
    const Demand demand(request, cluster_, {&size.shape.node_class, 1});
    const Seconds estimate =
        std::min(dispatcher.with_checkpoints(size.time / cluster_.duration(1, node_class)), request.limit);
    if (demand.is_possible()) candidate.options.push_back({size, request, demand, estimate});
  }

  /// The option with the least penalty, and its earliest fit. Null if none fits.
  std::pair<const Option*, Reservation> best_option(const Candidate& candidate, Seconds now) const {
    std::pair<const Option*, Reservation> best;
    double least_penalty = kNever;
    for (const Option& option : candidate.options) {
      if (rules_->penalty(option.size, 0) >= least_penalty) continue;
      Reservation earliest = planner_.earliest({option.request, option.demand, option.estimate}, now);
      const double penalty = earliest.start == kNever ? kNever : rules_->penalty(option.size, earliest.start - now);
      if (penalty >= least_penalty) continue;
      best = {&option, std::move(earliest)};
      least_penalty = penalty;
    }
    return best;
  }

  /// True if the job started, whole or on trial.
  bool plan(const Place& place, const Candidate& candidate, Dispatcher& dispatcher) {
    const auto [option, reservation] = best_option(candidate, dispatcher.now());
    if (option == nullptr) return false;
    const Machine& machine = dispatcher.machine();
    Decision decision{{reservation.grant, reservation.nodes},
                      option->estimate,
                      option->request == *candidate.job ? nullptr : &option->request};
    const bool is_due = reservation.start <= dispatcher.now() && machine.allows(option->request, decision.allocation) &&
                        machine.has_power(option->request, reservation.grant);
    if (!is_due) {
      auto gap = trials_ ? trials_->find_gap({option->request, option->demand, option->estimate}, reservation.start,
                                             dispatcher)
                         : std::nullopt;
      if (!gap) {
        planner_.hold(option->request, reservation);
        return false;
      }
      decision.allocation = *std::move(gap);
    }
    chosen_ = option->size;
    rules_->on_start(*candidate.job, chosen_);
    const RunningJob& job = dispatcher.carry_out(*candidate.job, decision);
    if (is_due) {
      planner_.on_start(job, option->estimate);
    } else {
      trials_->begin(job, option->demand);
      tried_[candidate.job->id] = {place, option->estimate};
    }
    return true;
  }

  /// A job whose trial is over goes on if it delays none that ranks before it.
  void review_trials(Dispatcher& dispatcher) {
    std::vector<const RunningJob*> due = trials_->take_due(dispatcher.now());
    if (due.empty()) return;
    const auto place_of = [&](const RunningJob* job) { return tried_.at(job->request->id).first; };
    std::ranges::sort(due, {}, place_of);
    planner_.plan_afresh();
    auto next = queue_.begin();
    int planned = 0;
    std::erase_if(due, [&](const RunningJob* job) {
      for (; next != queue_.end() && next->first < place_of(job) && planned < kPlanDepth; ++next, ++planned) {
        const auto [option, reservation] = best_option(next->second, dispatcher.now());
        if (option != nullptr && !dispatcher.is_held(*next->second.job)) planner_.hold(option->request, reservation);
      }
      return trials_->go_on(*job, tried_.at(job->request->id).second, dispatcher.now());
    });
    for (const RunningJob* job : due) trials_->stop(*job, dispatcher);
  }

  const Cluster& cluster_;
  ProgramView programs_;
  std::unique_ptr<ListRules> rules_;
  Planner planner_;
  std::optional<GapTrials> trials_;
  std::map<Place, Candidate> queue_;
  std::map<JobId, std::pair<Place, Seconds>> tried_;  ///< With their estimates.
  SizingOption chosen_{};                             ///< For the job that is starting.
};

class HeftRules final : public ListRules {
 public:
  explicit HeftRules(const PolicyContext& context) : programs_(context), ranks_(context) {}

  Rank on_arrival(const JobRequest& job) override {
    const ProgramRun* run = programs_.run_of(job.id);
    return {run != nullptr ? run->submit : job.submit, -ranks_.of(job)};
  }

  double penalty(const SizingOption& option, Seconds wait) const override { return wait + option.time; }

 private:
  ProgramView programs_;
  ProgramRanks ranks_;
};

}  // namespace

std::string shape_text(program::Sizing shape, const Cluster& cluster) {
  return fmt::format("{} core{} of {}", shape.cores, shape.cores == 1 ? "" : "s",
                     quote(cluster.classes()[shape.node_class].name));
}

std::unique_ptr<Policy> make_list_scheduling(const PolicyContext& context, std::unique_ptr<ListRules> rules) {
  return std::make_unique<ListScheduling>(context, std::move(rules));
}

ProgramRanks::ProgramRanks(const PolicyContext& context) : programs_(context), cluster_(context.cluster) {
  double bandwidth = 0;
  for (const NodeClass& nodes : cluster_.classes()) bandwidth += nodes.bandwidth * nodes.count / cluster_.node_count();
  if (context.programs != nullptr && bandwidth > 0 && context.settings.get(kProgramsNetwork))
    time_per_byte_ = 1 / bandwidth;
}

Seconds ProgramRanks::of(const JobRequest& job) {
  const ProgramRun* run = programs_.run_of(job.id);
  if (run == nullptr) return job.limit;
  std::vector<Seconds>& ranks = by_run_[run];
  if (ranks.empty()) {
    const program::Program& description = programs_.program_of(*run);
    for (const program::Subprogram& subprogram : description.subprograms) ranks.push_back(mean_time(subprogram, *run));
    ranks = upward_ranks(description, ranks, time_per_byte_);
  }
  return ranks[job.id - run->first_job];
}

Seconds ProgramRanks::mean_time(const program::Subprogram& subprogram, const ProgramRun& run) const {
  const program::Request request = programs_.requests().asked(subprogram, run.cores);
  Seconds sum = 0;
  int classes = 0;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (!contains(request.classes, id)) continue;
    sum += estimate(subprogram, cluster_, {id, request.cores}).time;
    ++classes;
  }
  return sum / classes;
}

std::unique_ptr<Policy> make_heft(const PolicyContext& context) {
  return make_list_scheduling(context, std::make_unique<HeftRules>(context));
}

}  // namespace egret
