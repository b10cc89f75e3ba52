#include "sim/study/sweep/sweep_spec.hpp"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/policies/policy_context.hpp"
#include "sim/run/summary_table.hpp"
#include "sim/run/variant.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/system/installation.hpp"
#include "sim/workload/load.hpp"

namespace egret {
namespace {

const ParameterInfo kSeedSyntax{"seed", "", "", std::int64_t{}, std::nullopt, 0, 0x1p53, {}, false};

bool names_a_file(const std::string& key, std::string_view value) {
  return key == "workload" || key == "platform" || (!is_run_flag(key) && find_parameter(key).names_file(value));
}

void assign_key(RunSpec& spec, const std::string& key, const std::string& value) {
  if (key == "workload") {
    spec.workload = value;
  } else if (key == "platform") {
    spec.platform = value;
  } else if (key == "policy") {
    Variant::parse(value).apply_to(spec);
  } else if (key == "placement") {
    spec.placement = value;
  } else if (key == "seed") {
    spec.seed = std::get<std::int64_t>(kSeedSyntax.parse(value));
  } else {
    spec.settings.set(key, value);
  }
}

/// A tuning will put a number in the place of each "{name}". One of the same length keeps a mistake's position.
void check_formula(std::string text) {
  static const std::regex kPlaceholder(R"(\{\w+\})");
  for (std::smatch found; std::regex_search(text, found, kPlaceholder);)
    text.replace(found.position(), found.length(), found.length(), '1');
  read_formula(text);
}

struct WrittenValue {
  JsonField field;
  std::optional<std::string> text;
};

void add_range_values(const JsonField& range, std::vector<WrittenValue>& values) {
  range.allow_keys({"from", "to", "step"});
  const double first = range.at("from").number();
  const double step = range.find("step") ? range.at("step").positive_number() : 1;
  const double steps = std::floor((range.at("to").number(first) - first) / step + 1e-9);
  if (steps >= SweepSpec::kMaxRuns) range.fail(fmt::format("more than {} values; narrow it", SweepSpec::kMaxRuns));
  // Fifteen digits make 0.1 + 2 * 0.1 the 0.3 that a user would type.
  for (int i = 0; i <= steps; ++i) values.push_back({range, fmt::format("{:.15g}", first + i * step)});
}

std::vector<WrittenValue> written_values(const JsonField& field) {
  std::vector<WrittenValue> values;
  for (const JsonField& item : field.is_array() ? field.items() : std::vector{field}) {
    if (item.is_array()) item.fail("expected a value, found a list within a list; values that go together are 'cases'");
    if (item.is_object()) {
      add_range_values(item, values);
    } else if (item.is_null()) {
      values.push_back({item, std::nullopt});
    } else {
      values.push_back({item, item.is_text() ? item.text() : item.raw().dump()});
    }
  }
  if (values.empty()) field.fail("the list is empty, so nothing would run; give it a value or remove the key");
  return values;
}

/// The flags and parameters that an object of the spec gives, over those of `fields`.
void gather_fields(const JsonField& object, std::map<std::string, JsonField>& fields) {
  for (const std::string& flag : kRunFlags) {
    if (const auto field = object.find(flag)) fields.insert_or_assign(flag, *field);
  }
  for (const auto& setting : object.members("set")) {
    blaming(object.at("set"), [&] { find_parameter(setting.first); });
    fields.insert_or_assign(setting.first, setting.second);
  }
}

std::vector<std::string> flags_and(std::vector<std::string> others) {
  others.insert(others.begin(), kRunFlags.begin(), kRunFlags.end());
  return others;
}

}  // namespace

SweepSpec::SweepSpec(const std::filesystem::path& file, std::vector<std::string> other_keys)
    : file_(file), document_(load_json(file == "-" ? "/dev/stdin" : file)), keys_(kRunFlags) {
  root().expect_format(kFormatVersion);
  other_keys.insert(other_keys.end(), {"set", "cases", "format_version", "title", "description"});
  root().allow_keys(flags_and(std::move(other_keys)));
  if (const auto cases = root().find("cases")) {
    if (cases->items().empty()) cases->fail("the list is empty, so nothing would run; add a case or remove the key");
    for (const JsonField& overrides : cases->items()) {
      overrides.allow_keys(flags_and({"set"}));
      add_grid(overrides);
    }
  } else {
    add_grid(root());
  }
  tell_files_apart();
  for (const char* key : {"title", "description"}) root().text_or(key);
  root().flag("slow");
  if (const auto report = root().find("report")) check_report(*report);
}

void SweepSpec::add_grid(const JsonField& overrides) {
  std::map<std::string, JsonField> fields;
  gather_fields(root(), fields);
  gather_fields(overrides, fields);
  if (!fields.contains("workload")) overrides.fail("the key 'workload' is missing; add it");

  Grid whole{.first_run = 0, .axes = {}};
  for (const auto& [key, field] : fields) whole.axes.push_back(read_axis(key, field));
  std::ranges::sort(whole.axes, {}, &Axis::key);
  for (Grid& grid : apart_by_variant(whole)) {
    std::size_t runs = 1;
    for (const Axis& axis : grid.axes) {
      runs *= axis.choices.size();
      if (size_ + runs > kMaxRuns) overrides.fail(fmt::format("more than {} runs; split the sweep", kMaxRuns));
    }
    grid.first_run = std::exchange(size_, size_ + runs);
    grids_.push_back(std::move(grid));
  }
}

/// A variant has only its own value on an axis that it overrides. Where one does, each policy gets a grid.
std::vector<SweepSpec::Grid> SweepSpec::apart_by_variant(const Grid& whole) const {
  const auto policies = std::ranges::find(whole.axes, "policy", [&](const Axis& axis) { return keys_[axis.key]; });
  if (policies == whole.axes.end()) return {whole};
  const auto folder = std::filesystem::absolute(file_).parent_path();
  std::vector<Grid> grids;
  bool overrides = false;
  for (const Choice& policy : policies->choices) {
    const Settings own = policy.value ? Variant::parse(*policy.value).settings : Settings();
    for (Axis& axis : grids.emplace_back(whole).axes) {
      if (axis.key == policies->key) axis.choices = {policy};
      const auto setting = own.given().find(keys_[axis.key]);
      if (setting == own.given().end()) continue;
      const std::string value = to_text(setting->second);
      axis.choices = {{value, names_a_file(setting->first, value)
                                  ? std::filesystem::path(value).lexically_proximate(folder).string()
                                  : value}};
      overrides = true;
    }
  }
  return overrides ? grids : std::vector{whole};
}

SweepSpec::Axis SweepSpec::read_axis(const std::string& key, const JsonField& field) {
  Axis axis{.key = static_cast<std::size_t>(std::ranges::find(keys_, key) - keys_.begin()), .choices = {}};
  if (axis.key == keys_.size()) keys_.push_back(key);
  std::set<std::optional<std::string>> seen;
  for (const WrittenValue& written : written_values(field)) {
    if (!written.text && key == "workload") written.field.fail("expected a file, found null");
    axis.choices.push_back(written.text ? blaming(written.field, [&] { return read_choice(key, *written.text); })
                                        : Choice{});
    if (!seen.insert(axis.choices.back().value).second) {
      written.field.fail(fmt::format("{} stands twice in the list; keep one", quote(written.text.value_or("null"))));
    }
  }
  return axis;
}

SweepSpec::Choice SweepSpec::read_choice(const std::string& key, const std::string& text) const {
  const auto find_file = [&](const std::string& name) {
    const auto beside = file_.parent_path() / name;
    const auto bundled = find_bundled(name);
    const auto path = std::filesystem::is_regular_file(beside) || !bundled ? beside : *bundled;
    if (std::filesystem::is_other(path)) throw InputError("{}: many runs read it, so it must be a plain file", name);
    key == "workload" ? open_workload(path) : open_input(path);
    return std::filesystem::absolute(path).string();
  };
  if (names_a_file(key, text)) return {find_file(text), text};
  if (key == "policy" || key == "placement") {
    const std::string value = key == "policy" ? Variant::parse(text, find_file).text() : text;
    RunSpec trial;
    assign_key(trial, key, value);
    if (const auto formula = std::exchange(trial.settings, {}).peek(kScore.name())) check_formula(to_text(*formula));
    validate(trial);
    return {value, text};
  }
  if (key == kScore.name()) check_formula(text);
  const std::string value = to_text((key == "seed" ? kSeedSyntax : find_parameter(key)).parse(text));
  return {value, value};
}

/// Drops the folder from each file's label, unless another file has the same name.
void SweepSpec::tell_files_apart() {
  std::map<std::string, std::vector<Choice*>> by_name;
  for (Grid& grid : grids_) {
    for (Axis& axis : grid.axes) {
      for (Choice& choice : axis.choices) {
        if (choice.value && names_a_file(keys_[axis.key], *choice.value))
          by_name[std::filesystem::path(*choice.value).filename()].push_back(&choice);
      }
    }
  }
  for (const auto& [name, choices] : by_name) {
    const auto& first = choices.front()->value;
    if (std::ranges::any_of(choices, [&](const Choice* other) { return other->value != first; })) continue;
    for (Choice* choice : choices) choice->label = name;
  }
}

void SweepSpec::check_report(const JsonField& report) const {
  report.allow_keys({"metric", "compare", "baseline", "x", "over", "picture", "brief", "names", "by", "log"});
  for (const auto& [key, field] : report.members()) {
    if (key == "compare" || key == "x") field.choice(keys_);
    if (key == "picture") field.text();
    if (key == "brief") field.boolean();
    if (key != "over" && key != "by" && key != "metric" && key != "log") continue;
    for (const JsonField& item : key == "metric" && field.is_text() ? std::vector{field} : field.items())
      key == "over" ? void(item.choice(keys_)) : void(item.text());
  }
  for (const auto& [name, shown] : report.members("names")) shown.text();
  const auto baseline = report.find("baseline");
  const auto compared = report.find("compare");
  if (!baseline || !baseline->is_text()) return;
  std::set<std::string> labels{"default", "easy"};
  for (const Grid& grid : grids_) {
    for (const Axis& axis : grid.axes) {
      if (compared ? keys_[axis.key] != compared->text() : keys_[axis.key] == "seed") continue;
      for (const Choice& choice : axis.choices) labels.insert(choice.label);
    }
  }
  baseline->choice({labels.begin(), labels.end()});
}

template <class Visitor>
void SweepSpec::for_each_choice(std::size_t index, Visitor visit) const {
  const Grid& grid = *std::prev(std::ranges::upper_bound(grids_, index, {}, &Grid::first_run));
  index -= grid.first_run;
  for (const Axis& axis : boost::adaptors::reverse(grid.axes)) {
    const Choice& choice = axis.choices[index % axis.choices.size()];
    index /= axis.choices.size();
    if (choice.value) visit(axis.key, choice);
  }
}

RunSpec SweepSpec::run(std::size_t index) const {
  RunSpec spec;
  for_each_choice(index, [&](std::size_t key, const Choice& choice) { assign_key(spec, keys_[key], *choice.value); });
  return spec;
}

std::vector<std::string> SweepSpec::labels(std::size_t index) const {
  std::vector<std::string> labels = flag_labels({});
  labels.resize(keys_.size());
  for_each_choice(index, [&](std::size_t key, const Choice& choice) { labels[key] = choice.label; });
  return labels;
}

std::string sweep_spec_text(const std::vector<RunSpec>& runs) {
  Json cases = Json::array();
  for (const RunSpec& run : runs) {
    Json entry{{"workload", run.workload}, {"policy", run.policy}, {"placement", run.placement}, {"seed", run.seed}};
    if (run.platform) entry["platform"] = *run.platform;
    for (const auto& [name, value] : run.settings.given()) entry["set"][name] = to_text(value);
    cases.push_back(std::move(entry));
  }
  return to_text(Json{{"format_version", SweepSpec::kFormatVersion}, {"cases", std::move(cases)}});
}

}  // namespace egret
