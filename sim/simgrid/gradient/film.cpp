#include "sim/simgrid/gradient/film.hpp"

#include <nlohmann/json.hpp>

namespace egret {
namespace {

constexpr int kMostFilmedNodes = 1024;
constexpr int kMostFilmedClasses = 4;
constexpr std::size_t kMostFilmSteps = 1500;

}  // namespace

Film::NodeState Film::state_of(const gradient::Node& node) const {
  NodeState state{node.ledger().reserved_cores()};
  for (ClassId id = 0; id < std::min(world_.cluster.class_count(), kMostFilmedClasses); ++id) {
    const gradient::Proximity proximity = node.gm().status(id).proximity;
    state.push_back(proximity == gradient::kNoLightNode || !options_.config.has_gradient() ? -1 : proximity);
  }
  return state;
}

void Film::restart() {
  is_running_ = nodes_.size() <= kMostFilmedNodes;
  if (!is_running_) return;
  steps_.clear();
  jobs_.clear();
  first_.clear();
  for (const gradient::Node& node : nodes_) first_.push_back(state_of(node));
  latest_ = first_;
}

void Film::name_hunt(gradient::HuntId hunt, JobId job) {
  if (is_running_) jobs_[hunt] = job;
}

void Film::add_step(Step step) {
  close_step();
  is_running_ = steps_.size() < kMostFilmSteps;
  if (is_running_) steps_.push_back(std::move(step));
}

/// A message or a tick changes one node alone.
void Film::close_step() {
  if (steps_.empty()) return;
  Step& step = steps_.back();
  const bool is_local = step.from != step.to || step.kind == "tick";
  for (NodeId id = is_local ? step.to : 0; id < (is_local ? step.to + 1 : std::ssize(nodes_)); ++id) {
    if (NodeState state = state_of(nodes_[id]); state != latest_[id])
      step.changes.emplace_back(id, latest_[id] = std::move(state));
  }
  if (step.kind == "tick" && step.changes.empty()) steps_.pop_back();
}

Json Film::finish() {
  if (std::exchange(is_running_, false)) close_step();
  if (steps_.empty()) return {};
  const Workload& workload = world_.workload();
  Json steps = Json::array();
  for (const Step& step : steps_) {
    const auto job = jobs_.find(step.hunt);
    steps.push_back(Json::array({workload.origin + step.time, step.kind, step.from, step.to,
                                 job != jobs_.end() ? Json(workload.job_names[job->second]) : Json(), step.changes}));
  }
  return {{"torus", world_.platform.layout().torus},
          {"neighbours", options_.neighbours},
          {"nodes", first_},
          {"steps", std::move(steps)}};
}

}  // namespace egret
