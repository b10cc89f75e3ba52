#include <algorithm>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>
#include <map>

#include "models/core/containers.hpp"
#include "models/core/random.hpp"
#include "models/program/program_set.hpp"
#include "models/replay/runner.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

const Parameter<double> kWorkError(
    {.name = "programs.work_error",
     .help = "Makes descriptions inexact: a subprogram's true work is drawn log-uniformly "
             "between its described work divided by this and multiplied by this.",
     .fallback = 1,
     .min = 1,
     .max = 1000,
     .used_by = "on a workload of programs"});

std::vector<double> draw_work_factors(const RunSpec& spec, std::size_t count) {
  const double error = spec.settings.get(kWorkError);
  Random random = make_random(spec.seed, kWorkError.name());
  std::vector<double> factors(count);
  for (double& factor : factors) factor = std::pow(error, boost::random::uniform_real_distribution<>(-1, 1)(random));
  return factors;
}

/// Data that a subprogram needs, and where it lies.
struct InputSource {
  NodeId node;
  double bytes;
};

/// SimGrid looks through all transfers in flight whenever one ends, so more inputs travel as one stream per node.
std::vector<InputSource> streams_of(std::span<const InputSource> sources) {
  constexpr std::size_t kMostStreams = 1000;
  if (sources.size() <= kMostStreams) return {sources.begin(), sources.end()};
  std::map<NodeId, double> sums;
  for (const auto& [node, bytes] : sources) sums[node] += bytes;
  return map_to_vector(sums, [](const auto& sum) { return InputSource{sum.first, sum.second}; });
}

/// Makes a subprogram's script, in four steps: the inputs arrive, the serial work runs on one core, the parallel work
/// on all, and each node sends its `communication` to the next.
struct SubprogramScripts {
  Script make(const program::Subprogram& subprogram, std::span<const CoreRange> cores,
              std::span<const InputSource> sources) const {
    std::map<NodeId, int> held;
    int width = 0;
    cluster.for_each_node(cores, [&](NodeId node, int count) {
      held[node] += count;
      width += count;
    });
    const NodeId first = held.begin()->first;
    const auto class_of = [&](NodeId node) -> const NodeClass& {
      return cluster.classes()[cluster.class_of_node(node)];
    };
    const Seconds scale = cluster.duration(1, cluster.slowest_class(cluster.grant_of(cores)));
    const auto send = [&](Step& step, NodeId from, NodeId to, double bytes) {
      if (uses_network && bytes > 0) step.activities.push_back(activities.transfer(from, to, bytes));
    };
    const auto compute = [&](Step& step, NodeId node, int count, double flops_per_core) {
      step.activities.push_back(activities.computation(node, count, flops_per_core));
      step.activities.back()->watts = count * program::active_watts_per_core(class_of(node));
      step.work = std::max(step.work, flops_per_core / class_of(node).speed / scale);
    };

    Step inputs{.fetches_inputs = true};
    for (const auto& [node, bytes] : streams_of(sources)) {
      if (!held.contains(node)) send(inputs, node, first, bytes);
    }
    const double flops = subprogram.flops(cluster.reference_speed());
    Step serial;
    if (subprogram.parallel_share < 1) compute(serial, first, 1, flops * (1 - subprogram.parallel_share));
    Step parallel;
    Step exchange{program::exchange_time(subprogram, class_of(first), width) / scale};
    for (auto own = held.begin(); own != held.end(); ++own) {
      const auto [node, count] = *own;
      if (subprogram.parallel_share > 0)
        compute(parallel, node, count,
                flops * subprogram.parallel_share / width / acceleration(subprogram, class_of(node)));
      // A narrower job would be kept on one node by a real resource manager, so it is not charged for being split.
      if (width > class_of(first).cores)
        send(exchange, node, std::next(own) == held.end() ? first : std::next(own)->first, subprogram.communication);
    }
    std::vector<Step> steps{std::move(inputs), std::move(serial), std::move(parallel), std::move(exchange)};
    std::erase_if(steps, [](const Step& step) { return step.activities.empty(); });
    Script script = Script::of(std::move(steps));
    script.is_killed_at_limit = subprogram.limit.has_value();
    script.counts_joules = true;
    return script;
  }

  Activities& activities;
  const Cluster& cluster;
  bool uses_network;  ///< Otherwise data moves in no time.
};

program::Usage try_shape(const program::Subprogram& subprogram, program::Sizing shape, const SubprogramScripts& scripts,
                         Clock& clock, EventLoop& loop) {
  const NodeClass& nodes = scripts.cluster.classes()[shape.node_class];
  const CoreId first = scripts.cluster.class_cores(shape.node_class).begin;
  const Seconds start = clock.now();
  Runner runner(clock);
  runner.start(0, scripts.make(subprogram, CoreSet{{first, first + shape.cores}}, {}), {}, [] {});
  while (loop.advance(kNever)) continue;
  const Seconds time = clock.now() - start;
  return {time, time * shape.cores * program::price_per_core_second(nodes),
          time * shape.cores * program::idle_watts_per_core(nodes) + runner.stop(0).joules};
}

