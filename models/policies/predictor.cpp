#include "models/policies/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace egret {
namespace {

class RequestPredictor final : public Predictor {
 public:
  Estimate predict(const JobRequest& job, Seconds /*now*/) override { return Estimate::of(job, job.limit); }
};

class LastTwoPredictor final : public Predictor {
 public:
  explicit LastTwoPredictor(bool revises) : revises_(revises) {}

  Estimate predict(const JobRequest& job, Seconds /*now*/) override {
    if (!job.user || *job.user >= users_.size() || !users_[*job.user].before_last) return Estimate::of(job, job.limit);
    const auto& [last, before_last] = users_[*job.user];
    return Estimate::of(job, std::floor((*last + *before_last) / 2));
  }

  bool revises() const override { return revises_; }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds /*now*/) override {
    const auto user = job.request->user;
    if (!user || ending.interrupted) return;
    if (*user >= users_.size()) users_.resize(*user + 1);
    users_[*user] = {ending.run_time, users_[*user].last};
  }

 private:
  struct RunTimes {
    std::optional<Seconds> last;
    std::optional<Seconds> before_last;
  };

  bool revises_;
  std::vector<RunTimes> users_;
};

}  // namespace

Estimate Estimate::of(const JobRequest& job, Seconds run_time) {
  const Seconds bounded = std::min(std::max(run_time, 1.0), job.limit);
  return {bounded, bounded, urgency_of(bounded)};
}

std::unique_ptr<Predictor> make_request_predictor() { return std::make_unique<RequestPredictor>(); }

std::unique_ptr<Predictor> make_last_two_predictor(bool revises) { return std::make_unique<LastTwoPredictor>(revises); }

}  // namespace egret
