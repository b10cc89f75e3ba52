#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/replay/site_gate.hpp"
#include "models/replay/submit_limits.hpp"
#include "models/site/islands.hpp"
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
    constexpr std::array kNames{"accepted", "refused", "started",   "ended", "killed",
                                "requeued", "failed",  "suspended", "saved", "resized"};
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

/// What a run with this use of the scheduler leaves out.
std::vector<std::string> unused_settings(const Site& site, slurm::SchedulerUse use) {
  std::vector<std::string> names;
  for (const auto& [key, setting] : site.scheduler_keys) {
    if (slurm::use_of(key) > use) names.push_back(setting.name);
  }
  if (use >= slurm::SchedulerUse::kPriorities) return names;
  const auto add_if_any = [&](const auto& all, const char* name, auto is_set) {
    if (std::ranges::any_of(all, is_set)) names.emplace_back(name);
  };
  add_if_any(site.queues, "the partitions' job factors and billing",
             [](const QueueRule& queue) { return queue.priority_job_factor != 1 || !queue.billing_weights.empty(); });
  add_if_any(site.qos, "the priorities and usage factors of QOS",
             [](const auto& entry) { return entry.second.priority != 0 || entry.second.usage_factor != 1; });
  const auto is_ranked = [](const auto& entry) {
    return entry.second.shares != 1 || entry.second.priority || entry.second.usage > 0;
  };
  add_if_any(site.accounts, "the accounts' shares, usage and priorities", [&](const auto& entry) {
    return is_ranked(entry) || std::ranges::any_of(entry.second.members, is_ranked);
  });
  return names;
}

/// A cap is a limit that all partitions share, and a program's parts may lie in several.
void divide_into_islands(World& world, const Site& site) {
  const Workload& workload = world.workload();
  if (!world.traits.is_per_island || site.queues.empty() || workload.programs || has_power_cap(world.settings)) return;
  std::set<std::string_view> named_qos;
  std::set<std::string_view> listed;
  for (NameId id = 0; id < workload.queues.size(); ++id) listed.insert(workload.queues[id]);
  for (const Job& job : workload.jobs) {
    if (job.request.shape == nullptr) continue;
    named_qos.insert(job.request.shape->qos);
    listed.insert(job.request.shape->partition);
  }
  std::set<std::string> joined;
  for (const std::vector<JobId>& parts : workload.joint_jobs) {
    std::string names;
    for (const JobId part : parts) names += workload.jobs[part].request.shape_or_plain().partition + ',';
    listed.insert(*joined.insert(names).first);
  }
  world.divide(find_islands(site, world.cluster, named_qos, listed));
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

/// A licence that no job asks for holds none, and would only tie all partitions together.
void match_licences(Workload& workload, std::optional<Site>& site) {
  std::set<std::string, std::less<>> asked;
  if (!workload.shapes.empty()) {
    for (const Job& job : workload.jobs) {
      for (const Counted& own : job.request.shape_or_plain().counted) {
        if (!own.is_on_nodes()) asked.insert(own.name);
      }
    }
  }
  if (site) std::erase_if(site->licences, [&](const auto& own) { return asked.erase(own.first) == 0; });
  if (!asked.empty())
    workload.notices.push_back(printable(fmt::format(
        "the site does not say how many it has of these, so no job waits for one: {}", fmt::join(asked, ", "))));
}

}  // namespace

void add_site(World& world) {
  using enum slurm::SchedulerUse;
  const auto use = world.traits.follows_slurm ? kAll : world.ranks_by_site ? kPriorities : kPreemption;
  const Settings& settings = world.settings;
  Workload& workload = world.workload();
  const LogDates dates = LogDates::of(workload);
  std::optional<Site> site = assemble_site(world.platform, settings, workload.notices, dates);
  note_names_without_site(workload, site, use > kPreemption);
  match_licences(workload, site);
  const auto owns_nodes = [](const Job& job) { return job.request.shape_or_plain().owns_nodes; };
  if (!site && !workload.shapes.empty() && std::ranges::any_of(workload.jobs, owns_nodes)) site.emplace();
  const bool can_hold = site && use != kAll && site->can_hold_jobs();
  EventLog* log = nullptr;
  if (settings.find(kAdministrationEvents).value_or(can_hold || settings.find(kAdministrationRules)))
    log = &world.emplace<EventLog>();
  if (!site && use == kPreemption) return;

  slurm::configure_scheduler(site ? *site : site.emplace(), settings, workload.notices, use);
  site->scheduler.priority.date_of_zero = dates.zero.value_or(0) + workload.origin;
  if (const auto unused = unused_settings(*site, use); !unused.empty())
    workload.notices.push_back(
        fmt::format("only the policy slurm uses these settings of the site: {}", fmt::join(unused, ", ")));
  divide_into_islands(world, *site);
  SiteGate& gate = world.emplace<SiteGate>(*std::move(site));
  world.site = &gate.site();
  world.holds = &gate.holds();
  if (auto limits = make_submit_limits(world, gate.site())) world.add(std::move(limits));
  if (log != nullptr)
    gate.holds().listener = [&world, log](JobId job, std::string_view reason) {
      log->add(world.as_run(job), "held", reason);
    };
}

}  // namespace egret
