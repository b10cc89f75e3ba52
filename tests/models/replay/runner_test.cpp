#include "models/replay/runner.hpp"

#include <gtest/gtest.h>

namespace egret {
namespace {

/// Takes 100 s as a whole, draws 10 W, and crosses the link "a".
class Transfer final : public Activity {
 public:
  explicit Transfer(Clock& clock) : clock_(clock) { watts = 10; }

  void start(double share, std::function<void()> done) override {
    length_ = 100 * share;
    end_ = clock_.now() + length_;
    clock_.at(end_, [this, end = end_, done = std::move(done)] {
      if (end_ == end) done();
    });
  }
  double stop() override { return (std::exchange(end_, kNever) - clock_.now()) / length_; }
  bool crosses(const LinkNames& links) const override { return links.contains("a"); }

 private:
  Clock& clock_;
  Seconds length_ = 0;
  Seconds end_ = kNever;
};

class Scripts : public ::testing::Test {
 protected:
  void start(Course course = {}) {
    runner_.start(0, Script::of({{.work = 100, .activities = {std::make_shared<Transfer>(clock_)}}}), course,
                  [this] { ended_ = clock_.now(); });
  }

  void run_until(Seconds time) {
    while (clock_.next_timer() <= time) {
      clock_.move_to(clock_.next_timer());
      clock_.fire_due_timers();
    }
    clock_.move_to(time);
  }

  Clock clock_{0};
  Runner runner_{clock_};
  Seconds ended_ = kNever;
};

TEST_F(Scripts, AreCutAtCheckpoints) {
  start({.interval = 40, .cost = 5});
  run_until(1000);
  EXPECT_DOUBLE_EQ(ended_, 40 + 5 + 40 + 5 + 20);
  EXPECT_EQ(runner_.stop(0).progress.checkpoints, 2);
}

TEST_F(Scripts, GoOnFromWhatWasSaved) {
  start({.interval = 40, .cost = 5, .restart = 3, .done = 80});
  run_until(1000);
  EXPECT_DOUBLE_EQ(ended_, 3 + 20);
}

TEST_F(Scripts, StandStillWhileTheirLinkIsDown) {
  start();
  run_until(30);
  runner_.on_link_change("a", false);
  runner_.on_link_change("b", false);
  run_until(55);
  runner_.on_link_change("a", true);
  run_until(1000);
  EXPECT_DOUBLE_EQ(ended_, 125);
}

TEST_F(Scripts, CanBeSlowed) {
  start();
  run_until(20);
  runner_.set_rate(0, 0.5);
  run_until(1000);
  EXPECT_DOUBLE_EQ(ended_, 20 + 2 * 80);
  EXPECT_DOUBLE_EQ(runner_.stop(0).joules, 1000);
}

TEST_F(Scripts, DrawOnlyForTheWorkThatASlowedJobHasDone) {
  start();
  run_until(0);
  runner_.set_rate(0, 0.25);
  run_until(80);
  EXPECT_DOUBLE_EQ(runner_.stop(0).joules, 10 * 0.25 * 80);
}

}  // namespace
}  // namespace egret
