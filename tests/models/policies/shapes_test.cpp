#include <gtest/gtest.h>

#include <cstdlib>

#include "models/core/random.hpp"
#include "models/policies/registry.hpp"
#include "tests/models/policies/slow_model.hpp"

namespace egret::checks {
namespace {

using Windows = std::vector<Calendar::Entry>;

/// EGRET_SEEDS=2000 searches longer.
int seeds(int usual) { return std::getenv("EGRET_SEEDS") != nullptr ? std::stoi(std::getenv("EGRET_SEEDS")) : usual; }

Cluster mixed_cluster(double gpu_speed = 2) {
  return Cluster({{.name = "gpu",
                   .count = 2,
                   .cores = 4,
                   .speed = gpu_speed,
                   .memory = 16,
                   .accelerators = 2,
                   .accelerator_type = "x"},
                  {.name = "old",
                   .count = 1,
                   .cores = 6,
                   .speed = 1,
                   .accelerators = 3,
                   .accelerator_type = "y",
                   .features = {"ssd"}},
                  {.name = "cpu", .count = 3, .cores = 4, .speed = 1, .memory = 8, .features = {"ssd"}}});
}

template <class T>
T pick(Random& random, std::initializer_list<T> values) {
  return values.begin()[random() % values.size()];
}

/// Few distinct sizes and times, so that ties, bursts and overruns are common. The first `plain` jobs are bare counts.
std::vector<TestJob> random_shapes(int seed, int plain, bool exact) {
  Random random = make_random(seed, "shapes");
  std::vector<TestJob> jobs;
  if (plain == 0)
    jobs.push_back({.run = 10, .limit = 10, .cores = 2, .shape = {.nodes = 1}});  // Nodes matter from the first.
  for (Seconds submit = 0; jobs.size() < 30; submit += pick<Seconds>(random, {0, 0, 2, 10, 30})) {
    TestJob job{.submit = submit,
                .limit = pick<Seconds>(random, {10, 20, 40, 100, 200}),
                .cores = pick(random, {1, 1, 2, 3, 5, 9, 14})};
    job.user = random() % 3;
    if (std::ssize(jobs) >= plain) {
      job.memory_per_core = pick<Bytes>(random, {0, 0, 1, 2, 3, 5});
      job.shape.nodes = pick(random, {0, 0, 1, 1, 2, 3, 4});
      if (random() % 8 == 0) job.shape.features = {"ssd"};
    }
    if (const int nodes = job.shape.nodes; nodes > 0) {
      job.cores = nodes + static_cast<int>(random() % (3 * nodes + 1));
      job.shape.gpus = pick(random, {0, 0, 1, nodes, nodes + 1});
      job.shape.gpu_type = job.shape.gpus > 0 ? pick(random, {"", "", "x", "y"}) : "";
      job.shape.exclusive = random() % 6 == 0;
    }
    for (int copies = pick(random, {1, 1, 1, 4}); copies > 0; --copies) {
      job.run = exact ? job.limit : pick<Seconds>(random, {2, job.limit / 2 + 2, job.limit, job.limit + 2});
      jobs.push_back(job);
    }
  }
  return jobs;
}

Windows random_windows(int seed) {
  Random random = make_random(seed, "windows");
  const auto first = static_cast<NodeId>(random() % 6);
  const auto from = static_cast<Seconds>(random() % 100);
  return {{0, first, std::min(6, first + 2), from, from + 60}, {1, 0, 6, 300, 350}};
}

/// Notes what each job holds, in the slow model's terms.
class Bookkeeper final : public Extension {
 public:
  Bookkeeper(const Replay& replay, SlowModel::Bookings& bookings) : replay_(replay), bookings_(bookings) {}

