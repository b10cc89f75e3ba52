#include "models/replay/site_gate.hpp"

#include <algorithm>

namespace egret {
namespace {

/// Whether the rules come from a list of all that exist, and it lacks this one.
template <class Rule>
bool is_missing_from_export(const Site::ByName<Rule>& rules, const std::string& name) {
  const auto is_exported = [](const auto& entry) { return entry.second.is_exported; };
  return !name.empty() && !rules.contains(name) && std::ranges::any_of(rules, is_exported);
}

}  // namespace

SiteGate::SiteGate(Replay& replay, Site site)
    : replay_(replay),
      cluster_(replay.machine().cluster()),
      site_(std::move(site)),
      quotas_(site_),
      admission_(site_, cluster_, quotas_, replay.workload().shapes),
      bookings_(replay, site_),
      has_tenants_(std::ranges::any_of(site_.queues, &QueueRule::has_owned_nodes) ||
                   std::ranges::any_of(replay.workload().jobs,
                                       [](const Job& job) { return job.request.shape_or_plain().owns_nodes; })) {
  site_.user_names = replay.workload().users.all();
  site_.queue_names = replay.workload().queues.all();
  for (const QueueRule& queue : site_.queues) queue_id(queue.name);
}

NameId SiteGate::queue_id(const std::string& name) {
  const auto known = std::ranges::find(site_.queue_names, name);
  if (known != site_.queue_names.end()) return static_cast<NameId>(known - site_.queue_names.begin());
  site_.queue_names.push_back(name);
  return replay_.workload().queues.add(name);
}

bool SiteGate::admit(JobRequest& job) {
  if (!cluster_.can_ever_run(job)) return true;  // The replay rejects it, with a better reason.
  // The parts of a heterogeneous job have been completed each by itself.
  auto refusal = job.shape_or_plain().is_joint ? std::nullopt : complete(job);
  if (!refusal) refusal = bookings_.grant(job);
  if (refusal) {
    ++refused_;
    replay_.reject(job.id, *refusal);
    return false;
  }
  if (job.shape_or_plain().is_joint) job.pool = replay_.pools().add(job.shape->classes, replay_.pools().of(job).tier);
  return true;
}

std::optional<std::string> SiteGate::complete(JobRequest& job) {
  const auto [refusal, queues] = examine(job);
  if (refusal) return refusal;
  if (!queues.empty()) assign_queues(job, queues);
  if (is_missing_from_export(site_.accounts, job.shape_or_plain().account)) ++without_account_;
  if (is_missing_from_export(site_.qos, job.shape_or_plain().qos)) ++without_qos_;
  if (has_tenants_) {
    Random random = make_random(job.user.value_or(~job.id), "tenant");
    reshape(job, replay_.workload().shapes,
            [&](JobShape& shape) { shape.tenant = static_cast<std::uint32_t>(random()) | 1; });
  }
  assign_pool(job, queues);
  return std::nullopt;
}

Admission::Verdict SiteGate::examine(JobRequest& job) {
  const std::string_view named = job.queue ? site_.queue_names[*job.queue] : job.shape_or_plain().partition;
  std::vector<const QueueRule*> asked = site_.queues_named(named);
  const bool names_unknown =
      !named.empty() && site_.find_queue(named) == nullptr && std::ssize(asked) <= std::ranges::count(named, ',');
  rerouted_ += names_unknown && !site_.queues.empty() ? 1 : 0;
  return admission_.examine(job, std::move(asked), names_unknown);
}

void SiteGate::assign_queues(JobRequest& job, const std::vector<const QueueRule*>& queues) {
  std::string names;
  for (const QueueRule* queue : queues) names += (names.empty() ? "" : ",") + queue->name;
  job.queue = queue_id(names);
  if (job.shape == nullptr || job.shape->partition == names) return;
  reshape(job, replay_.workload().shapes, [&](JobShape& shape) { shape.partition = names; });
}

void SiteGate::assign_pool(JobRequest& job, const std::vector<const QueueRule*>& queues) {
  const auto [entry, is_new] = pools_.try_emplace({queues, job.shape_or_plain().qos});
  if (is_new) {
    std::vector<ClassId> classes;
    for (ClassId id = 0; id < cluster_.class_count(); ++id) {
      const auto has_it = [&](const QueueRule* queue) { return queue->limits.allows(id); };
      if (queues.empty() || std::ranges::any_of(queues, has_it)) classes.push_back(id);
    }
    const std::int64_t tier = site_.tier_of(job, queues.empty() ? nullptr : queues.front());
    entry->second = queues.empty() && tier == 0 ? 0 : replay_.pools().add(std::move(classes), tier);
  }
  job.pool = entry->second;
}

void SiteGate::on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) {
  if (event == JobEvent::kStarted) bookings_.on_start(job);
}

void SiteGate::report(Outcome& outcome) {
  outcome.metrics["administration.refused"] = refused_;
  outcome.metrics["administration.held"] = holds_.jobs;
  outcome.metrics["administration.mean_time_held"] = holds_.time / std::max<double>(1, holds_.jobs);
  const auto count = [&](std::int64_t jobs, std::string_view what) {
    if (jobs > 0) outcome.notices.push_back(fmt::format("{} jobs {}", jobs, what));
  };
  count(rerouted_,
        "name a partition that the platform does not define, or a queue that the rules do not have; each went to the "
        "first that takes it");
  count(without_account_, "have an account that site.associations does not list, so no account's limits hold for them");
  count(without_qos_, "have a QOS that site.qos does not list, so it sets no limits for them");

  report_unused_rules(outcome);
  bookings_.report(outcome);
}

void SiteGate::report_unused_rules(Outcome& outcome) const {
  std::set<std::string_view> accounts;
  std::set<std::string_view> qos;
  for (const Job& job : replay_.workload().jobs) {
    if (job.request.shape == nullptr) continue;
    accounts.insert(job.request.shape->account);
    qos.insert(job.request.shape->qos);
  }
  for (const auto& [name, account] : site_.accounts) accounts.insert(account.parent);
  for (const QueueRule& queue : site_.queues) qos.insert(queue.qos);
  const std::set<std::string_view> users(site_.user_names.begin(), site_.user_names.end());

  const auto check = [&](std::string_view kind, const std::string& name, const std::set<std::string_view>& used) {
    if (used.contains(name)) return;
    outcome.notices.push_back(
        fmt::format("the rules name the {} {}, which no job of the workload has", kind, quote(name)));
  };
  for (const auto& [name, rule] : site_.users) check("user", name, users);
  for (const auto& [name, rule] : site_.accounts) {
    if (!rule.is_exported) check("account", name, accounts);
  }
  for (const auto& [name, rule] : site_.qos) {
    if (!rule.is_exported) check("QOS", name, qos);
  }
  for (const AdvanceReservation& reservation : site_.reservations) {
    if (reservation.on_request) continue;
    for (const std::string& name : reservation.users) check("user", name, users);
    for (const std::string& name : reservation.accounts) check("account", name, accounts);
  }
}

}  // namespace egret
