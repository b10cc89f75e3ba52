#pragma once

#include <set>
#include <span>
#include <vector>

#include "sim/analyzer/symbolic/symbols.hpp"

namespace egret::analyzer {

/// Linear constraints on integer variables, joined by "and" and "or". The default is true.
struct Formula {
  enum class Connective { kAll, kAny, kNonNegative, kZero };

  Connective connective = Connective::kAll;
  std::vector<Formula> parts{};
  Polynomial linear{};
};

enum class Iteration { kEarlier, kLater };

/// A question about two iterations of one loop: can these conditions all hold? A symbol that varies in the loop has one
/// variable for each of the two. Whatever is approximated admits more solutions, never fewer.
class Problem {
 public:
  Problem(const Symbols& symbols, Time loop_start) : symbols_(symbols), loop_start_(loop_start) {}

  /// `value` in terms of the problem's variables, as the functions below take it.
  Polynomial in(Iteration iteration, const Polynomial& value);
  void require_at_least(const Polynomial& left, const Polynomial& right) { facts_.push_back(at_least(left, right)); }
  void require_equal(const Polynomial& left, const Polynomial& right) { facts_.push_back(equal(left, right)); }
  /// Conditions that hold in that iteration. Those that bear on nothing required are left out.
  void offer(Iteration iteration, std::span<const SymbolId> conditions);

  /// False only if no integers satisfy all that is required. isl decides each conjunction exactly. A search that grows
  /// too long gives up and answers true.
  bool may_hold();

 private:
  using Instance = std::pair<SymbolId, Iteration>;

  Instance instance(SymbolId symbol, Iteration iteration) const;
  bool bears_on_variables(const Instance& condition) const;
  Formula at_least(const Polynomial& left, const Polynomial& right);
  Formula equal(const Polynomial& left, const Polynomial& right);
  Formula condition(const Polynomial& value, bool holds, Iteration iteration);
  Formula definition(const Symbol& symbol, const Polynomial& self, Iteration iteration);
  Formula division(const Polynomial& dividend, const Polynomial& divisor, const Polynomial& rest);
  Formula table(const Symbol& symbol, const Polynomial& self, Iteration iteration);
  Polynomial linear(const Polynomial& value);
  Polynomial product(SymbolId factor, const Polynomial& other);

  const Symbols& symbols_;
  Time loop_start_;
  SymbolId variable_count_ = 0;
  int budget_ = 300;  ///< Definitions and conditions that may still be spelt out.
  std::map<Instance, SymbolId> variables_;
  std::set<SymbolId> varying_;
  std::deque<Instance> undefined_;
  std::map<std::pair<SymbolId, Polynomial>, SymbolId> products_;
  std::set<Instance> offered_;
  std::vector<Formula> facts_;
};

}  // namespace egret::analyzer
