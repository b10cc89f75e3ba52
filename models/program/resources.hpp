#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/neurofuzzy/classifier.hpp"
#include "models/program/sizing.hpp"

namespace egret::program {

/// The classifier's outputs: how much of each resource a subprogram should get, from 0 to 1.
inline constexpr std::array<std::string_view, 4> kResourceNames{"cores", "memory", "accelerators", "fast_network"};
using Resources = std::array<double, kResourceNames.size()>;

/// The classifier's inputs that follow the program's five characteristics. They tell its subprograms apart.
inline constexpr std::array<std::string_view, 4> kIndicatorNames{"scaling", "memory_need", "accelerator_gain",
                                                                 "traffic"};

/// Those that the description gives, or else those that follow from it.
Characteristics characteristics_of(const Program& program);

std::vector<fuzzy::Interval> classifier_inputs(const Characteristics& characteristics, const Subprogram& subprogram,
                                               double reference_speed);

/// Translates between amounts of resources and the shapes of one cluster.
class ResourceScale {
 public:
  explicit ResourceScale(const Cluster& cluster);

  Resources resources_of(Sizing shape) const;
  /// The possible shape that is nearest to `wanted`. Of classes that offer the same, `goal` takes the best.
  std::optional<Sizing> nearest_shape(const Subprogram& subprogram, const Resources& wanted, Goal goal) const;

 private:
  const Cluster& cluster_;
  std::vector<Resources> offers_;  ///< By class, from 0 for the cluster's least to 1 for its most. Without the cores.
};

/// A trained classifier for each Goal.
struct ResourceModel {
  std::string description;
  std::vector<neurofuzzy::Classifier> classifiers;

  Resources classify(std::span<const fuzzy::Interval> inputs, Goal goal) const;
};

ResourceModel read_resource_model(const JsonField& root);
std::string to_json_text(const ResourceModel& model);

}  // namespace egret::program
