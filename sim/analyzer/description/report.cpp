#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/fuzzy/value.hpp"
#include "models/program/characteristics.hpp"
#include "sim/analyzer/description/description.hpp"

namespace egret::analyzer {
namespace {

/// The loops of the given sources, in the order in which they were given and are written.
std::vector<LoopId> listed_loops(const Module& module) {
  std::map<std::string, std::size_t> file_order;
  std::vector<LoopId> listed;
  for (LoopId id = 0; id < module.loops.size(); ++id) {
    if (!module.loops[id].is_listed) continue;
    listed.push_back(id);
    file_order.emplace(module.loops[id].file, id);
  }
  std::ranges::sort(listed, {}, [&](LoopId id) {
    const SourceLoop& loop = module.loops[id];
    return std::tuple(file_order.at(loop.file), loop.line, loop.column, id);
  });
  return listed;
}

std::string subprogram_table(const Description& description) {
  const program::Program& program = description.program;
  const program::TieredForm form = program::tiered_form(program);
  std::size_t width = std::string_view("subprogram").size();
  for (const program::Subprogram& part : program.subprograms) width = std::max(width, part.name.size());
  std::string text =
      fmt::format("  tier  {:{}}  {:>9}  {:>9}  {:>9}  after\n", "subprogram", width, "flop", "parallel", "bytes");
  bool has_assumptions = false;
  for (std::size_t tier = 0; tier < form.height(); ++tier) {
    for (const std::size_t index : form.tiers[tier]) {
      const program::Subprogram& part = program.subprograms[index];
      const bool is_assumed = description.provenance[index].least_work != description.provenance[index].most_work;
      has_assumptions |= is_assumed;
      text += fmt::format("  {:4}  {:{}}  {:9.3g}{} {:8.2f}%  {:9.3g}", tier + 1, part.name, width, part.work,
                          is_assumed ? '?' : ' ', 100 * part.parallel_share, part.memory);
      for (const program::Input& input : part.inputs) text += "  " + program.subprograms[input.from].name;
      text += '\n';
    }
  }
  if (has_assumptions) text += "  ? marks work that the source does not tell; --json gives its range\n";
  return text + fmt::format("  height {}, width {}, critical path {:.3g} flop\n", form.height(), form.width(),
                            program::critical_path(program).length);
}

}  // namespace

std::string json_report(const Module& module, const Analysis& analysis, const Description& description) {
  Json report = program::to_json(description.program);
  for (std::size_t i = 0; i < description.provenance.size(); ++i) {
    const Provenance& origin = description.provenance[i];
    report["subprograms"][i]["analysis"] = {
        {"file", origin.file}, {"line", origin.line}, {"work_range", {origin.least_work, origin.most_work}}};
  }
  report["loops"] = Json::array();
  for (const LoopId id : listed_loops(module)) {
    const SourceLoop& loop = module.loops[id];
    report["loops"].push_back({{"file", loop.file},
                               {"line", loop.line},
                               {"column", loop.column},
                               {"function", loop.function},
                               {"independent", analysis.loops[id].is_independent()},
                               {"reason", analysis.loops[id].reason}});
  }
  return to_text(report);
}

std::string text_report(const Module& module, const Analysis& analysis, const Description& description) {
  const std::vector<LoopId> listed = listed_loops(module);
  const auto independent =
      std::ranges::count_if(listed, [&](LoopId id) { return analysis.loops[id].is_independent(); });
  std::string text = fmt::format("Loops: {} of {} independent\n", independent, listed.size());
  for (const LoopId id : listed) {
    const Verdict& verdict = analysis.loops[id];
    text += fmt::format("  {}:{}: {}: {}\n", module.loops[id].file, module.loops[id].line,
                        verdict.is_independent() ? "independent" : "not independent", verdict.reason);
  }
  const program::Program& program = description.program;
  text += "\nSubprograms\n" + subprogram_table(description);
  text += fmt::format("\nTechnologies: {}\n\nCharacteristics\n",
                      program.technologies.empty() ? "none" : fmt::to_string(fmt::join(program.technologies, ", ")));
  for (std::size_t i = 0; i < program::kCharacteristicNames.size(); ++i) {
    const fuzzy::Interval& range = program.characteristics.value()[i];
    text += fmt::format("  {:19}{}\n", program::kCharacteristicNames[i], fuzzy::to_text(range));
  }
  return text;
}

}  // namespace egret::analyzer
