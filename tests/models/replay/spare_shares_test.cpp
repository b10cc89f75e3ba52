#include <gtest/gtest.h>

#include "models/replay/loans.hpp"

namespace egret {
namespace {

struct Borrowing {
  int size;
  double weight = 1;
  int bound = 1000;
};

/// Each has one core of its own. The search begins at `level`.
std::vector<int> shares_of_spare(int spare, const std::vector<Borrowing>& jobs, double tolerance, double level = 0) {
  const Cluster cluster({{.name = "node", .count = spare}});
  const JobRequest step;
  std::vector<Borrower> borrowers = map_to_vector(jobs, [&](const Borrowing& job) {
    return Borrower{.own_size = 1,
                    .is_like_first = true,
                    .weight = job.weight,
                    .tolerance = tolerance,
                    .bound = job.bound,
                    .size = job.size,
                    .demand = Demand(step, cluster)};
  });
  share_spare_cores(map_to_vector(borrowers, [](Borrower& job) { return &job; }), Machine(cluster), {}, level);
  return map_to_vector(borrowers, &Borrower::share);
}

TEST(SpareShares, GoByWeightUpToEachBoundFromAnyLevel) {
  for (const double level : {0, 3, 17, 5000}) {
    EXPECT_EQ(shares_of_spare(42, {{1, 1}, {1, 3}, {1, 3, 5}}, 0, level), (std::vector{10, 30, 5}));
    EXPECT_EQ(shares_of_spare(8, {{1}, {1}, {1}}, 0, level), (std::vector{4, 4, 3}));
  }
}

/// Five jobs are due 40 cores each, so any size from 30 to 50 will do. The three that have 44 and the one that has 46
/// hold 18 too many. The largest gives 16 of them, and the first of the others 2.
TEST(SpareShares, FewJobsMakeRoomWithinTheTolerance) {
  const std::vector<Borrowing> jobs{{44}, {44}, {46}, {44}, {1}};
  EXPECT_EQ(shares_of_spare(195, jobs, 0.25), (std::vector{42, 44, 30, 44, 40}));
  EXPECT_EQ(shares_of_spare(195, jobs, 0), std::vector(5, 40));
}

/// 7 cores have come free, and the smallest job takes them all.
TEST(SpareShares, NoCoreIdlesWithinTheTolerance) {
  EXPECT_EQ(shares_of_spare(117, {{38}, {36}, {39}}, 0.25), (std::vector{38, 43, 39}));
}

}  // namespace
}  // namespace egret
