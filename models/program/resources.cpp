#include "models/program/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/core/containers.hpp"
#include "models/fuzzy/json_text.hpp"
#include "models/program/characteristics.hpp"

namespace egret::program {
namespace {

constexpr int kResourceModelVersion = 1;

/// Positions in Resources, as in kResourceNames.
enum ResourceIndex { kCores, kMemory, kAccelerators, kFastNetwork };

/// 0 for one core, 0.5 for one node, and from 0.8 to 1 for more nodes up to the whole class. The gap is there because
/// leaving the node can cost far more than any other step.
double width_position(int cores, const NodeClass& nodes) {
  if (cores <= nodes.cores) return 0.5 * log_position(cores, 1, nodes.cores);
  return 0.8 + 0.2 * log_position(cores, nodes.cores, nodes.total_cores());
}

/// What a class has of each resource but the cores.
Resources amounts_of(const NodeClass& nodes) {
  Resources amounts{};
  amounts[kMemory] = nodes.memory ? static_cast<double>(*nodes.memory) / nodes.cores : kMaxBytes;
  amounts[kAccelerators] = nodes.accelerators * nodes.accelerator_speed / nodes.cores;
  amounts[kFastNetwork] = nodes.bandwidth;
  return amounts;
}

void check_classifier_names(const JsonField& field, const neurofuzzy::Architecture& architecture) {
  std::vector<std::string_view> inputs(kCharacteristicNames.begin(), kCharacteristicNames.end());
  inputs.insert(inputs.end(), kIndicatorNames.begin(), kIndicatorNames.end());
  if (!std::ranges::equal(architecture.inputs, inputs, {}, &neurofuzzy::Input::name)) {
    field.fail(fmt::format("its inputs must be, in this order: {}", fmt::join(inputs, ", ")));
  }
  if (!std::ranges::equal(architecture.outputs, kResourceNames)) {
    field.fail(fmt::format("its outputs must be, in this order: {}", fmt::join(kResourceNames, ", ")));
  }
}

}  // namespace

Characteristics characteristics_of(const Program& program) {
  return program.characteristics ? *program.characteristics : characterize(program);
}

std::vector<fuzzy::Interval> classifier_inputs(const Characteristics& characteristics, const Subprogram& subprogram,
                                               double reference_speed) {
  std::vector<fuzzy::Interval> inputs(characteristics.begin(), characteristics.end());
  const double bytes_per_flop = subprogram.communication / std::max(1.0, subprogram.flops(reference_speed));
  const double serial_share = std::max(1 - subprogram.parallel_share, 1e-9);
  const double host_share = std::max(1 - subprogram.parallel_share * subprogram.accelerator_share, 1e-9);
  inputs.push_back(fuzzy::crisp(log_position(1 / serial_share, 1, 1e4)));
  inputs.push_back(fuzzy::crisp(log_position(subprogram.memory, 1e9, 1e12)));
  inputs.push_back(fuzzy::crisp(log_position(1 / host_share, 1, 1e2)));
  // What cannot leave its node is taken as too talkative to spread.
  inputs.push_back(fuzzy::crisp(subprogram.distributed ? log_position(bytes_per_flop, 1e-5, 1) : 1));
  return inputs;
}

ResourceScale::ResourceScale(const Cluster& cluster) : cluster_(cluster), offers_(cluster.class_count()) {
  for (const ResourceIndex resource : {kMemory, kAccelerators, kFastNetwork}) {
    const auto amount = [&](const NodeClass& nodes) { return std::max(1.0, amounts_of(nodes)[resource]); };
    const std::vector<double> amounts = map_to_vector(cluster.classes(), amount);
    const auto [least, most] = std::ranges::minmax(amounts);
    for (std::size_t id = 0; id < amounts.size(); ++id) offers_[id][resource] = log_position(amounts[id], least, most);
  }
}

Resources ResourceScale::resources_of(Sizing shape) const {
  Resources resources = offers_[shape.node_class];
  resources[kCores] = width_position(shape.cores, cluster_.classes()[shape.node_class]);
  return resources;
}

std::optional<Sizing> ResourceScale::nearest_shape(const Subprogram& subprogram, const Resources& wanted,
                                                   Goal goal) const {
  std::optional<Sizing> nearest;
  std::pair<double, double> least{kNever, kNever};  // the distance, then what the goal counts
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const std::vector<int> ladder = width_ladder(subprogram, cluster_.classes()[id]);
    if (ladder.empty()) continue;
    const Sizing shape{id, std::ranges::min(ladder, {}, [&](int cores) {
                         return std::abs(width_position(cores, cluster_.classes()[id]) - wanted[kCores]);
                       })};
    std::pair<double, double> key{0, spent(estimate(subprogram, cluster_, shape), goal)};
    for (std::size_t i = kMemory; i < wanted.size(); ++i)
      key.first += (offers_[id][i] - wanted[i]) * (offers_[id][i] - wanted[i]);
    if (key >= least) continue;
    least = key;
    nearest = shape;
  }
  return nearest;
}

Resources ResourceModel::classify(std::span<const fuzzy::Interval> inputs, Goal goal) const {
  Resources resources{};
  classifiers[static_cast<std::size_t>(goal)].predict(inputs, resources);
  return resources;
}

ResourceModel read_resource_model(const JsonField& root) {
  root.expect_format(kResourceModelVersion);
  const JsonField classifiers = root.at("classifiers");
  root.allow_keys({"format_version", "description", "classifiers"});
  classifiers.allow_keys({kGoalNames.begin(), kGoalNames.end()});
  ResourceModel model;
  if (const auto description = root.find("description")) model.description = description->text();
  for (const std::string_view goal : kGoalNames) {
    model.classifiers.push_back(neurofuzzy::read_classifier(classifiers.at(goal)));
    check_classifier_names(classifiers.at(goal), model.classifiers.back().architecture());
  }
  return model;
}

std::string to_json_text(const ResourceModel& model) {
  std::vector<std::string> members;
  members.reserve(kGoalNames.size());
  for (std::size_t goal = 0; goal < kGoalNames.size(); ++goal) {
    members.push_back(fmt::format("\"{}\": {}", kGoalNames[goal], neurofuzzy::to_json_text(model.classifiers[goal])));
  }
  return fmt::format("{{\"format_version\": {},\n\"description\": {},\n\"classifiers\": {{\n{}\n}}}}\n",
                     kResourceModelVersion, fuzzy::json_text::text(model.description), fmt::join(members, ",\n"));
}

}  // namespace egret::program
