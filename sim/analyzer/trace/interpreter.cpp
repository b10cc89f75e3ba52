#include "sim/analyzer/trace/interpreter.hpp"

#include <algorithm>

#include "models/core/containers.hpp"

namespace egret::analyzer {

Trace trace_function(const Module& module, FunctionId root, std::size_t max_steps) {
  Trace trace{root, module.main == root};
  Interpreter(module, trace, max_steps).run();
  return trace;
}

void Interpreter::run() {
  for (const Variable& variable : module_.variables) {
    if (variable.initializer && (trace_.is_whole_run || variable.is_constant)) evaluate(*variable.initializer);
  }
  // Elsewhere than in main, a global table may already hold any pointers.
  if (!trace_.is_whole_run) objects_.tangle(Objects::within(Reach::kProgram), 0);
  std::vector<Value> arguments;
  for (const VariableId parameter : module_.functions[trace_.root].parameters) {
    arguments.push_back(memory_.arbitrary(module_.variables[parameter].type, 0));
  }
  invoke(trace_.root, arguments);
}

Value Interpreter::evaluate(const Node& node) {
  if (!state_.is_reachable && node.op != Op::kBlock && node.op != Op::kLabel) return {};
  ++trace_.steps;
  switch (node.op) {
    case Op::kConstant:
      return {symbols_.bounded(node.number)};
    case Op::kUnknown:
      if (node.text.empty()) return memory_.arbitrary(node.type, symbols_.tick());
      return {Polynomial::of(symbols_.fresh(Meaning::kUnknown, symbols_.tick(), node.number))};
    case Op::kAnd:
    case Op::kOr:
      return logic(node);
    case Op::kAddress:
    case Op::kOffset:
    case Op::kElements:
    case Op::kAllocate:
      return {.pointer = pointer(node)};
    case Op::kLoad:
      return load(pointer(node.operands[0]), node.type, &node);
    case Op::kStore:
    case Op::kUpdate:
      return assign(node);
    case Op::kCopy:
      return copy(node);
    case Op::kRead:
    case Op::kWrite: {
      const Pointer target = pointer(node.operands[0]);
      const auto bytes = node.operands.size() > 1 ? std::optional(evaluate(node.operands[1]).number) : std::nullopt;
      touch(target, node.type.kind, bytes, node.op == Op::kWrite, &node);
      return {};
    }
    case Op::kBlock: {
      Value last;
      for (const Node& step : node.operands) last = evaluate(step);
      return last;
    }
    case Op::kDeclare:
      declare(node.index(), evaluate(node.operands[0]).number);
      return {};
    case Op::kIf:
      return branch(node);
    case Op::kLoop:
      loop(node);
      return {};
    case Op::kJump:
      jumps_[node.index()] = memory_.merge(std::move(jumps_[node.index()]), std::exchange(state_, {}));
      return {};
    case Op::kLabel:
      if (auto waiting = jumps_.extract(node.index()))
        state_ = memory_.merge(std::move(waiting.mapped()), std::move(state_));
      return {};
    case Op::kCall:
      return call(node);
    case Op::kExternal:
      effect(node, node.text, static_cast<Reach>(node.number));
      return {};
    case Op::kExit:
      state_ = {};
      return {};
    default:
      return operation(node);
  }
}

/// Goes on where the condition holds, and returns the state where it does not.
State Interpreter::split(const Polynomial& condition) {
  if (!state_.is_reachable || condition == 1) return {};
  if (condition == 0) return std::exchange(state_, {});
  State otherwise = state_;
  state_.guards.push_back(condition.as_symbol().value());
  otherwise.guards.push_back(symbols_.negation(condition).as_symbol().value());
  return otherwise;
}

Value Interpreter::branch(const Node& node) {
  const Polynomial condition = truth(evaluate(node.operands[0]));
  State otherwise = split(condition);
  Value if_true = evaluate(node.operands[1]);
  State after_true = std::exchange(state_, std::move(otherwise));
  Value if_false = evaluate(node.operands[2]);
  Value result = !after_true.is_reachable ? if_false : if_true;
  if (after_true.is_reachable && state_.is_reachable) result = memory_.select(condition, if_true, if_false);
  state_ = memory_.merge(std::move(after_true), std::move(state_));
  return result;
}

Value Interpreter::logic(const Node& node) {
  const auto operand = [&](std::size_t position) {
    const Node* test = &node.operands[position];
    while (test->op == Op::kNot && test->operands[0].op == Op::kNot) test = &test->operands[0].operands[0];
    return evaluate(*test);
  };
  const Value left = operand(0);
  State skipped = split(node.op == Op::kAnd ? truth(left) : symbols_.negation(truth(left)));
  const Time start = symbols_.tick();
  const auto first_access = static_cast<std::ptrdiff_t>(trace_.accesses.size());
  const Value right = operand(1);
  state_ = memory_.merge(std::move(state_), std::move(skipped));
  Value result = combine(node.op, node.type, left, right);
  // In `ok = ok && f(i)`, what f writes depends on earlier iterations.
  if (std::any_of(trace_.accesses.begin() + first_access, trace_.accesses.end(), [&](const Access& access) {
        return access.is_write && !objects_.is_made_since(access.region.object, start);
      })) {
    result.accumulations.clear();
  }
  return result;
}

Value Interpreter::call(const Node& node) {
  const auto arguments = map_to_vector(node.operands, [&](const Node& argument) { return evaluate(argument); });
  if (!state_.is_reachable) return {};
  const Function& callee = module_.functions[node.index()];
  const Node* outer_site = std::exchange(call_site_, node.line > 0 ? &node : call_site_);
  const bool is_followed = callee.body && !callee.is_unstructured && arguments.size() >= callee.parameters.size() &&
                           calls_.size() < kMaxCallDepth && trace_.steps < max_steps_ &&
                           std::ranges::find(calls_, node.index()) == calls_.end();
  Value result = is_followed ? invoke(node.index(), arguments) : skip_call(node, arguments);
  call_site_ = outer_site;
  return result;
}

Value Interpreter::invoke(FunctionId id, const std::vector<Value>& arguments) {
  const Function& function = module_.functions[id];
  const std::vector<SymbolId> guards = state_.guards;
  Jumps outer_jumps = std::exchange(jumps_, {});
  const bool was_counting = std::exchange(is_counting_, is_counting_ && !function.is_library);
  const Time start = symbols_.tick();
  calls_.push_back(id);
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Type type = module_.variables[function.parameters[i]].type;
    declare(function.parameters[i], type.bytes);
    store({{object_of(function.parameters[i])}}, type, arguments[i], nullptr);
  }
  if (function.result) declare(*function.result, module_.variables[*function.result].type.bytes);
  evaluate(*function.body);
  Value result;
  if (function.result)
    result = load({{object_of(*function.result)}}, module_.variables[*function.result].type, nullptr);
  if (result.pointer && result.pointer->restricted > start) result.pointer->restricted = 0;
  result.accumulations.clear();
  for (auto entry = variables_.begin(); entry != variables_.end();) {
    const bool has_ended = objects_[entry->second].birth > start;
    if (has_ended) memory_.release(state_, entry->second);
    entry = has_ended ? variables_.erase(entry) : std::next(entry);
  }
  calls_.pop_back();
  is_counting_ = was_counting;
  jumps_ = std::move(outer_jumps);
  state_.guards = guards;
  return result;
}

