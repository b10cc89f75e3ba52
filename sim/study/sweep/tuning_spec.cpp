#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/policies/registry.hpp"
#include "sim/study/sweep/common_speed.hpp"
#include "sim/study/sweep/sweep_spec.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostTunedCases = 1000;
constexpr int kMostOfACount = 10'000;

std::vector<RunSpec> tuned_cases(const SweepSpec& spec) {
  if (spec.size() > kMostTunedCases) spec.root().fail(fmt::format("more than {} cases; keep fewer", kMostTunedCases));
  std::vector<RunSpec> cases;
  for (std::size_t index = 0; index < spec.size(); ++index) {
    const RunSpec& run = cases.emplace_back(spec.run(index));
    if (run.seed != cases.front().seed)
      spec.root().fail(R"(give one seed, and the number of "seeds" under "training")");
    if (run.settings.peek("workload.from_percent") || run.settings.peek("workload.to_percent"))
      spec.root().fail(R"(give the parts of the log under "training" and "validation", and not under "set")");
  }
  return cases;
}

/// A name is a parameter's, or stands in braces in the text of a setting.
Json read_range(const std::string& name, const JsonField& field, const std::vector<RunSpec>& cases) {
  field.allow_keys({"from", "to", "start", "scale"});
  const auto holds_name = [&](const auto& setting) {
    return to_text(setting.second).find('{' + name + '}') != std::string::npos;
  };
  const bool is_in_text = std::ranges::any_of(
      cases, [&](const RunSpec& run) { return std::ranges::any_of(run.settings.given(), holds_name); });
  double least = -JsonField::kLargest;
  double most = JsonField::kLargest;
  bool is_integer = false;
  if (!is_in_text) {
    const ParameterInfo& parameter = *blaming(field, [&] { return &find_parameter(name); });
    is_integer = std::holds_alternative<std::int64_t>(parameter.type);
    if (!is_integer && !std::holds_alternative<double>(parameter.type))
      field.fail(R"(it is no number; for a number in its text, set it to a text with "{x}" and search "x")");
    if (name.starts_with("workload.")) field.fail("it changes the jobs, so no two values can be compared; sweep it");
    if (std::ranges::any_of(cases, [&](const RunSpec& run) { return run.settings.given().contains(name); }))
      field.fail(R"(it is also under "set"; give that value here as "start")");
    least = parameter.min;
    most = parameter.max;
  }
  const auto value = [&](const char* key, double low, double high) {
    return is_integer ? Json(field.at(key).integer(std::llround(low), std::llround(high)))
                      : Json(field.at(key).number(low, high));
  };
  const bool is_log = field.find("scale") && field.at("scale").choice({"linear", "log"}) == 1;
  Json range{
      {"name", name},     {"from", value("from", least, most)}, {"to", value("to", least, most)}, {"start", nullptr},
      {"is_log", is_log}, {"is_integer", is_integer},           {"is_in_text", is_in_text}};
  if (range["to"] <= range["from"]) field.at("to").fail(R"(it must be above "from")");
  if (is_log && range["from"] <= 0) field.at("from").fail("it must be above 0 on a log scale");
  if (is_in_text || field.find("start")) range["start"] = value("start", range["from"], range["to"]);
  return range;
}

Json read_limit(const std::string& metric, const JsonField& field) {
  field.allow_keys({"at_most", "at_least", "of_baseline"});
  const bool is_upper = field.find("at_most").has_value();
  if (is_upper == field.find("at_least").has_value()) field.fail(R"(give either "at_most" or "at_least")");
  return {{"metric", metric},
          {"bound", field.at(is_upper ? "at_most" : "at_least").positive_number()},
          {"is_upper", is_upper},
          {"is_ratio", field.flag("of_baseline")}};
}

