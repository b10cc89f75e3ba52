#include "models/site/rule_fields.hpp"

#include <algorithm>

namespace egret::rule_fields {
namespace {

constexpr std::int64_t kLargestCount = 1'000'000'000;
constexpr std::int64_t kLargestAmount = 1'000'000'000'000'000'000;

}  // namespace

void allow(const JsonField& object, std::initializer_list<Keys> lists) {
  Keys all;
  for (const Keys& keys : lists) all.insert(all.end(), keys.begin(), keys.end());
  object.allow_keys(all);
}

std::string name(const JsonField& field) {
  return field.is_number() ? std::to_string(field.integer(0, kLargestCount)) : field.text();
}

std::vector<ClassId> classes(const JsonField& list, const RuledMachine& machine) {
  if (list.items().empty()) list.fail("name at least one node class, or leave the key out to allow all");
  std::vector<std::string> names;
  for (const NodeClass& nodes : machine.cluster.classes()) names.push_back(nodes.name);
  names.insert(names.end(), machine.removed_classes.begin(), machine.removed_classes.end());
  std::vector<ClassId> ids;
  for (const JsonField& item : list.items()) ids.push_back(static_cast<ClassId>(item.choice(names)));
  std::erase_if(ids, [&](ClassId id) { return id >= machine.cluster.class_count(); });
  std::ranges::sort(ids);
  return ids;
}

void read(const JsonField& object, std::string_view key, std::optional<int>& count) {
  const auto field = object.find(key);
  if (field) count = field->is_null() ? std::nullopt : std::optional<int>(field->integer(0, kLargestCount));
}

void read(const JsonField& object, std::string_view key, std::optional<std::int64_t>& amount) {
  const auto field = object.find(key);
  if (field) amount = field->is_null() ? std::nullopt : std::optional(field->integer(0, kLargestAmount));
}

void read(const JsonField& object, std::string_view key, std::optional<bool>& flag) {
  if (const auto field = object.find(key)) flag = field->boolean();
}

void read(const JsonField& object, std::string_view key, bool& flag) {
  if (const auto field = object.find(key)) flag = field->boolean();
}

void read(const JsonField& object, std::string_view key, int& count) {
  if (const auto field = object.find(key)) count = static_cast<int>(field->integer(0, kLargestCount));
}

void read(const JsonField& object, std::string_view key, double& number) {
  if (const auto field = object.find(key)) number = field->number(0, kLargestCount);
}

void read(const JsonField& object, std::string_view key, std::string& text) {
  if (const auto field = object.find(key)) text = name(*field);
}

void read(const JsonField& object, std::string_view key, std::vector<std::string>& names) {
  const auto list = object.find(key);
  if (!list) return;
  names.clear();
  std::ranges::transform(list->items(), std::back_inserter(names), name);
}

void read_job_limits(const JsonField& object, const RuledMachine& machine, JobLimits& limits) {
  read(object, "max_cores", limits.max_cores);
  read(object, "max_nodes", limits.max_nodes);
  read(object, "min_nodes", limits.min_nodes);
  read(object, "max_gpus", limits.max_gpus);
  read(object, "max_memory", limits.max_memory);
  if (const auto time = object.find("max_time")) {
    limits.max_time = time->is_null() ? std::nullopt : std::optional(time->positive_number());
  }
  if (const auto list = object.find("classes"); list && list->is_null()) {
    limits.classes = kAnyClass;
    limits.class_list.clear();
  } else if (list) {
    limits.allow_only(classes(*list, machine), machine.cluster.class_count());
  }
}

void read_active_limits(const JsonField& object, UserRule& rule) {
  read(object, "max_active_jobs", rule.max_active_jobs);
  read(object, "max_active_cores", rule.max_active_cores);
  read(object, "max_active_gpus", rule.max_active_gpus);
  read(object, "max_active_nodes", rule.max_active_nodes);
  read(object, "max_active_memory", rule.max_active_memory);
}

}  // namespace egret::rule_fields
