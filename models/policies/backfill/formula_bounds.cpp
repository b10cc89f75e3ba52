#include "models/policies/backfill/formula_bounds.hpp"

#include <cmath>
#include <set>

namespace egret {
namespace {

constexpr Between kAnyNumber{-kNever, kNever};

bool is_known(Between range) { return std::isfinite(range.least) && std::isfinite(range.most); }
bool is_single(Between range) { return range.least == range.most; }
bool has_zero(Between range) { return range.least <= 0 && range.most >= 0; }

Between spanning(std::initializer_list<double> values) {
  const bool are_finite = std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  return are_finite ? Between{std::min(values), std::max(values)} : kAnyNumber;
}

/// The library's functions may be off in the last digit, and so not quite monotone.
Between with_rounding(Between range) {
  constexpr double kError = 1e-14;
  return {range.least - kError * std::abs(range.least), range.most + kError * std::abs(range.most)};
}

/// For an operation that is monotone in each operand while the other stays.
template <class Operation>
Between at_corners(Between left, Between right, Operation of) {
  const auto at = [&](double one, double other) { return static_cast<double>(of(one, other)); };
  return spanning(
      {at(left.least, right.least), at(left.least, right.most), at(left.most, right.least), at(left.most, right.most)});
}

Between truth_of(Between range) { return !has_zero(range) ? Between{1, 1} : Between{0, is_single(range) ? 0.0 : 1.0}; }

Between operate(mu::ECmdCode code, Between left, Between right) {
  if (!is_known(left) || !is_known(right)) return kAnyNumber;
  const auto differ = [&] { return truth_of(at_corners(left, right, std::minus())); };
  switch (code) {
    case mu::cmADD:
      return at_corners(left, right, std::plus());
    case mu::cmSUB:
      return at_corners(left, right, std::minus());
    case mu::cmMUL:
      return at_corners(left, right, std::multiplies());
    case mu::cmDIV:
      return has_zero(right) ? kAnyNumber : at_corners(left, right, std::divides());
    case mu::cmPOW: {
      const Between powers = at_corners(left, right, [](double base, double power) { return std::pow(base, power); });
      return is_single(left) && is_single(right) ? powers : left.least >= 0 ? with_rounding(powers) : kAnyNumber;
    }
    case mu::cmLT:
      return at_corners(left, right, std::less());
    case mu::cmLE:
      return at_corners(left, right, std::less_equal());
    case mu::cmGT:
      return at_corners(left, right, std::greater());
    case mu::cmGE:
      return at_corners(left, right, std::greater_equal());
    case mu::cmNEQ:
      return differ();
    case mu::cmEQ:
      return at_corners({1, 1}, differ(), std::minus());
    case mu::cmLAND:
      return at_corners(truth_of(left), truth_of(right), std::logical_and());
    case mu::cmLOR:
      return at_corners(truth_of(left), truth_of(right), std::logical_or());
    default:
      return kAnyNumber;
  }
}

/// A variable with what the parser has folded into it.
Between variable(const mu::SToken& token, Between range) {
  if (token.Cmd == mu::cmVARMUL) {
    const Between product = operate(mu::cmMUL, range, Between::only(token.Val.data));
    const bool may_be_fused = std::abs(token.Val.data) != 1 && token.Val.data2 != 0;
    return operate(mu::cmADD, may_be_fused ? with_rounding(product) : product, Between::only(token.Val.data2));
  }
  const int power = token.Cmd == mu::cmVAR ? 1 : 2 + token.Cmd - mu::cmVARPOW2;
  Between product = range;
  for (int factor = 1; factor < power; ++factor) product = operate(mu::cmMUL, product, range);
  return product;
}

Between either(Between condition, Between then, Between otherwise) {
  if (!is_known(condition)) return kAnyNumber;
  if (is_single(truth_of(condition))) return condition.least != 0 ? then : otherwise;
  then.include(otherwise);
  return then;
}

}  // namespace

FormulaBounds::FormulaBounds(const mu::Parser& parser) : code_(parser.GetByteCode()) {
  static const std::set<std::string> monotone{"atan", "avg",  "exp",  "ln",   "log",  "log10", "log2", "max",
                                              "min",  "rint", "sign", "sinh", "sqrt", "sum",   "tanh"};
  for (const mu::SToken& token : std::span(code_.GetBase(), code_.GetSize())) {
    const auto is_called = [&](const auto& function) {
      return token.Cmd == mu::cmFUNC && function.second.GetAddr() == reinterpret_cast<void*>(token.Fun.cb._pRawFun);
    };
    const auto function = std::ranges::find_if(parser.GetFunDef(), is_called);
    // One without a name is a sign.
    is_monotone_.push_back(function == parser.GetFunDef().end() || monotone.contains(function->first));
  }
}

double FormulaBounds::most(const RangeOfVariable& range_of) {
  const auto pop = [&] {
    const Between top = stack_.back();
    stack_.pop_back();
    return top;
  };
  stack_.clear();
  for (const mu::SToken* token = code_.GetBase(); token->Cmd != mu::cmEND; ++token) {
    const mu::ECmdCode code = token->Cmd;
    if (code == mu::cmVAL) {
      stack_.push_back(Between::only(token->Val.data2));
    } else if (code >= mu::cmVAR && code <= mu::cmVARMUL) {
      stack_.push_back(variable(*token, range_of(token->Val.ptr)));
    } else if (code == mu::cmFUNC && (token->Fun.argc == 1 || token->Fun.argc < 0)) {
      call(*token, is_monotone_[token - code_.GetBase()]);
    } else if (code == mu::cmENDIF) {  // Both branches have been taken, and the condition kept.
      const Between otherwise = pop();
      const Between then = pop();
      stack_.back() = either(stack_.back(), then, otherwise);
    } else if (code <= mu::cmLOR) {
      const Between right = pop();
      stack_.back() = operate(code, stack_.back(), right);
    } else if (code != mu::cmIF && code != mu::cmELSE) {
      return kNever;
    }
  }
  return is_known(stack_.back()) ? stack_.back().most : kNever;
}

/// A function of any number of arguments has a count below 0.
void FormulaBounds::call(const mu::SToken& token, bool is_monotone) {
  const int count = std::abs(token.Fun.argc);
  const std::span arguments = std::span(stack_).last(count);
  const auto at = [&](double Between::* end) {
    if (token.Fun.argc == 1) return token.Fun.cb.call_fun<1>(arguments[0].*end);
    return token.Fun.cb.call_multfun(map_to_vector(arguments, end).data(), count);
  };
  const bool are_single = std::ranges::all_of(arguments, is_single);
  Between result = kAnyNumber;
  if (std::ranges::all_of(arguments, is_known) && (are_single || is_monotone))
    result = spanning({at(&Between::least), at(&Between::most)});
  stack_.resize(stack_.size() - count);
  stack_.push_back(are_single || count > 1 ? result : with_rounding(result));
}

}  // namespace egret
