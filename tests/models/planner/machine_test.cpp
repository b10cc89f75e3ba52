#include "models/planner/machine.hpp"

#include <gtest/gtest.h>

#include <list>

#include "models/core/error.hpp"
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

TEST(Machine, SupplyAgreesWithACountOverNodes) {
  const Cluster cluster({{.name = "a", .count = 5, .cores = 4, .memory = 8}});
  Machine machine(cluster);
  Random random = make_random(1, "machine");
  std::list<std::pair<JobRequest, CoreSet>> running;
  for (int step = 0; step < 2000; ++step) {
    std::vector<Room> rooms(5, {4, 8});
    for (const auto& [job, cores] : running) {
      for (const CoreRange& range : cores) {
        for (CoreId core = range.begin; core < range.end; ++core)
          rooms[core / 4] = rooms[core / 4].plus(-1, {1, job.memory_per_core});
      }
    }
    const JobRequest job{.cores = static_cast<int>(1 + random() % 6), .memory_per_core = Bytes(random() % 4)};
    int supply = 0;
    for (Room room : rooms) {
      ASSERT_TRUE(room.cores >= 0 && room.memory >= 0);
      for (; room.cores > 0 && room.memory >= job.memory_per_core; room = room.plus(-1, {1, job.memory_per_core}))
        ++supply;
    }
    ASSERT_EQ(machine.supply(job, 0), supply);
    if (supply >= job.cores) {
      CoreSet& cores = running.emplace_back(job, CoreSet()).second;
      machine.choose_cores(job, {{0, job.cores}}, cores);
      machine.take(job, cores);
    } else if (!running.empty()) {
      const auto leaving = std::next(running.begin(), random() % running.size());
      machine.release(leaving->first, leaving->second);
      running.erase(leaving);
    }
  }
}

TEST(Machine, NeverGivesOutABusyOrFailedCore) {
  const Cluster cluster({{.name = "a", .count = 3, .cores = 2}});
  Machine machine(cluster);
  machine.take_down(1);
  CoreSet cores;
  machine.choose_cores({.cores = 3}, {{0, 3}}, cores);
  EXPECT_EQ(cores, (CoreSet{{0, 2}, {4, 5}}));
  machine.take({.cores = 3}, cores);
  EXPECT_EQ(machine.free_cores(), 1);
  EXPECT_THROW(machine.take({.cores = 3}, cores), SimulationError);
}

TEST(Machine, TellsThousandsOfClassesApart) {
  std::vector<NodeClass> classes(3000);
  for (int id = 0; id < 3000; ++id)
    classes[id] = {.name = std::to_string(id), .cores = 2, .features = {"f" + std::to_string(id)}};
  const Cluster cluster(classes);
  const JobShape shape{.nodes = 2, .features = {"f70|f2999"}};
  EXPECT_EQ(nodes_in(Machine(cluster).place({.cores = 2, .shape = &shape})), (std::vector{70, 2999}));
}

}  // namespace
}  // namespace egret