Json read_part(const std::optional<JsonField>& field, double from, double to, int windows) {
  if (!field) return {{"from", from}, {"to", to}, {"windows", windows}, {"seeds", 1}};
  field->allow_keys({"from_percent", "to_percent", "windows", "seeds"});
  if (const auto given = field->find("from_percent")) from = given->number(0, 100);
  if (const auto given = field->find("to_percent")) to = given->number(0, 100);
  if (to <= from) field->fail(fmt::format("from {}% to {}% there are no jobs; widen it", from, to));
  return {{"from", from},
          {"to", to},
          {"windows", field->integer_or("windows", field->find("seeds") ? 1 : windows, 1, kMostOfACount)},
          {"seeds", field->integer_or("seeds", 1, 1, kMostOfACount)}};
}

/// A case with each searched number at the "from", the "to" or the "start" of its range.
RunSpec searched_at(RunSpec run, const Json& ranges, const char* place) {
  for (const Json& range : ranges) {
    if (range[place].is_null()) continue;
    const std::string name = range["name"];
    const std::string number = fmt::to_string(range[place].get<double>());
    if (range["is_in_text"] == false) run.settings.set(name, number);
    for (const auto& [key, value] : run.settings.given()) {
      if (key.starts_with("platform."))
        run.settings.set(key, boost::replace_all_copy(to_text(value), '{' + name + '}', number));
    }
  }
  return run;
}

/// Each generation is a sweep of its own, so the speed is fixed for them all, over the platforms that the search
/// reaches.
void fix_reference_speed(const std::vector<RunSpec>& cases, Json& plan) {
  constexpr std::array kPlaces{"from", "to", "start"};
  const CommonSpeed common(cases.size() * kPlaces.size(), [&](std::size_t index) {
    return searched_at(cases[index / kPlaces.size()], plan["search"], kPlaces.at(index % kPlaces.size()));
  });
  if (!common.speed()) return;
  plan["notice"] = common.notice();
  for (Json& one : plan["cases"]) one["set"].emplace(CommonSpeed::kParameter, *common.speed());
}

}  // namespace

Json read_tuning_plan(const std::filesystem::path& file) {
  const SweepSpec spec(file, {"search", "minimize", "maximize", "limits", "baseline", "training", "validation",
                              "generations", "population"});
  const JsonField& root = spec.root();
  const std::vector<RunSpec> cases = tuned_cases(spec);
  const auto goal = root.find("maximize") ? root.find("maximize") : root.find("minimize");
  if (root.find("maximize") && root.find("minimize"))
    goal->fail(R"(there is "minimize" too; make one of them a limit)");
  const std::vector<std::string> policies = map_to_vector(policy_registry(), &PolicyEntry::name);
  const std::string baseline =
      root.find("baseline") ? policies[root.at("baseline").choice(policies)] : RunSpec().policy;
  Json plan{{"cases", Json::parse(sweep_spec_text(cases))["cases"]},
            {"search", Json::array()},
            {"metric", goal ? goal->text() : "mean_bounded_slowdown"},
            {"maximizes", root.find("maximize").has_value()},
            {"limits", Json::array()},
            {"baseline", baseline},
            {"training", read_part(root.find("training"), 0, 50, 4)},
            {"generations", root.integer_or("generations", 20, 1, kMostOfACount)},
            {"population", root.integer_or("population", 12, 4, kMostOfACount)}};
  const double split = plan["training"]["to"];
  if (split == 100) root.at("training").fail("it leaves no later jobs to validate on; end it below 100");
  plan["validation"] = read_part(root.find("validation"), split, 100, 8);
  if (plan["validation"]["from"] < split)
    root.at("validation").fail(fmt::format("it must come after the training; begin it at {} or later", split));
  for (const auto& [name, field] : root.at("search").members())
    plan["search"].push_back(read_range(name, field, cases));
  if (plan["search"].empty()) root.at("search").fail("there is nothing to search; name a parameter");
  for (const auto& [metric, field] : root.members("limits")) plan["limits"].push_back(read_limit(metric, field));
  fix_reference_speed(cases, plan);
  return plan;
}

}  // namespace egret
