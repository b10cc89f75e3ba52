#pragma once

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/core/json.hpp"
#include "models/gradient/node.hpp"
#include "sim/simgrid/gradient/gradient.hpp"

namespace egret {

/// Writes gradient.json for the report: some views of the gradient surface, and the messages of one hunt.
/// Its size depends neither on the length of the log nor on the size of the cluster.
class Recorder {
 public:
  Recorder(World& world, const ProtocolOptions& options)
      : world_(world),
        options_(options),
        cluster_(world.cluster),
        shown_nodes_(std::min(cluster_.node_count(), kMostSurfaceNodes)),
        most_frames_(
            2 * std::clamp(kMostSurfaceCells / shown_nodes_ / cluster_.class_count() / 2, 1, kMostSurfaceFrames / 2)) {}

  /// True if this is now the hunt that is traced.
  bool on_hunt(JobId job, const gradient::Quarry& quarry, NodeId home) {
    if (traced_.is_final || job != options_.traced_job.value_or(job)) return false;
    int nodes = 0;
    for (const auto [id, cores] : quarry.grant) nodes += (cores - 1) / cluster_.classes()[id].cores + 1;
    const bool is_final = options_.traced_job || (nodes >= kFewestTracedNodes && nodes <= kMostTracedNodes);
    if (is_final || traced_.hunt == 0) traced_ = {quarry.hunt, job, home, is_final, world_.now()};
    return traced_.hunt == quarry.hunt;
  }

  void on_send(const gradient::Message& message) {
    if (message.request.hunt != traced_.hunt) return;
    if (traced_.arrows.size() == kMostArrows) {
      ++traced_.left_out;
    } else {
      traced_.arrows.push_back({message.kind, message.from, message.to, world_.now()});
    }
  }

  void on_delivery(const gradient::Message& message) {
    if (message.request.hunt != traced_.hunt) return;
    // If several are under way, the earlier ones were most likely lost.
    const auto arrow = std::find_if(traced_.arrows.rbegin(), traced_.arrows.rend(), [&](const Arrow& sent) {
      return !sent.arrived && sent.kind == message.kind && sent.from == message.from && sent.to == message.to;
    });
    if (arrow != traced_.arrows.rend()) arrow->arrived = world_.now();
  }

  /// From now on, the job goes by the number `own`.
  void on_launch(gradient::HuntId hunt, gradient::HuntId own, std::span<const gradient::Node> nodes) {
    if (hunt == traced_.hunt) std::tie(traced_.hunt, traced_.launched) = std::pair(own, world_.now());
    if (launches_++ % launches_per_frame_ == 0 && options_.config.has_gradient()) add_frame(nodes);
  }

  void report(Outcome& outcome, const Json& film) const {
    const auto on_log_clock = [&](std::optional<Seconds> time) {
      return time ? Json(world_.workload().origin + *time) : Json();
    };
    Json frames = Json::array();
    for (const Frame& frame : frames_) {
      Json classes(cluster_.class_count(), Json::array());
      for (std::size_t cell = 0; cell < frame.proximities.size(); ++cell) {
        const gradient::Proximity proximity = frame.proximities[cell];
        classes[cell / shown_nodes_].push_back(proximity == gradient::kNoLightNode ? Json() : Json(proximity));
      }
      frames.push_back({{"time", on_log_clock(frame.time)}, {"proximity", std::move(classes)}});
    }
    Json messages = Json::array();
    for (const Arrow& arrow : traced_.arrows) {
      messages.push_back({{"kind", gradient::kKindNames[static_cast<std::size_t>(arrow.kind)]},
                          {"from", arrow.from},
                          {"to", arrow.to},
                          {"sent", on_log_clock(arrow.sent)},
                          {"arrived", on_log_clock(arrow.arrived)}});
    }
    Json record{{"format_version", kGradientFormatVersion},
                {"diameter", options_.config.diameter},
                {"width", gradient::torus_width(cluster_.node_count())},
                {"frames", std::move(frames)},
                {"hunt", nullptr},
                {"film", film}};
    if (traced_.hunt != 0) {
      record["hunt"] = {{"job_id", world_.workload().job_names[traced_.job]},
                        {"hunter", traced_.home},
                        {"began", on_log_clock(traced_.began)},
                        {"launched", on_log_clock(traced_.launched)},
                        {"messages", std::move(messages)},
                        {"messages_left_out", traced_.left_out}};
    }
    outcome.files["gradient.json"] = record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  }

 private:
  static constexpr int kGradientFormatVersion = 1;
  static constexpr int kMostSurfaceNodes = 4096;
  static constexpr int kMostSurfaceCells = 100000;
  static constexpr int kMostSurfaceFrames = 64;
  static constexpr std::size_t kMostArrows = 80;
  static constexpr int kFewestTracedNodes = 3;
  static constexpr int kMostTracedNodes = 8;

  struct Frame {
    Seconds time;
    std::vector<gradient::Proximity> proximities;  ///< Class after class.
  };
  struct Arrow {
    gradient::Kind kind;
    NodeId from;
    NodeId to;
    Seconds sent;
    std::optional<Seconds> arrived{};
  };
  struct TracedHunt {
    gradient::HuntId hunt = 0;
    JobId job = 0;
    NodeId home = 0;
    bool is_final = false;
    Seconds began = 0;
    std::optional<Seconds> launched{};
    std::vector<Arrow> arrows{};
    std::int64_t left_out = 0;
  };

