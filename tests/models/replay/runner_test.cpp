#include "models/replay/runner.hpp"

#include <gtest/gtest.h>

namespace egret {
namespace {

/// Takes 100 s as a whole, and draws 10 W.
class Transfer final : public Activity {
 public:
  Transfer(Clock& clock, const bool& is_cut) : clock_(clock), is_cut_(is_cut) { watts = 10; }

  bool start(double share, std::function<void()> done) override {
    if (is_cut_) return false;
    length_ = 100 * share;
    end_ = clock_.now() + length_;
    clock_.at(end_, [this, end = end_, done = std::move(done)] {
      if (end_ == end) done();
    });
    return true;
  }
  double stop() override { return (std::exchange(end_, kNever) - clock_.now()) / length_; }
  bool has_new_route() override { return is_cut_; }

 private:
  Clock& clock_;
  const bool& is_cut_;
  Seconds length_ = 0;
  Seconds end_ = kNever;
};

class Scripts : public ::testing::Test {
 protected:
  void start(Course course = {}) {
    runner_.start(0, Script::of({{.work = 100, .activities = {std::make_shared<Transfer>(clock_, is_cut_)}}}), course,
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
  bool is_cut_ = false;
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

TEST_F(Scripts, StandStillWhileTheirMessagesHaveNoPath) {
  start();
  run_until(30);
  is_cut_ = true;
  runner_.on_network_change();
  run_until(40);
  runner_.on_network_change();
  run_until(55);
  is_cut_ = false;
  runner_.on_network_change();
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