  void on_job_event(JobEvent event, const JobRequest& request, std::string_view /*reason*/) override {
    for (const RunningJob* job : replay_.running()) {
      if (event != JobEvent::kStarted || job->request->id != request.id) continue;
      auto& parts =
          bookings_.emplace_back(SlowModel::Booking{static_cast<int>(request.id), job->start, job->deadline, {}}).parts;
      for_each_share(*job, replay_.machine().cluster(), [&](const NodeShare& share) {
        parts.push_back({share.node, share.room.cores, share.room.memory, share.room.gpus});
      });
    }
  }

 private:
  const Replay& replay_;
  SlowModel::Bookings& bookings_;
};

Outcome simulate(const Cluster& cluster, const std::vector<TestJob>& jobs, const std::string& policy,
                 const Windows& windows = {}, const Settings& settings = {}, SlowModel::Bookings* bookings = nullptr) {
  Workload workload = workload_of(jobs);
  Replay replay(workload, cluster);
  PolicyContext context{cluster, settings};
  replay.set_calendar(Calendar(windows));
  if (bookings != nullptr) replay.add(std::make_unique<Bookkeeper>(replay, *bookings));
  replay.set_policy(known_policy(policy).make(context));
  return run_to_end(replay);
}

class AgainstTheSlowModel : public ::testing::TestWithParam<std::string> {};

TEST_P(AgainstTheSlowModel, RandomShapesStartAtTheSameTimes) {
  const Cluster cluster = mixed_cluster();
  for (int seed = 0; seed < seeds(12); ++seed) {
    const auto jobs = random_shapes(seed, 0, false);
    const Windows windows = seed % 3 == 2 ? random_windows(seed) : Windows();
    ASSERT_EQ(starts_of(simulate(cluster, jobs, GetParam(), windows)),
              SlowModel(cluster, jobs, windows).starts_under(GetParam()))
        << "seed " << seed;
  }
}

TEST_P(AgainstTheSlowModel, WholeNodesAreScheduledAsProcessorsAre) {
  const Cluster nodes({{.name = "n", .count = 14, .cores = 8, .memory = 64, .accelerators = 2}});
  const Cluster processors({{.name = "p", .count = 14}});
  for (int seed = 0; seed < seeds(10); ++seed) {
    const auto counts = random_shapes(seed, 100, false);
    auto shaped = counts;
    for (TestJob& job : shaped) {
      job.shape = {.nodes = job.cores, .gpus = job.cores, .exclusive = job.cores % 2 == 0};
      job.cores *= job.shape.exclusive ? 3 : 8;
      job.memory_per_core = 8;
    }
    ASSERT_EQ(starts_of(simulate(nodes, shaped, GetParam())), starts_of(simulate(processors, counts, GetParam())))
        << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Baselines, AgainstTheSlowModel, ::testing::Values("fcfs", "easy", "conservative"));

// With exact requests and one speed nothing ends early, so a reservation is the start. Plain jobs come first in most
// seeds, so the change from counting to nodes happens with reservations in place.
TEST(Reservations, NoLaterJobDelaysOneOfConservative) {
  const Cluster cluster = mixed_cluster(/*gpu_speed=*/1);
  for (int seed = 0; seed < seeds(10); ++seed) {
    const auto jobs = random_shapes(seed, seed % 4 * 5, true);
    const auto all = starts_of(simulate(cluster, jobs, "conservative"));
    for (std::size_t count = 1; count < jobs.size(); ++count) {
      const auto alone = starts_of(simulate(cluster, {jobs.begin(), jobs.begin() + count}, "conservative"));
      ASSERT_LE(all[count - 1], alone.back()) << "seed " << seed << ", job " << count - 1;
    }
  }
}

SlowModel::Bookings bookings_under(const std::string& policy, const Cluster& cluster, const std::vector<TestJob>& jobs,
                                   const Windows& windows, const Settings& settings = {}) {
  SlowModel::Bookings bookings;
  simulate(cluster, jobs, policy, windows, settings, &bookings);
  return bookings;
}

TEST(Reservations, NoLaterJobDelaysTheHeadOfEasy) {
  const Cluster cluster = mixed_cluster();
  for (int seed = 0; seed < seeds(20); ++seed) {
    const auto jobs = random_shapes(seed, seed % 4 * 5, true);
    const Windows windows = seed % 3 == 2 ? random_windows(seed) : Windows();
    const SlowModel model(cluster, jobs, windows);
    const SlowModel::Bookings started = bookings_under("easy", cluster, jobs, windows);
    for (auto head = started.begin(); head != started.end(); ++head) {
      // It became the head when the last of the earlier jobs had started, unless it passed one of them.
      const auto is_earlier = [&](const SlowModel::Booking& other) { return other.job < head->job; };
      if (std::any_of(head, started.end(), is_earlier)) continue;
      const auto after_earlier = std::find_if(std::make_reverse_iterator(head), started.rend(), is_earlier).base();
      const Seconds since =
          std::max(jobs[head->job].submit, after_earlier == started.begin() ? 0 : after_earlier[-1].begin);
      ASSERT_LE(head->begin, model.earliest(head->job, {started.begin(), after_earlier}, since)->begin)
          << "seed " << seed << ", job " << head->job;
    }
  }
}

void expect_possible(const Cluster& cluster, const std::vector<TestJob>& jobs, const Windows& windows,
                     const SlowModel::Bookings& bookings) {
  for (const auto& [id, begin, end, parts] : bookings) {
    const JobShape& shape = jobs[id].shape;
    int gpus = 0;
    for (const SlowModel::Part& part : parts) {
      gpus += part.gpus;
      const NodeClass& nodes = cluster.classes()[cluster.class_of_node(part.node)];
      Room used;
      for (const SlowModel::Booking& other : bookings) {
        for (const SlowModel::Part& held : other.parts) {
          if (held.node == part.node && other.begin <= begin && begin < other.end)
            used = used.plus(1, {held.cores, held.memory, held.gpus});
        }
      }
      ASSERT_TRUE(used.cores <= nodes.cores && used.memory <= nodes.memory.value_or(0) &&
                  used.gpus <= nodes.accelerators)
          << "job " << id;
      ASSERT_TRUE(!shape.exclusive || part.cores == nodes.cores) << "job " << id;
      ASSERT_TRUE(std::ranges::includes(nodes.features, shape.features)) << "job " << id;
      ASSERT_TRUE(shape.gpu_type.empty() || shape.gpu_type == nodes.accelerator_type) << "job " << id;
      for (const Calendar::Entry& window : windows) {
        ASSERT_FALSE(window.first <= part.node && part.node < window.end && window.from < end && begin < window.until)
            << "job " << id;
      }
    }
    ASSERT_EQ(gpus, shape.gpus) << "job " << id;
    ASSERT_TRUE(shape.nodes == 0 || std::ssize(parts) == shape.nodes) << "job " << id;
  }
}

TEST(EveryPolicy, KeepsToShapesNodesAndWindows) {
  const Cluster cluster = mixed_cluster();
  for (const PolicyEntry& policy : policy_registry()) {
    const PolicyTraits& traits = policy.traits;
    if (traits.places_jobs || traits.is_record || traits.follows_slurm || traits.saves_jobs ||
        policy.name == "external" || policy.name == "agent")
      continue;  // These need a world.
    for (int seed = 0; seed < seeds(6); ++seed) {
      SCOPED_TRACE(policy.name + ", seed " + std::to_string(seed));
      const auto jobs = random_shapes(seed, seed % 2 * 8, true);
      const Windows windows = seed % 3 == 2 ? random_windows(seed) : Windows();
      Settings settings;
      if (seed % 4 == 1) settings.set("policy.depth", "3");
      if (seed % 4 == 3) settings.set("policy.predictor", "last-two");
      const auto bookings = bookings_under(policy.name, cluster, jobs, windows, settings);
      ASSERT_EQ(bookings.size(), bookings_under("fcfs", cluster, jobs, windows).size());
      expect_possible(cluster, jobs, windows, bookings);
    }
  }
}

/// The replay refuses a start on what is not free or in a window, and a job that is left over.
TEST(EveryPolicy, StopsOnlyTrialsAndEndsEveryJob) {
  const Cluster cluster = mixed_cluster(/*gpu_speed=*/1);
  std::size_t stopped = 0;
  for (const char* policy : {"easy", "easy-plus-plus", "saf", "wfp3", "fuzzy", "neuro-fuzzy"}) {
    for (int seed = 0; seed < seeds(6); ++seed) {
      SCOPED_TRACE(policy + (", seed " + std::to_string(seed)));
      const auto jobs = random_shapes(seed, seed % 2 * 8, false);
      Settings settings;
      settings.set("policy.trials", "true");
      settings.set("policy.trial_length", "15");
      settings.set("combination.longest_trial", "15");
      if (seed % 4 == 1) settings.set("policy.depth", "3");
      const Outcome outcome =
          simulate(cluster, jobs, policy, seed % 3 == 2 ? random_windows(seed) : Windows(), settings);
      std::set<JobId> tried;
      for (const EarlierAttempt& lost : outcome.earlier_attempts) {
        EXPECT_EQ(lost.run_time, 15);
        EXPECT_TRUE(tried.insert(lost.job).second);
      }
      stopped += tried.size();
    }
  }
  EXPECT_GT(stopped, 30U);
}

// With exact requests nothing ends early, so the first job that has to wait starts at its reservation.
TEST(Reservations, NoTrialDelaysTheHeadOfEasy) {
  const Cluster cluster = mixed_cluster(/*gpu_speed=*/1);
  Settings settings;
  settings.set("policy.trials", "true");
  settings.set("policy.trial_length", "5");
  for (int seed = 0; seed < seeds(20); ++seed) {
    const auto jobs = random_shapes(seed, seed % 4 * 5, true);
    const auto plain = starts_of(simulate(cluster, jobs, "easy"));
    std::size_t head = 0;
    while (head + 1 < jobs.size() && (plain[head] == jobs[head].submit || plain[head] == kNever)) ++head;
    EXPECT_LE(starts_of(simulate(cluster, jobs, "easy", {}, settings))[head], plain[head]) << "seed " << seed;
  }
}

TEST(QueueOrder, ThatSaysNothingOfWhatItReadsSeesEveryJob) {
  const Cluster cluster({{.name = "p"}});
  Workload workload = workload_of({{.run = 10}, {.submit = 1, .run = 10}, {.submit = 2, .run = 10, .user = 2}});
  Replay replay(workload, cluster);
  const auto by_user = [](const JobRequest& job, const Estimate& /*estimate*/, Seconds /*now*/) { return *job.user; };
  replay.set_policy(make_backfilling(cluster, {.queue_order = by_user}));
  EXPECT_EQ(starts_of(run_to_end(replay)), (std::vector<Seconds>{0, 20, 10}));
}

TEST(QueueOrder, KeptInOrderGivesWhatRankingEveryJobGives) {
  const Cluster cluster = mixed_cluster();
  const auto area = [](const JobRequest& job, const Estimate& estimate, Seconds /*now*/) {
    return estimate.run_time * job.cores;
  };
  for (int seed = 0; seed < seeds(20); ++seed) {
    std::vector<std::vector<Seconds>> starts;
    for (const OrderBasis basis : {OrderBasis::kAnything, OrderBasis::kRequest}) {
      Workload workload = workload_of(random_shapes(seed, seed % 2 * 100, false));
      Replay replay(workload, cluster);
      replay.set_policy(make_backfilling(cluster, {.queue_order = area, .backfill_order = area, .order_basis = basis}));
      starts.push_back(starts_of(run_to_end(replay)));
    }
    ASSERT_EQ(starts[0], starts[1]) << "seed " << seed;
  }
}

}  // namespace
}  // namespace egret::checks
