#include "models/agent/episode.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/policies/fuzzy/indicators.hpp"

namespace egret::agent {

namespace {

std::vector<float> observe(std::span<const JobRequest* const> jobs, std::size_t waiting, std::size_t window,
                           const Dispatcher& dispatcher) {
  constexpr std::array<Seconds, 4> kHorizons{60, 600, 3600, 36'000};
  const Seconds now = dispatcher.now();
  const double cores = dispatcher.machine().cluster().core_count();
  const int free = dispatcher.machine().free_cores();
  std::vector<float> values;
  values.reserve(observation_size(window));
  const auto add = [&](double value) { values.push_back(static_cast<float>(std::clamp(value, 0.0, 1.0))); };
  for (const JobRequest* job : jobs) {
    for (const double value :
         {1.0, to_time_scale(now - job->submit), to_time_scale(job->limit), std::log1p(job->cores) / std::log1p(cores),
          job->gpus() / (job->gpus() + 1.0), job->cores <= free ? 1.0 : 0.0})
      add(value);
  }
  values.resize(window * kValuesPerJob);
  add(static_cast<double>(waiting) / static_cast<double>(waiting + window));
  add(free / cores);
  for (const Seconds horizon : kHorizons) {
    double free_then = free;
    for (const RunningJob* job : dispatcher.running())
      free_then += job->deadline <= now + horizon ? job->request->cores : 0;
    add(free_then / cores);
  }
  return values;
}

}  // namespace

std::unique_ptr<Policy> make_policy(PolicyContext& context, std::size_t window, Chooser choose) {
  const auto ask = [window, choose = std::move(choose)](std::span<const JobRequest* const> jobs, std::size_t waiting,
                                                        const Dispatcher& dispatcher) {
    return choose({jobs.size(), observe(jobs, waiting, window, dispatcher)});
  };
  return configure_backfilling(context, {.head_choice = {window, ask}});
}

}  // namespace egret::agent
