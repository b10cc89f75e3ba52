#include "sim/analyzer/trace/memory.hpp"

#include <algorithm>

namespace egret::analyzer {
namespace {

/// How many bytes `to` lies after `from`, if that is a constant.
std::optional<std::int64_t> distance(const Address& from, const Address& to) {
  if (!from.shares_base_with(to)) return std::nullopt;
  return (to.offset - from.offset).as_constant();
}

Region region_of_cell(const Address& address, const Cell& cell) {
  const auto offset = address.path.empty() ? address.offset.as_constant() : std::nullopt;
  return {address.object, cell.type.kind, offset ? std::optional(std::pair(*offset, cell.type.bytes)) : std::nullopt};
}

}  // namespace

bool Value::same_as(const Value& other) const {
  if (!pointer || !other.pointer) return !pointer && !other.pointer && number == other.number;
  return pointer->address == other.pointer->address && pointer->restricted == other.pointer->restricted;
}

Time Memory::version(const Region& region) const {
  const Time birth = objects_[region.object].birth;
  for (auto write = newest_first_.begin(); write != newest_first_.end() && write->first > birth; ++write) {
    if (objects_.may_overlap(write->second, region)) return write->first;
  }
  return birth;
}

Value Memory::read(const State& state, const Address& address, const Region& region, Type type) {
  const auto found = state.cells.find(address);
  if (found != state.cells.end() && found->second.type == type) return found->second.value;
  if (const auto entry = look_up(state, address, type)) return {*entry};
  const Time written = version(region);
  const Object& object = objects_[address.object];
  const bool is_scalar = object.variable != nullptr && object.variable->type.kind != Kind::kBytes;
  if (type.kind == Kind::kPointer && !is_scalar && objects_.has_rows(address.object)) {
    return {.pointer = Pointer{{objects_.owned_by(address.object, Origin::kRows, written), address.coordinates()}}};
  }
  const std::string name = std::to_string(address.object) + (type.is_unsigned ? "u" : "s") + std::to_string(type.bytes);
  const Polynomial loaded = symbols_.derived(Meaning::kLoaded, address.coordinates(), name, written);
  if (type.kind != Kind::kPointer) return {loaded};
  return {.pointer = Pointer{{objects_.unknown(loaded, symbols_.birth(loaded))}}};
}

/// An entry of an array whose entries are all known integers.
std::optional<Polynomial> Memory::look_up(const State& state, const Address& address, Type type) {
  const Object& object = objects_[address.object];
  const std::int64_t size = object.variable != nullptr && object.variable->is_array ? object.variable->type.bytes : 0;
  const auto cells = cells_of(state, address.object);
  if (!type.is_integral() || size == 0 || std::ranges::distance(cells) * type.bytes != size ||
      !address.offset.divided_by(type.bytes)) {
    return std::nullopt;
  }
  std::vector<Polynomial> operands{address.offset, type.bytes};
  for (std::int64_t offset = 0; offset < size; offset += type.bytes) {
    const auto entry = state.cells.find({address.object, {}, offset});
    if (entry == state.cells.end() || entry->second.type.bytes != type.bytes ||
        entry->second.type.is_unsigned != type.is_unsigned || !entry->second.type.is_integral() ||
        !entry->second.value.number.as_constant()) {
      return std::nullopt;
    }
    operands.push_back(entry->second.value.number);
  }
  return symbols_.derived(Meaning::kTable, std::move(operands));
}

Time Memory::defined(const State& state, const Address& address, std::int64_t bytes) const {
  const auto whole = state.overwritten.find(address.object);
  const Time at_least = whole != state.overwritten.end() ? whole->second : 0;
  const Variable* variable = objects_[address.object].variable;
  if (variable == nullptr || variable->is_array) return at_least;
  Time earliest = Objects::kNever;
  std::int64_t covered = 0;
  for (const auto& [place, cell] : cells_of(state, address.object)) {
    const auto offset = distance(address, place);
    if (!offset || *offset < 0 || *offset + cell.type.bytes > bytes) continue;
    covered += cell.type.bytes;
    earliest = std::min(earliest, cell.written);
  }
  return covered == bytes && bytes > 0 ? std::max(at_least, earliest) : at_least;
}

void Memory::clobber(State& state, const Region& region, const Address* address, std::int64_t bytes) {
  const auto [last, is_first] = last_writes_.try_emplace(region);
  if (!is_first) newest_first_.erase(last->second);
  last->second = symbols_.tick();
  newest_first_.emplace(last->second, region);
  const auto is_hit = [&](const Address& place, const Cell& cell) {
    // Swapping or growing a container leaves pointers into its elements pointing elsewhere.
    if (region.kind == Kind::kBytes && objects_[region.object].origin != Origin::kReach && cell.value.pointer &&
        objects_.may_contain(region.object, cell.value.pointer->address.object)) {
      return true;
    }
    const auto offset = address != nullptr && bytes > 0 ? distance(*address, place) : std::nullopt;
    if (offset) return *offset < bytes && -*offset < cell.type.bytes;
    return objects_.may_overlap(region, region_of_cell(place, cell));
  };
  const auto candidates =
      objects_.is_hidden(region.object) ? cells_of(state, region.object) : std::ranges::subrange(state.cells);
  for (auto cell = candidates.begin(); cell != candidates.end();) {
    cell = is_hit(cell->first, cell->second) ? state.cells.erase(cell) : std::next(cell);
  }
}

void Memory::release(State& state, ObjectId object) {
  const auto cells = cells_of(state, object);
  state.cells.erase(cells.begin(), cells.end());
  state.overwritten.erase(object);
  const auto end = last_writes_.lower_bound({object + 1, Kind::kInteger});
  for (auto write = last_writes_.lower_bound({object, Kind::kInteger}); write != end;) {
    newest_first_.erase(write->second);
    write = last_writes_.erase(write);
  }
}

State Memory::merge(State first, State second) {
  if (!first.is_reachable) return second;
  if (!second.is_reachable) return first;
  const auto [first_rest, second_rest] = std::ranges::mismatch(first.guards, second.guards);
  const Polynomial took_first = symbols_.all_of({first_rest, first.guards.end()});
  const Polynomial took_second = symbols_.all_of({second_rest, second.guards.end()});
  const Polynomial condition = took_first == 1 || took_second == 1 ? symbols_.unknown() : took_first;
  State merged{true, {first.guards.begin(), first_rest}};
  if (const auto either = symbols_.either(took_first, took_second).as_symbol()) merged.guards.push_back(*either);
  merged.cells = std::move(first.cells);
  for (auto entry = merged.cells.begin(); entry != merged.cells.end();) {
    Cell& cell = entry->second;
    const auto other = second.cells.find(entry->first);
    if (other == second.cells.end() || other->second.type != cell.type) {
      entry = merged.cells.erase(entry);
      continue;
    }
    if (!cell.value.same_as(other->second.value)) cell.value = select(condition, cell.value, other->second.value);
    cell.written = std::min(cell.written, other->second.written);
    ++entry;
  }
  for (const auto& [object, time] : first.overwritten) {
    if (second.overwritten.contains(object)) merged.overwritten[object] = std::min(time, second.overwritten[object]);
  }
  return merged;
}

Value Memory::select(const Polynomial& condition, const Value& if_true, const Value& if_false) {
  if (!if_true.pointer && !if_false.pointer) return {symbols_.select(condition, if_true.number, if_false.number)};
  if (!if_true.pointer) return select(symbols_.negation(condition), if_false, if_true);
  Address chosen = if_true.pointer->address;
  if (!if_false.pointer) {
    // A null pointer is never followed. An unknown offset keeps it from comparing equal.
    chosen.offset =
        symbols_.select(condition, chosen.offset, symbols_.derived(Meaning::kFunction, {condition}, "null"));
    return {.pointer = Pointer{chosen}};
  }
  const Address& other = if_false.pointer->address;
  if (chosen.object != other.object) {
    return {.pointer = Pointer{{objects_.one_of({chosen.object, other.object}, symbols_.tick(), false)}}};
  }
  for (std::size_t i = 0; i < chosen.path.size(); ++i)
    chosen.path[i] = symbols_.select(condition, chosen.path[i], other.path[i]);
  chosen.offset = symbols_.select(condition, chosen.offset, other.offset);
  return {.pointer = Pointer{.address = chosen, .is_indexed = true}};
}

Value Memory::arbitrary(Type type, Time birth) {
  if (type.kind == Kind::kPointer) return {.pointer = Pointer{{objects_.add({Origin::kUnknown, birth})}}};
  return {Polynomial::of(symbols_.fresh(Meaning::kUnknown, birth))};
}

Polynomial Memory::identity(const Value& value) {
  if (!value.pointer) return value.number;
  const Address& address = value.pointer->address;
  return symbols_.derived(Meaning::kLoaded, address.coordinates(), "&" + std::to_string(address.object),
                          objects_[address.object].birth);
}

}  // namespace egret::analyzer
