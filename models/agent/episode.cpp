#include "models/agent/episode.hpp"

#include <algorithm>

#include "models/agent/observation.hpp"
#include "models/policies/backfill/backfilling.hpp"

namespace egret::agent {

class Episode::Meter final : public Extension {
 public:
  explicit Meter(Episode& episode) : episode_(episode) {}

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    const int arrivals = event == JobEvent::kAccepted ? 1 : 0;
    episode_.waiting_ += event == JobEvent::kStarted ? -1 : arrivals;
    episode_.present_ += arrivals;
    if (event != JobEvent::kEnded && event != JobEvent::kKilled) return;
    --episode_.present_;
    episode_.costs_.slowdown += episode_.outcome().times(episode_.workload_.jobs[job.id]).bounded_slowdown();
  }

 private:
  Episode& episode_;
};

Episode::Episode(Workload workload, const Cluster& cluster, std::size_t window)
    : workload_(std::move(workload)),
      replay_(workload_, cluster, {.policy_name = "the agent"}),
      observation_(observation_size(window)) {
  const auto choose = [this, window](std::span<const JobRequest* const> jobs, std::size_t waiting,
                                     const Dispatcher& dispatcher) {
    if (!picked_) {
      choices_ = jobs.size();
      observation_ = observe(jobs, waiting, window, dispatcher);
    }
    return std::exchange(picked_, std::nullopt);
  };
  replay_.add(std::make_unique<Meter>(*this));
  replay_.set_policy(make_backfilling(cluster, {.head_choice = {window, choose}}));
  run_to_choice();
}

void Episode::pick(std::size_t position) {
  if (position >= choices_) throw std::out_of_range("there is no job at that position");
  picked_ = position;
  choices_ = 0;
  replay_.policy()->schedule(replay_);
  run_to_choice();
}

void Episode::run_to_choice() {
  while (choices_ == 0) {
    const Seconds before = replay_.now();
    const int waiting = waiting_;
    const int present = present_;
    if (!replay_.step()) {
      std::ranges::fill(observation_, 0);
      return;
    }
    costs_.wait += waiting * (replay_.now() - before);
    costs_.turnaround += present * (replay_.now() - before);
  }
}

}  // namespace egret::agent
