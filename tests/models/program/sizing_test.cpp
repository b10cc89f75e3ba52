#include "models/program/sizing.hpp"

#include <gtest/gtest.h>

#include "models/program/resources.hpp"

namespace egret::program {
namespace {

Cluster three_kinds_of_node() {
  return Cluster(
      {{.name = "plain",
        .count = 4,
        .cores = 4,
        .speed = 1e9,
        .memory = 4000,
        .idle_watts = 40,
        .busy_watts = 120,
        .price = 3600,
        .bandwidth = 100},
       {.name = "roomy", .count = 1, .cores = 4, .speed = 1e9, .memory = 40000, .price = 7200, .bandwidth = 100},
       {.name = "accelerated",
        .count = 1,
        .cores = 4,
        .speed = 1e9,
        .memory = 4000,
        .accelerators = 2,
        .accelerator_speed = 20e9,
        .bandwidth = 100}});
}

TEST(Sizing, EstimatesAmdahlsLawAndTheExchange) {
  const Subprogram solver{
      .name = "solver", .work = 100e9, .parallel_share = 0.8, .communication = 500, .distributed = true};
  EXPECT_DOUBLE_EQ(estimate(solver, three_kinds_of_node(), {0, 4}).time, 20 + 80.0 / 4);
  const Usage on_two_nodes = estimate(solver, three_kinds_of_node(), {0, 8});
  EXPECT_DOUBLE_EQ(on_two_nodes.time, 20 + 80.0 / 8 + 5);
  EXPECT_DOUBLE_EQ(on_two_nodes.cost, 2 * 35);
  EXPECT_DOUBLE_EQ(on_two_nodes.joules, 2 * 40 * 35 + 20 * 100);
}

TEST(Sizing, ACoreBringsItsShareOfTheAccelerators) {
  const Subprogram kernel{.name = "kernel", .work = 100e9, .parallel_share = 1, .accelerator_share = 0.9};
  EXPECT_DOUBLE_EQ(estimate(kernel, three_kinds_of_node(), {2, 1}).time, 10 + 90.0 / 10);
  EXPECT_DOUBLE_EQ(estimate(kernel, three_kinds_of_node(), {0, 1}).time, 100);
}

TEST(Sizing, MemorySetsTheLeastWidthAndTheNodeTheMost) {
  const Cluster cluster = three_kinds_of_node();
  Subprogram table{.name = "table", .work = 1, .memory = 2500};
  EXPECT_EQ(width_ladder(table, cluster.classes()[0]), (std::vector{3, 4}));
  EXPECT_EQ(width_ladder(table, cluster.classes()[1]), (std::vector{1, 2, 4}));
  table.memory = 5000;
  EXPECT_TRUE(width_ladder(table, cluster.classes()[0]).empty());
  table.distributed = true;
  table.max_cores = 14;
  EXPECT_EQ(width_ladder(table, cluster.classes()[0]), (std::vector{5, 8, 12, 14}));
}

TEST(Sizing, ASensibleUserStopsWhereEfficiencyFalls) {
  // With a tenth serial, the efficiency is 0.77 on 4 cores and 0.59 on 8.
  const Subprogram solver{.name = "solver", .work = 1e9, .parallel_share = 0.9, .distributed = true};
  const Request request = sensible_request(solver, three_kinds_of_node(), std::nullopt, 0.7);
  EXPECT_EQ(request.cores, 4);
  EXPECT_EQ(request.classes, 0b011U);
  EXPECT_EQ(sensible_request(solver, three_kinds_of_node(), std::nullopt, 0.5).cores, 8);
  EXPECT_EQ(sensible_request(solver, three_kinds_of_node(), 6, 0.5).classes, 0b001U);
}

TEST(Sizing, TheLastPerCentIsNotWorthAnyPrice) {
  const std::vector<Usage> usages{
      {.time = 100, .cost = 9}, {.time = 102, .cost = 5}, {.time = 300, .cost = 1.02}, {.time = 900, .cost = 1}};
  EXPECT_EQ(best_usage(usages, Goal::kTime), 1U);
  EXPECT_EQ(best_usage(usages, Goal::kCost), 2U);
}

TEST(ResourceScale, FindsEveryShapeAgainFromItsResources) {
  const Cluster cluster = three_kinds_of_node();
  const ResourceScale scale(cluster);
  const Subprogram solver{.name = "solver", .work = 1e9, .parallel_share = 0.9, .memory = 1500, .distributed = true};
  EXPECT_EQ(scale.resources_of({1, 2}), (Resources{0.25, 1, 0, 0}));
  ASSERT_EQ(possible_shapes(solver, cluster).size(), 10U);
  for (const Sizing shape : possible_shapes(solver, cluster)) {
    EXPECT_EQ(scale.nearest_shape(solver, scale.resources_of(shape), Goal::kTime), shape);
  }
}

}  // namespace
}  // namespace egret::program
