#include "models/policies/lists/list_scheduling.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "models/planner/planner.hpp"

namespace egret {
namespace {

class ListScheduling final : public Policy {
 public:
  ListScheduling(const PolicyContext& context, std::unique_ptr<ListRules> rules)
      : cluster_(context.cluster), programs_(context), rules_(std::move(rules)), planner_(cluster_) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const program::Subprogram* subprogram = programs_.subprogram_of(job.id);
    const Demand demand(job, cluster_);
    std::vector<ShapeOption> asked;
    for (const ClassId id : demand.spans_classes() ? Demand::Pool() : demand.classes()) {
      const program::Shape shape{id, job.cores};
      asked.push_back({shape, subprogram != nullptr ? programs_.requests().expected_time(*subprogram, shape)
                                                    : cluster_.duration(job.limit, id)});
    }
    Candidate& candidate = queue_[{rules_->on_arrival(job), job.id}] = {&job, {}};
    for (const ShapeOption& option : rules_->options(job, std::move(asked))) add_way(candidate, option, dispatcher);
    if (const PowerBudget* const power = dispatcher.machine().power()) {
      std::erase_if(candidate.ways, [&](const Way& way) {
        return power->is_hopeless(power->most_claim(way.demand, way.request.limit), dispatcher.now());
      });
    }
    if (candidate.ways.empty()) {
      const ClassId slowest = cluster_.slowest_of(demand.classes());
      candidate.ways.push_back({{{slowest, job.cores}, cluster_.duration(job.limit, slowest)}, job, demand, job.limit});
    }
    for (const Way& way : candidate.ways) planner_.on_arrival(way.request, way.demand);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    rules_->on_finish(*job.request, ending);
  }

  void on_delayed_start(const RunningJob& job) override { planner_.on_delayed_start(job); }

  void schedule(Dispatcher& dispatcher) override {
    if (queue_.empty() || dispatcher.machine().free_cores() <= 0) return;
    planner_.begin_pass(dispatcher);
    planner_.plan_afresh();
    int left_waiting = 0;
    for (auto next = queue_.begin();
         next != queue_.end() && left_waiting < kPlanDepth && dispatcher.machine().free_cores() > 0;) {
      if (plan(next->second, dispatcher)) {
        next = queue_.erase(next);
      } else {
        ++next;
        ++left_waiting;
      }
    }
  }

  void explain(const JobRequest& job, const Dispatcher& /*dispatcher*/, nlohmann::json& facts) override {
    facts["cores asked for"] = job.cores;
    facts["shape chosen"] = shape_text(chosen_.shape, cluster_);
    facts["expected run time (s)"] = chosen_.time;
    rules_->explain(job, facts);
  }

 private:
  static constexpr int kPlanDepth = 256;  ///< Waiting jobs that one pass looks at, which bounds its time.

  /// An option, as the planner sees it.
  struct Way {
    ShapeOption option;
    JobRequest request;  ///< The job's own, or molded to the option.
    Demand demand;
    Seconds estimate;  ///< At the reference speed.
  };
  struct Candidate {
    const JobRequest* job = nullptr;
    std::vector<Way> ways;
  };

  void add_way(Candidate& candidate, const ShapeOption& option, const Dispatcher& dispatcher) const {
    const auto [node_class, cores] = option.shape;
    JobRequest request = *candidate.job;
    if (cores != request.cores || !contains(request.allowed_classes, node_class)) {
      programs_.requests().apply(*programs_.subprogram_of(request.id), {cores, class_bit(node_class)}, request);
      request.limit = dispatcher.with_checkpoints(request.limit);
    }
    const Demand demand(request, cluster_, {&option.shape.node_class, 1});
    const Seconds estimate =
        std::min(dispatcher.with_checkpoints(option.time / cluster_.duration(1, node_class)), request.limit);
    if (demand.is_possible()) candidate.ways.push_back({option, request, demand, estimate});
  }

  /// True if the job started.
  bool plan(const Candidate& candidate, Dispatcher& dispatcher) {
    const Seconds now = dispatcher.now();
    const Way* best = nullptr;
    Reservation reservation;
    double least_penalty = kNever;
    for (const Way& way : candidate.ways) {
      if (rules_->penalty(way.option, 0) >= least_penalty) continue;
      Reservation earliest = planner_.earliest({way.request, way.demand, way.estimate}, now);
      const double penalty = earliest.start == kNever ? kNever : rules_->penalty(way.option, earliest.start - now);
      if (penalty >= least_penalty) continue;
      best = &way;
      reservation = std::move(earliest);
      least_penalty = penalty;
    }
    if (best == nullptr) return false;
    const Decision decision{{reservation.grant, reservation.nodes},
                            best->estimate,
                            best->request == *candidate.job ? nullptr : &best->request};
    if (reservation.start > now || !dispatcher.machine().allows(best->request, decision.allocation) ||
        !dispatcher.machine().has_power(best->request, reservation.grant)) {
      planner_.hold(best->request, reservation);
      return false;
    }
    chosen_ = best->option;
    rules_->on_start(*candidate.job, chosen_);
    planner_.on_start(dispatcher.carry_out(*candidate.job, decision), best->estimate);
    return true;
  }

  const Cluster& cluster_;
  ProgramView programs_;
  std::unique_ptr<ListRules> rules_;
  Planner planner_;
  std::map<std::pair<ListRules::Rank, JobId>, Candidate> queue_;
  ShapeOption chosen_{};  ///< For the job that is starting.
};

}  // namespace

std::string shape_text(program::Shape shape, const Cluster& cluster) {
  return fmt::format("{} core{} of {}", shape.cores, shape.cores == 1 ? "" : "s",
                     quote(cluster.classes()[shape.node_class].name));
}

std::unique_ptr<Policy> make_list_scheduling(const PolicyContext& context, std::unique_ptr<ListRules> rules) {
  return std::make_unique<ListScheduling>(context, std::move(rules));
}

}  // namespace egret