class ProgramExecution final : public Execution {
 public:
  ProgramExecution(World& world, Activities& activities)
      : world_(world),
        cluster_(world.cluster),
        programs_(*world.workload().programs),
        requests_(cluster_, world.settings),
        scripts_{activities, cluster_, world.settings.get(kProgramsNetwork)},
        work_factors_(draw_work_factors(world.spec, world.workload().jobs.size())),
        input_times_(world.column("input_time")) {
    if (cluster_.class_count() > program::kMaxClasses) {
      throw InputError("programs choose among at most {} node classes, and the platform has {}; merge similar ones",
                       program::kMaxClasses, cluster_.class_count());
    }
    for (const NodeClass& nodes : cluster_.classes()) {
      if (nodes.accelerators == 0 || nodes.accelerator_speed > 0) continue;
      world.workload().notices.push_back(
          fmt::format("class {} has no accelerator_speed, so its accelerators speed up no program", quote(nodes.name)));
    }
    activities.hosts().build_with_routes();
    if (scripts_.uses_network) use_network_settings(world.settings);
  }

  bool admit(JobRequest& job) override {
    const ProgramRun* run = programs_.find_run(job.id);
    if (run == nullptr) return true;
    const program::Subprogram& subprogram = *programs_.find_subprogram(job.id);
    for (const program::Input& input : subprogram.inputs) {
      if (world_.outcome().records[run->first_job + input.from].state == JobState::kCompleted) continue;
      world_.reject(job.id, "a subprogram before it did not complete");
      return false;
    }
    world_.workload().jobs[job.id].run_time =
        work_factors_[job.id] * requests_.apply(subprogram, requests_.asked(subprogram, run->cores), job);
    if (cluster_.can_ever_run(job)) world_.set_time_alone(job.id, time_alone(job));
    return true;
  }

  std::optional<Script> script_for(const RunningJob& job) override {
    const ProgramRun* run = programs_.find_run(job.request->id);
    if (run == nullptr) return std::nullopt;
    const program::Subprogram subprogram = as_it_is(job.request->id);
    const Outcome& outcome = world_.outcome();
    std::vector<InputSource> sources;
    sources.reserve(subprogram.inputs.size());
    for (const auto& [from, bytes] : subprogram.inputs) {
      const CoreId first_core = outcome.cores(outcome.records[run->first_job + from]).front().begin;
      sources.push_back({cluster_.node_of_core(first_core), bytes});
    }
    return scripts_.make(subprogram, job.cores, sources);
  }

  void on_script_end(const RunningJob& job, const ScriptUse& use) override {
    input_times_[job.request->id] = use.input_time;
  }

  void report(Outcome& outcome) override { report_programs(world_.workload(), cluster_, outcome); }

 private:
  /// With its true work.
  program::Subprogram as_it_is(JobId job) const {
    program::Subprogram subprogram = *programs_.find_subprogram(job);
    subprogram.work *= work_factors_[job];
    subprogram.core_seconds *= work_factors_[job];
    return subprogram;
  }

  /// In the width that its user asks for, on the fastest class that the user allows.
  Seconds time_alone(const JobRequest& job) const {
    const Demand demand(job, cluster_, cluster_.by_speed());
    const ClassId id =
        demand.spans_classes() ? cluster_.slowest_of(demand.zones_by_speed().front()) : demand.classes().front();
    const program::Subprogram subprogram = as_it_is(job.id);
    return std::min(requests_.expected_time(subprogram, {id, job.cores}),
                    cluster_.duration(subprogram.limit.value_or(kNever), id));
  }

  World& world_;
  const Cluster& cluster_;
  const ProgramSet& programs_;
  SubprogramRequests requests_;
  SubprogramScripts scripts_;
  std::vector<double> work_factors_;  ///< By job: its true work over its described work.
  std::span<double> input_times_;     ///< By job.
};

}  // namespace

std::unique_ptr<Execution> make_program_execution(World& world, Activities& activities) {
  return std::make_unique<ProgramExecution>(world, activities);
}

std::vector<std::vector<SizingRuns>> try_all_shapes(std::span<const program::Program> programs, Hosts& hosts) {
  hosts.build_with_routes();
  const Cluster& cluster = hosts.platform().cluster();
  std::vector<std::vector<SizingRuns>> results(programs.size());
  Clock clock(0);
  EventLoop loop(hosts, clock);
  Network network(hosts.platform(), /*can_fail=*/false);
  Activities activities(loop, network);
  const SubprogramScripts scripts{activities, cluster, true};
  loop.run_actor([&] {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      for (const program::Subprogram& subprogram : programs[i].subprograms) {
        SizingRuns& trials = results[i].emplace_back(SizingRuns{possible_shapes(subprogram, cluster), {}});
        for (const program::Sizing shape : trials.shapes)
          trials.usages.push_back(try_shape(subprogram, shape, scripts, clock, loop));
      }
    }
  });
  return results;
}

}  // namespace egret
