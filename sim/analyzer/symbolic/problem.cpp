#include "sim/analyzer/symbolic/problem.hpp"

#include <isl/constraint.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>
#include <numeric>

namespace egret::analyzer {
namespace {

constexpr int kMaxConjunctions = 4000;
constexpr unsigned long kMaxIslOperations = 200'000;  ///< For one conjunction.

template <class T, auto Free>
using IslOwner = std::unique_ptr<T, decltype([](T* owned) { Free(owned); })>;
using IslContext = IslOwner<isl_ctx, isl_ctx_free>;
using IslSet = IslOwner<isl_basic_set, isl_basic_set_free>;
using IslPoint = IslOwner<isl_point, isl_point_free>;
using IslValue = IslOwner<isl_val, isl_val_free>;

isl_ctx* isl_context() {
  static const IslContext context = [] {
    IslContext made(isl_ctx_alloc());
    isl_options_set_on_error(made.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(made.get(), kMaxIslOperations);
    return made;
  }();
  return context.get();
}

/// Adds what is certain to `set`, and the alternatives to `choices`.
void impose(const Formula& formula, IslSet& set, std::vector<const Formula*>& choices) {
  if (formula.connective == Formula::Connective::kAny) return choices.push_back(&formula);
  for (const Formula& part : formula.parts) impose(part, set, choices);
  if (formula.connective == Formula::Connective::kAll) return;
  isl_local_space* space = isl_basic_set_get_local_space(set.get());
  isl_constraint* row = formula.connective == Formula::Connective::kZero ? isl_constraint_alloc_equality(space)
                                                                         : isl_constraint_alloc_inequality(space);
  for (const auto& [monomial, coefficient] : formula.linear.terms()) {
    isl_val* value = isl_val_int_from_si(isl_context(), coefficient);
    row = monomial.empty() ? isl_constraint_set_constant_val(row, value)
                           : isl_constraint_set_coefficient_val(row, isl_dim_set, static_cast<int>(monomial[0]), value);
  }
  set.reset(isl_basic_set_add_constraint(set.release(), row));
}

/// Rounding here can only cost a needless split or an early "may hold".
bool holds_at(const Formula& formula, const std::vector<double>& point) {
  const auto holds = [&](const Formula& part) { return holds_at(part, point); };
  if (formula.connective == Formula::Connective::kAll) return std::ranges::all_of(formula.parts, holds);
  if (formula.connective == Formula::Connective::kAny) return std::ranges::any_of(formula.parts, holds);
  double sum = 0;
  for (const auto& [monomial, coefficient] : formula.linear.terms()) {
    sum += static_cast<double>(coefficient) * (monomial.empty() ? 1 : point[monomial[0]]);
  }
  return formula.connective == Formula::Connective::kZero ? sum == 0 : sum >= 0;
}

/// Takes a point of the conjunction, and splits only on a choice that the point fails.
bool search(const IslSet& set, std::vector<const Formula*> choices, SymbolId variables, int& budget) {
  isl_ctx_reset_operations(isl_context());
  const IslPoint sample(isl_basic_set_sample_point(isl_basic_set_copy(set.get())));
  isl_ctx_reset_operations(isl_context());
  if (!sample || --budget < 0) return true;
  if (isl_point_is_void(sample.get()) == isl_bool_true) return false;
  std::vector<double> point(variables);
  for (SymbolId i = 0; i < variables; ++i) {
    point[i] =
        isl_val_get_d(IslValue(isl_point_get_coordinate_val(sample.get(), isl_dim_set, static_cast<int>(i))).get());
  }
  const auto failed = std::ranges::find_if(choices, [&](const Formula* each) { return !holds_at(*each, point); });
  if (failed == choices.end()) return true;
  const Formula& split = **failed;
  choices.erase(failed);
  return std::ranges::any_of(split.parts, [&](const Formula& part) {
    IslSet narrower(isl_basic_set_copy(set.get()));
    std::vector<const Formula*> rest;
    impose(part, narrower, rest);
    rest.insert(rest.end(), choices.begin(), choices.end());
    return search(narrower, std::move(rest), variables, budget);
  });
}

Formula all(std::vector<Formula> parts) { return {Formula::Connective::kAll, std::move(parts)}; }
Formula any(std::vector<Formula> parts) { return {Formula::Connective::kAny, std::move(parts)}; }

bool has_definition(Meaning meaning) { return meaning > Meaning::kFunction; }

}  // namespace

Problem::Instance Problem::instance(SymbolId symbol, Iteration iteration) const {
  return {symbol, symbols_[symbol].birth >= loop_start_ ? iteration : Iteration::kEarlier};
}

Polynomial Problem::in(Iteration iteration, const Polynomial& value) {
  Polynomial renamed;
  for (const auto& [monomial, coefficient] : value.terms()) {
    Polynomial::Monomial factors;
    for (const SymbolId symbol : monomial) {
      const auto [entry, is_new] = variables_.emplace(instance(symbol, iteration), variable_count_);
      factors.push_back(entry->second);
      if (!is_new) continue;
      if (symbols_[symbol].birth >= loop_start_) varying_.insert(variable_count_);
      undefined_.push_back(entry->first);
      ++variable_count_;
    }
    std::ranges::sort(factors);
    renamed.add(factors, coefficient);
  }
  return renamed;
}

void Problem::offer(Iteration iteration, std::span<const SymbolId> conditions) {
  for (const SymbolId id : conditions) offered_.insert(instance(id, iteration));
}

bool Problem::bears_on_variables(const Instance& condition) const {
  bool bears = false;
  symbols_.explore(Polynomial::of(condition.first), [&](SymbolId id) {
    bears |= variables_.contains(instance(id, condition.second));
    return !bears && has_definition(symbols_[id].meaning);
  });
  return bears;
}

bool Problem::may_hold() {
  while (true) {
    for (; !undefined_.empty(); undefined_.pop_front()) {
      const auto [symbol, iteration] = undefined_.front();
      facts_.push_back(definition(symbols_[symbol], Polynomial::of(variables_.at({symbol, iteration})), iteration));
    }
    const auto next = std::find_if(offered_.rbegin(), offered_.rend(),
                                   [&](const Instance& each) { return bears_on_variables(each); });
    if (next == offered_.rend()) break;
    const Instance taken = *next;
    offered_.erase(taken);
    facts_.push_back(condition(Polynomial::of(taken.first), true, taken.second));
  }
  isl_ctx_reset_operations(isl_context());
  IslSet set(isl_basic_set_universe(isl_space_set_alloc(isl_context(), 0, variable_count_)));
  std::vector<const Formula*> choices;
  for (const Formula& fact : facts_) impose(fact, set, choices);
  int conjunctions = kMaxConjunctions;
  return search(set, std::move(choices), variable_count_, conjunctions);
}

Formula Problem::at_least(const Polynomial& left, const Polynomial& right) {
  return {Formula::Connective::kNonNegative, {}, linear(left - right)};
}

Formula Problem::equal(const Polynomial& left, const Polynomial& right) {
  return {Formula::Connective::kZero, {}, linear(left - right)};
}

Formula Problem::condition(const Polynomial& value, bool holds, Iteration iteration) {
  if (const auto constant = value.as_constant()) return (*constant != 0) == holds ? all({}) : any({});
  const Symbol& symbol = symbols_[value.as_symbol().value()];
  if (--budget_ < 0 || symbol.operands.empty()) return {};
  const auto operand = [&](std::size_t position) { return in(iteration, symbol.operands[position]); };
  switch (symbol.meaning) {
    case Meaning::kAssumption:
      return holds ? condition(symbol.operands[0], true, iteration) : Formula{};
    case Meaning::kNonNegative:
      return holds ? at_least(operand(0), 0) : at_least(-1, operand(0));
    case Meaning::kZero:
      return holds ? equal(operand(0), 0) : any({at_least(operand(0), 1), at_least(-1, operand(0))});
    case Meaning::kUnsignedLess:
      return holds ? any({at_least(operand(1), operand(0) + 1), at_least(-1, operand(1))})
                   : any({at_least(operand(0), operand(1)), at_least(-1, operand(0))});
    case Meaning::kNot:
      return condition(symbol.operands[0], !holds, iteration);
    default:
      return (holds ? all : any)(
          {condition(symbol.operands[0], holds, iteration), condition(symbol.operands[1], holds, iteration)});
  }
}

Formula Problem::definition(const Symbol& symbol, const Polynomial& self, Iteration iteration) {
  if (symbol.meaning == Meaning::kIteration) return at_least(self, 0);
  if (!has_definition(symbol.meaning) || --budget_ < 0) return {};
  const auto operand = [&](std::size_t position) { return in(iteration, symbol.operands[position]); };
  const auto depending_on = [&](const Polynomial& test, const Polynomial& if_true, const Polynomial& if_false) {
    return any({all({condition(test, true, iteration), equal(self, if_true)}),
                all({condition(test, false, iteration), equal(self, if_false)})});
  };
  switch (symbol.meaning) {
    case Meaning::kInduction:
      return equal(self, operand(0));
    case Meaning::kSelect:
      return depending_on(symbol.operands[0], operand(1), operand(2));
    case Meaning::kQuotient:
    case Meaning::kFloor: {
      const auto multiple = self.times(operand(1));
      if (!multiple) return {};
      const Polynomial rest = operand(0) - *multiple;
      if (symbol.meaning == Meaning::kQuotient) return division(operand(0), operand(1), rest);
      return all({at_least(rest, 0), at_least(operand(1), rest + 1)});
    }
    case Meaning::kRemainder: {
      const auto multiple = operand(2).times(operand(1));
      return multiple ? equal(self, operand(0) - *multiple) : Formula{};
    }
    case Meaning::kNarrowed:
      return all(
          {at_least(self, operand(1)), at_least(operand(2), self),
           any({equal(self, operand(0)), at_least(operand(1), operand(0) + 1), at_least(operand(0), operand(2) + 1)})});
    case Meaning::kTable:
      return table(symbol, self, iteration);
    default:
      return depending_on(Polynomial::of(undefined_.front().first), 1, 0);
  }
}

/// The rest has the sign of the dividend. Nothing is claimed for a divisor that is not positive.
Formula Problem::division(const Polynomial& dividend, const Polynomial& divisor, const Polynomial& rest) {
  return any({all({at_least(rest, 0), at_least(divisor, rest + 1), at_least(dividend, rest)}), at_least(0, divisor),
              all({at_least(-1, dividend), at_least(0, rest), at_least(rest + divisor, 1)})});
}

/// One alternative for each run of entries that rise or fall evenly.
Formula Problem::table(const Symbol& symbol, const Polynomial& self, Iteration iteration) {
  const Polynomial index = Polynomial::of(variable_count_++);
  const std::span entries = std::span(symbol.operands).subspan(2);
  const auto count = static_cast<std::int64_t>(entries.size());
  std::vector<Formula> runs;
  for (std::int64_t first = 0, last = 0; first < count; first = ++last) {
    const Polynomial step = first + 1 < count ? entries[first + 1] - entries[first] : 0;
    while (last + 1 < count && entries[last + 1] - entries[last] == step) ++last;
    const auto rise = step.times(index - first);
    if (!rise) return {};
    runs.push_back(all({at_least(index, first), at_least(last, index), equal(self, entries[first] + *rise)}));
  }
  // A lookup that is not reached may be out of range.
  const Polynomial offset = in(iteration, symbol.operands[0]);
  const Polynomial position = index.times(symbol.operands[1]).value();
  return all({at_least(offset, position), at_least(position + symbol.operands[1], offset + 1),
              any({any(std::move(runs)), at_least(-1, index), at_least(index, count)})});
}

/// Takes out the factor that most products share, as n out of n i - n i'.
/// This is what separates the rows of a[i n + j].
Polynomial Problem::linear(const Polynomial& value) {
  std::map<SymbolId, int> uses;
  for (const auto& [monomial, coefficient] : value.terms()) {
    if (monomial.size() < 2) continue;
    for (const SymbolId factor : std::set(monomial.begin(), monomial.end())) ++uses[factor];
  }
  if (uses.empty()) return value;
  const auto merit = [&](const auto& use) { return std::pair(!varying_.contains(use.first), use.second); };
  const SymbolId factor = std::ranges::max_element(uses, {}, merit)->first;
  Polynomial cofactor;
  Polynomial rest;
  std::int64_t scale = 0;
  for (const auto& [monomial, coefficient] : value.terms()) {
    Polynomial::Monomial others = monomial;
    const auto found = std::ranges::find(others, factor);
    if (found == others.end() || others.size() < 2) {
      rest.add(monomial, coefficient);
      continue;
    }
    others.erase(found);
    cofactor.add(others, coefficient);
    scale = std::gcd(scale, coefficient);
  }
  if (cofactor.terms().begin()->second < 0) scale = -scale;
  rest.add(product(factor, linear(cofactor.divided_by(scale).value())).terms().begin()->first, scale);
  return linear(rest);
}

/// A variable t for m q, with linear bounds that are exact for q in {-1, 0, 1}.
Polynomial Problem::product(SymbolId factor, const Polynomial& other) {
  const auto [entry, is_new] = products_.emplace(std::pair(factor, other), variable_count_);
  Polynomial t = Polynomial::of(entry->second);
  if (!is_new) return t;
  ++variable_count_;
  const Polynomial m = Polynomial::of(factor);
  const auto signed_cases = [&](const Polynomial& q, const Polynomial& result) {
    return any({all({equal(q, 1), equal(result, m)}),
                all({at_least(q, 2), at_least(m, 1), at_least(result, m + m + q - 2)}),
                all({at_least(q, 2), at_least(-1, m), at_least(m + m - q + 2, result)})});
  };
  facts_.push_back(any({all({equal(other, 0), equal(t, 0)}), signed_cases(other, t), signed_cases(0 - other, 0 - t),
                        all({equal(m, 0), equal(t, 0)})}));
  return t;
}

}  // namespace egret::analyzer
