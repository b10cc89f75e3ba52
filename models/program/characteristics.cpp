#include "models/program/characteristics.hpp"

#include <algorithm>

#include "models/core/containers.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/presets/presets.hpp"

namespace egret::program {
namespace {

using fuzzy::crisp;

/// Work given as time is weighed at this speed, in flop/s.
constexpr double kNominalSpeed = 1e10;

/// Each factor of ten in the serial share matters equally to how wide a program can run.
double serial_level(double parallel_share) { return log_position(1 - parallel_share, 1e-4, 1); }

/// Sums over a program's subprograms. The first four are weighed by work.
struct ProgramTotals {
  double parallel = 0;
  double accelerated = 0;
  double distributed = 0;
  double usable_cores = 0;
  double work = 0;
  double bytes = 0;
  double with_inputs = 0;
};

ProgramTotals add_up(const Program& program) {
  ProgramTotals totals;
  for (const Subprogram& part : program.subprograms) {
    const double work = std::max(part.flops(kNominalSpeed), 1.0);
    totals.work += work;
    totals.parallel += work * part.parallel_share;
    totals.accelerated += work * part.accelerator_share;
    totals.distributed += part.distributed ? work : 0;
    totals.usable_cores += work * log_position(part.max_cores, 1, 1024);
    totals.bytes += part.communication;
    for (const Input& input : part.inputs) totals.bytes += input.bytes;
    totals.with_inputs += part.inputs.empty() ? 0 : 1;
  }
  return totals;
}

const std::vector<std::string> kProgramIndicators{
    "speedup",           "usable_cores", "tier_width",         "graph_parallelism", "parallel_work",
    "independent_count", "serial_work",  "serial_text",        "accelerator",       "message_passing",
    "shared_memory",     "traffic",      "linked_subprograms", "dependent_count"};

/// In the order of kProgramIndicators.
std::vector<Interval> program_indicators(const Program& program, const std::optional<SourceIndicators>& source) {
  const ProgramTotals totals = add_up(program);
  const auto share = [&](double part) { return crisp(std::clamp(part / totals.work, 0.0, 1.0)); };
  const auto told = [&](Interval SourceIndicators::* indicator, Interval otherwise) {
    return source ? *source.*indicator : otherwise;
  };
  const auto uses = [&](std::string_view name) { return std::ranges::count(program.technologies, name) > 0; };
  const Interval parallel = told(&SourceIndicators::parallel_share, share(totals.parallel));
  const Interval serial{serial_level(parallel.high), serial_level(parallel.low)};
  const bool is_graph = program.subprograms.size() > 1;
  const double width = is_graph ? static_cast<double>(tiered_form(program).width()) : 1;
  const double path = is_graph ? std::max(critical_path(program, kNominalSpeed).length, 1.0) : totals.work;
  return {{1 - serial.high, 1 - serial.low},
          share(totals.usable_cores),
          crisp(log_position(width, 1, 64)),
          crisp(log_position(totals.work / path, 1, 64)),
          parallel,
          told(&SourceIndicators::independent_loops, fuzzy::kUnknown),
          serial,
          told(&SourceIndicators::serial_code, fuzzy::kUnknown),
          share(totals.accelerated),
          share(totals.distributed),
          crisp(uses("openmp") || uses("threads") ? 1 : 0),
          crisp(log_position(totals.bytes / totals.work, 1e-6, 1)),
          crisp(totals.with_inputs / static_cast<double>(program.subprograms.size())),
          told(&SourceIndicators::dependent_loops, fuzzy::kUnknown)};
}

fuzzy::EvaluationModel load_characteristic_model(std::string_view characteristic) {
  std::string name = "program-" + std::string(characteristic) + ".json";
  std::ranges::replace(name, '_', '-');
  return fuzzy::read_evaluation_model(load_preset(name), kProgramIndicators);
}

}  // namespace

std::size_t TieredForm::width() const {
  std::size_t widest = 0;
  for (const auto& tier : tiers) widest = std::max(widest, tier.size());
  return widest;
}

TieredForm tiered_form(const Program& program) {
  const std::size_t count = program.subprograms.size();
  std::vector<std::vector<std::size_t>> successors(count);
  std::vector<std::size_t> missing(count);
  std::vector<std::size_t> tier;
  for (std::size_t i = 0; i < count; ++i) {
    for (const Input& input : program.subprograms[i].inputs) successors[input.from].push_back(i);
    missing[i] = program.subprograms[i].inputs.size();
    if (missing[i] == 0) tier.push_back(i);
  }
  TieredForm form;
  while (!tier.empty()) {
    std::vector<std::size_t> next;
    for (const std::size_t done : tier) {
      for (const std::size_t successor : successors[done]) {
        if (--missing[successor] == 0) next.push_back(successor);
      }
    }
    std::ranges::sort(next);
    form.tiers.push_back(std::move(tier));
    tier = std::move(next);
  }
  return form;
}

std::vector<std::size_t> find_cycle(const Program& program) {
  std::vector<bool> is_stuck(program.subprograms.size(), true);
  for (const auto& tier : tiered_form(program).tiers) {
    for (const std::size_t i : tier) is_stuck[i] = false;
  }
  std::size_t at = std::find(is_stuck.begin(), is_stuck.end(), true) - is_stuck.begin();
  if (at == is_stuck.size()) return {};

  // A stuck subprogram has a stuck predecessor, so walking backwards must come round.
  std::vector<std::size_t> walk;
  std::vector<bool> seen(is_stuck.size());
  while (!seen[at]) {
    seen[at] = true;
    walk.push_back(at);
    at = std::ranges::find_if(program.subprograms[at].inputs, [&](const Input& input) -> bool {
           return is_stuck[input.from];
         })->from;
  }
  walk.erase(walk.begin(), std::ranges::find(walk, at));
  std::reverse(walk.begin() + 1, walk.end());
  return walk;
}

Path critical_path(const Program& program, std::span<const double> weights) {
  std::vector<double> end(weights.size());
  std::vector<std::optional<std::size_t>> before(weights.size());
  std::optional<std::size_t> last;
  for (const auto& tier : tiered_form(program).tiers) {
    for (const std::size_t i : tier) {
      for (const Input& input : program.subprograms[i].inputs) {
        if (!before[i] || end[input.from] > end[*before[i]]) before[i] = input.from;
      }
      end[i] = (before[i] ? end[*before[i]] : 0) + weights[i];
      if (!last || end[i] >= end[*last]) last = i;
    }
  }
  Path path{.subprograms = {}, .length = last ? end[*last] : 0};
  for (; last; last = before[*last]) path.subprograms.push_back(*last);
  std::ranges::reverse(path.subprograms);
  return path;
}

Path critical_path(const Program& program, double reference_speed) {
  const auto flops = [&](const Subprogram& subprogram) { return subprogram.flops(reference_speed); };
  return critical_path(program, map_to_vector(program.subprograms, flops));
}

std::vector<double> upward_ranks(const Program& program, std::span<const double> weights, double weight_per_byte) {
  std::vector<double> ranks(weights.begin(), weights.end());
  TieredForm form = tiered_form(program);
  std::ranges::reverse(form.tiers);
  for (const auto& tier : form.tiers) {
    for (const std::size_t i : tier) {
      for (const auto& [from, bytes] : program.subprograms[i].inputs) {
        ranks[from] = std::max(ranks[from], weights[from] + bytes * weight_per_byte + ranks[i]);
      }
    }
  }
  return ranks;
}

Characteristics characterize(const Program& program, const std::optional<SourceIndicators>& source) {
  static const auto models = map_to_vector(kCharacteristicNames, load_characteristic_model);
  Characteristics characteristics;
  if (program.subprograms.empty()) return characteristics;
  const std::vector<Interval> indicators = program_indicators(program, source);
  for (std::size_t i = 0; i < models.size(); ++i) models[i].evaluate(indicators, std::span(&characteristics[i], 1));
  return characteristics;
}

}  // namespace egret::program
