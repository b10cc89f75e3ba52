#include "sim/analyzer/symbolic/symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>

namespace egret::analyzer {

Polynomial Polynomial::of(SymbolId symbol) {
  Polynomial result;
  result.add({symbol}, 1);
  return result;
}

void Polynomial::add(const Monomial& monomial, std::int64_t coefficient) {
  const auto term = terms_.try_emplace(monomial, 0).first;
  term->second += coefficient;
  if (term->second == 0) terms_.erase(term);
}

std::int64_t Polynomial::coefficient(const Monomial& monomial) const {
  const auto found = terms_.find(monomial);
  return found != terms_.end() ? found->second : 0;
}

std::optional<std::int64_t> Polynomial::as_constant() const {
  if (terms_.empty()) return 0;
  const auto& [monomial, value] = *terms_.rbegin();
  return monomial.empty() ? std::optional(value) : std::nullopt;
}

std::optional<SymbolId> Polynomial::as_symbol() const {
  if (terms_.size() != 1) return std::nullopt;
  const auto& [monomial, value] = *terms_.begin();
  return monomial.size() == 1 && value == 1 ? std::optional(monomial.front()) : std::nullopt;
}

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
  constexpr double kLargestProduct = 1e15;
  Polynomial product;
  for (const auto& [left, left_value] : terms_) {
    for (const auto& [right, right_value] : other.terms_) {
      if (std::abs(static_cast<double>(left_value) * static_cast<double>(right_value)) > kLargestProduct) {
        return std::nullopt;
      }
      Monomial merged;
      std::ranges::merge(left, right, std::back_inserter(merged));
      product.add(merged, left_value * right_value);
    }
  }
  return product;
}

std::optional<Polynomial> Polynomial::divided_by(std::int64_t divisor) const {
  Polynomial quotient;
  for (const auto& [monomial, value] : terms_) {
    if (divisor == 0 || value % divisor != 0) return std::nullopt;
    quotient.add(monomial, value / divisor);
  }
  return quotient;
}

Polynomial operator+(Polynomial left, const Polynomial& right) {
  for (const auto& [monomial, value] : right.terms_) left.add(monomial, value);
  return left;
}

Polynomial operator-(Polynomial left, const Polynomial& right) {
  for (const auto& [monomial, value] : right.terms_) left.add(monomial, -value);
  return left;
}

bool is_condition(Meaning meaning) { return meaning >= Meaning::kAssumption && meaning <= Meaning::kAnd; }

Time Symbols::birth(const Polynomial& value) const {
  Time latest = 0;
  for (const auto& [monomial, coefficient] : value.terms()) {
    for (const SymbolId id : monomial) latest = std::max(latest, symbols_[id].birth);
  }
  return latest;
}

SymbolId Symbols::fresh(Meaning meaning, Time birth, std::optional<std::int64_t> typical) {
  symbols_.push_back({meaning, {}, birth, typical});
  return static_cast<SymbolId>(symbols_.size() - 1);
}

void Symbols::define(SymbolId id, Meaning meaning, Polynomial operand) {
  symbols_[id].meaning = meaning;
  symbols_[id].operands = {std::move(operand)};
}

Polynomial Symbols::derived(Meaning meaning, std::vector<Polynomial> operands, const std::string& name, Time birth) {
  const auto [entry, is_new] = known_.try_emplace({meaning, name, birth, operands}, symbols_.size());
  if (is_new) {
    for (const Polynomial& operand : operands) birth = std::max(birth, this->birth(operand));
    symbols_.push_back({meaning, std::move(operands), birth});
  }
  return Polynomial::of(entry->second);
}

Polynomial Symbols::bounded(const Polynomial& value, std::int64_t limit) {
  constexpr std::size_t kMaxTerms = 24;
  constexpr std::size_t kMaxDegree = 6;
  const bool is_small = value.terms().size() <= kMaxTerms && std::ranges::all_of(value.terms(), [&](const auto& term) {
                          return term.first.size() <= kMaxDegree && term.second <= limit && term.second >= -limit;
                        });
  return is_small ? value : derived(Meaning::kFunction, {value}, "large");
}

