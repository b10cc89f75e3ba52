#include <algorithm>

#include "sim/analyzer/trace/interpreter.hpp"

namespace egret::analyzer {

ObjectId Interpreter::object_of(VariableId variable) {
  if (!variables_.contains(variable)) {
    // A global, or a local whose declaration was jumped over.
    const Variable& declared = module_.variables[variable];
    const auto bytes = declared.type.bytes > 0 ? std::optional<Polynomial>(declared.type.bytes) : std::nullopt;
    variables_[variable] = objects_.add({Origin::kVariable, 0, &declared, bytes});
  }
  return variables_[variable];
}

void Interpreter::declare(VariableId variable, Polynomial bytes) {
  if (variables_.contains(variable)) memory_.release(state_, variables_[variable]);
  variables_[variable] =
      objects_.add({Origin::kVariable, symbols_.tick(), &module_.variables[variable], std::move(bytes)});
}

Pointer Interpreter::pointer(const Node& node) {
  const bool was_counting = std::exchange(is_counting_, false);
  Pointer result;
  if (node.op == Op::kAddress) {
    result = {{object_of(node.index())}};
  } else if (node.op == Op::kOffset) {
    result = offset(node);
  } else if (node.op == Op::kElements) {
    const Address owner = pointer(node.operands[0]).address;
    result = {{objects_.owned_by(owner.object, Origin::kElements), owner.coordinates()}};
  } else if (node.op == Op::kAllocate) {
    Polynomial bytes = evaluate(node.operands[0]).number;
    result = {{objects_.add({Origin::kAllocation, symbols_.tick(), nullptr, std::move(bytes)})}};
  } else {
    const Value value = evaluate(node);
    result = value.pointer ? *value.pointer : *memory_.arbitrary(kAddressType, symbols_.tick()).pointer;
  }
  is_counting_ = was_counting;
  return result;
}

Pointer Interpreter::offset(const Node& node) {
  Pointer moved = pointer(node.operands[0]);
  const Polynomial index = evaluate(node.operands[1]).number;
  const Polynomial stride = evaluate(node.operands[2]).number;
  moved.address.offset = symbols_.bounded(moved.address.offset + symbols_.product(index, stride));
  moved.is_indexed |= node.operands[1].op != Op::kConstant;
  if (node.number > 0 && !index.as_constant()) moved.rows.push_back({index, node.number});
  return moved;
}

Access& Interpreter::record(const Pointer& target, Kind kind, std::optional<Polynomial> bytes, bool is_write,
                            const Node* site) {
  const Address& address = target.address;
  const auto start = address.path.empty() && !target.is_indexed ? address.offset.as_constant() : std::nullopt;
  const std::int64_t size = bytes ? bytes->as_constant().value_or(0) : 0;
  return trace_.accesses.emplace_back(Access{
      .pointer = target,
      .region = {address.object, kind, start && size > 0 ? std::optional(std::pair(*start, size)) : std::nullopt},
      .bytes = std::move(bytes),
      .is_write = is_write,
      .time = symbols_.tick(),
      .defined = is_write ? 0 : memory_.defined(state_, address, size),
      .guards = state_.guards,
      .call_depth = calls_.size(),
      .visit = visit_,
      .site = site != nullptr && site->line > 0 ? site : call_site_});
}

Value Interpreter::load(const Pointer& source, Type type, const Node* site) {
  if (!state_.is_reachable) return {};
  Value value = memory_.read(state_, source.address, record(source, type.kind, type.bytes, false, site).region, type);
  if (!value.pointer) value.accumulations = {{trace_.accesses.size() - 1}};
  return value;
}

void Interpreter::store(const Pointer& target, Type type, Value value, const Node* site) {
  if (!state_.is_reachable) return;
  // Old C passes numbers for pointers and pointers for numbers.
  const bool is_pointer = type.kind == Kind::kPointer;
  if (is_pointer ? !value.pointer && value.number != 0 : value.pointer.has_value())
    value = memory_.arbitrary(type, symbols_.tick());
  Access& access = record(target, type.kind, type.bytes, true, site);
  access.is_fixed = symbols_.birth(value.pointer ? value.pointer->address.offset : value.number) == 0;
  const ObjectId table = target.address.object;
  const Variable* variable = objects_[table].variable;
  if (value.pointer && variable != nullptr && variable->type.kind == Kind::kPointer) {
    if (variable->is_restrict && !variable->is_global) value.pointer->restricted = access.time;
  } else if (value.pointer) {
    const Object& row = objects_[value.pointer->address.object];
    const bool is_new_row = row.origin == Origin::kAllocation && !row.owner && objects_[table].birth < row.birth &&
                            row.birth > (visit_ ? trace_.visits[*visit_].start : 0);
    if (is_new_row) objects_.adopt(table, value.pointer->address.object);
    access.tangles = !is_new_row;
  }
  access.tangles |= type.kind >= Kind::kCharacter && variable == nullptr;
  if (access.tangles) objects_.tangle(table, access.time);
  memory_.clobber(state_, access.region, &target.address, type.bytes);
  value.accumulations.clear();
  state_.cells[target.address] = {std::move(value), type, access.time};
}

Value Interpreter::assign(const Node& node) {
  Value value = evaluate(node.operands[1]);
  const Pointer target = pointer(node.operands[0]);
  Value old;
  if (node.op == Op::kUpdate) {
    old = load(target, node.type, &node);
    const Type wide = node.type.kind == Kind::kPointer ? node.type : node.computation;
    const auto converted = [&](const Value& from, Type from_type, Type to) {
      return from_type == to ? from : convert(from, from_type, to);
    };
    value = converted(combine(node.combine, wide, converted(old, node.type, wide), value), wide, node.type);
    if (node.type.kind == Kind::kCharacter) value.number = symbols_.unknown();  // It may be a bool, which saturates.
  }
  if (!state_.is_reachable) return {};
  const auto running = std::ranges::find_if(value.accumulations, [&](const Accumulation& each) {
    const Access& read = trace_.accesses[each.access];
    return each.op && read.address() == target.address && read.bytes == Polynomial(node.type.bytes);
  });
  store(target, node.type, value, &node);
  if (node.yield == Yield::kNothing && running != value.accumulations.end()) {
    trace_.accesses[running->access].reduction = trace_.accesses.back().reduction = running->op;
  }
  if (node.yield == Yield::kAddress) return {.pointer = target};
  Value result = node.yield == Yield::kOldValue ? old : value;
  result.accumulations.clear();
  return result;
}

Value Interpreter::copy(const Node& node) {
  const Pointer source = pointer(node.operands[1]);
  const Pointer target = pointer(node.operands[0]);
  if (!state_.is_reachable) return {};
  std::vector<std::pair<std::int64_t, Cell>> copied;
  for (const auto& [place, cell] : cells_of(state_, source.address.object)) {
    const std::int64_t offset = (place.offset - source.address.offset).as_constant().value_or(-1);
    if (place.path == source.address.path && offset >= 0 && offset + cell.type.bytes <= node.type.bytes) {
      copied.emplace_back(offset, cell);
    }
  }
  // What can be copied byte by byte holds no container.
  touch(source, Kind::kCharacter, node.type.bytes, false, &node);
  touch(target, Kind::kCharacter, node.type.bytes, true, &node);
  const Time now = trace_.accesses.back().time;
  for (auto& [offset, cell] : copied) {
    cell.written = now;
    state_.cells[{target.address.object, target.address.path, target.address.offset + offset}] = std::move(cell);
  }
  const Variable* variable = objects_[target.address.object].variable;
  if (variable != nullptr && variable->type.bytes == node.type.bytes) state_.overwritten[target.address.object] = now;
  return {.pointer = target};
}

void Interpreter::touch(const Pointer& target, Kind kind, const std::optional<Polynomial>& bytes, bool is_write,
                        const Node* site) {
  if (!state_.is_reachable) return;
  Access& access = record(target, kind, bytes, is_write, site);
  if (!is_write) return;
  access.tangles = kind >= Kind::kCharacter;
  if (access.tangles) objects_.tangle(target.address.object, access.time);
  memory_.clobber(state_, access.region, &target.address, bytes ? bytes->as_constant().value_or(0) : 0);
}

}  // namespace egret::analyzer
