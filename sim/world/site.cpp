#include <fmt/format.h>

#include <algorithm>

#include "models/replay/site_gate.hpp"
#include "sim/output/csv.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<bool> kAdministrationEvents({.name = "administration.events",
                                             .help = "Write each user's notifications to events.csv. Unset: only with "
                                                     "a rules file, or limits that can hold jobs."});

/// events.csv: what the site would tell each user of their jobs.
class EventLog final : public Extension {
 public:
  explicit EventLog(Replay& replay) : replay_(replay) {}

  void add(const JobRequest& job, std::string_view event, std::string_view detail) {
    const Workload& workload = replay_.workload();
    fmt::format_to(std::back_inserter(rows_), "{},{},{},{},{}\n", csv_number(workload.origin + replay_.now()),
                   job.user ? csv_text(workload.users[*job.user]) : "", csv_text(workload.job_names[job.id]), event,
                   csv_text(detail));
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override {
    constexpr std::array kNames{"accepted", "refused", "started", "ended", "killed", "requeued", "failed"};
    std::string detail(event == JobEvent::kKilled ? "it reached its time limit" : reason);
    if (event == JobEvent::kAccepted && job.queue)
      detail = fmt::format("in queue {}", replay_.workload().queues[*job.queue]);
    add(job, kNames[static_cast<std::size_t>(event)], detail);
  }

  void report(Outcome& outcome) override { outcome.files["events.csv"] = std::move(rows_); }

 private:
  Replay& replay_;
  std::string rows_ = "time,user,job_id,event,detail\n";
};

/// What only a policy that follows Slurm has a use for.
std::vector<std::string> slurm_settings(const Site& site) {
  std::vector<std::string> names;
  for (const auto& [key, setting] : site.scheduler_keys) {
    if (!key.starts_with("selecttype") && key != "accountingstorageenforce") names.push_back(setting.name);
  }
  const auto add_if_any = [&](const auto& all, const char* name, auto is_set) {
    if (std::ranges::any_of(all, is_set)) names.emplace_back(name);
  };
  add_if_any(site.queues, "the partitions' priorities, preemption and billing", [](const QueueRule& queue) {
    return queue.priority_tier != 1 || queue.priority_job_factor != 1 || !queue.billing_weights.empty() ||
           (!queue.preempt_mode.empty() && queue.preempt_mode != "OFF");
  });
  add_if_any(site.qos, "the priorities, preemption and usage factors of QOS", [](const auto& entry) {
    return entry.second.priority != 0 || !entry.second.preempts.empty() || entry.second.usage_factor != 1;
  });
  const auto is_ranked = [](const auto& entry) {
    return entry.second.shares != 1 || entry.second.priority || entry.second.usage > 0;
  };
  add_if_any(site.accounts, "the accounts' shares, usage and priorities", [&](const auto& entry) {
    return is_ranked(entry) || std::ranges::any_of(entry.second.members, is_ranked);
  });
  return names;
}

/// The gate counts these itself, where there is anything to compare them with.
void note_names_without_site(Workload& workload, const std::optional<Site>& site, bool gets_one) {
  if (workload.shapes.empty()) return;
  const auto note = [&](std::string JobShape::* name, std::string_view what) {
    const auto jobs = std::ranges::count_if(workload.jobs, [&](const Job& job) {
      return job.request.shape != nullptr && !(job.request.shape->*name).empty();
    });
    if (jobs > 0) workload.notices.push_back(fmt::format("{} jobs name {}", jobs, what));
  };
  if (!site || site->queues.empty())
    note(&JobShape::partition, "a partition that the platform does not define, and may run on any node");
  if (!site && !gets_one) note(&JobShape::reservation, "a reservation, which has no effect without site.reservations");
}

}  // namespace

void add_site(World& world) {
  const bool follows_slurm = world.traits.follows_slurm;
  const Settings& settings = world.settings;
  std::vector<std::string>& notices = world.workload().notices;
  std::optional<Site> site = assemble_site(world.platform, settings, notices, LogDates::of(world.workload()));
  note_names_without_site(world.workload(), site, follows_slurm);
  const bool can_hold = site && !follows_slurm && site->can_hold_jobs();
  EventLog* log = nullptr;
  if (settings.find(kAdministrationEvents).value_or(can_hold || settings.find(kAdministrationRules)))
    log = &world.emplace<EventLog>();
  if (follows_slurm) slurm::configure_scheduler(site ? *site : site.emplace(), settings, notices);
  if (!site) return;
  if (const auto unused = slurm_settings(*site); !unused.empty() && !follows_slurm) {
    notices.push_back(
        fmt::format("only the policy slurm uses these settings of the site: {}", fmt::join(unused, ", ")));
  }
  const auto on_hold = [log](const JobRequest& job, std::string_view reason) {
    if (log != nullptr) log->add(job, "held", reason);
  };
  world.site = &world.emplace<SiteGate>(*std::move(site), on_hold, !follows_slurm).site();
}

}  // namespace egret
