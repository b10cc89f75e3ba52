#include "models/planner/planner.hpp"

#include <gtest/gtest.h>

#include "models/core/random.hpp"

namespace egret {
namespace {

std::vector<NodeId> nodes_in(const std::optional<Allocation>& allocation) {
  std::vector<NodeId> nodes;
  for (const NodeShare& share : allocation.value_or(Allocation()).nodes) nodes.push_back(share.node);
  return nodes;
}

void occupy(Machine& machine, const JobRequest& job, const std::vector<NodeId>& nodes) {
  const Allocation allocation = machine.place_on(job, nodes).value();
  CoreSet cores;
  machine.name_cores(allocation, cores);
  machine.take(job, cores, allocation.nodes);
}

TEST(RoomIndex, FindsWhatAScanFinds) {
  Random random = make_random(1, "index");
  const auto any_room = [&] {
    return Room{static_cast<int>(random() % 4), Bytes(random() % 4), static_cast<int>(random() % 3)};
  };
  for (const int size : {1, 2, 7, 32, 45}) {
    std::vector<Room> rooms(size);
    RoomIndex index(rooms);
    for (int step = 0; step < 400; ++step) {
      const auto changed = static_cast<NodeId>(random() % size);
      index.set(changed, rooms[changed] = any_room());
      const Room least = any_room().plus(1, {1});
      const auto end = static_cast<NodeId>(1 + random() % size);
      auto node = static_cast<NodeId>(random() % end);
      const NodeId found = index.next(node, end, least);
      while (node < end && !rooms[node].holds(least)) ++node;
      ASSERT_EQ(found, node);
    }
  }
}

TEST(Machine, SpreadsAnUnevenJobOverWhatIsFree) {
  const Cluster cluster({{.name = "n", .count = 2, .cores = 4, .memory = 100, .accelerators = 2}});
  Machine machine(cluster);
  occupy(machine, {.cores = 2}, {0});
  const JobShape shape{.nodes = 2, .gpus = 3};
  EXPECT_EQ(machine.place({.cores = 5, .memory_per_core = 10, .shape = &shape}).value().nodes,
            (std::vector<NodeShare>{{0, {2, 25, 1}}, {1, {3, 25, 2}}}));
  EXPECT_FALSE(machine.place({.cores = 6, .shape = &shape}));  // Three on each.
}

TEST(Machine, GivesGpusWithoutANodeCountTheFewestNodes) {
  const Cluster cluster(
      {{.name = "cpu", .count = 4, .cores = 8}, {.name = "gpu", .count = 4, .cores = 8, .accelerators = 2}});
  const JobShape shape{.gpus = 3};
  EXPECT_EQ(nodes_in(Machine(cluster).place({.cores = 4, .shape = &shape})), (std::vector{4, 5}));
}

TEST(Machine, FillsTheLowestWeightFirst) {
  const Cluster cluster(
      {{.name = "fast", .cores = 2, .speed = 2, .weight = 9}, {.name = "slow", .cores = 2, .speed = 1}});
  EXPECT_EQ(Machine(cluster).place({.cores = 2}).value().grant, (Grant{{1, 2}}));
}

TEST(Machine, RefusesAnAllocationThatIsNotTheJobsShape) {
  const Cluster cluster({{.name = "n", .count = 3, .cores = 4, .accelerators = 1}});
  const Machine machine(cluster);
  const JobShape shape{.nodes = 2, .gpus = 2};
  const JobRequest job{.cores = 4, .shape = &shape};
  EXPECT_TRUE(machine.allows(job, {{{0, 4}}, {{0, {2, 0, 1}}, {2, {2, 0, 1}}}}));
  EXPECT_FALSE(machine.allows(job, {{{0, 4}}, {{0, {2, 0, 1}}, {2, {2, 0, 0}}}}));
  EXPECT_FALSE(machine.allows(job, {{{0, 4}}, {{0, {3, 0, 1}}, {2, {1, 0, 1}}}}));
  EXPECT_FALSE(machine.allows(job, {{{0, 4}}, {{0, {2, 0, 1}}, {0, {2, 0, 1}}}}));
  EXPECT_FALSE(machine.allows(job, {{{0, 4}}, {{0, {2, 0, 1}}, {3, {2, 0, 1}}}}));
  EXPECT_FALSE(machine.place_on(job, std::vector{0, 1, 2}));
}

TEST(Machine, DrainsForAWindowExceptForItsOwners) {
  const Cluster cluster({{.name = "n", .count = 3}});
  Machine machine(cluster);
  machine.set_calendar(Calendar({{7, 0, 2, 100, 200}}));
  const JobShape owner{.reservations = {7}};
  EXPECT_EQ(machine.supply({.limit = 100}, 0), 3);
  EXPECT_EQ(machine.supply({.limit = 101}, 0), 1);
  EXPECT_EQ(machine.supply({.limit = 101, .shape = &owner}, 0), 3);
  machine.set_time(200);
  EXPECT_EQ(machine.supply({.limit = 101}, 0), 3);
}

TEST(Demand, TellsThousandsOfClassesApart) {
  std::vector<NodeClass> classes(3000);
  for (int id = 0; id < 3000; ++id)
    classes[id] = {.name = std::to_string(id), .cores = 2, .features = {"f" + std::to_string(id)}};
  const Cluster cluster(classes);
  const JobShape shape{.nodes = 2, .features = {"f70|f2999"}};
  EXPECT_EQ(nodes_in(Machine(cluster).place({.cores = 2, .shape = &shape})), (std::vector{70, 2999}));
}

TEST(Demand, SaysWhyAJobNeverFits) {
  const Cluster cluster(
      {{.name = "n", .count = 2, .cores = 4, .memory = 8, .accelerators = 1, .accelerator_type = "x"}});
  const auto why = [&](int cores, Bytes memory, const JobShape& shape) {
    const JobRequest job{.cores = cores, .memory_per_core = memory, .shape = &shape};
    return cluster.can_ever_run(job) ? "it fits" : why_it_never_fits(job, cluster);
  };
  EXPECT_EQ(why(8, 2, {.nodes = 2, .gpus = 2, .gpu_type = "x"}), "it fits");
  EXPECT_EQ(why(9, 0, {}), kTooManyCores);
  EXPECT_EQ(why(3, 0, {.nodes = 3}), "needs more nodes than the machine has");
  EXPECT_EQ(why(5, 0, {.nodes = 1}), "needs more cores on each of its nodes than they have");
  EXPECT_EQ(why(1, 0, {.features = {"ssd"}}), "needs features that too few nodes have");
  EXPECT_EQ(why(1, 0, {.nodes = 1, .gpus = 2}), "needs more GPUs than the nodes have");
  EXPECT_EQ(why(1, 0, {.gpus = 1, .gpu_type = "y"}), "needs a type of GPU that too few nodes have");
  EXPECT_EQ(why(3, 3, {.nodes = 1}), kTooMuchMemory);
}

TEST(TimeGrid, MakesSumsOfFractionsTieExactly) {
  const Cluster cluster(
      {{.name = "slow", .speed = 2e9}, {.name = "fast", .speed = 3e9}, {.name = "odd", .speed = 2.3e9}});
  Seconds time = 0;
  for (int job = 0; job < 3000; ++job) time = cluster.end_time(time, 1, 1);
  for (int job = 0; job < 2300; ++job) time = cluster.end_time(time, 1, 2);
  EXPECT_EQ(time, 4000);
  EXPECT_EQ(cluster.end_time(0.1, 0.2, 0), 0.3);
  EXPECT_EQ(cluster.end_time(1e-7, 1, 0), 1 + 1e-7);
}

}  // namespace
}  // namespace egret
