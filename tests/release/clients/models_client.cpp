// Uses egret::models with no simulator: the parts that policies are made of, a fuzzy evaluation and a classifier.

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <map>

#include "models/core/profile.hpp"
#include "models/fuzzy/evaluation_file.hpp"
#include "models/neurofuzzy/classifier_file.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/neurofuzzy/training.hpp"
#include "models/policies/baselines.hpp"
#include "models/policies/class_choice.hpp"
#include "models/policies/conservative.hpp"
#include "models/policies/plan.hpp"
#include "models/policies/registry.hpp"
#include "models/policies/shadow.hpp"
#include "models/presets/presets.hpp"

namespace egret {
namespace {

/// Cores 0 to 7 on two slow nodes, and cores 8 and 9 on one that is twice as fast.
Cluster two_classes() {
  return Cluster({{.name = "slow", .count = 2, .cores = 4, .speed = 1e9, .memory = 8000},
                  {.name = "fast", .count = 1, .cores = 2, .speed = 2e9, .memory = 8000}});
}

Cluster processors(int count) { return Cluster({{.name = "node", .count = count}}); }

/// A user's own simulator, in which every job runs to its limit.
class OwnDispatcher final : public Dispatcher {
 public:
  explicit OwnDispatcher(const Cluster& cluster) : machine_(cluster) {}

  Seconds now() const override { return now_; }
  const Machine& machine() const override { return machine_; }
  std::span<const RunningJob* const> running() const override { return running_; }
  void wake_at(Seconds time) override { wake_ = std::min(wake_, time); }

  const RunningJob& start(const JobRequest& job, const Grant& grant, Seconds /*estimate*/) override {
    EXPECT_TRUE(machine_.fits(job, grant));
    RunningJob& started = started_.emplace_back();
    started.request = &job;
    started.slot = started_.size() - 1;
    started.start = now_;
    started.grant = grant;
    started.slowest_class = machine_.cluster().slowest_class(grant);
    started.deadline = now_ + machine_.cluster().duration(job.limit, started.slowest_class);
    machine_.choose_cores(job, grant, started.cores);
    machine_.take(job, started.cores);
    running_.push_back(&started);
    return started;
  }

  /// Submits all jobs at time 0, and returns their starts.
  std::vector<Seconds> replay(Policy& policy, const std::vector<JobRequest>& jobs) {
    for (const JobRequest& job : jobs) policy.on_arrival(job, *this);
    for (policy.schedule(*this); !running_.empty(); policy.schedule(*this)) {
      now_ = std::exchange(wake_, kNever);
      for (const RunningJob* job : running_) now_ = std::min(now_, job->deadline);
      for (const RunningJob& job : started_) {
        if (job.deadline != now_) continue;
        machine_.release(*job.request, job.cores);
        std::erase(running_, &job);
        policy.on_finish(job, {.run_time = job.request->limit}, *this);
      }
    }
    std::vector<Seconds> starts(jobs.size(), kNever);
    for (const RunningJob& job : started_) starts[job.request->id] = job.start;
    return starts;
  }

