// egret_queue: episodes of models/agent for scripts/egret/gym.py, in the calling process and with no SimGrid.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "models/agent/episode.hpp"
#include "sim/output/metrics.hpp"
#include "sim/system/installation.hpp"
#include "sim/workload/transform/selection.hpp"
#include "sim/world/world.hpp"

namespace egret::agent {
namespace {

namespace py = pybind11;

/// A log in its world, and the episode under way.
class Queue {
 public:
  Queue(const std::string& workload, const std::optional<std::string>& platform,
        const std::map<std::string, std::string>& assignments, std::uint64_t seed, std::size_t window,
        const std::vector<std::string>& decides)
      : spec_{.workload = workload, .platform = platform, .policy = "agent", .seed = seed},
        role_(Role::of(window, decides)) {
    for (const auto& [name, text] : assignments) spec_.settings.set(name, text);
    spec_.find_inputs(find_input);
    whole_ = load_inputs(spec_, make_platform);
    if (whole_.workload.programs || whole_.platform->runs_tasks()) {
      throw InputError("{}: programs, parallel tasks and communication need SimGrid; give the environment a plain log",
                       workload);
    }
    assemble(0, jobs());
    notices_ = part_.workload.notices;
    for (const std::string& name : spec_.settings.unread()) notices_.push_back(unread_notice(name));
    episode_.reset();
  }

  std::size_t observation_size() const { return role_.observation_size(); }
  std::size_t jobs() const { return whole_.workload.jobs.size(); }
  const std::vector<std::string>& notices() const { return notices_; }

  void begin(std::size_t first, std::size_t count) {
    assemble(first, count);
    episode_->begin(*world_);
  }

  Episode& episode() {
    if (!episode_) throw InputError("there is no episode yet; call reset()");
    return *episode_;
  }

  std::string summary() {
    return summarize(part_.workload, world_->cluster, outcome()).dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  /// Of the jobs that have started, by name and on the log's clock.
  py::dict starts() {
    const Workload& workload = part_.workload;
    const std::vector<JobRecord>& records = outcome().records;
    py::dict found;
    for (JobId job = 0; job < workload.jobs.size(); ++job) {
      if (records[job].attempts > 0) found[py::str(workload.job_names[job])] = workload.origin + records[job].start;
    }
    return found;
  }

 private:
  void assemble(std::size_t first, std::size_t count) {
    episode_.emplace();
    world_.reset();
    finished_.reset();
    part_ = whole_;
    keep_jobs(part_.workload, first, first + count);
    world_.emplace(spec_, part_, known_policy(spec_.policy).traits);
    add_logged_execution(*world_);
    world_->assemble();
    world_->adopt([&](PolicyContext& context) { return make_policy(context, role_, episode_->chooser()); });
  }

  const Outcome& outcome() {
    if (episode().choice().count > 0) return world_->outcome();
    if (!finished_) finished_ = world_->finish();
    return *finished_;
  }

  RunSpec spec_;
  Role role_;
  Inputs whole_;
  std::vector<std::string> notices_;
  Inputs part_;
  std::optional<World> world_;
  std::optional<Episode> episode_;
  std::optional<Outcome> finished_;
};

}  // namespace

PYBIND11_MODULE(egret_queue, module) {
  module.def("is_xml", [](const std::string& platform) {
    return PlatformFile::read(find_input(platform)).format == PlatformFile::Format::kXml;
  });
  py::class_<Queue>(module, "Queue")
      .def(py::init<const std::string&, const std::optional<std::string>&, const std::map<std::string, std::string>&,
                    std::uint64_t, std::size_t, const std::vector<std::string>&>())
      .def("observation_size", &Queue::observation_size)
      .def("jobs", &Queue::jobs)
      .def("notices", &Queue::notices)
      .def("begin", &Queue::begin)
      .def("summary", &Queue::summary)
      .def("starts", &Queue::starts)
      .def("choices", [](Queue& queue) { return queue.episode().choice().count; })
      .def("question",
           [](Queue& queue) { return kQuestionNames[static_cast<std::size_t>(queue.episode().choice().question)]; })
      .def("pick", [](Queue& queue, std::size_t position) { queue.episode().pick(position); })
      .def("observation",
           [](Queue& queue) {
             const std::vector<float>& values = queue.episode().choice().observation;
             // As bytes, since the arrays of pybind11 before 2.12 are silently wrong under NumPy 2.
             return py::bytearray(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
           })
      .def("take_costs", [](Queue& queue) {
        const auto [slowdown, wait, turnaround] = queue.episode().take_costs();
        return std::tuple(slowdown, wait, turnaround);
      });
}

}  // namespace egret::agent
