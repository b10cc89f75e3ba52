#include <gtest/gtest.h>

#include "tests/models/gradient/test_world.hpp"

namespace egret::gradient {
namespace {

/// Floyd and Warshall's distances, which share nothing with the breadth-first search under test.
std::vector<std::vector<int>> all_distances(const Neighbourhood& neighbours) {
  const std::size_t count = neighbours.size();
  std::vector distance(count, std::vector(count, kNoLightNode));
  for (std::size_t a = 0; a < count; ++a) {
    distance[a][a] = 0;
    for (const NodeId b : neighbours[a]) distance[a][b] = 1;
  }
  for (std::size_t via = 0; via < count; ++via) {
    for (std::vector<int>& row : distance) {
      for (std::size_t b = 0; b < count; ++b) row[b] = std::min(row[b], row[via] + distance[via][b]);
    }
  }
  return distance;
}

Neighbourhood lollipop(int nodes) {
  Neighbourhood neighbours = ring(nodes / 2);
  for (NodeId node = nodes / 2; node < nodes; ++node) {
    neighbours.push_back({node - 1});
    neighbours[node - 1].push_back(node);
  }
  return neighbours;
}

TEST(Neighbourhoods, HaveTheirKnownDiameters) {
  EXPECT_EQ(diameter(ring(1)), 0);
  EXPECT_EQ(diameter(ring(9)), 4);
  EXPECT_EQ(diameter(torus(100)), 10);
  EXPECT_EQ(diameter(torus(1024)), 32);
  EXPECT_EQ(diameter(hypercube(64)), 6);
  EXPECT_EQ(diameter(lollipop(12)), 9);
}

class BothVariants : public testing::TestWithParam<Variant> {
 protected:
  Config config_for(const Neighbourhood& neighbours) const {
    return {.variant = GetParam(), .diameter = diameter(neighbours)};
  }
};

INSTANTIATE_TEST_SUITE_P(Protocol, BothVariants, testing::Values(Variant::kPaper, Variant::kTuned));

TEST_P(BothVariants, ProximityIsTheDistanceToALightNodeWithinDiameterPlusOneTicks) {
  const Cluster cluster({{.name = "a", .count = 15}, {.name = "b", .count = 8}});
  for (const auto make : {ring, torus, hypercube, lollipop}) {
    const Neighbourhood neighbours = make(cluster.node_count());
    const auto distance = all_distances(neighbours);
    TestWorld world(cluster, cluster, neighbours, config_for(neighbours));
    for (int round = 0; round < 30; ++round) {
      const double light_share = std::array{0.5, 0.1, 0.0, 0.05, 0.9}[round % 5];
      std::vector<NodeId> light;
      for (NodeId node = 0; node < cluster.node_count(); ++node) {
        const bool is_light = world.chance() < light_share;
        world.nodes[node].set_background_load(is_light ? 0.5 : 1);
        if (is_light) light.push_back(node);
      }
      world.run_until(world.now() + diameter(neighbours) + 1);
      for (NodeId node = 0; node < cluster.node_count(); ++node) {
        std::array expected{kNoLightNode, kNoLightNode};
        for (const NodeId source : light)
          expected[source >= 15] = std::min(expected[source >= 15], distance[node][source]);
        ASSERT_EQ(world.nodes[node].gm().status(0).proximity, expected[0]) << "round " << round << ", node " << node;
        ASSERT_EQ(world.nodes[node].gm().status(1).proximity, expected[1]) << "round " << round << ", node " << node;
      }
    }
    world.run_until(world.now() + diameter(neighbours) + 2);
    EXPECT_EQ(world.next_time(), kNever);
  }
}

TEST_P(BothVariants, AnIdleClusterSendsNothingAndNeverWakes) {
  const Cluster cluster({{.name = "a", .count = 10}, {.name = "b", .count = 6}});
  TestWorld world(cluster, cluster, torus(16), config_for(torus(16)));
  EXPECT_EQ(world.next_time(), kNever);
  EXPECT_EQ(world.nodes[0].gm().status(1).proximity, 1);
  world.submit(0, {{0, 7}}, 10);
  world.run_until(100);
  EXPECT_EQ(world.launches.size(), 1);
  EXPECT_EQ(world.next_time(), kNever);
}

TEST_P(BothVariants, HuntersThatEachHoldAPartAreServedOldestFirst) {
  const Cluster cluster({{.name = "n", .count = 9}});
  TestWorld world(cluster, cluster, torus(9), config_for(torus(9)));
  for (const NodeId home : {0, 4, 8}) world.submit(home, {{0, 9}}, 10);
  world.run_until(1000);
  ASSERT_EQ(world.launches.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(world.launches));
}

TEST_P(BothVariants, AStreamOfSmallJobsDoesNotStarveAWideOne) {
  const Cluster cluster({{.name = "n", .count = 4}});
  TestWorld world(cluster, cluster, ring(4), config_for(ring(4)));
  for (int job = 0; job < 100; ++job) world.at(4 * job, [&] { world.submit(world.draw(4), {{0, 1}}, 10); });
  world.at(9, [&] { world.submit(0, {{0, 4}}, 10); });
  world.run_until(2000);
  ASSERT_EQ(world.launches.size(), 101);
  const auto wide = std::ranges::find(world.launches, 4, &std::pair<HuntId, Seconds>::first);
  EXPECT_LT(wide->second, 9 + 2 * world.config().patience + 20);
}

TEST_P(BothVariants, AJobFindsTheOnlyNodeWithEnoughMemory) {
  const Cluster cluster({{.name = "n", .count = 6, .cores = 4, .memory = 8}});
  TestWorld world(cluster, cluster, ring(6), config_for(ring(6)));
  world.submit(0, {{0, 5}}, 1000, 7);
  world.run_until(300);
  world.submit(0, {{0, 1}}, 1000, 7);
  world.run_until(600);
  EXPECT_EQ(world.launches.size(), 2);
  for (const Node& node : world.nodes) EXPECT_EQ(node.ledger().reserved_cores(), 1);
  EXPECT_EQ(world.violation, "");
}

TEST(PaperVariant, ANodeTakenAndFreedBetweenTwoTicksWakesThoseItRefused) {
  const Cluster cluster({{.name = "n", .count = 1}, {.name = "other", .count = 3}});
  TestWorld world(cluster, cluster, ring(4), {.variant = Variant::kPaper, .diameter = 2});
  world.submit(1, {{0, 1}}, 0.5);
  world.at(0.1, [&] { world.submit(2, {{0, 1}}, 0.5); });
  world.run_until(10);
  ASSERT_EQ(world.launches.size(), 2);
  EXPECT_LT(world.launches[1].second, 3.1);
}

TEST(TunedVariant, DoesNotCountToInfinityWhenTheLastLightNodeIsTaken) {
  const auto adverts = [](Variant variant) {
    const Cluster cluster({{.name = "n", .count = 100}});
    TestWorld world(cluster, cluster, torus(100), {.variant = variant, .diameter = 10});
    for (NodeId node = 1; node < 100; ++node) world.nodes[node].set_background_load(1);
    world.run_until(100);
    world.sent.clear();
    world.nodes[0].set_background_load(1);
    world.run_until(200);
    return world.sent.size();
  };
  EXPECT_LE(adverts(Variant::kTuned), 400) << "at most one for each direction of each link";
  EXPECT_GT(adverts(Variant::kPaper), 1000);
}

TEST(TunedVariant, ANodePassedFromJobToJobCausesNoAdvert) {
  const Cluster cluster({{.name = "n", .count = 9}});
  TestWorld world(cluster, cluster, torus(9), {.diameter = 2});
  world.submit(0, {{0, 9}}, 10);
  world.run_until(10.5);
  world.sent.clear();
  world.submit(0, {{0, 9}}, 10);
  world.run_until(20);
  EXPECT_EQ(world.sent.size(), 16) << "an inquiry and a confirmation for each of the other 8 nodes";
}

TEST(TunedVariant, NewsStopsAtTheHorizonAndAHuntLooksBeyondIt) {
  const Cluster cluster({{.name = "n", .count = 12}});
  TestWorld world(cluster, cluster, ring(12), {.diameter = 6, .horizon = 2});
  for (NodeId node = 1; node < 12; ++node) world.nodes[node].set_background_load(1);
  world.run_until(100);
  for (NodeId node = 0; node < 12; ++node) {
    const int hops = std::min(node, 12 - node);
    EXPECT_EQ(world.nodes[node].gm().status(0).proximity, hops <= 2 ? hops : kNoLightNode) << node;
  }
  world.submit(6, {{0, 1}}, 1000);
  world.run_until(101);
  EXPECT_EQ(world.launches.size(), 1);
}

TEST(Ranks, AYoungerHuntOfLowerRankRecallsWhatAnOlderHolds) {
  const Cluster cluster({{.name = "n", .count = 4}});
  TestWorld world(cluster, cluster, ring(4), {.diameter = 2});
  world.submit(0, {{0, 1}}, 100);
  world.at(5, [&] { world.submit(1, {{0, 4}}, 10, 0, 50); });
  world.at(10, [&] { world.submit(2, {{0, 3}}, 10, 0, 20); });
  world.run_until(1000);
  ASSERT_EQ(world.launches.size(), 3);
  EXPECT_EQ(world.launches[1].first, 3);
  EXPECT_LT(world.launches[1].second, 11);
}

TEST(AdaptiveThreshold, OnlyTheLeastLoadedOfANeighbourhoodAreLight) {
  const Cluster cluster({{.name = "n", .count = 4}});
  TestWorld world(cluster, cluster, ring(4), {.adaptive = true, .diameter = 2});
  const auto proximities_at = [&](std::array<double, 4> loads) {
    std::vector<Proximity> found;
    for (NodeId node = 0; node < 4; ++node) world.nodes[node].set_background_load(loads[node]);
    world.run_until(world.now() + 10);
    found.reserve(world.nodes.size());
    for (const Node& node : world.nodes) found.push_back(node.gm().status(0).proximity);
    return found;
  };
  EXPECT_EQ(proximities_at({0.1, 0.5, 0.6, 0.5}), (std::vector{0, 1, 2, 1}));
  EXPECT_EQ(proximities_at({0.9, 0.5, 0.6, 0.5}), (std::vector{1, 0, 1, 0}));
}

}  // namespace
}  // namespace egret::gradient
