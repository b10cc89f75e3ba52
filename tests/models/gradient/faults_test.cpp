#include <gtest/gtest.h>

#include "tests/models/gradient/test_world.hpp"

namespace egret::gradient {
namespace {

constexpr Seconds kFaultsStop = 30;
constexpr Seconds kLongAfter = 20000;

Cluster random_cluster(std::uint64_t seed, int phantom_cores) {
  Random random(seed);
  const auto between = [&](int low, int high) { return boost::random::uniform_int_distribution(low, high)(random); };
  std::vector<NodeClass> classes(between(1, 2));
  for (NodeClass& nodes : classes) {
    nodes.count = between(2, 4);
    nodes.cores = between(1, 4);
    nodes.memory = 2 * nodes.cores + 2;
    nodes.cores += phantom_cores;
  }
  return Cluster(classes);
}

void submit_random_job(TestWorld& world, const Cluster& hardware, bool is_ranked) {
  JobRequest job{.memory_per_core = world.draw(5)};
  Grant grant;
  const bool spans_classes = world.draw(4) == 0;
  const ClassId only = world.draw(hardware.class_count());
  for (ClassId id = 0; id < hardware.class_count(); ++id) {
    if (spans_classes || id == only) grant.push_back({id, 1 + world.draw(hardware.capacity(job, id))});
  }
  const bool is_array =
      world.config().tuned() && world.config().search == Search::kExtendedGradient && world.draw(3) == 0;
  world.submit(world.draw(hardware.node_count()), grant, 5 * world.chance(), job.memory_per_core,
               is_ranked ? world.now() + 20 * world.chance() : 0, 5 * world.chance(), is_array ? 2 + world.draw(5) : 1);
}

void plan_faults(TestWorld& world) {
  world.faults = {.loss = 0.3 * world.chance(), .duplication = 0.3 * world.chance(), .delay = 12 * world.chance()};
  world.at(kFaultsStop, [&] { world.faults = {}; });
  for (int splits = world.draw(3); splits > 0; --splits)
    world.at(kFaultsStop * world.chance(), [&world] { world.split(world.draw(256)); });
  world.at(kFaultsStop, [&] { world.split(0); });
  for (int crashes = world.draw(4); crashes > 0; --crashes) {
    const NodeId node = world.draw(world.cluster().node_count());
    const Seconds time = kFaultsStop * world.chance();
    world.at(time, [&world, node] { world.crash(node); });
    world.at(time + (kFaultsStop - time) * world.chance(), [&world, node] { world.repair(node); });
  }
}

/// Competing hunts on a random cluster, with every variant and search in turn. Returns what went wrong, if anything.
std::string run_schedule(std::uint64_t seed, bool faulty, int phantom_cores = 0, bool is_ranked = false) {
  const Cluster hardware = random_cluster(seed, 0);
  const Cluster believed = random_cluster(seed, phantom_cores);
  const Neighbourhood neighbours = std::array{ring, torus, hypercube}[seed % 3](hardware.node_count());
  Config config{.variant = seed % 2 == 0 ? Variant::kTuned : Variant::kPaper,
                .search = seed % 7 < 4 ? static_cast<Search>(seed % 7) : Search::kExtendedGradient,
                .threshold = seed % 11 == 0 ? 0.5 : 1,
                .adaptive = seed % 5 == 0,
                .diameter = diameter(neighbours),
                .patience = 8,
                .faulty = faulty,
                .timeout = 2,
                .lease = 12,
                .horizon = seed % 4 == 0 && seed % 7 != 1 ? 1 + static_cast<int>(seed / 4 % 2) : kNoLightNode,
                .remembers = seed % 13 < 6,
                .round_trip = 2 * TestWorld::kLatency};
  if (config.tuned() && config.search == Search::kExtendedGradient && seed % 3 == 0) config.most_alike = 1;
  config.lends = config.tuned() && config.search == Search::kExtendedGradient && seed % 17 > 3;
  TestWorld world(believed, hardware, neighbours, config, seed);
  if (faulty) plan_faults(world);
  for (int job = 0; job < (config.lends ? 12 : 5); ++job)
    world.at(10 * world.chance(), [&] { submit_random_job(world, hardware, is_ranked); });
  world.run_until(kLongAfter);

  if (!world.violation.empty()) return world.violation;
  if (world.open_jobs() > 0) return "a hunt never ended";
  if (world.next_time() != kNever) return "the idle cluster is still at work";
  for (NodeId id = 0; id < hardware.node_count(); ++id) {
    const Node& node = world.nodes[id];
    if (!node.ledger().empty() || node.ledger().reserved_cores() != 0) return "a reservation leaked";
    if (!node.is_quiet()) return "a process leaked";
    if (!config.has_gradient()) continue;
    if (node.gm().status(hardware.class_of_node(id)).proximity != 0) return "an idle node is not light";
  }
  return "";
}

TEST(Faults, NoCoreIsReservedTwiceNoneLeaksAndEveryHuntEnds) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) ASSERT_EQ(run_schedule(seed, true), "") << "seed " << seed;
}

TEST(Faults, NorWhenLaterHuntsCanRankFirst) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    ASSERT_EQ(run_schedule(seed, true, 0, true), "") << "seed " << seed;
    ASSERT_EQ(run_schedule(seed, false, 0, true), "") << "seed " << seed;
  }
}

TEST(Faults, ReliableNetworksNeedNoTimeOuts) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) ASSERT_EQ(run_schedule(seed, false), "") << "seed " << seed;
}

// The reservation check is broken on purpose: it counts one core more than the node has.
TEST(Faults, ABrokenReservationCheckIsCaught) {
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) caught += run_schedule(seed, true, 1) == "a core is reserved twice";
  EXPECT_GE(caught, 10);
}

TEST(Faults, TheReservationsOfADeadHunterExpire) {
  const Cluster cluster({{.name = "n", .count = 4}});
  TestWorld world(cluster, cluster, ring(4), {.diameter = 2, .faulty = true, .lease = 30});
  world.submit(0, {{0, 1}}, 1000);
  world.run_until(1);
  world.submit(1, {{0, 4}}, 1);  // It gets nodes 1 to 3, and waits for node 0.
  world.run_until(100);
  EXPECT_EQ(world.nodes[2].ledger().reserved_cores(), 1);
  world.crash(1);
  world.run_until(115);
  EXPECT_EQ(world.nodes[2].ledger().reserved_cores(), 1);
  world.run_until(131);
  EXPECT_EQ(world.nodes[2].ledger().reserved_cores(), 0);
  EXPECT_EQ(world.nodes[0].ledger().reserved_cores(), 1) << "a running job has no lease";
}

}  // namespace
}  // namespace egret::gradient
