#include "models/agent/episode.hpp"

#include <boost/coroutine2/protected_fixedsize_stack.hpp>
#include <utility>

namespace egret::agent {

class Episode::Meter final : public Extension {
 public:
  explicit Meter(Replay& replay) : replay_(replay), since_(replay.now()), is_accepted_(replay.workload().jobs.size()) {}

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    if (event == JobEvent::kAccepted) is_accepted_[job.id] = true;
    if (!is_accepted_[job.id]) return;
    catch_up();
    if (event == JobEvent::kAccepted) {  // The site or its array may have held it.
      costs_.wait += replay_.now() - job.submit;
      costs_.turnaround += replay_.now() - job.submit;
      ++present_;
    } else if (event == JobEvent::kRequeued) {
      const EarlierAttempt& lost = replay_.outcome().earlier_attempts.back();
      costs_.wait += lost.run_time - lost.saved_time;
    } else if (is_last_event(event)) {
      --present_;
      if (event != JobEvent::kRefused)
        costs_.slowdown += replay_.outcome().times(replay_.workload().jobs[job.id]).bounded_slowdown();
    }
    if (event == JobEvent::kAccepted || event == JobEvent::kRequeued || is_pause(event)) ++waiting_;
    if (event == JobEvent::kStarted || event == JobEvent::kRefused) --waiting_;
  }

  Costs take_costs() {
    catch_up();
    return std::exchange(costs_, {});
  }

 private:
  void catch_up() {
    const Seconds time = replay_.now() - std::exchange(since_, replay_.now());
    costs_.wait += waiting_ * time;
    costs_.turnaround += present_ * time;
  }

  Replay& replay_;
  Seconds since_;
  std::vector<bool> is_accepted_;
  Costs costs_;
  int waiting_ = 0;
  int present_ = 0;  ///< Waiting or running.
};

Chooser Episode::chooser() {
  return [this](const Choice& choice) {
    choice_ = choice;
    (*pause_)();
    return picked_;
  };
}

void Episode::begin(Replay& replay) {
  constexpr std::size_t kStackBytes = std::size_t{8} << 20;
  auto meter = std::make_unique<Meter>(replay);
  meter_ = meter.get();
  replay.add(std::move(meter));
  run_.emplace(boost::coroutines2::protected_fixedsize_stack(kStackBytes),
               [this, &replay](Coroutine::push_type& pause) {
                 pause_ = &pause;
                 while (replay.step()) continue;
               });
}

void Episode::pick(std::size_t position) {
  if (position >= choice_.count) throw std::out_of_range("there is no job at that position");
  picked_ = position;
  choice_ = {};
  (*run_)();
}

Episode::Costs Episode::take_costs() { return meter_->take_costs(); }

}  // namespace egret::agent
