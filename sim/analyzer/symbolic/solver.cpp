#include "sim/analyzer/symbolic/solver.hpp"

#include <isl/constraint.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>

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
  if (formula.shape == Formula::Shape::kAny) return choices.push_back(&formula);
  for (const Formula& part : formula.parts) impose(part, set, choices);
  if (formula.shape == Formula::Shape::kAll) return;
  isl_local_space* space = isl_basic_set_get_local_space(set.get());
  isl_constraint* row = formula.shape == Formula::Shape::kZero ? isl_constraint_alloc_equality(space)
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
  if (formula.shape == Formula::Shape::kAll) return std::ranges::all_of(formula.parts, holds);
  if (formula.shape == Formula::Shape::kAny) return std::ranges::any_of(formula.parts, holds);
  double sum = 0;
  for (const auto& [monomial, coefficient] : formula.linear.terms()) {
    sum += static_cast<double>(coefficient) * (monomial.empty() ? 1 : point[monomial[0]]);
  }
  return formula.shape == Formula::Shape::kZero ? sum == 0 : sum >= 0;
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

}  // namespace

bool may_hold(std::span<const Formula> formulas, SymbolId variables) {
  isl_ctx_reset_operations(isl_context());
  IslSet set(isl_basic_set_universe(isl_space_set_alloc(isl_context(), 0, variables)));
  std::vector<const Formula*> choices;
  for (const Formula& formula : formulas) impose(formula, set, choices);
  int budget = kMaxConjunctions;
  return search(set, std::move(choices), variables, budget);
}

}  // namespace egret::analyzer
