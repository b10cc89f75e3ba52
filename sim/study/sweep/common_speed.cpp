#include "sim/study/sweep/common_speed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "sim/run/process_pool.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/text/quantity.hpp"
#include "sim/workload/load.hpp"
#include "sim/world/inputs.hpp"

namespace egret {
namespace {

using RunsByKey = std::map<std::string, RunSpec>;

/// The same for runs on the same nodes. Identical processors have one speed, however many they are.
std::string platform_key(const RunSpec& run) {
  if (!run.platform) return "";
  std::string key = *run.platform;
  for (const auto& [name, value] : run.settings.given()) {
    if (name.starts_with("platform.")) key += fmt::format("\n{}={}", name, to_text(value));
  }
  return key;
}

/// What `ask` says of each run for which it does not fail. It is asked in a fork, since a platform takes the one
/// engine.
std::map<std::string, std::string> ask_in_forks(const RunsByKey& runs, std::string (*ask)(const RunSpec&)) {
  const std::vector<RunsByKey::value_type> tasks(runs.begin(), runs.end());
  std::map<std::string, std::string> answers;
  ProcessPool pool;
  pool.work = [&](std::size_t task) { return ask(tasks[task].second); };
  pool.on_end = [&](std::size_t task, const TaskEnd& end) {
    if (end.kind == TaskEnd::Kind::kDone) answers[tasks[task].first] = end.text;
  };
  pool.run(tasks.size());
  return answers;
}

std::string own_reference_speed(const RunSpec& run) {
  const PlatformFile file = run.platform ? PlatformFile::read(*run.platform) : PlatformFile::identical(1);
  return fmt::to_string(load_platform(file, run.settings, {})->cluster().reference_speed());
}

std::string workload_format(const RunSpec& run) { return read_workload_of(run).format; }

}  // namespace

CommonSpeed::CommonSpeed(std::size_t runs, const std::function<RunSpec(std::size_t)>& run) {
  RunsByKey platforms;
  RunsByKey workloads;
  std::map<std::pair<std::string, std::string>, bool> is_open;  // By workload and platform: a run sets no speed.
  for (std::size_t index = 0; index < runs; ++index) {
    const RunSpec one = run(index);
    platforms.try_emplace(platform_key(one), one);
    workloads.try_emplace(one.workload, one);
    is_open[{one.workload, platform_key(one)}] |= !one.settings.peek(kParameter);
  }
  if (platforms.size() < 2) return;
  std::set<double> speeds;
  for (const auto& [key, speed] : ask_in_forks(platforms, own_reference_speed))
    speeds.insert(slowest_[key] = std::stod(speed));
  if (speeds.size() < 2) return;

  for (const auto& [workload, format] : ask_in_forks(workloads, workload_format)) {
    if (format == "Batsim") unscaled_.insert(workload);
  }
  std::erase_if(is_open, [&](const auto& use) {
    return unscaled_.contains(use.first.first) || !slowest_.contains(use.first.second);
  });
  double least = *speeds.rbegin();
  for (const auto& [use, open] : is_open) least = std::min(least, slowest_[use.second]);
  for (const auto& [use, open] : is_open) {
    if (open && slowest_[use.second] != least) speed_ = std::max(least, find_parameter(kParameter).min);
  }
}

RunSpec CommonSpeed::applied_to(RunSpec run) const {
  if (!speed_ || run.settings.peek(kParameter) || unscaled_.contains(run.workload)) return run;
  const auto own = slowest_.find(platform_key(run));
  if (own != slowest_.end() && own->second != *speed_) run.settings.set(kParameter, fmt::to_string(*speed_));
  return run;
}

std::string CommonSpeed::notice() const {
  return fmt::format("logged times are taken to hold at {}, the speed of the slowest node of any run; {} changes that",
                     quantity_text(speed_.value(), Quantity::kSpeed), kParameter);
}

}  // namespace egret
