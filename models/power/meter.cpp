#include "models/power/meter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace egret::power {

void Timeline::advance(Seconds time) {
  if (steps_left_ == 0) {
    if (rows_.size() == kMostRows) {
      for (std::size_t row = 0; row < kMostRows / 2; ++row) {
        const Row &first = rows_[2 * row], &second = rows_[2 * row + 1];
        rows_[row] = {first.from, first.joules + second.joules, std::max(first.peak, second.peak),
                      first.sleep_time + second.sleep_time};
      }
      rows_.resize(kMostRows / 2);
      steps_per_row_ *= 2;
    }
    rows_.push_back({now_});
    steps_left_ = steps_per_row_;
  }
  --steps_left_;
  Row& row = rows_.back();
  row.joules += watts_ * (time - now_);
  row.peak = std::max(row.peak, watts_);
  row.sleep_time += asleep_ * (time - now_);
  bill_.add(watts_, now_, time, grid_);
  peak_ = std::max(peak_, watts_);
  sleep_time_ += asleep_ * (time - now_);
  now_ = time;
}

std::string Timeline::csv(Seconds origin, const Series* cap) const {
  std::string text = "from,until,watts,peak,asleep,cap,carbon_intensity\n";
  const auto add = [&](double value, double steps = 1e3) {
    fmt::format_to(std::back_inserter(text), "{},", std::round(value * steps) / steps + 0.0);
  };
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    const Row& row = rows_[index];
    const Seconds until = index + 1 < rows_.size() ? rows_[index + 1].from : now_;
    const Seconds span = until - row.from;
    add(origin + row.from, 1e6);
    add(origin + until, 1e6);
    for (const double value : {row.joules / span, row.peak, row.sleep_time / span}) add(value);
    double highest = cap != nullptr ? 0 : kNever;
    for (Seconds time = row.from; highest < kNever && time < until; time = cap->next_step(time))
      highest = std::max(highest, cap->at(time));
    highest < kNever ? add(highest) : text.push_back(',');
    grid_.carbon ? add(kJoulesPerKwh * grid_.carbon->integral(row.from, until) / span) : text.push_back(',');
    text.back() = '\n';
  }
  return text;
}

double gpu_watts(const RunningJob& job, const Cluster& cluster) {
  if (job.request->gpus() == 0) return 0;
  double watts = 0;
  for_each_share(job, cluster, [&](const NodeShare& share) {
    watts += share.room.gpus * cluster.classes()[cluster.class_of_node(share.node)].accelerator_watts;
  });
  return watts;
}

Meter::Meter(Replay& replay)
    : replay_(replay),
      cluster_(replay.machine().cluster()),
      is_batsim_(replay.workload().format == "Batsim"),
      is_known_late_(is_batsim_ || replay.workload().programs),
      timeline_(replay.now(), grid_),
      joules_(replay.column("energy")) {
  for (const NodeClass& nodes : cluster_.classes()) add_base(nodes.count * nodes.idle_watts);
}

void Meter::set_grid(Grid grid) {
  grid_ = std::move(grid);
  if (grid_.carbon) carbon_ = replay_.column("carbon");
  if (grid_.price) price_ = replay_.column("electricity_cost");
}

void Meter::note(double watts, int asleep) {
  if (is_known_late_) return changes_.push_back({replay_.now(), watts, asleep});
  timeline_.change(replay_.now(), watts, asleep);
}

void Meter::add_base(double watts, int asleep) {
  base_watts_ += watts;
  note(watts, asleep);
}

void Meter::set_watts(const RunningJob& job, JobWatts watts) {
  Account& account = accounts_[job.slot];
  const Stretch before = std::exchange(account.last, {replay_.now(), watts, job.rate, changes_.size()});
  if (is_known_late_) account.earlier.push_back(before);
  account.bill.add(before.watts.active + before.watts.idle, before.since, replay_.now(), grid_);
  active_watts_ += watts.active - before.watts.active;
  note(watts.active - before.watts.active, 0);
}

