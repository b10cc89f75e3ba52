#include <algorithm>
#include <set>
#include <simgrid/s4u/Comm.hpp>

#include "sim/platform/network.hpp"
#include "sim/simgrid/simgrid_version.hpp"
#include "tests/sim/platform/platform_files.hpp"

namespace egret {
namespace {

class Routes : public PlatformFiles {
 protected:
  std::shared_ptr<Platform> with_network(int nodes, std::string_view network) const {
    return json(
        fmt::format(R"({{"classes": [{{"count": {}}}], "network": {{"latency": "2us", "bandwidth": "1GBps", {}}}}})",
                    nodes, network));
  }

  std::shared_ptr<Platform> simgrid_cluster(int nodes, std::string_view attributes) const {
    return xml(
        fmt::format("<zone id='all' routing='Full'>"
                    "<cluster id='c' prefix='n' suffix='' radical='0-{}' speed='1Gf' bw='1GBps' lat='2us' {}/></zone>",
                    nodes - 1, attributes));
  }

  static void expect_same_routes(const std::shared_ptr<Platform>& ours, const std::shared_ptr<Platform>& simgrids) {
    Hosts::of(simgrids)->build_with_routes();
    const int nodes = ours->cluster().node_count();
    ASSERT_EQ(simgrids->cluster().node_count(), nodes);
    for (int pair = 0; pair < nodes * nodes; ++pair) {
      const Route route = ours->route(pair / nodes, pair % nodes);
      const Route expected = simgrids->route(pair / nodes, pair % nodes);
      ASSERT_EQ(route.hops, expected.hops) << pair / nodes << " to " << pair % nodes;
      ASSERT_NEAR(route.latency, expected.latency, 1e-15);
      ASSERT_EQ(route.bandwidth, expected.bandwidth);
    }
    EXPECT_EQ(ours->physical_neighbours(), simgrids->physical_neighbours());
  }
};

TEST_F(Routes, StarIsSimGridsCluster) {
  in_child([&] { expect_same_routes(with_network(5, R"("topology": "star")"), simgrid_cluster(5, "")); });
}

TEST_F(Routes, TorusIsSimGridsTorus) {
  in_child([&] {
    expect_same_routes(with_network(40, R"("topology": "torus", "dimensions": [5, 4, 2])"),
                       simgrid_cluster(40, "topology='TORUS' topo_parameters='5,4,2'"));
  });
}

TEST_F(Routes, FatTreeIsSimGridsFatTree) {
  in_child([&] {
    expect_same_routes(with_network(24, R"("topology": "fat-tree", "down": [4, 3, 2], "up": [1, 2, 2])"),
                       simgrid_cluster(24, "topology='FAT_TREE' topo_parameters='3;4,3,2;1,2,2;1,1,1'"));
  });
}

TEST_F(Routes, DragonflyCrossesOneGlobalLink) {
  // Groups 0, 1 and 2 have the switches 0-1, 2-3 and 4-5. Group 0 reaches group 2 from switch 1, at switch 4.
  const auto platform = with_network(12, R"("topology": "dragonfly", "nodes_per_router": 2, "routers_per_group": 2)");
  EXPECT_EQ(platform->route(0, 1).hops, 2);
  EXPECT_EQ(platform->route(0, 2).hops, 3);
  EXPECT_EQ(platform->route(2, 8).hops, 3);
  const std::vector<std::string> longest{"node-0:switch-0", "switch-0:switch-1", "switch-1:switch-4",
                                         "switch-4:switch-5", "node-11:switch-5"};
  EXPECT_EQ(usual_links(*platform, 0, 11), longest);
}

TEST_F(Routes, UseOnlyLinksThatExistAtAnySize) {
  for (const char* topology : {"star", "torus", "fat-tree", "dragonfly"}) {
    for (const int nodes : {1, 2, 3, 7, 12, 23}) {
      const auto platform = with_network(nodes, fmt::format(R"("topology": "{}")", topology));
      const std::vector<std::string> names = platform->link_names();
      const std::set<std::string> links(names.begin(), names.end());
      EXPECT_EQ(links.size(), names.size());
      for (int pair = 0; pair < nodes * nodes; ++pair) {
        const NodeId to = pair % nodes;
        const std::vector<std::string> crossed = usual_links(*platform, pair / nodes, to);
        ASSERT_EQ(crossed.size(), platform->route(pair / nodes, to).hops);
        if (crossed.empty()) continue;
        ASSERT_NE((":" + crossed.back() + ":").find(fmt::format(":node-{}:", to)), std::string::npos)
            << topology << " of " << nodes;
      }
    }
  }
}

/// With one link of the usual route dead. 0: no path is left.
int hops_of_detour(Platform& platform, NodeId from, NodeId to, std::size_t dead = 0) {
  platform.prepare_routes();
  const std::vector<std::string> names = platform.link_names();
  Network network(platform, true);
  network.set_link(static_cast<int>(std::ranges::find(names, usual_links(platform, from, to).at(dead)) - names.begin()),
                   false);
  const Network::Path path = network.path(from, to);
  EXPECT_EQ(network.can_reach(from, to), path.exists);
  return static_cast<int>(path.detour.size());
}

TEST_F(Routes, GoRoundADeadLinkWhereAPathIsLeft) {
  EXPECT_EQ(hops_of_detour(*with_network(25, R"("topology": "torus")"), 0, 1), 3);
  EXPECT_EQ(hops_of_detour(*with_network(25, R"("topology": "torus")"), 0, 6), 2);
  EXPECT_EQ(hops_of_detour(*with_network(16, R"("topology": "fat-tree")"), 0, 15, 1), 4);
  EXPECT_EQ(hops_of_detour(*with_network(16, R"("topology": "fat-tree")"), 0, 15), 0);
  EXPECT_EQ(hops_of_detour(*with_network(4, R"("topology": "star")"), 0, 1), 0);
  in_child([&] { EXPECT_EQ(hops_of_detour(*simgrid_cluster(25, "topology='TORUS' topo_parameters='5,5'"), 0, 1), 3); });
  in_child([&] {
    const auto tree = simgrid_cluster(16, "topology='FAT_TREE' topo_parameters='2;4,4;1,4;1,1'");
    EXPECT_EQ(hops_of_detour(*tree, 0, 15, 1), 6) << "only routes to its neighbours come down by the other switches";
    EXPECT_EQ(hops_of_detour(*tree, 0, 15), 0);
  });
}

TEST_F(Routes, DeadNodesForwardNothingAndCanSplitARing) {
  const auto check = [](const std::shared_ptr<Platform>& ring) {
    Network network(*ring, true);
    network.set_node(1, false);
    EXPECT_EQ(network.route(0, 2, network.path(0, 2)).hops, 4);
    EXPECT_EQ(network.path(1, 3), Network::Path()) << "what lies on a dead node can still be fetched";
    network.set_node(4, false);
    EXPECT_FALSE(network.path(0, 2).exists);
    EXPECT_EQ(network.side_count(), 2);
    EXPECT_TRUE(network.can_reach(0, 5) && network.can_reach(2, 3));
    EXPECT_FALSE(network.can_reach(0, 3) || network.can_reach(1, 4));
  };
  check(with_network(6, R"("topology": "torus", "dimensions": [6])"));
  in_child([&] { check(simgrid_cluster(6, "topology='TORUS' topo_parameters='6'")); });
}

TEST_F(Routes, NeedNoTablesOnALargePlatform) {
  EXPECT_EQ(with_network(100'000, R"("topology": "fat-tree")")->route(0, 99'999).hops, 4);
  EXPECT_EQ(with_network(100'000, R"("topology": "torus", "dimensions": [400, 250])")->route(0, 99'999).hops, 2);
}

TEST_F(Routes, AMessageInSimGridTakesLatencyPlusSizeOverBandwidth) {
  in_child([&] {
    const auto platform = json(R"({"classes": [{"count": 3}, {"count": 3, "bandwidth": 1e6}],
                                 "network": {"topology": "fat-tree", "down": [2, 3], "latency": "2us"}})");
    const auto hosts = Hosts::of(platform);
    hosts->build_with_routes();
    simgrid_version::add_actor(*hosts->scheduler_host(), "sender",
                               [&] { simgrid::s4u::Comm::sendto(hosts->host(0), hosts->host(5), 1000); });
    hosts->engine().run();
    EXPECT_NEAR(simgrid::s4u::Engine::get_clock(), 4 * 2e-6 + 1000 / 1e6, 1e-12);
    EXPECT_EQ(platform->route(0, 5).bandwidth, 1e6);
  });
}

}  // namespace
}  // namespace egret
