#include "sim/analyzer/ir/module.hpp"

#include <algorithm>

namespace egret::analyzer {
namespace {

/// What is done with the address that a node gives.
enum class Use { kRead, kWrite, kEscape };

Use use_of_operand(const Node& node, std::size_t position, Use use_of_node) {
  if (position > 0) return node.op == Op::kCopy ? Use::kRead : Use::kEscape;
  switch (node.op) {
    case Op::kOffset:
      return use_of_node;
    case Op::kLoad:
    case Op::kRead:
      return Use::kRead;
    case Op::kStore:
    case Op::kUpdate:
    case Op::kCopy:
      return node.yield == Yield::kAddress ? Use::kEscape : Use::kWrite;
    default:
      return Use::kEscape;
  }
}

void note_uses(const Node& node, Use use, Module& module, std::set<VariableId>& written) {
  if (node.op == Op::kAddress && use != Use::kRead) {
    written.insert(node.index());
    module.variables[node.index()].is_exposed |= use == Use::kEscape;
  }
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    note_uses(node.operands[i], use_of_operand(node, i, use), module, written);
  }
}

bool keeps_to_itself(const Node& node, const Module& module) {
  switch (node.op) {
    case Op::kLoad:
    case Op::kStore:
    case Op::kUpdate:
      return node.operands[0].op == Op::kAddress;
    case Op::kAddress:
      return !module.variables[node.index()].is_global;
    case Op::kCall:
      return module.functions[node.index()].is_pure;
    case Op::kUnknown:
    case Op::kAllocate:
    case Op::kCopy:
    case Op::kRead:
    case Op::kWrite:
    case Op::kExternal:
      return false;
    default:
      return true;
  }
}

/// Starts from "all are pure", so that recursion alone does not spoil a function.
void find_pure_functions(Module& module) {
  for (Function& function : module.functions) function.is_pure = function.body.has_value();
  for (bool changed = true; changed;) {
    changed = false;
    for (Function& function : module.functions) {
      if (!function.is_pure) continue;
      for_each_node(*function.body, [&](const Node& node) { function.is_pure &= keeps_to_itself(node, module); });
      changed |= !function.is_pure;
    }
  }
}

}  // namespace

void classify_uses(Module& module) {
  std::set<VariableId> written;
  for (const Function& function : module.functions) {
    if (function.body) note_uses(*function.body, Use::kEscape, module, written);
  }
  for (VariableId id = 0; id < module.variables.size(); ++id) {
    if (!module.variables[id].initializer) continue;
    std::set<VariableId> touched;
    note_uses(*module.variables[id].initializer, Use::kEscape, module, touched);
    touched.erase(id);
    written.merge(touched);
  }
  const bool sees_all_code =
      module.main && std::ranges::all_of(module.functions, [](const Function& each) { return each.body.has_value(); });
  for (VariableId id = 0; id < module.variables.size(); ++id) {
    Variable& variable = module.variables[id];
    variable.is_exposed |= variable.is_shared && !sees_all_code;
    variable.is_constant |= variable.is_global && !variable.is_exposed && !written.contains(id);
  }
  find_pure_functions(module);
}

}  // namespace egret::analyzer
