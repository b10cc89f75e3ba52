#include "models/replay/runner.hpp"

#include <algorithm>
#include <utility>

namespace egret {

Script Script::of(std::vector<Step> steps) {
  Script script;
  for (const Step& step : steps) script.work += step.work;
  script.next = [steps = std::move(steps), next = std::size_t{0}]() mutable {
    return next < steps.size() ? std::optional(std::move(steps[next++])) : std::nullopt;
  };
  return script;
}

void Runner::start(JobId job, Script script, Course course, std::function<void()> done) {
  Run& run = runs_[job] = {
      job, std::move(script), course, std::move(done), clock_.now(), course.done, course.interval - course.unsaved};
  begin_phase(run, course.restart > 0 ? Phase::kRestarting : Phase::kBeginning, course.restart);
}

void Runner::set_rate(JobId job, double rate) {
  Run& run = runs_.at(job);
  catch_up(run);
  run.rate = rate;
  plan_end(run);
}

ScriptUse Runner::stop(JobId job) {
  Run& run = runs_.at(job);
  for (Flight& flight : run.flights) halt(run, flight);
  catch_up(run);
  // The activities of a slowed job run ahead of it, and what it has not caught up with was never drawn.
  if (const Seconds ahead = run.behind - run.delay; ahead > 0)
    run.use.joules -= (run.use.joules - run.earlier_joules) * std::min(1.0, ahead / run.advanced);
  if (run.phase == Phase::kInStep) run.use.progress.work -= run.step.work * run.share_under_way * part_left(run);
  end_phase(run);
  return runs_.extract(job).mapped().use;
}

void Runner::go_on(Run& run) {
  const bool has_written = run.phase == Phase::kWriting;
  end_phase(run);
  if (Progress& progress = run.use.progress; has_written)
    progress = {progress.checkpoints + 1, clock_.now() - run.start, progress.overhead, progress.overhead,
                progress.work};
  run.flights.clear();
  if (!find_step(run)) return std::exchange(run.done, nullptr)();

  const Step& step = run.step;
  if (step.work > 0 && run.work_to_checkpoint < kLeastWork) {
    run.work_to_checkpoint = run.course.interval;
    return begin_phase(run, Phase::kWriting, run.course.cost);
  }
  const bool is_cut_short = run.share_to_come * step.work > run.work_to_checkpoint + kLeastWork;
  const double share = is_cut_short ? run.work_to_checkpoint / step.work : run.share_to_come;
  run.share_under_way = share;
  run.share_to_come -= share;
  run.use.progress.work += share * step.work;
  run.work_to_checkpoint -= share * step.work;
  for (const auto& activity : step.activities) run.flights.push_back({activity.get(), share});
  begin_phase(run, Phase::kInStep, step.slowed ? step.slowed(share * step.delay) : share * step.delay);
}

/// Passes over what earlier attempts have saved. False after the last step.
bool Runner::find_step(Run& run) {
  while (run.share_to_come == 0) {
    auto step = run.script.next();
    if (!step) return false;
    run.step = *std::move(step);
    const Seconds skipped = std::exchange(run.work_to_skip, std::max(0.0, run.work_to_skip - run.step.work));
    if (skipped < kLeastWork || run.step.fetches_inputs) {
      run.share_to_come = 1;
    } else if (run.step.work > skipped + kLeastWork) {
      run.share_to_come = 1 - skipped / run.step.work;
    }
  }
  return true;
}

void Runner::begin_phase(Run& run, Phase phase, Seconds delay) {
  run.phase = phase;
  run.phase_start = run.since = clock_.now();
  run.behind = run.delay = delay;
  run.advanced = 0;
  run.earlier_joules = run.use.joules;
  run.unlanded = run.flights.size();
  for (Flight& flight : run.flights) launch(run, flight);
  plan_end(run);
}

void Runner::end_phase(Run& run) const {
  const Seconds time = clock_.now() - run.phase_start;
  if (run.phase == Phase::kRestarting || run.phase == Phase::kWriting) run.use.progress.overhead += time;
  if (run.phase == Phase::kInStep && run.step.fetches_inputs) run.use.input_time += time;
  run.phase = Phase::kBeginning;
}

/// Of the piece that was under way, once its flights have halted.
double Runner::part_left(const Run& run) {
  double left = 0;
  for (const Flight& flight : run.flights) left = std::max(left, flight.share / run.share_under_way);
  const Seconds covered = run.delay + run.advanced;
  return covered > 0 ? left + (1 - left) * std::min(1.0, run.behind / covered) : left;
}

void Runner::catch_up(Run& run) const {
  const Seconds time = clock_.now() - std::exchange(run.since, clock_.now());
  if (run.advancing > 0) run.advanced += time;
  run.behind = std::max(0.0, run.behind + ((run.advancing > 0 ? 1 : 0) - run.rate) * time);
}

void Runner::plan_end(Run& run) {
  run.timer = ++timers_;
  if (run.unlanded > 0) return;
  clock_.at(clock_.now() + run.behind / run.rate, [this, job = run.job, timer = run.timer] {
    if (const auto found = runs_.find(job); found != runs_.end() && found->second.timer == timer) go_on(found->second);
  });
}

void Runner::launch(Run& run, Flight& flight) {
  if (flight.since || flight.share == 0) return;
  const auto land = [this, &run, &flight] {
    halt(run, flight);
    if (--run.unlanded == 0) run.behind > 0 ? plan_end(run) : go_on(run);
  };
  if (!flight.activity->start(flight.share, land)) return;
  flight.since = clock_.now();
  ++run.advancing;
}

void Runner::halt(Run& run, Flight& flight) const {
  if (!flight.since) return;
  catch_up(run);
  --run.advancing;
  Activity& activity = *flight.activity;
  const double left = activity.stop();
  run.use.joules += activity.watts * (clock_.now() - *flight.since) + activity.joules * flight.share * (1 - left);
  flight.share *= left;
  flight.since.reset();
}

void Runner::on_network_change() {
  for (auto& [job, run] : runs_) {
    if (run.unlanded == 0) continue;
    catch_up(run);
    for (Flight& flight : run.flights) {
      if (flight.since && flight.activity->has_new_route()) {
        halt(run, flight);
        if (flight.share == 0) --run.unlanded;  // It ends in this very instant.
      }
      launch(run, flight);
    }
    plan_end(run);
  }
}

}  // namespace egret
