#pragma once

#include <functional>

#include "models/replay/workload.hpp"

namespace egret {

/// Users who react. A session is a user's jobs that follow each other closely. It depends on each of that user's
/// sessions that had ended, in the log, when it began, and is as late as the latest of those was to end.
class Sessions {
 public:
  /// Is given each job of a session whose beginning has become known, and how much later than logged that is.
  using Release = std::function<void(JobId job, Seconds lateness)>;

  /// The workload must have feedback, and its logged submissions.
  explicit Sessions(const Workload& workload);

  /// Whether the job's session depends on any.
  bool holds(JobId job) const { return session_of_[job] != kNone && sessions_[session_of_[job]].needs > 0; }
  void on_end(JobId job, Seconds now, const Release& release);

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct Session {
    std::size_t user;
    Seconds logged_start;
    Seconds logged_end = -kNever;
    std::vector<JobId> jobs{};
    std::size_t needs = 0;  ///< So many of the first of User::by_end.
    std::size_t ended = 0;  ///< Of its jobs.
    Seconds end = 0;
  };

  /// In a resampled log, a user in one week.
  struct User {
    std::vector<std::uint32_t> by_start;
    std::vector<std::uint32_t> by_end;  ///< In the log.
    std::size_t begun = 0;              ///< Of the former.
    std::size_t ended = 0;              ///< Of the latter, with no gap.
    Seconds lateness = -kNever;         ///< The most of those.
  };

  void link(User& user);

  std::vector<Session> sessions_;
  std::vector<User> users_;
  std::vector<std::uint32_t> session_of_;  ///< By job.
};

}  // namespace egret