 private:
  Machine machine_;
  std::deque<RunningJob> started_;
  std::vector<const RunningJob*> running_;
  Seconds now_ = 0;
  Seconds wake_ = kNever;
};

/// Replays, on 4 processors, jobs of which the last two can overtake the second and the third.
std::vector<Seconds> starts_under(const std::function<std::unique_ptr<Policy>(PolicyContext&)>& make) {
  const std::vector<JobRequest> jobs{{.id = 0, .cores = 2, .limit = 100},
                                     {.id = 1, .cores = 3, .limit = 100},
                                     {.id = 2, .cores = 4, .limit = 100},
                                     {.id = 3, .cores = 1, .limit = 250},
                                     {.id = 4, .cores = 1, .limit = 50}};
  const Cluster cluster = processors(4);
  const Settings settings;
  PolicyContext context{cluster, settings, 1, 0};
  return OwnDispatcher(cluster).replay(*make(context), jobs);
}

TEST(Models, Cluster) {
  Cluster cluster = two_classes();
  EXPECT_EQ(std::tuple(cluster.class_count(), cluster.node_count(), cluster.core_count()), std::tuple(2, 3, 10));
  EXPECT_EQ(cluster.by_speed(), (std::vector<ClassId>{1, 0}));
  EXPECT_EQ(cluster.node_cores(1), (CoreRange{4, 8}));
  EXPECT_EQ(cluster.class_cores(1), (CoreRange{8, 10}));
  EXPECT_EQ(std::tuple(cluster.first_node(1), cluster.node_of_core(5), cluster.class_of_core(8)), std::tuple(2, 1, 1));

  const CoreSet cores{{3, 6}, {8, 9}};
  EXPECT_EQ(cluster.grant_of(cores), (Grant{{0, 3}, {1, 1}}));
  EXPECT_EQ(cluster.slowest_class(cluster.grant_of(cores)), 0);
  std::map<NodeId, int> by_node;
  cluster.for_each_node(cores, [&](NodeId node, int count) { by_node[node] += count; });
  EXPECT_EQ(by_node, (std::map<NodeId, int>{{0, 1}, {1, 2}, {2, 1}}));

  EXPECT_EQ(cluster.homes({.cores = 2}), 0b11U);
  EXPECT_EQ(cluster.homes({.cores = 3}), 0b01U);
  EXPECT_EQ(cluster.homes({.cores = 9}), 0U);
  EXPECT_EQ(cluster.capacity({.memory_per_core = 3000}, 0), 4);
  EXPECT_TRUE(cluster.can_ever_run({.cores = 10}));
  EXPECT_FALSE(cluster.can_ever_run({.cores = 3, .allowed_classes = 0b10}));

  EXPECT_EQ(cluster.duration(100, 1), 50);
  cluster.set_reference_speed(2e9);
  EXPECT_EQ(cluster.duration(100, 0), 200);
}

TEST(Models, Machine) {
  const Cluster cluster = two_classes();
  Machine machine(cluster);
  const JobRequest heavy{.cores = 1, .memory_per_core = 7000};
  const CoreSet first_core{{0, 1}};
  machine.take(heavy, first_core);
  EXPECT_EQ(std::tuple(machine.free_cores(), machine.free_cores(0)), std::tuple(9, 7));
  EXPECT_EQ(std::tuple(machine.rooms()[0].cores, machine.rooms()[0].memory), std::tuple(3, 1000));

  const JobRequest light{.cores = 4, .memory_per_core = 2000};  // It fits only on the second node.
  EXPECT_TRUE(machine.memory_matters(light));
  EXPECT_EQ(machine.supply(light, 0), 4);
  CoreSet chosen;
  machine.choose_cores(light, {{0, 4}}, chosen);
  EXPECT_EQ(chosen, (CoreSet{{4, 8}}));

  machine.take_down(1);
  EXPECT_FALSE(machine.is_up(1) || machine.fits(light, {{0, 4}}));
  EXPECT_EQ(machine.working_cores(0), 4);
  machine.bring_up(1);
  machine.release(heavy, first_core);
  machine.promise(light, {{0, 4}});
  EXPECT_EQ(machine.free_cores(), 6);
  machine.withdraw_promise(light, {{0, 4}});
  EXPECT_EQ(machine.free_cores(), 10);
}

TEST(Models, Profile) {
  Profile free(4);
  free.add(0, 100, -3);
  free.add(150, 200, -4);
  EXPECT_EQ(free.earliest(1, 150, 0), 0);
  EXPECT_EQ(free.earliest(2, 50, 0), 100);
  EXPECT_EQ(free.earliest(2, 51, 0), 200);
  EXPECT_EQ(free.earliest(5, 1, 0), kNever);
  EXPECT_EQ(std::tuple(free.least(50, 150), free.next_rise(100)), std::tuple(1, 200));
  free.append(300, 2);
  free.forget_before(120);
  EXPECT_EQ(free.earliest(6, 1, 120), 300);
}

TEST(Models, ClassChoice) {
  const Cluster cluster = two_classes();
  const auto supply = [](ClassId node_class) { return node_class == 0 ? 8 : 2; };
  const auto any = [](const Grant& /*grant*/) { return true; };
  const auto slow = [](const Grant& grant) { return grant[0].node_class == 0; };
  EXPECT_EQ(spread({.cores = 9}, cluster.by_speed(), supply), (Grant{{0, 7}, {1, 2}}));
  EXPECT_EQ(choose_grant({.cores = 2}, 0b11, cluster.by_speed(), supply, any), (Grant{{1, 2}}));
  EXPECT_EQ(choose_grant({.cores = 2}, 0b11, cluster.by_speed(), supply, slow), (Grant{{0, 2}}));
  EXPECT_TRUE(can_hold({.cores = 10}, 0, 2, supply));
  EXPECT_FALSE(can_hold({.cores = 3}, 0b10, 2, supply));
}

TEST(Models, ExpectedEnds) {
  const Cluster cluster = processors(8);
  OwnDispatcher dispatcher(cluster);
  const JobRequest first{.id = 0, .cores = 3, .limit = 1000};
  const JobRequest second{.id = 1, .cores = 2, .limit = 120};
  const RunningJob& underestimated = dispatcher.start(first, {{0, 3}}, 100);
  ExpectedEnds ends(cluster);
  ends.add(underestimated, 100);
  ends.add(dispatcher.start(second, {{0, 2}}, 120), 120);
  EXPECT_FALSE(ends.correct(99));
  EXPECT_TRUE(ends.correct(100));
  EXPECT_EQ(ends.end_of(underestimated), 160);  // The first correction adds a minute.

  ends.pass_until(130);
  EXPECT_EQ(std::tuple(ends.passed_time(), ends.passed_cores(0)), std::tuple(120, 2));
  EXPECT_TRUE(ends.pass_next());
  EXPECT_EQ(ends.passed_cores(0), 5);
  EXPECT_TRUE(ends.take_back_last());
  ends.remove(underestimated);
  ASSERT_EQ(ends.releases().size(), 1U);
  EXPECT_EQ(std::tuple(ends.releases()[0].time, ends.releases()[0].cores), std::tuple(120, 2));
}

TEST(Models, ShadowAndPlan) {
  // Of 8 processors, 2 are free now, 6 from 100 s and all from 200 s.
  const Cluster cluster = processors(8);
  OwnDispatcher dispatcher(cluster);
  ExpectedEnds ends(cluster);
  const JobRequest first{.id = 0, .cores = 4, .limit = 100};
  const JobRequest second{.id = 1, .cores = 2, .limit = 200};
  ends.add(dispatcher.start(first, {{0, 4}}, 100), 100);
  ends.add(dispatcher.start(second, {{0, 2}}, 200), 200);
  const JobRequest head{.id = 2, .cores = 5, .limit = 300};
  const JobRequest pair{.id = 3, .cores = 2, .limit = 150};

  Shadow shadow(ends);
  shadow.reserve(head, cluster.homes(head), dispatcher);
  EXPECT_EQ(std::tuple(shadow.time(), shadow.spare_cores()), std::tuple(100, 1));
  EXPECT_TRUE(shadow.leaves_room({.cores = 1}, {{0, 1}}));
  EXPECT_FALSE(shadow.leaves_room(pair, {{0, 2}}));

  Plan plan(cluster, cluster.by_speed());
  plan.rebuild(dispatcher, ends);
  Reservation of_head;
  Reservation of_pair;
  plan.reserve_earliest(head, cluster.homes(head), 300, 0, of_head);
  plan.reserve_earliest(pair, cluster.homes(pair), 150, 0, of_pair);
  EXPECT_EQ(std::tuple(of_head.start, of_head.end, of_pair.start), std::tuple(100, 400, 200));
  EXPECT_EQ(of_head.grant, (Grant{{0, 5}}));
  EXPECT_TRUE(plan.has_room(pair, {{0, 2}}, 0, 100));
  EXPECT_FALSE(plan.has_room(pair, {{0, 2}}, 0, 101));
  plan.release(head, of_head);
  plan.reserve_earliest(pair, cluster.homes(pair), 150, 0, of_pair);
  EXPECT_EQ(of_pair.start, 0);
  EXPECT_TRUE(plan.has_room(head, {{0, 4}}, 100, 150));
  plan.hold(head, of_head);
  EXPECT_FALSE(plan.has_room(head, {{0, 4}}, 100, 150));
}

TEST(Models, WaitingQueue) {
  const Cluster cluster = processors(8);
  const std::vector<JobRequest> jobs{{.id = 0, .cores = 4, .limit = 100, .user = 0},
                                     {.id = 1, .cores = 2, .limit = 500, .user = 1},
                                     {.id = 2, .cores = 4, .limit = 100, .user = 0}};
  WaitingQueue queue(/*by_user=*/true);
  for (const JobRequest& job : jobs) queue.push(job, Estimate::of(job, job.limit), cluster);
  Cohort& alike = queue.oldest();
  EXPECT_EQ(std::tuple(alike.size, alike.homes, queue.narrowest()), std::tuple(2, 1U, 2));
  EXPECT_EQ(queue.job(queue.follower(alike.first)).id, 2U);

  std::vector<JobId> seen;
  const auto note = [&](const Cohort& cohort) { seen.push_back(cohort.oldest->id); };
  queue.for_each(note);
  queue.for_each_of(1, note);
  queue.for_each_within(4, 0, 100, note);
  EXPECT_EQ(seen, (std::vector<JobId>{1, 0, 1, 0}));
  EXPECT_TRUE(queue.pop(alike));
  EXPECT_EQ(queue.oldest().oldest->id, 1U);
  EXPECT_FALSE(queue.pop(alike));
  EXPECT_FALSE(queue.pop(queue.oldest()));
  EXPECT_TRUE(queue.empty());
}

TEST(Models, PoliciesRunOnAnyDispatcher) {
  EXPECT_EQ(starts_under(baseline::fcfs), (std::vector<Seconds>{0, 100, 200, 300, 300}));
  // EASY protects only the second job, so the fourth delays the third.
  EXPECT_EQ(starts_under(baseline::easy), (std::vector<Seconds>{0, 100, 250, 0, 0}));
  EXPECT_EQ(
      starts_under([](PolicyContext& context) { return make_conservative(context.cluster, make_request_predictor()); }),
      (std::vector<Seconds>{0, 100, 200, 300, 0}));
  const auto sjf = std::ranges::find(registered_policies(), "sjf", &PolicyEntry::name);
  ASSERT_NE(sjf, registered_policies().end());
  EXPECT_EQ(starts_under(sjf->make), (std::vector<Seconds>{0, 100, 250, 0, 0}));
}

/// Takes wide jobs last, and lets any job pass the head if it is at most `widest_passer` cores wide.
class NarrowArbiter final : public Arbiter {
 public:
  NarrowArbiter(int widest_passer, std::vector<JobId>& heads) : widest_passer_(widest_passer), heads_(heads) {}

