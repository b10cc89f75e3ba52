#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/waiting_queue.hpp"

namespace egret {

/// A job that has a reservation under conservative backfilling. It may lead like jobs that came right after it.
struct Planned {
  struct Train {
    std::deque<const JobRequest*> followers;
    std::vector<Wave> waves;  ///< Of the leader and its followers, in their order.
  };

  const JobRequest* job;                ///< Null once started.
  std::shared_ptr<const Demand> burst;  ///< The same for like jobs that came one after another.
  Seconds estimate;
  Reservation reservation;
  std::optional<Seconds> tried_until{};  ///< While it is on trial.
  Ticket place = 0;                      ///< Kept for it in the queue, if the site may send it back there.
  std::unique_ptr<Train> train{};

  Inquiry inquiry() const { return {*job, *burst, estimate}; }
  Wave last_wave() const { return train ? train->waves.back() : Wave{reservation.start, reservation.end, 1}; }

  /// Takes on the next job as a follower, if it is alike and comes no earlier.
  bool couple(const Planned& next) {
    const Wave own = next.last_wave();
    if (next.burst != burst || next.train || own.start < last_wave().start || !(own.start < own.end)) return false;
    if (!train) train = std::make_unique<Train>(Train{{}, {last_wave()}});
    train->followers.push_back(next.job);
    own.start == train->waves.back().start ? void(++train->waves.back().jobs) : train->waves.push_back(own);
    return true;
  }

  void move_train_up(Planner& planner, Seconds from) {
    planner.move_up(inquiry(), from, train->waves);
    lead();
  }

  /// The leader has left, and the first follower takes its place, if there is one.
  void advance() {
    job = train ? train->followers.front() : nullptr;
    if (!train) return;
    train->followers.pop_front();
    if (--train->waves.front().jobs == 0) train->waves.erase(train->waves.begin());
    lead();
    if (train->followers.empty()) train.reset();
  }

  /// Adds the leader and each follower by itself.
  void uncouple_into(std::vector<Planned>& jobs) && {
    const std::unique_ptr<Train> own = std::move(train);
    if (!own) return void(jobs.emplace_back(std::move(*this)));
    own->followers.push_front(job);
    auto next = own->followers.begin();
    for (const auto& [start, end, count] : own->waves) {
      for (auto last = next + count; next != last; ++next)
        jobs.push_back({*next, burst, estimate, {start, end, reservation.grant}});
    }
  }

 private:
  void lead() {
    reservation.start = train->waves.front().start;
    reservation.end = train->waves.front().end;
  }
};

}  // namespace egret
