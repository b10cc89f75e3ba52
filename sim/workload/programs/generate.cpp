#include <fmt/core.h>

#include <boost/random/discrete_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"
#include "sim/workload/programs/load.hpp"

namespace egret {
namespace {

/// A family of programs. Pairs are the ends of log-uniform ranges.
struct ProgramFamily {
  const char* name;
  std::vector<std::string> technologies;
  double weight;
  std::pair<double, double> work;          ///< Flop, of a typical subprogram.
  std::pair<double, double> serial_share;  ///< Of a subprogram's work.
  bool distributed = false;
  bool accelerated = false;
};

const std::vector<ProgramFamily> kProgramFamilies{
    {"serial", {}, 1, {2e11, 1e13}, {1, 1}},
    {"threaded", {"openmp"}, 3, {1e12, 1e14}, {2e-3, 0.3}},
    {"distributed", {"mpi"}, 4, {3e12, 5e14}, {2e-4, 0.05}, true},
    {"accelerated", {"cuda"}, 1.5, {3e12, 5e14}, {5e-4, 0.05}, false, true},
    {"hybrid", {"mpi", "cuda"}, 0.5, {1e13, 1e15}, {2e-4, 0.01}, true, true}};

/// Three digits, which keeps the files short and the same with every mathematics library.
double three_digits(double value) { return std::stod(fmt::format("{:.2e}", value)); }

double draw_log_uniform(Random& random, std::pair<double, double> range) {
  const double position = boost::random::uniform_real_distribution<>()(random);
  return three_digits(range.first * std::pow(range.second / range.first, position));
}

int draw_between(Random& random, int low, int high) {
  return boost::random::uniform_int_distribution<>(low, high)(random);
}

program::Subprogram draw_subprogram(Random& random, const ProgramFamily& family, double typical_work) {
  program::Subprogram subprogram;
  subprogram.work = draw_log_uniform(random, {typical_work / 3, typical_work * 3});
  subprogram.parallel_share = 1 - draw_log_uniform(random, family.serial_share);
  subprogram.memory = draw_log_uniform(random, {2e8, 2e11});
  subprogram.distributed = family.distributed;
  if (subprogram.parallel_share == 0) subprogram.max_cores = 1;
  if (family.distributed)
    subprogram.communication = three_digits(subprogram.work * draw_log_uniform(random, {1e-5, 3e-2}));
  if (family.accelerated) subprogram.accelerator_share = 1 - draw_log_uniform(random, {2e-3, 0.5});
  return subprogram;
}

}  // namespace

program::Program random_program(Random& random) {
  const std::vector<double> weights = map_to_vector(kProgramFamilies, &ProgramFamily::weight);
  const ProgramFamily& family = kProgramFamilies[boost::random::discrete_distribution<>(weights)(random)];
  const double typical_work = draw_log_uniform(random, family.work);
  const int widest_tier = draw_between(random, 1, 4);

  program::Program drawn{.name = family.name, .technologies = family.technologies};
  int tier_above = 0;
  for (int tier = 1, height = draw_between(random, 1, 4); tier <= height; ++tier) {
    const auto tier_begin = static_cast<int>(drawn.subprograms.size());
    for (int place = 1, width = draw_between(random, 1, widest_tier); place <= width; ++place) {
      program::Subprogram subprogram = draw_subprogram(random, family, typical_work);
      subprogram.name = fmt::format("step{}{}", tier, static_cast<char>('a' + place - 1));
      const int certain = tier > 1 ? draw_between(random, tier_above, tier_begin - 1) : 0;
      for (int from = tier_above; from < tier_begin; ++from) {
        if (from != certain && draw_between(random, 0, 1) == 0) continue;
        subprogram.inputs.push_back({static_cast<std::size_t>(from), draw_log_uniform(random, {1e6, 1e10})});
      }
      drawn.subprograms.push_back(std::move(subprogram));
    }
    tier_above = tier_begin;
  }
  return drawn;
}

std::string generate_programs(int count, Seconds mean_gap, std::uint64_t seed) {
  Random programs = make_random(seed, "programs");
  Random arrivals = make_random(seed, "program arrivals");
  std::string text = "{\"format_version\": 1, \"programs\": [\n";
  Seconds submit = 0;
  for (int number = 1; number <= count; ++number) {
    Json description = program::to_json(random_program(programs));
    description.erase("tiered_form");
    const Json entry{{"submit", std::round(submit)}, {"description", std::move(description)}};
    text += entry.dump() + (number < count ? ",\n" : "\n");
    submit += mean_gap * boost::random::exponential_distribution<>()(arrivals);
  }
  return text + "]}\n";
}

}  // namespace egret