Polynomial Symbols::product(const Polynomial& left, const Polynomial& right) {
  const auto exact = left.times(right);
  return exact ? bounded(*exact) : derived(Meaning::kFunction, {left, right}, "*");
}

Polynomial Symbols::quotient(const Polynomial& left, const Polynomial& right) {
  const std::int64_t divisor = right.as_constant().value_or(0);
  if (const auto exact = left.divided_by(divisor)) return *exact;
  if (const auto dividend = left.as_constant(); dividend && divisor != 0) return *dividend / divisor;
  return derived(Meaning::kQuotient, {left, right});
}

Polynomial Symbols::remainder(const Polynomial& left, const Polynomial& right) {
  const Polynomial times = quotient(left, right);
  const auto is_exact = times.as_constant() || left.divided_by(right.as_constant().value_or(0));
  return is_exact ? left - product(times, right) : derived(Meaning::kRemainder, {left, right, times});
}

Polynomial Symbols::floor(const Polynomial& value, std::int64_t divisor) {
  if (const auto exact = value.divided_by(divisor)) return *exact;
  if (const auto dividend = value.as_constant()) return *dividend / divisor - (*dividend < 0 ? 1 : 0);
  return derived(Meaning::kFloor, {value, divisor});
}

Polynomial Symbols::narrowed(const Polynomial& value, std::int64_t low, std::int64_t high) {
  const auto constant = value.as_constant();
  return constant && low <= *constant && *constant <= high ? value : derived(Meaning::kNarrowed, {value, low, high});
}

Polynomial Symbols::non_negative(const Polynomial& value) {
  const auto constant = value.as_constant();
  return constant ? Polynomial(*constant >= 0 ? 1 : 0) : derived(Meaning::kNonNegative, {value});
}

Polynomial Symbols::truth(const Polynomial& value) {
  const auto id = value.as_symbol();
  return id && is_condition(symbols_[*id].meaning) ? value : negation(negation(value));
}

Polynomial Symbols::negation(const Polynomial& value) {
  if (const auto constant = value.as_constant()) return *constant == 0 ? 1 : 0;
  const auto id = value.as_symbol();
  if (!id || !is_condition(symbols_[*id].meaning)) return derived(Meaning::kZero, {value});
  const Symbol& symbol = symbols_[*id];
  if (symbol.meaning == Meaning::kNot) return symbol.operands[0];
  if (symbol.meaning == Meaning::kNonNegative) return non_negative(-1 - symbol.operands[0]);
  return derived(Meaning::kNot, {value});
}

Polynomial Symbols::both(const Polynomial& left, const Polynomial& right) {
  if (left.as_constant()) return left == 0 ? 0 : truth(right);
  if (right.as_constant()) return right == 0 ? 0 : truth(left);
  if (truth(left) == negation(right)) return 0;
  return derived(Meaning::kAnd, {truth(left), truth(right)});
}

Polynomial Symbols::either(const Polynomial& left, const Polynomial& right) {
  return negation(both(negation(left), negation(right)));
}

Polynomial Symbols::all_of(std::span<const SymbolId> conditions) {
  Polynomial result = 1;
  for (const SymbolId condition : conditions) result = both(result, Polynomial::of(condition));
  return result;
}

Polynomial Symbols::select(const Polynomial& condition, const Polynomial& if_true, const Polynomial& if_false) {
  if (if_true == if_false) return if_true;
  if (condition.as_constant()) return condition == 0 ? if_false : if_true;
  return derived(Meaning::kSelect, {truth(condition), if_true, if_false});
}

void Symbols::explore(const Polynomial& value, const std::function<bool(SymbolId)>& visit) const {
  std::set<SymbolId> seen;
  std::vector<const Polynomial*> pending{&value};
  while (!pending.empty()) {
    const Polynomial& next = *pending.back();
    pending.pop_back();
    for (const auto& [monomial, coefficient] : next.terms()) {
      for (const SymbolId id : monomial) {
        if (!seen.insert(id).second || !visit(id)) continue;
        for (const Polynomial& operand : symbols_[id].operands) pending.push_back(&operand);
      }
    }
  }
}

}  // namespace egret::analyzer
