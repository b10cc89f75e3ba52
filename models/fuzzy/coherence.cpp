#include "models/fuzzy/coherence.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "models/core/containers.hpp"
#include "models/fuzzy/json_text.hpp"

namespace egret::fuzzy {
namespace {

/// Each value's rank, less the mean rank.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return map_to_vector(values, [&](double value) {
    const auto ties = std::ranges::equal_range(sorted, value);
    return static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end())) / 2;
  });
}

void correlate(std::span<const Interval> first, std::span<const Interval> second, PairEstimate& pair) {
  constexpr std::size_t kLeastObservations = 10;
  std::vector<double> xs, ys;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i].is_unknown() || second[i].is_unknown()) continue;
    xs.push_back(first[i].middle());
    ys.push_back(second[i].middle());
  }
  pair.observations = xs.size();
  if (xs.size() < kLeastObservations) return;
  constexpr double kPlaces = 1000;  // More digits would be noise, in a file that people read.
  if (const auto found = rank_correlation(xs, ys)) pair.after = std::round(std::abs(*found) * kPlaces) / kPlaces;
}

void update_coherence(Characteristic& subset, const std::vector<std::string>& indicators,
                      std::span<const std::vector<Interval>> observations, std::vector<PairEstimate>& pairs) {
  std::vector<std::vector<Interval>> values;
  for (Characteristic& part : subset.parts) {
    update_coherence(part, indicators, observations, pairs);
    const EvaluationModel alone({part}, indicators);
    std::vector<Interval>& observed = values.emplace_back(observations.size());
    for (std::size_t i = 0; i < observed.size(); ++i) alone.evaluate(observations[i], {&observed[i], 1});
  }
  for (std::size_t first = 0; first < values.size(); ++first) {
    for (std::size_t second = first + 1; second < values.size(); ++second) {
      double& coherence = subset.coherence[first][second];
      pairs.push_back({subset.name, subset.parts[first].name, subset.parts[second].name, 0, coherence, std::nullopt});
      correlate(values[first], values[second], pairs.back());
      subset.coherence[second][first] = coherence = pairs.back().after.value_or(coherence);
    }
  }
}

std::string level_name(double level) {
  const auto named = std::ranges::find(kNamedLevels, level, &NamedLevel::value);
  return named == kNamedLevels.end() ? fmt::format("{:.3g}", level) : std::string(named->name);
}

std::string operation_text(const Merge& merge, const std::vector<std::string>& operands) {
  const std::string both = operands[merge.heavier] + ", " + operands[merge.lighter];
  if (merge.alpha == 0) return "min(" + both + ")";
  if (merge.alpha == 1) return "max(" + both + ")";
  return fmt::format("med({}; {:.3g})", both, merge.alpha);
}

/// For a subset that needs no merge.
const Characteristic& only_part(const Characteristic& subset) {
  return *std::ranges::max_element(subset.parts, {}, &Characteristic::weight);
}

/// A coherence class is a run of merges at one level, each of which takes the result of the one before.
std::string merges_text(const Characteristic& subset, const std::string& indent) {
  std::vector<std::string> names = map_to_vector(subset.parts, &Characteristic::name);
  std::string text;
  int classes = 0;
  double level = 0;
  for (const Merge& merge : plan_convolution(subset)) {
    const bool takes_last = std::max(merge.heavier, merge.lighter) + 1 == std::ssize(names);
    if (classes == 0 || merge.alpha != level || !takes_last) ++classes;
    level = merge.alpha;
    names.push_back(fmt::format("#{}", names.size() - subset.parts.size() + 1));
    const double lighter = merge.weight * merge.lighter_share;
    text += fmt::format("{}class {} ({}): {} = {}, weights {:.4g} + {:.4g}, coherence {:.3g}\n", indent, classes,
                        level_name(level), names.back(), operation_text(merge, names), merge.weight - lighter, lighter,
                        merge.coherence);
  }
  return text;
}

std::string subset_text(const Characteristic& subset, const std::string& indent) {
  if (subset.is_indicator()) return fmt::format("{}{} (an indicator)\n", indent, subset.name);
  std::string text = fmt::format("{}{} = {}\n", indent, subset.name, formula(subset));
  const std::string deeper = indent + "  ";
  if (subset.parts.size() > 2) {
    constexpr std::array kRecalculations{"weighted mean", "minimum", "maximum"};
    text += fmt::format("{}{} coherent first; coherence recalculated as the {}\n", deeper,
                        subset.procedure.strategy == Strategy::kLeastCoherentFirst ? "least" : "most",
                        kRecalculations[static_cast<int>(subset.procedure.recalculation)]);
  }
  text += merges_text(subset, deeper);
  for (const Characteristic& part : subset.parts) {
    if (part.weight == 0) {
      text += fmt::format("{}{} has weight 0 and no effect\n", deeper, part.name);
    } else if (!part.is_indicator()) {
      text += subset_text(part, deeper);
    }
  }
  return text;
}

std::string tree_json(const Characteristic& characteristic);

json_text::Members subset_members(const Characteristic& subset) {
  const std::vector<Merge> merges = plan_convolution(subset);
  if (merges.empty())
    return {{"operation", json_text::text("=")}, {"operands", json_text::list({tree_json(only_part(subset))})}};
  std::vector<std::string> trees = map_to_vector(subset.parts, tree_json);
  json_text::Members members;
  for (const Merge& merge : merges) {
    const std::string operation = merge.alpha == 0   ? "min"
                                  : merge.alpha == 1 ? "max"
                                                     : fmt::format("med {:.3g}", merge.alpha);
    members = {{"operation", json_text::text(operation)},
               {"operands", json_text::list({trees[merge.heavier], trees[merge.lighter]})}};
    trees.push_back(json_text::object({members[0], members[1], {"weight", json_text::number(merge.weight)}}));
  }
  return members;
}

std::string tree_json(const Characteristic& characteristic) {
  json_text::Members members;
  if (!characteristic.is_indicator()) members = subset_members(characteristic);
  members.emplace_back("name", json_text::text(characteristic.name));
  members.emplace_back("weight", json_text::number(characteristic.weight));
  return json_text::object(members);
}

}  // namespace

std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const auto product = [](const auto& left, const auto& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  const double spread = std::sqrt(product(x, x) * product(y, y));
  if (spread == 0) return std::nullopt;
  return product(x, y) / spread;
}

CoherenceEstimate estimate_coherence(const EvaluationModel& model,
                                     std::span<const std::vector<Interval>> observations) {
  std::vector<PairEstimate> pairs;
  std::vector<Characteristic> characteristics = model.characteristics();
  for (Characteristic& subset : characteristics) update_coherence(subset, model.indicators(), observations, pairs);
  return {{std::move(characteristics), model.indicators(), model.description()}, std::move(pairs)};
}

std::string formula(const Characteristic& subset) {
  if (subset.is_indicator()) return subset.name;
  std::vector<std::string> operands = map_to_vector(subset.parts, &Characteristic::name);
  for (const Merge& merge : plan_convolution(subset)) operands.push_back(operation_text(merge, operands));
  return operands.size() == subset.parts.size() ? only_part(subset).name : operands.back();
}

std::string describe(const EvaluationModel& model) {
  std::string text;
  for (const Characteristic& characteristic : model.characteristics()) text += subset_text(characteristic, "  ");
  return "Convolution structure (a merge leans towards its heavier operand, the first)\n" + text;
}

std::string structure_json_text(const EvaluationModel& model) {
  return json_text::list(map_to_vector(model.characteristics(), tree_json));
}

}  // namespace egret::fuzzy