void Meter::on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) {
  if (event == JobEvent::kAccepted || event == JobEvent::kRefused) return;
  if (event != JobEvent::kStarted) return close(job.id, is_pause(event));
  const RunningJob& running = replay_.running_job(job.id);
  const JobWatts watts = watts_by_class(running, cluster_, 1, [](const NodeClass& nodes, int cores) {
    return cores * (nodes.busy_watts - nodes.idle_watts) / nodes.cores;
  });
  if (running.slot >= accounts_.size()) accounts_.resize(running.slot + 1);
  accounts_[running.slot] = {{replay_.now(), watts, 1, changes_.size()}, {}, watts.active, {}};
  active_watts_ += watts.active;
  note(watts.active, 0);
}

void Meter::close(JobId job, bool goes_on) {
  const RunningJob& running = replay_.running_job(job);
  Account& account = accounts_[running.slot];
  set_watts(running, {});
  // Batsim's delays compute nothing.
  if (const auto joules = replay_.joules_of(running); joules || is_batsim_) spread(joules.value_or(0), account);
  const double earlier = paused_.erase(job) > 0 ? 1 : 0;  // Attempts whose work was kept add up.
  if (goes_on) paused_.insert(job);
  joules_[job] = earlier * joules_[job] + account.bill.joules;
  if (grid_.carbon) carbon_[job] = earlier * carbon_[job] + account.bill.carbon;
  if (grid_.price) price_[job] = earlier * price_[job] + account.bill.price;
}

/// `joules` are those of an attempt at full speed. Each stretch gets the same share of the power that it counted on.
void Meter::spread(double joules, Account& account) {
  std::vector<Stretch>& stretches = account.earlier;
  stretches.push_back(account.last);
  Seconds work = 0;
  for (std::size_t i = 1; i < stretches.size(); ++i)
    work += stretches[i - 1].rate * (stretches[i].since - stretches[i - 1].since);
  const double at_full_speed = work > 0 ? joules / work : 0;
  account.bill = {};
  double before = 0;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const auto& [since, watts, rate, change] = stretches[i];
    const double active = account.full_watts > 0 ? at_full_speed * (watts.active / account.full_watts) : 0;
    changes_[change].watts = active - before;
    before = active;
    if (i + 1 < stretches.size()) account.bill.add(active + watts.idle, since, stretches[i + 1].since, grid_);
  }
}

void Meter::on_node_change(NodeId node, bool up) {
  add_base((up ? 1 : -1) * cluster_.classes()[cluster_.class_of_node(node)].idle_watts);
}

void Meter::report_bill(Outcome& outcome, const std::string& name, std::span<double> by_job, double total) const {
  const Workload& workload = replay_.workload();
  for (const std::vector<JobId>& parts : workload.joint_jobs) {  // One of them ran for all.
    double amount = 0;
    double work = 0;
    const auto work_of = [&](JobId part) { return outcome.records[part].run_time * workload.jobs[part].request.cores; };
    for (const JobId part : parts) {
      amount += by_job[part];
      work += work_of(part);
    }
    for (const JobId part : parts) by_job[part] = work > 0 ? amount * work_of(part) / work : 0;
  }
  double of_jobs = 0;
  for (JobId job = 0; job < by_job.size(); ++job) of_jobs += outcome.records[job].ran() ? by_job[job] : 0;
  outcome.metrics[name + ".total"] = total;
  outcome.metrics[name + ".jobs"] = of_jobs;
}

void Meter::report(Outcome& outcome) {
  for (const Change& change : changes_) timeline_.change(change.time, change.watts, change.asleep);
  timeline_.change(replay_.now(), 0, 0);
  const Bill& bill = timeline_.bill();
  report_bill(outcome, "energy", joules_, bill.joules);
  if (grid_.carbon) report_bill(outcome, "carbon", carbon_, bill.carbon);
  if (grid_.price) report_bill(outcome, "electricity_cost", price_, bill.price);
  outcome.metrics["power.peak"] = std::round(timeline_.peak() * 1e3) / 1e3;
  if (timeline_.sleep_time() > 0) outcome.metrics["power.sleep_time"] = timeline_.sleep_time();
  outcome.files["power.csv"] = timeline_.csv(replay_.workload().origin, cap_ ? &*cap_ : nullptr);
}

}  // namespace egret::power
