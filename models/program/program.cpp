#include "models/program/program.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/program/characteristics.hpp"

namespace egret::program {
namespace {

constexpr int kDescriptionVersion = 1;

struct NumericKey {
  const char* name;
  double Subprogram::* member;
  double max;
};

constexpr std::array<NumericKey, 6> kNumericKeys{{{"work", &Subprogram::work, kMaxWork},
                                                  {"core_seconds", &Subprogram::core_seconds, kMaxTime},
                                                  {"parallel_share", &Subprogram::parallel_share, 1},
                                                  {"accelerator_share", &Subprogram::accelerator_share, 1},
                                                  {"memory", &Subprogram::memory, kMaxBytes},
                                                  {"communication", &Subprogram::communication, kMaxBytes}}};

/// `cores` alone makes a subprogram rigid.
void read_widths(const JsonField& field, Subprogram& subprogram) {
  const auto least = field.find("min_cores");
  const auto most = field.find("max_cores");
  if (least) subprogram.min_cores = static_cast<int>(least->integer(1, kMaxCores));
  if (most) subprogram.max_cores = static_cast<int>(most->integer(subprogram.min_cores, kMaxCores));
  if (const auto cores = field.find("cores")) {
    subprogram.cores = static_cast<int>(cores->integer(subprogram.min_cores, subprogram.max_cores));
    if (!least && !most) subprogram.min_cores = subprogram.max_cores = *subprogram.cores;
  }
}

/// A list of names, or an object that gives the bytes that come from each.
std::vector<Input> read_inputs(const JsonField& after, const SubprogramNames& names, std::string_view asker) {
  std::vector<Input> inputs;
  if (after.is_object()) {
    for (const auto& [name, bytes] : after.members())
      inputs.push_back({names.find(name, after, asker), bytes.number(0, kMaxBytes)});
  } else {
    for (const JsonField& name : after.items()) inputs.push_back({names.find(name.text(), after, asker), 0});
  }
  return inputs;
}

Subprogram read_subprogram(const JsonField& field, const SubprogramNames& names) {
  field.allow_keys({"name", "work", "core_seconds", "parallel_share", "accelerator_share", "memory", "communication",
                    "distributed", "cores", "min_cores", "max_cores", "limit", "after", "analysis"});
  if (!field.find("work") && !field.find("core_seconds")) field.fail("give its 'work' in flop, or its 'core_seconds'");
  Subprogram subprogram{.name = field.at("name").text()};
  for (const NumericKey& key : kNumericKeys) {
    if (const auto value = field.find(key.name)) subprogram.*key.member = value->number(0, key.max);
  }
  read_widths(field, subprogram);
  if (!field.find("parallel_share") && subprogram.cores.value_or(subprogram.min_cores) > 1) {
    field.fail("it asks for several cores, so give its 'parallel_share': 1 if all of its work is shared between them");
  }
  if (const auto distributed = field.find("distributed")) subprogram.distributed = distributed->boolean();
  if (const auto limit = field.find("limit")) subprogram.limit = limit->positive_number(kMaxTime);
  if (const auto after = field.find("after")) subprogram.inputs = read_inputs(*after, names, subprogram.name);
  return subprogram;
}

Interval read_unit_range(const JsonField& field) {
  if (field.is_number()) return {field.number(0, 1), field.number(0, 1)};
  const std::vector<JsonField> ends = field.items();
  if (ends.size() != 2) field.fail("expected a number, or an interval such as [0.2, 0.6]");
  const double low = ends[0].number(0, 1);
  return {low, ends[1].number(low, 1)};
}

Characteristics read_characteristic_ranges(const JsonField& field) {
  field.allow_keys({kCharacteristicNames.begin(), kCharacteristicNames.end()});
  Characteristics ranges;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const auto range = field.find(kCharacteristicNames[i])) ranges[i] = read_unit_range(*range);
  }
  return ranges;
}

