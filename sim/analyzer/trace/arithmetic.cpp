#include <algorithm>
#include <bit>

#include "models/core/containers.hpp"
#include "sim/analyzer/trace/interpreter.hpp"

namespace egret::analyzer {
namespace {

/// What a call such as exp or sqrt counts as.
constexpr double kOperationsPerFunction = 20;

/// The associative operation that `op` is a case of, when the running value is its left or its right operand.
std::optional<Op> accumulating_op(Op op, Type type, bool is_left) {
  if (op == Op::kSubtract) return is_left ? std::optional(Op::kAdd) : std::nullopt;
  if (op == Op::kDivide) return is_left && type.kind == Kind::kFloating ? std::optional(Op::kMultiply) : std::nullopt;
  const bool is_associative =
      op == Op::kAdd || op == Op::kMultiply || (op >= Op::kBitAnd && op <= Op::kMax) || op == Op::kAnd || op == Op::kOr;
  return is_associative ? std::optional(op) : std::nullopt;
}

std::string operation_name(Op op, Type type) {
  return std::to_string(static_cast<int>(op)) + (type.is_integral() ? "i" : "f") + std::to_string(type.bytes) +
         (type.is_unsigned ? "u" : "");
}

bool has_negative_term(const Polynomial& value) {
  return std::ranges::any_of(value.terms(), [](const auto& term) { return term.second < 0; });
}

}  // namespace

Value Interpreter::operation(const Node& node) {
  const auto values = map_to_vector(node.operands, [&](const Node& operand) { return evaluate(operand); });
  switch (node.op) {
    case Op::kPure:
      return {pure_result(node, values)};
    case Op::kConvert:
      return convert(values[0], node.operands[0].type, node.type);
    case Op::kNot:
      return {symbols_.negation(truth(values[0]))};
    case Op::kLess:
    case Op::kUnsignedLess:
    case Op::kEqual:
      count(1);
      return {compare(node, values[0], values[1])};
    default:
      return combine(node.op, node.type, values[0], values[1]);
  }
}

Polynomial Interpreter::pure_result(const Node& node, const std::vector<Value>& values) {
  auto arguments = map_to_vector(values, [&](const Value& value) { return memory_.identity(value); });
  const bool is_simple = node.text == "~" || node.text.find("abs") != std::string::npos;
  if (!arguments.empty()) count(is_simple ? 1 : kOperationsPerFunction);
  if ((node.text == "abs" || node.text == "labs") && node.type.is_integral() && arguments.size() == 1) {
    return integer_result(Op::kMax, node.type, arguments[0], 0 - arguments[0]);
  }
  return symbols_.derived(Meaning::kFunction, std::move(arguments), node.text + operation_name(node.op, node.type));
}

Polynomial Interpreter::truth(const Value& value) { return symbols_.truth(memory_.identity(value)); }

Value Interpreter::combine(Op op, Type type, const Value& left, const Value& right) {
  count(1);
  if (type.kind == Kind::kPointer) {
    if (!left.pointer) return memory_.arbitrary(type, symbols_.tick());
    Pointer moved{left.pointer->address, {}, true, left.pointer->restricted};
    moved.address.offset = integer_result(op, kIndexType, moved.address.offset, right.number);
    return {.pointer = moved};
  }
  Value result;
  if (op == Op::kAnd || op == Op::kOr) {
    result.number =
        op == Op::kAnd ? symbols_.both(truth(left), truth(right)) : symbols_.either(truth(left), truth(right));
  } else if (left.shares_base_with(right)) {
    result.number = integer_result(op, type, left.pointer->address.offset, right.pointer->address.offset);
  } else if (type.is_integral()) {
    result.number = integer_result(op, type, memory_.identity(left), memory_.identity(right));
  } else {
    result.number = symbols_.derived(Meaning::kFunction, {left.number, right.number}, operation_name(op, type));
  }
  for (const Value* operand : {&left, &right}) {
    const auto running = accumulating_op(op, type, operand == &left);
    for (const Accumulation& earlier : operand->accumulations) {
      if (running && earlier.op.value_or(*running) == running)
        result.accumulations.push_back({earlier.access, running});
    }
  }
  return result;
}

Polynomial Interpreter::integer_result(Op op, Type type, const Polynomial& left, const Polynomial& right) {
  // Large unsigned factors are there to wrap around, as in a hash.
  const auto checked = [&](const Polynomial& value) {
    const bool is_narrow_unsigned = type.is_unsigned && type.bytes <= 4;
    if (!is_narrow_unsigned) return symbols_.bounded(value);
    return symbols_.bounded(value, value.as_constant() ? INT32_MAX : 1 << 20);
  };
  const bool may_have_wrapped = type.is_unsigned && (has_negative_term(left) || has_negative_term(right));
  const std::int64_t constant = right.as_constant().value_or(-1);
  const bool is_shift = constant >= 0 && constant < 31;
  if (op == Op::kAdd) return checked(left + right);
  if (op == Op::kSubtract) return checked(left - right);
  if (op == Op::kMultiply) return checked(symbols_.product(left, right));
  if (op == Op::kShiftLeft && is_shift) return checked(symbols_.product(left, std::int64_t{1} << constant));
  if (op == Op::kBitAnd && constant >= 0 && std::has_single_bit(static_cast<std::uint64_t>(constant) + 1)) {
    return left - symbols_.product(symbols_.floor(left, constant + 1), constant + 1);
  }
  Polynomial opaque = symbols_.derived(Meaning::kFunction, {left, right}, operation_name(op, type));
  Polynomial exact = opaque;
  if (op == Op::kDivide) exact = symbols_.quotient(left, right);
  if (op == Op::kRemainder) exact = symbols_.remainder(left, right);
  if (op == Op::kShiftRight && is_shift) exact = symbols_.floor(left, std::int64_t{1} << constant);
  if (op == Op::kMin) exact = symbols_.select(symbols_.non_negative(right - left), left, right);
  if (op == Op::kMax) exact = symbols_.select(symbols_.non_negative(left - right), left, right);
  if (!may_have_wrapped) return exact;
  return symbols_.select(symbols_.both(symbols_.non_negative(left), symbols_.non_negative(right)), exact, opaque);
}

Polynomial Interpreter::compare(const Node& node, const Value& left, const Value& right) {
  Polynomial first = memory_.identity(left);
  Polynomial second = memory_.identity(right);
  if (left.shares_base_with(right)) {
    first = left.pointer->address.offset;
    second = right.pointer->address.offset;
  } else if (!node.computation.is_integral()) {
    return symbols_.truth(
        symbols_.derived(Meaning::kFunction, {first, second}, operation_name(node.op, node.computation)));
  }
  if (node.op == Op::kEqual) return symbols_.negation(first - second);
  const bool are_plain = first.as_constant().value_or(-1) >= 0 && second.as_constant().value_or(-1) >= 0;
  if (node.op == Op::kLess || are_plain) return symbols_.non_negative(second - first - 1);
  return symbols_.derived(Meaning::kUnsignedLess, {first, second});
}

Value Interpreter::convert(Value value, Type from, Type to) {
  const bool is_narrowing = to.bytes < from.bytes;
  // Rounding each partial result makes a sum depend on its order, and so does cutting one short.
  std::erase_if(value.accumulations, [&](const Accumulation& each) {
    return (to.is_integral() && !from.is_integral()) ||
           (is_narrowing && to.is_integral() && (each.op == Op::kMin || each.op == Op::kMax)) ||
           to.bytes < trace_.accesses[each.access].bytes->as_constant();
  });
  if (to.kind == Kind::kPointer) return value.number == 0 ? value : memory_.arbitrary(to, symbols_.tick());
  const bool is_negative_constant = value.number.as_constant().value_or(0) < 0;
  if (!from.is_integral() || !to.is_integral() || (to.is_unsigned && to.bytes >= 4 && is_negative_constant)) {
    value.number = symbols_.derived(Meaning::kFunction, {memory_.identity(value)},
                                    operation_name(Op::kConvert, from) + operation_name(Op::kConvert, to));
  } else if (to.bytes < 4 && (is_narrowing || to.is_unsigned != from.is_unsigned)) {
    const std::int64_t values = std::int64_t{1} << (8 * to.bytes);
    const std::int64_t low = to.is_unsigned ? 0 : -values / 2;
    value.number = symbols_.narrowed(value.number, low, low + values - 1);
  } else if (is_narrowing) {
    value.number = symbols_.bounded(value.number, INT32_MAX);
  }
  return value;
}

}  // namespace egret::analyzer
