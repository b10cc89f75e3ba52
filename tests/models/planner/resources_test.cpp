#include <gtest/gtest.h>

#include <algorithm>
#include <list>

#include "models/core/error.hpp"
#include "models/core/random.hpp"
#include "models/planner/machine.hpp"
#include "models/planner/profile.hpp"

namespace egret {
namespace {

TEST(Profile, AgreesWithAnArrayOfSeconds) {
  Random random = make_random(1, "profile");
  for (int round = 0; round < 50; ++round) {
    Profile profile(8);
    std::vector<int> free(400, 8);
    for (int job = 0; job < 25; ++job) {
      const int cores = 1 + random() % 8;
      const int duration = 1 + random() % 10;
      const int from = random() % 30;
      const auto least = [&](int start) { return *std::min_element(&free[start], &free[start + duration]); };
      int start = from;
      while (least(start) < cores) ++start;
      ASSERT_EQ(profile.least(from, from + duration), least(from));
      ASSERT_EQ(profile.earliest(cores, duration, from), start);
      profile.add(start, start + duration, -cores);
      for (int second = start; second < start + duration; ++second) free[second] -= cores;
    }
  }
}

TEST(Profile, LetsAReservationSlideIntoItself) {
  Profile profile(4);
  profile.add(0, 10, -4);
  profile.add(15, 35, -4);
  EXPECT_EQ(profile.earliest(4, 20, 0), 35);
  EXPECT_EQ(profile.earliest(4, 20, 0, /*held_from=*/15), 10);
  EXPECT_EQ(profile.earliest(5, 20, 0), kNever);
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
        for (CoreId core = range.begin; core < range.end; ++core) rooms[core / 4].add(-1, job.memory_per_core);
      }
    }
    const JobRequest job{.cores = static_cast<int>(1 + random() % 6), .memory_per_core = Bytes(random() % 4)};
    int supply = 0;
    for (Room room : rooms) {
      ASSERT_TRUE(room.cores >= 0 && room.memory >= 0);
      for (; room.cores > 0 && room.memory >= job.memory_per_core; room.add(-1, job.memory_per_core)) ++supply;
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

}  // namespace
}  // namespace egret
