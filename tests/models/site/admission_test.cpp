#include "models/site/admission.hpp"

#include <gtest/gtest.h>

#include "models/site/rules.hpp"

namespace egret {
namespace {

class AtASite : public testing::Test {
 protected:
  void give(std::string_view rules) {
    const JsonField document = parse_json(rules, "rules.json");
    amend_site(site_, document, {cluster_});
    site_.user_names = {"ada", "bob"};
  }

  Admission::Verdict examine(JobRequest& job) {
    return Admission(site_, cluster_, quotas_, shapes_).examine(job, {}, true);
  }

  Cluster cluster_{{{.name = "small", .count = 2, .cores = 4}, {.name = "large", .count = 1, .cores = 16}}};
  Site site_;
  Quotas quotas_{site_};
  ShapeTable shapes_;
};

TEST_F(AtASite, AJobGoesToTheFirstQueueThatTakesIt) {
  give(R"({"queues": [{"name": "short", "max_time": 60}, {"name": "long", "max_cores": 16, "classes": ["large"]}]})");
  JobRequest brief{.cores = 2, .limit = 60};
  JobRequest lengthy{.cores = 2, .limit = 61};
  JobRequest wide{.cores = 17, .limit = 61};
  EXPECT_EQ(examine(brief).queues.at(0)->name, "short");
  EXPECT_EQ(examine(lengthy).queues.at(0)->name, "long");
  EXPECT_FALSE(contains(lengthy.allowed_classes, 0));
  EXPECT_TRUE(contains(lengthy.allowed_classes, 1));
  EXPECT_TRUE(examine(wide).refusal);
}

TEST_F(AtASite, AJobThatCouldNeverKeepItsUsersLimitIsRefused) {
  give(R"({"every_user": {"max_active_cores": 4}, "users": {"bob": {"max_active_cores": null}}})");
  JobRequest adas{.cores = 5, .limit = 1, .user = 0};
  JobRequest bobs{.cores = 5, .limit = 1, .user = 1};
  EXPECT_TRUE(examine(adas).refusal);
  EXPECT_FALSE(examine(bobs).refusal);
}

TEST_F(AtASite, EachUserHasAQuotaOfTheirOwn) {
  give(R"({"every_user": {"max_active_cores": 4}})");
  const JobRequest job{.cores = 3, .limit = 1, .user = 0};
  const Usage usage = Usage::of(job, cluster_);
  const Quota& adas = quotas_.of(job, nullptr).at(0);
  adas.charge(usage, {}, 1);
  EXPECT_TRUE(adas.obstacle(usage));
  EXPECT_FALSE(quotas_.of({.cores = 3, .limit = 1, .user = 1}, nullptr).at(0).obstacle(usage));
  adas.charge(usage, {}, -1);
  EXPECT_FALSE(adas.obstacle(usage));
}

}  // namespace
}  // namespace egret
