#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace egret::analyzer {

using SymbolId = std::uint32_t;

/// A polynomial over symbols, with integer coefficients. Its users keep them far enough from overflow to add a few.
class Polynomial {
 public:
  using Monomial = std::vector<SymbolId>;  ///< Sorted. Empty for the constant term.

  Polynomial() = default;
  Polynomial(std::int64_t constant) { add({}, constant); }
  static Polynomial of(SymbolId symbol);

  const std::map<Monomial, std::int64_t>& terms() const { return terms_; }
  void add(const Monomial& monomial, std::int64_t coefficient);
  std::int64_t coefficient(const Monomial& monomial) const;
  std::optional<std::int64_t> as_constant() const;
  std::optional<SymbolId> as_symbol() const;

  /// Nothing if a coefficient would overflow.
  std::optional<Polynomial> times(const Polynomial& other) const;
  /// Nothing unless every coefficient is a multiple of `divisor`.
  std::optional<Polynomial> divided_by(std::int64_t divisor) const;

  friend Polynomial operator+(Polynomial left, const Polynomial& right);
  friend Polynomial operator-(Polynomial left, const Polynomial& right);
  auto operator<=>(const Polynomial&) const = default;

 private:
  std::map<Monomial, std::int64_t> terms_;
};

}  // namespace egret::analyzer
