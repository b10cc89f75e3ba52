#include <set>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/fuzzy/json_text.hpp"

namespace egret::fuzzy {
namespace {

constexpr int kEvaluationFormat = 1;
constexpr double kMediumCoherence = 0.5;
constexpr double kHeaviestPart = 1e12;
const std::vector<std::string> kStrategyNames{"least-coherent-first", "most-coherent-first"};
const std::vector<std::string> kRecalculationNames{"mean", "min", "max"};

double read_coherence(const JsonField& field) {
  if (!field.is_text()) return field.number(0, 1);
  for (const auto& [name, value] : kNamedLevels) {
    if (name == field.text()) return value;
  }
  field.fail(quote(field.text()) +
             " is not a coherence; write NC, LC, MC, HC, FC, or a number from 0 to 1 without quotes");
}

std::vector<double> read_levels(const JsonField& field) {
  if (field.is_text()) {
    field.choice({"exact"});
    return {};
  }
  std::set<double> levels;
  for (const JsonField& item : field.items()) levels.insert(read_coherence(item));
  if (levels.empty() || levels.size() > 101) field.fail("list from 1 to 101 levels, or write \"exact\"");
  return {levels.begin(), levels.end()};
}

Procedure read_procedure(const JsonField& field, Procedure procedure) {
  if (const auto name = field.find("strategy"))
    procedure.strategy = static_cast<Strategy>(name->choice(kStrategyNames));
  if (const auto name = field.find("recalculation")) {
    procedure.recalculation = static_cast<Recalculation>(name->choice(kRecalculationNames));
  }
  if (const auto levels = field.find("levels")) procedure.levels = read_levels(*levels);
  return procedure;
}

Relation read_relation(const JsonField& subset, const std::vector<std::string>& names) {
  const auto common = subset.find("coherence");
  Relation relation(names.size(), std::vector(names.size(), common ? read_coherence(*common) : kMediumCoherence));

  std::set<std::pair<std::size_t, std::size_t>> given;
  for (const JsonField& pair : subset.items("pairs")) {
    const std::vector<JsonField> items = pair.items();
    if (items.size() != 3) pair.fail(R"(expected two parts and their coherence, such as ["a", "b", "HC"])");
    const std::size_t first = items[0].choice(names);
    const std::size_t second = items[1].choice(names);
    if (first == second) pair.fail("a part has no coherence with itself; name two different parts");
    if (!given.insert(std::minmax(first, second)).second) pair.fail("this pair stands twice; keep one");
    relation[first][second] = relation[second][first] = read_coherence(items[2]);
  }
  return relation;
}

class HierarchyReader {
 public:
  explicit HierarchyReader(const std::vector<std::string>& offered) : indicators_(offered), open_(offered.empty()) {}

  const std::vector<std::string>& indicators() const { return indicators_; }

  /// Reads the list into `parts`, and returns their names.
  std::vector<std::string> read_list(const JsonField& list, const Procedure& above,
                                     std::vector<Characteristic>& parts) {
    const std::vector<JsonField> items = list.items();
    if (items.empty() || items.size() > EvaluationModel::kMaxParts) {
      list.fail(fmt::format("list from 1 to {} characteristics, not {}", EvaluationModel::kMaxParts, items.size()));
    }
    std::vector<std::string> names;
    for (const JsonField& item : items) {
      if (++nodes_ > kMaxNodes)
        item.fail(fmt::format("a model holds at most {} characteristics; make it smaller", kMaxNodes));
      parts.push_back(read(item, above, names));
      names.push_back(parts.back().name);
    }
    if (std::ranges::count(parts, 0, &Characteristic::weight) == std::ssize(parts)) {
      list.fail("every weight is 0; give one a weight above 0");
    }
    return names;
  }

 private:
  static constexpr int kMaxNodes = EvaluationModel::kMaxValues / 2;

