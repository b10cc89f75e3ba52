#pragma once

#include <queue>
#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// Whose waiting jobs are to be estimated again: a user's, when one of their jobs has ended, or has run twice as long
/// as was expected or as when it was last looked at.
class UserNews {
 public:
  void on_start(const RunningJob& job, Seconds estimate) {
    if (job.slot >= running_.size()) running_.resize(job.slot + 1);
    running_[job.slot] = ++starts_;
    if (job.request->user)
      looks_.push(
          {job.start + 2 * std::max(estimate, kSlowdownBound), job.start, job.slot, starts_, *job.request->user});
  }

  /// A trial that is stopped is no news, since its job is estimated again as it returns.
  void on_finish(const RunningJob& job, bool is_news) {
    running_[job.slot] = 0;
    if (is_news && job.request->user) add(*job.request->user);
  }

  /// Calls visit(user) once for each with news, and forgets them.
  template <class Visitor>
  void take(Seconds now, Visitor visit) {
    while (!looks_.empty() && looks_.top().time <= now) {
      Look look = looks_.top();
      looks_.pop();
      if (running_[look.slot] != look.number) continue;
      add(look.user);
      look.time = now + (now - look.start);
      looks_.push(look);
    }
    for (const NameId user : users_) visit(user);
    users_.clear();
  }

 private:
  struct Look {
    Seconds time;
    Seconds start;
    std::size_t slot;
    std::uint64_t number;  ///< Of the start.
    NameId user;

    bool operator<(const Look& other) const { return time > other.time; }
  };

  void add(NameId user) {
    if (std::ranges::count(users_, user) == 0) users_.push_back(user);
  }

  std::vector<NameId> users_;
  std::priority_queue<Look> looks_;
  std::vector<std::uint64_t> running_;  ///< By slot: the number of its job's start, or 0.
  std::uint64_t starts_ = 0;
};

}  // namespace egret
