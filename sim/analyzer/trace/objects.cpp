#include "sim/analyzer/trace/objects.hpp"

#include <algorithm>

namespace egret::analyzer {
namespace {

bool is_vague(const Object& object) { return object.origin == Origin::kUnknown || object.origin == Origin::kReach; }

bool kinds_may_alias(Kind first, Kind second) {
  return first == second || first >= Kind::kCharacter || second >= Kind::kCharacter;
}

}  // namespace

Objects::Objects() {
  add({Origin::kOutside});
  for (const Reach reach : {Reach::kExposed, Reach::kProgram, Reach::kEverything}) {
    add({.origin = Origin::kReach, .reach = reach});
  }
}

ObjectId Objects::add(Object object) {
  objects_.push_back(std::move(object));
  return objects_.size() - 1;
}

ObjectId Objects::owned_by(ObjectId owner, Origin origin, Time version) {
  const auto [entry, is_new] = owned_.try_emplace({origin, owner, version}, objects_.size());
  if (is_new) add({.origin = origin, .birth = std::max(objects_[owner].birth, version), .owner = owner});
  return entry->second;
}

ObjectId Objects::unknown(const Polynomial& pointer, Time birth) {
  const auto [entry, is_new] = unknown_.try_emplace(pointer, objects_.size());
  if (is_new) add({Origin::kUnknown, birth});
  return entry->second;
}

ObjectId Objects::one_of(const std::vector<ObjectId>& choices, Time birth, bool rotates) {
  std::set<ObjectId> targets;
  for (const ObjectId id : choices) {
    if (objects_[id].origin != Origin::kOneOf) targets.insert(id);
    targets.insert(objects_[id].targets.begin(), objects_[id].targets.end());
  }
  return add(
      {.origin = Origin::kOneOf, .birth = birth, .targets = {targets.begin(), targets.end()}, .rotates = rotates});
}

void Objects::adopt(ObjectId table, ObjectId allocation) {
  objects_[allocation].owner = table;
  tables_.insert(table);
}

bool Objects::has_rows(ObjectId table) const {
  const Object& object = objects_[table];
  if (object.origin == Origin::kOneOf)
    return std::ranges::all_of(object.targets, [&](ObjectId id) { return has_rows(id); });
  if (is_vague(object) || object.origin == Origin::kElements) return false;
  const Time created = root_of(table).origin == Origin::kOneOf ? 0 : root_of(table).birth;
  const auto is_tangled = [&](const auto& entry) {
    return entry.second >= created && may_alias(entry.first, table, 0);
  };
  return std::ranges::any_of(tables_, [&](ObjectId id) { return may_alias(id, table, 0); }) &&
         std::ranges::none_of(tangled_, is_tangled);
}

const Object& Objects::root_of(ObjectId id) const {
  const Object& object = objects_[id];
  return object.origin == Origin::kElements || object.origin == Origin::kRows ? root_of(*object.owner) : object;
}

bool Objects::is_hidden(ObjectId id) const {
  return objects_[id].origin == Origin::kVariable && !objects_[id].variable->is_exposed;
}

bool Objects::is_made_since(ObjectId id, Time time) const {
  const Object& root = root_of(id);
  if (objects_[id].origin == Origin::kOneOf) {
    return std::ranges::all_of(root.targets, [&](ObjectId target) { return is_made_since(target, time); });
  }
  return (root.origin == Origin::kVariable || root.origin == Origin::kAllocation) && root.birth >= time &&
         objects_[id].origin != Origin::kRows;
}

bool Objects::may_lead_to(const Object& vague, ObjectId id) const {
  const Object& object = objects_[id];
  if (object.origin == Origin::kVariable && object.variable->is_constant) return false;
  if (is_hidden(id)) return vague.reach >= (object.variable->is_global ? Reach::kProgram : Reach::kEverything);
  if (is_vague(object) || vague.origin == Origin::kReach) return true;
  if (object.origin == Origin::kVariable || object.origin == Origin::kAllocation) return object.birth <= vague.birth;
  // Rows and elements may be older than their owner, but not as old as the pointers that the walk started with.
  return vague.birth > 0 || !is_made_since(*object.owner, 1);
}

bool Objects::may_alias(ObjectId first, ObjectId second, Time since) const {
  if (first == second) return true;
  const Object& one = objects_[first];
  const Object& other = objects_[second];
  if (one.origin == Origin::kOutside || other.origin == Origin::kOutside) return false;
  if (one.rotates && other.rotates && one.birth == other.birth && one.birth < since) return false;
  if (one.origin == Origin::kOneOf) {
    return std::ranges::any_of(one.targets, [&](ObjectId target) { return may_alias(target, second, since); });
  }
  if (other.origin == Origin::kOneOf) return may_alias(second, first, since);
  if (is_vague(one)) return may_lead_to(one, second);
  if (is_vague(other)) return may_lead_to(other, first);
  const bool are_allocations = one.origin == Origin::kAllocation && other.origin == Origin::kAllocation;
  const bool are_alike = (one.origin == Origin::kElements) == (other.origin == Origin::kElements);
  return one.owner && other.owner && are_alike && !are_allocations && may_alias(*one.owner, *other.owner, since);
}

bool Objects::may_contain(ObjectId outer, ObjectId inner) const {
  const Object& object = objects_[inner];
  if (object.origin == Origin::kOneOf) {
    return std::ranges::any_of(object.targets, [&](ObjectId target) { return may_contain(outer, target); });
  }
  return object.origin == Origin::kElements &&
         (may_alias(outer, *object.owner, 0) || may_contain(outer, *object.owner));
}

bool Objects::may_overlap(const Region& first, const Region& second, Time since) const {
  if (first.object == second.object && objects_[first.object].birth < since) {
    if (!first.range || !second.range) return true;
    return first.range->first < second.range->first + second.range->second &&
           second.range->first < first.range->first + first.range->second;
  }
  if (first.kind == Kind::kBytes && may_contain(first.object, second.object)) return true;
  if (second.kind == Kind::kBytes && may_contain(second.object, first.object)) return true;
  return (first.object == second.object || kinds_may_alias(first.kind, second.kind)) &&
         may_alias(first.object, second.object, since);
}

std::vector<ObjectId> Objects::across_iterations(ObjectId id, Time loop_start) {
  const Object& object = objects_[id];
  if (object.birth < loop_start) return {id};
  if (object.origin == Origin::kUnknown) return {within(Reach::kExposed)};
  std::vector<ObjectId> lasting;
  for (const ObjectId target : object.targets) {
    for (const ObjectId each : across_iterations(target, loop_start)) lasting.push_back(each);
  }
  if (object.origin != Origin::kElements && object.origin != Origin::kRows) return lasting;
  for (const ObjectId owner : across_iterations(*object.owner, loop_start)) {
    lasting.push_back(owned_by(owner, object.origin));
  }
  // A table that is made anew may hold older rows.
  if (lasting.empty() && object.origin == Origin::kRows) lasting.push_back(within(Reach::kExposed));
  return lasting;
}

}  // namespace egret::analyzer
