// egret_queue: episodes of models/agent for scripts/egret/gym.py, in the calling process and with no SimGrid.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "models/agent/episode.hpp"
#include "models/agent/observation.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/stored_run.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/selection.hpp"

namespace egret::agent {
namespace {

namespace py = pybind11;

/// A log on its machine, and the episode under way.
class Queue {
 public:
  Queue(const std::string& file, const std::map<std::string, std::string>& assignments,
        const std::optional<std::string>& stored_run, std::uint64_t seed, std::size_t window)
      : window_(window) {
    Settings settings;
    for (const auto& [name, text] : assignments) settings.set(name, text);
    workload_ = read_workload(file, settings);
    if (workload_.programs || workload_.profiles)
      throw InputError("{}: the environment replays logged run times only; give a log", file);
    count_from_first_instant(workload_);
    cluster_.emplace(stored_run ? read_stored_cluster(*stored_run)
                                : Cluster({{.name = "node", .count = workload_.processors}}));
    transform_workload(workload_, *cluster_, settings, seed);
    notices_ = workload_.notices;
    for (const std::string& name : settings.unread()) notices_.push_back(name + " has no effect on the environment");
  }

  std::size_t jobs() const { return workload_.jobs.size(); }
  const std::vector<std::string>& notices() const { return notices_; }

  void begin(std::size_t first, std::size_t count) {
    Workload part = workload_;
    keep_jobs(part, first, first + count);
    episode_ = std::make_unique<Episode>(std::move(part), *cluster_, window_);
  }

  Episode& episode() const {
    if (!episode_) throw InputError("there is no episode yet; call reset()");
    return *episode_;
  }

  std::string summary() const {
    return summarize(episode().workload(), *cluster_, episode().outcome())
        .dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  /// Of the jobs that have started, by name and on the log's clock.
  py::dict starts() const {
    const Workload& workload = episode().workload();
    py::dict found;
    for (JobId job = 0; job < workload.jobs.size(); ++job) {
      const JobRecord& record = episode().outcome().records[job];
      if (record.attempts > 0) found[py::str(workload.job_names[job])] = workload.origin + record.start;
    }
    return found;
  }

 private:
  std::size_t window_;
  Workload workload_;
  std::optional<Cluster> cluster_;
  std::vector<std::string> notices_;
  std::unique_ptr<Episode> episode_;
};

}  // namespace

PYBIND11_MODULE(egret_queue, module) {
  module.def("observation_size", &observation_size);
  py::class_<Queue>(module, "Queue")
      .def(py::init<const std::string&, const std::map<std::string, std::string>&, const std::optional<std::string>&,
                    std::uint64_t, std::size_t>())
      .def("jobs", &Queue::jobs)
      .def("notices", &Queue::notices)
      .def("begin", &Queue::begin)
      .def("summary", &Queue::summary)
      .def("starts", &Queue::starts)
      .def("choices", [](const Queue& queue) { return queue.episode().choices(); })
      .def("pick", [](const Queue& queue, std::size_t position) { queue.episode().pick(position); })
      .def("observation",
           [](const Queue& queue) {
             const std::vector<float>& values = queue.episode().observation();
             // As bytes, since the arrays of pybind11 before 2.12 are silently wrong under NumPy 2.
             return py::bytearray(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
           })
      .def("take_costs", [](const Queue& queue) {
        const auto [slowdown, wait, turnaround] = queue.episode().take_costs();
        return std::tuple(slowdown, wait, turnaround);
      });
}

}  // namespace egret::agent