  // When the album is full, every other frame goes, and frames are taken half as often.
  void add_frame(std::span<const gradient::Node> nodes) {
    if (frames_.size() == most_frames_) {
      for (std::size_t kept = 1; kept < most_frames_ / 2; ++kept) frames_[kept] = std::move(frames_[2 * kept]);
      frames_.resize(most_frames_ / 2);
      launches_per_frame_ *= 2;
    }
    Frame& frame = frames_.emplace_back(Frame{world_.now(), {}});
    for (ClassId id = 0; id < cluster_.class_count(); ++id) {
      for (const gradient::Node& node : nodes.first(shown_nodes_))
        frame.proximities.push_back(node.gm().status(id).proximity);
    }
  }

  World& world_;
  const ProtocolOptions& options_;
  const Cluster& cluster_;
  int shown_nodes_;
  std::size_t most_frames_;
  std::size_t launches_ = 0;
  std::size_t launches_per_frame_ = 1;
  std::vector<Frame> frames_;
  TracedHunt traced_;
};

/// An unbroken stretch of the protocol, event by event, for the report's player. Of a large cluster it records nothing.
class Film {
 public:
  Film(World& world, const ProtocolOptions& options, const std::vector<gradient::Node>& nodes)
      : world_(world), options_(options), nodes_(nodes) {}

  /// Begins anew with the nodes as they are.
  void restart() {
    is_running_ = nodes_.size() <= kMostFilmedNodes;
    if (!is_running_) return;
    steps_.clear();
    jobs_.clear();
    first_.clear();
    for (const gradient::Node& node : nodes_) first_.push_back(state_of(node));
    latest_ = first_;
  }

  void name_hunt(gradient::HuntId hunt, JobId job) {
    if (is_running_) jobs_[hunt] = job;
  }

  /// Call it before the event takes effect: what changes until the next one is put down to it.
  /// `cores` are those that a hunt needs, or that a message says a node holds for it.
  void add(std::string_view kind, NodeId from, NodeId to, gradient::HuntId hunt = 0, int cores = 0) {
    if (!is_running_) return;
    const auto job = jobs_.find(hunt);
    add_step({world_.now(), kind, from, to, job != jobs_.end() ? std::optional(job->second) : std::nullopt, cores});
  }

  /// Null if there is none.
  Json finish() {
    if (std::exchange(is_running_, false)) close_step();
    if (steps_.empty()) return {};
    const Workload& workload = world_.workload();
    Json steps = Json::array();
    for (const Step& step : steps_) {
      steps.push_back(Json::array({workload.origin + step.time, step.kind, step.from, step.to,
                                   step.job ? Json(workload.job_names[*step.job]) : Json(), step.changes, step.cores}));
    }
    return {{"torus", world_.platform.layout().torus},
            {"neighbours", options_.neighbours},
            {"nodes", first_},
            {"steps", std::move(steps)}};
  }

 private:
  static constexpr int kMostFilmedNodes = 1024;
  static constexpr int kMostFilmedClasses = 4;
  static constexpr std::size_t kMostFilmSteps = 1500;

  /// The cores reserved, then the proximity for each class.
  using NodeState = std::vector<int>;
  struct Step {
    Seconds time;
    std::string_view kind;
    NodeId from;
    NodeId to;
    std::optional<JobId> job;
    int cores;
    std::vector<std::pair<NodeId, NodeState>> changes{};
  };

  NodeState state_of(const gradient::Node& node) const {
    NodeState state{node.ledger().reserved_cores()};
    for (ClassId id = 0; id < std::min(world_.cluster.class_count(), kMostFilmedClasses); ++id) {
      const gradient::Proximity proximity = node.gm().status(id).proximity;
      state.push_back(proximity == gradient::kNoLightNode || !options_.config.has_gradient() ? -1 : proximity);
    }
    return state;
  }

  void add_step(Step step) {
    close_step();
    is_running_ = steps_.size() < kMostFilmSteps;
    if (is_running_) steps_.push_back(std::move(step));
  }

  /// A message or a tick changes one node alone.
  void close_step() {
    if (steps_.empty()) return;
    Step& step = steps_.back();
    const bool is_local = step.from != step.to || step.kind == "tick";
    for (NodeId id = is_local ? step.to : 0; id < (is_local ? step.to + 1 : std::ssize(nodes_)); ++id) {
      if (NodeState state = state_of(nodes_[id]); state != latest_[id])
        step.changes.emplace_back(id, latest_[id] = std::move(state));
    }
    if (step.kind == "tick" && step.changes.empty()) steps_.pop_back();
  }

  World& world_;
  const ProtocolOptions& options_;
  const std::vector<gradient::Node>& nodes_;
  bool is_running_ = false;
  std::vector<NodeState> first_;
  std::vector<NodeState> latest_;
  std::vector<Step> steps_;
  std::map<gradient::HuntId, JobId> jobs_;
};

}  // namespace egret