Value Interpreter::skip_call(const Node& node, const std::vector<Value>& arguments) {
  const Function& callee = module_.functions[node.index()];
  if (callee.body) trace_.not_followed.insert(node.index());
  if (callee.is_pure && node.type.kind != Kind::kPointer) {
    auto numbers = map_to_vector(arguments, [&](const Value& argument) { return memory_.identity(argument); });
    return {symbols_.derived(Meaning::kFunction, std::move(numbers), "call " + std::to_string(node.number))};
  }
  std::string why = "which is too large or too deep to follow";
  if (std::ranges::find(calls_, node.index()) != calls_.end()) why = "which is recursive";
  if (callee.is_unstructured) why = "whose jumps cannot be followed";
  if (!callee.body) why = "whose body is not among the sources";
  effect(Node{}, "calls " + callee.name + ", " + why, Reach::kProgram);
  return memory_.arbitrary(node.type, symbols_.tick());
}

void Interpreter::effect(const Node& node, std::string what, Reach reach) {
  const int line = node.line == 0 && call_site_ != nullptr ? call_site_->line : node.line;
  Effect happened{symbols_.tick(), std::move(what), line, std::nullopt, visit_};
  if (!node.operands.empty()) happened.message_bytes = evaluate(node.operands[0]).number;
  trace_.effects.push_back(std::move(happened));
  for (const bool is_write : {false, true}) {
    for (const ObjectId object : std::set{Objects::outside(), Objects::within(reach)}) {
      touch({{object}}, Kind::kBytes, std::nullopt, is_write, nullptr);
    }
  }
}

void Interpreter::count(double operations) {
  if (is_counting_) (visit_ ? trace_.visits[*visit_].operations : trace_.operations) += operations;
}

}  // namespace egret::analyzer
