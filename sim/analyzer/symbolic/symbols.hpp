#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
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

/// Counts the events of one walk through a program. 0 is before it starts.
using Time = std::uint64_t;

/// What a symbol stands for, in terms of its operands a, b, c. A condition is 1 or 0.
enum class Meaning {
  kUnknown,       ///< Nothing is known of it.
  kLoaded,        ///< What memory held at the address a, b, ...
  kFunction,      ///< Some function of the operands alone.
  kIteration,     ///< How many iterations of a loop came before this one.
  kInduction,     ///< A variable at the start of an iteration, which equals a.
  kAssumption,    ///< A condition that holds. It implies a, if there is one.
  kNonNegative,   ///< a >= 0
  kZero,          ///< a == 0
  kUnsignedLess,  ///< a < b, where a negative number may stand for a huge one.
  kNot,
  kAnd,
  kSelect,     ///< a ? b : c
  kQuotient,   ///< a / b, rounded towards zero.
  kRemainder,  ///< a % b, where c is a / b.
  kFloor,      ///< a / b rounded down, for a positive constant b.
  kNarrowed,   ///< a if it lies in [b, c], else something that does.
  kTable,      ///< The entry at offset a of a table: b is the size of an entry, and the entries follow.
};

struct Symbol {
  Meaning meaning = Meaning::kUnknown;
  std::vector<Polynomial> operands{};
  Time birth = 0;                         ///< Since when its value is fixed. It varies in a loop that started before.
  std::optional<std::int64_t> typical{};  ///< The value that estimates of work take for an unknown.
};

/// Builds values as polynomials over symbols. Equal operations on equal operands give the same symbol.
class Symbols {
 public:
  Time tick() { return ++now_; }
  const Symbol& operator[](SymbolId id) const { return symbols_[id]; }
  Time birth(const Polynomial& value) const;

  /// A symbol unlike any other.
  SymbolId fresh(Meaning meaning, Time birth, std::optional<std::int64_t> typical = std::nullopt);
  Polynomial unknown() { return Polynomial::of(fresh(Meaning::kUnknown, tick())); }
  /// Tells what has been learnt of a fresh symbol.
  void define(SymbolId id, Meaning meaning, Polynomial operand);
  Polynomial derived(Meaning meaning, std::vector<Polynomial> operands, const std::string& name = "", Time birth = 0);

  /// `value`, or a symbol for it if its coefficients exceed `limit` or it has grown too long to reason about.
  Polynomial bounded(const Polynomial& value, std::int64_t limit = std::int64_t{1} << 48);
  Polynomial product(const Polynomial& left, const Polynomial& right);
  Polynomial quotient(const Polynomial& left, const Polynomial& right);
  Polynomial remainder(const Polynomial& left, const Polynomial& right);
  Polynomial floor(const Polynomial& value, std::int64_t divisor);
  Polynomial narrowed(const Polynomial& value, std::int64_t low, std::int64_t high);

  Polynomial non_negative(const Polynomial& value);
  /// Gives a constant or a single symbol for `value != 0`.
  Polynomial truth(const Polynomial& value);
  Polynomial negation(const Polynomial& value);
  Polynomial both(const Polynomial& left, const Polynomial& right);
  Polynomial either(const Polynomial& left, const Polynomial& right);
  Polynomial all_of(std::span<const SymbolId> conditions);
  Polynomial select(const Polynomial& condition, const Polynomial& if_true, const Polynomial& if_false);

  /// Visits each symbol in `value` once, and the operands of those for which `visit` returns true.
  void explore(const Polynomial& value, const std::function<bool(SymbolId)>& visit) const;

 private:
  Time now_ = 0;
  std::deque<Symbol> symbols_;
  std::map<std::tuple<Meaning, std::string, Time, std::vector<Polynomial>>, SymbolId> known_;
};

bool is_condition(Meaning meaning);

}  // namespace egret::analyzer