  double weigh(const JobRequest& job, const Estimate& /*estimate*/) const override { return job.cores == 4 ? 1 : 0; }
  void begin_pass(const WaitingQueue& /*queue*/, const Dispatcher& /*dispatcher*/) override {}
  double score(const Cohort& cohort, const JobRequest& /*job*/) const override { return -cohort.weight; }
  void set_head(const Cohort& head, const WaitingQueue& /*queue*/, const Dispatcher& /*dispatcher*/) override {
    heads_.push_back(head.oldest->id);
  }
  bool lets_pass(const Cohort& cohort, const Grant& /*grant*/, bool /*is_safe*/) override {
    return cohort.oldest->cores <= widest_passer_;
  }
  void on_start(const RunningJob& /*job*/, const Estimate& /*estimate*/) override {}
  void on_delayed_start(const RunningJob& /*job*/) override {}
  void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/) override {}

 private:
  int widest_passer_;
  std::vector<JobId>& heads_;
};

TEST(Models, Arbiter) {
  std::vector<JobId> heads;
  const auto starts = [&](int widest_passer) {
    return starts_under([&](PolicyContext& context) {
      return make_backfilling(context.cluster, {.arbiter = std::make_unique<NarrowArbiter>(widest_passer, heads)});
    });
  };
  EXPECT_EQ(starts(0), (std::vector<Seconds>{0, 100, 350, 100, 200}));
  EXPECT_EQ(heads.at(0), 1U);
  EXPECT_EQ(starts(1), (std::vector<Seconds>{0, 100, 250, 0, 0}));
}

/// Expects every job of one core to take 10 s.
class Optimist final : public Predictor {
 public:
  Estimate predict(const JobRequest& job, Seconds /*now*/) override {
    return Estimate::of(job, job.cores == 1 ? 10 : job.limit);
  }
};

TEST(Models, Predictor) {
  // With two reservations the fourth job would wait for the third, but it is expected to end in time.
  const auto deep = [](PolicyContext& context) { return make_backfilling(context.cluster, {.depth = 2}); };
  EXPECT_EQ(starts_under(deep), (std::vector<Seconds>{0, 100, 200, 300, 0}));
  EXPECT_EQ(starts_under([](PolicyContext& context) {
              return make_backfilling(context.cluster, {.predictor = std::make_unique<Optimist>(), .depth = 2});
            }),
            (std::vector<Seconds>{0, 100, 250, 0, 0}));
  EXPECT_EQ(corrected_estimate(100, 2, 1000), 400);
}

TEST(Models, FuzzyEvaluation) {
  const JsonDocument file = JsonDocument::parse(
      R"({"characteristics": [{"name": "both", "parts": ["a", "b"], "coherence": "LC"}]})", "evaluation.json");
  const fuzzy::EvaluationModel model = fuzzy::read_evaluation_model(file.root(), {"a", "b"});
  EXPECT_EQ(model.characteristic_names(), std::vector<std::string>{"both"});
  // The median of a, b and 0.25.
  EXPECT_EQ(model.evaluate(std::vector{0.9, 0.1}), std::vector{0.25});
  EXPECT_EQ(model.evaluate(std::vector{fuzzy::crisp(0.8), fuzzy::kUnknown})[0], (fuzzy::Interval{0.25, 0.8}));
  EXPECT_NEAR(fuzzy::FuzzyNumber::parse("0.1:0.3:0.9").expected_value(), 0.4, 1e-12);
}

TEST(Models, Classifier) {
  // One rule that always holds, so the output is the sigmoid of its omega.
  const JsonDocument file = JsonDocument::parse(
      R"({"inputs": ["x"], "outputs": ["y"], "grid": false, "rules": [{"if": {}, "then": {"y": 2}}]})", "rules.json");
  const std::vector input{fuzzy::crisp(0.3)};
  EXPECT_NEAR(neurofuzzy::read_classifier(file.root()).predict(input).at(0), 1 / (1 + std::exp(-2)), 1e-6);

  neurofuzzy::Classifier learner({.inputs = {{.name = "x"}}, .outputs = {"y"}});
  EXPECT_EQ(learner.predict(input).at(0), 0.5);
  const std::vector<neurofuzzy::Example> sample{{{fuzzy::crisp(0)}, {0.0}}, {{fuzzy::crisp(1)}, {1.0}}};
  const neurofuzzy::TrainingHistory history = neurofuzzy::train(learner, sample, {}, {.epochs = 50});
  EXPECT_EQ(history.epochs.front().training.mean, 0.25);
  EXPECT_LT(learner.predict(sample[0].inputs).at(0), 0.5);
  EXPECT_GT(learner.predict(sample[1].inputs).at(0), 0.5);

  const JsonDocument preset = load_preset("job-classifier.json");
  EXPECT_TRUE(neurofuzzy::read_model(preset.root()).classifier.find_output("run_time"));
}

}  // namespace
}  // namespace egret