Json subprogram_json(const Subprogram& subprogram, const Program& program) {
  Json json{{"name", subprogram.name}};
  if (subprogram.core_seconds == 0) json["work"] = subprogram.work;
  for (const NumericKey& key : kNumericKeys) {
    if (subprogram.*key.member != 0) json[key.name] = subprogram.*key.member;
  }
  json["parallel_share"] = subprogram.parallel_share;
  if (subprogram.distributed) json["distributed"] = true;
  if (subprogram.cores) json["cores"] = *subprogram.cores;
  if (subprogram.cores || subprogram.min_cores > 1) json["min_cores"] = subprogram.min_cores;
  if (subprogram.max_cores < kMaxCores) json["max_cores"] = subprogram.max_cores;
  if (subprogram.limit) json["limit"] = *subprogram.limit;
  for (const auto& [from, bytes] : subprogram.inputs) {
    Json& total = json["after"][program.subprograms[from].name];
    total = bytes + (total.is_null() ? 0 : total.get<double>());
  }
  return json;
}

Json tiered_form_json(const Program& program) {
  const auto names = [&](const std::vector<std::size_t>& indices) {
    return map_to_vector(indices, [&](std::size_t i) { return program.subprograms[i].name; });
  };
  const TieredForm form = tiered_form(program);
  Json json{{"height", form.height()}, {"width", form.width()}};
  json["critical_path"] = names(critical_path(program).subprograms);
  for (const auto& tier : form.tiers) json["tiers"].push_back(names(tier));
  return json;
}

}  // namespace

const std::string& SubprogramNames::add(const JsonField& name) {
  if (name.text().empty()) name.fail("the name is empty; give it one");
  if (!indices_.emplace(name.text(), indices_.size()).second) {
    name.fail(fmt::format("{} names two subprograms; rename one", quote(name.text())));
  }
  return name.text();
}

std::size_t SubprogramNames::find(const std::string& name, const JsonField& where, std::string_view asker) const {
  if (const auto found = indices_.find(name); found != indices_.end()) return found->second;
  where.fail(fmt::format("{} names {}, but there is no such subprogram; add it, or correct the name",
                         asker.empty() ? "it" : quote(asker), quote(name)));
}

void check_graph(const Program& program, const JsonField& where) {
  if (program.subprograms.empty()) where.fail("the list is empty; a program needs at least one subprogram");
  const std::vector<std::size_t> cycle = find_cycle(program);
  if (cycle.empty()) return;
  constexpr std::size_t kShown = 12;
  std::string chain;
  for (std::size_t i = 0; i < std::min(cycle.size(), kShown); ++i)
    chain += quote(program.subprograms[cycle[i]].name) + " -> ";
  if (cycle.size() > kShown) chain += "... -> ";
  where.fail(fmt::format("the dependencies form a cycle, {}{}; remove one of them", chain,
                         quote(program.subprograms[cycle.front()].name)));
}

Program read_program(const JsonField& description, const std::string& default_name) {
  description.expect_format(kDescriptionVersion, {"name", "subprograms", "technologies", "characteristics",
                                                  "tiered_form", "loops", "analysis"});
  Program program{.name = description.text_or("name", default_name)};

  const JsonField list = description.at("subprograms");
  const std::vector<JsonField> fields = list.items();
  SubprogramNames names;
  for (const JsonField& field : fields) names.add(field.at("name"));
  for (const JsonField& field : fields) program.subprograms.push_back(read_subprogram(field, names));
  check_graph(program, list);

  const std::vector<std::string> known{"openmp", "mpi", "threads", "cuda", "opencl", "openacc"};
  for (const JsonField& item : description.items("technologies"))
    program.technologies.push_back(known[item.choice(known)]);
  if (const auto ranges = description.find("characteristics"))
    program.characteristics = read_characteristic_ranges(*ranges);
  return program;
}

Json to_json(const Program& program) {
  Json json{{"format_version", kDescriptionVersion}, {"name", program.name}, {"technologies", program.technologies}};
  json["subprograms"] = Json::array();
  for (const Subprogram& subprogram : program.subprograms)
    json["subprograms"].push_back(subprogram_json(subprogram, program));
  json["tiered_form"] = tiered_form_json(program);
  for (std::size_t i = 0; program.characteristics && i < kCharacteristicNames.size(); ++i) {
    const Interval& range = (*program.characteristics)[i];
    json["characteristics"][std::string(kCharacteristicNames[i])] = {range.low, range.high};
  }
  return json;
}

}  // namespace egret::program
