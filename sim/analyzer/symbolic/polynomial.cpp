#include "sim/analyzer/symbolic/polynomial.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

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

}  // namespace egret::analyzer
