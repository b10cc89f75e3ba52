#include "models/replay/sessions.hpp"

namespace egret {

Sessions::Sessions(const Workload& workload) : session_of_(workload.jobs.size(), kNone) {
  constexpr double kRounding = 1e-9;
  const Feedback& feedback = *workload.feedback;
  struct Latest {
    double week = -kNever;
    Seconds submit = -kNever;
    std::uint32_t session = 0;
  };
  std::vector<Latest> by_user(workload.users.size());
  for (const Job& job : workload.jobs) {
    if (!job.request.user) continue;
    const Seconds submit = feedback.logged_submits[job.request.id];
    const double week = std::floor((submit - feedback.first_week) / feedback.week + kRounding);
    Latest& latest = by_user[*job.request.user];
    if (week != latest.week) users_.emplace_back();
    if (week != latest.week || submit - latest.submit >= feedback.session_gap) {
      const std::size_t user = week != latest.week ? users_.size() - 1 : sessions_[latest.session].user;
      latest.session = static_cast<std::uint32_t>(sessions_.size());
      sessions_.push_back({user, submit});
      users_[user].by_start.push_back(latest.session);
    }
    latest = {week, submit, latest.session};
    Session& session = sessions_[session_of_[job.request.id] = latest.session];
    const auto logged = std::ranges::lower_bound(feedback.turnarounds, std::pair(job.line, -kNever));
    session.logged_end = std::max(session.logged_end, submit + logged->second);
    session.jobs.push_back(job.request.id);
  }
  for (User& user : users_) link(user);
}

/// A session that takes no time must not wait for itself, or for a later one.
void Sessions::link(User& user) {
  const auto end_of = [&](std::uint32_t session) { return std::pair(sessions_[session].logged_end, session); };
  std::ranges::sort(user.by_end = user.by_start, {}, end_of);
  for (const std::uint32_t index : user.by_start) {
    Session& session = sessions_[index];
    session.needs =
        std::ranges::lower_bound(user.by_end, std::pair(session.logged_start, index), {}, end_of) - user.by_end.begin();
    user.begun += session.needs == 0 ? 1 : 0;
  }
}

void Sessions::on_end(JobId job, Seconds now, const Release& release) {
  constexpr Seconds kLogPrecision = 1e-5;
  if (session_of_[job] == kNone) return;
  Session& own = sessions_[session_of_[job]];
  own.end = now;
  if (++own.ended < own.jobs.size()) return;
  for (User& user = users_[own.user]; user.ended < user.by_end.size();) {
    const Session& next = sessions_[user.by_end[user.ended]];
    if (next.ended < next.jobs.size()) return;
    const Seconds lateness = next.end - next.logged_end;
    user.lateness = std::max(user.lateness, std::abs(lateness) < kLogPrecision ? 0 : lateness);
    ++user.ended;
    for (; user.begun < user.by_start.size() && sessions_[user.by_start[user.begun]].needs <= user.ended;
         ++user.begun) {
      for (const JobId held : sessions_[user.by_start[user.begun]].jobs) release(held, user.lateness);
    }
  }
}

}  // namespace egret