  Characteristic read(const JsonField& field, const Procedure& above, const std::vector<std::string>& siblings) {
    if (field.is_text()) return {read_indicator(field, siblings)};
    field.allow_keys(
        {"name", "description", "weight", "parts", "coherence", "pairs", "strategy", "recalculation", "levels"});
    const auto parts = field.find("parts");
    Characteristic characteristic{parts ? read_name(field.at("name"), siblings)
                                        : read_indicator(field.at("name"), siblings)};
    if (const auto description = field.find("description")) characteristic.description = description->text();
    if (const auto weight = field.find("weight")) characteristic.weight = weight->number(0, kHeaviestPart);
    if (parts) {
      characteristic.procedure = read_procedure(field, above);
      characteristic.coherence =
          read_relation(field, read_list(*parts, characteristic.procedure, characteristic.parts));
      return characteristic;
    }
    for (const char* key : {"coherence", "pairs", "strategy", "recalculation", "levels"}) {
      if (const auto misplaced = field.find(key))
        misplaced->fail("this belongs beside a list of \"parts\"; move it there");
    }
    return characteristic;
  }

  const std::string& read_indicator(const JsonField& field, const std::vector<std::string>& siblings) {
    const std::string& name = read_name(field, siblings);
    if (std::ranges::count(indicators_, name) > 0) return name;
    if (!open_) field.fail(unknown_name("indicator", name, indicators_));
    indicators_.push_back(name);
    return name;
  }

  std::vector<std::string> indicators_;
  bool open_;
  int nodes_ = 0;
};

std::string coherence_json(double coherence) {
  const auto named = std::ranges::find(kNamedLevels, coherence, &NamedLevel::value);
  return named == kNamedLevels.end() ? json_text::number(coherence) : json_text::text(named->name);
}

std::string characteristics_json(const std::vector<Characteristic>& characteristics, const Procedure& above);

void add_subset(const Characteristic& subset, const Procedure& above, json_text::Members& members) {
  const auto& [strategy, recalculation, levels] = subset.procedure;
  if (strategy != above.strategy) {
    members.emplace_back("strategy", json_text::text(kStrategyNames[static_cast<int>(strategy)]));
  }
  if (recalculation != above.recalculation) {
    members.emplace_back("recalculation", json_text::text(kRecalculationNames[static_cast<int>(recalculation)]));
  }
  if (levels != above.levels) {
    const std::vector<std::string> items = map_to_vector(levels, coherence_json);
    members.emplace_back("levels", levels.empty() ? json_text::text("exact") : json_text::list(items));
  }
  members.emplace_back("parts", characteristics_json(subset.parts, subset.procedure));
  std::vector<std::string> pairs;
  for (std::size_t first = 0; first < subset.parts.size(); ++first) {
    for (std::size_t second = first + 1; second < subset.parts.size(); ++second) {
      pairs.push_back(
          json_text::list({json_text::text(subset.parts[first].name), json_text::text(subset.parts[second].name),
                           coherence_json(subset.coherence[first][second])}));
    }
  }
  members.emplace_back("pairs", json_text::list(pairs));
}

std::string characteristics_json(const std::vector<Characteristic>& characteristics, const Procedure& above) {
  std::vector<std::string> items;
  for (const Characteristic& one : characteristics) {
    json_text::Members members{{"name", json_text::text(one.name)}};
    if (!one.description.empty()) members.emplace_back("description", json_text::text(one.description));
    if (one.weight != 1) members.emplace_back("weight", json_text::number(one.weight));
    if (!one.is_indicator()) add_subset(one, above, members);
    items.push_back(members.size() == 1 ? members[0].second : json_text::object(members));
  }
  return json_text::list(items);
}

}  // namespace

const std::string& read_name(const JsonField& field, const std::vector<std::string>& taken) {
  const std::string& name = field.text();
  if (name.empty() || name.size() > 100 ||
      std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
    field.fail("write a name of 1 to 100 bytes on one line");
  }
  if (std::ranges::count(taken, name) > 0) field.fail(quote(name) + " stands twice in this list; rename or remove one");
  return name;
}

EvaluationModel read_evaluation_model(const JsonField& file, const std::vector<std::string>& indicators) {
  file.expect_format(kEvaluationFormat, {"description", "strategy", "recalculation", "levels", "characteristics"});
  HierarchyReader reader(indicators);
  std::vector<Characteristic> characteristics;
  reader.read_list(file.at("characteristics"), read_procedure(file, {}), characteristics);

  return {std::move(characteristics), reader.indicators(), file.text_or("description")};
}

std::string to_json_text(const EvaluationModel& model) {
  json_text::Members members{{"format_version", json_text::number(kEvaluationFormat)}};
  if (!model.description().empty()) members.emplace_back("description", json_text::text(model.description()));
  members.emplace_back("characteristics", characteristics_json(model.characteristics(), {}));
  return json_text::object(members);
}

}  // namespace egret::fuzzy
