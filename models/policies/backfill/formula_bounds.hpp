#pragma once

#include <muParser.h>

#include <functional>
#include <vector>

#include "models/policies/backfill/cohort_range.hpp"

namespace egret {

/// Works out what a formula can come to while each of its variables stays between two values.
class FormulaBounds {
 public:
  /// By the address that the parser has for it.
  using RangeOfVariable = std::function<Between(const double*)>;

  /// The parser has evaluated its formula once, and outlives this.
  explicit FormulaBounds(const mu::Parser& parser);

  /// Infinite where it cannot tell, or the formula may have no value.
  double most(const RangeOfVariable& range_of);

 private:
  void call(const mu::SToken& token, bool is_monotone);

  const mu::ParserByteCode& code_;
  std::vector<bool> is_monotone_;  ///< By token, for those that call a function.
  std::vector<Between> stack_;
};

}  // namespace egret
