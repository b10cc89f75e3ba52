#include <algorithm>
#include <cmath>

#include "sim/analyzer/description/description.hpp"

namespace egret::analyzer {

Estimator::Estimator(const Trace& trace, double assumed_trips) : trace_(trace) {
  for (const Visit& visit : trace.visits) {
    // The slack in the first iteration is what tells the number of them.
    Polynomial slack = visit.bound ? visit.bound->slack : 0;
    for (const Induction& induction : visit.inductions) {
      const std::int64_t weight = slack.coefficient({induction.value});
      slack.add({induction.value}, -weight);
      slack = slack + induction.start.times(weight).value_or(Polynomial::of(induction.value));
    }
    const auto room = value(slack);
    const double stride = visit.bound ? -value(visit.bound->change).value_or(0) : 0;
    if (room && stride > 0) {
      const double passed = std::max(0.0, stride == 1 ? *room + 1 : std::floor(*room / stride) + 1);
      trips_.push_back(passed + (visit.bound->is_tested_after ? 1 : 0));
    } else {
      trips_.push_back(assumed_trips);
    }
    values_[visit.iteration] = std::max(0.0, trips_.back() - 1) / 2;
  }
}

double Estimator::executions(std::optional<std::size_t> visit) const {
  return visit ? trips_[*visit] * executions(trace_.visits[*visit].parent) : 1;
}

double Estimator::footprint(const Access& access) {
  const Address& address = access.address();
  if (!access.bytes) return size(address.object, 0);
  std::set<SymbolId> used;
  Time opaque_since = 0;  // Loops that started before this may change the address in ways that are not understood.
  bool is_regular =
      std::ranges::all_of(address.path, [](const Polynomial& step) { return step.as_constant().has_value(); });
  for (const Polynomial& part : address.coordinates()) {
    trace_.symbols.explore(part, [&](SymbolId id) {
      const Symbol& symbol = trace_.symbols[id];
      if (symbol.meaning == Meaning::kUnknown && !symbol.typical) opaque_since = std::max(opaque_since, symbol.birth);
      is_regular &= symbol.meaning == Meaning::kInduction || symbol.meaning == Meaning::kIteration;
      return used.insert(id).second;
    });
  }
  double bytes = std::max(0.0, value(*access.bytes).value_or(0));
  for (auto index = access.visit; index; index = trace_.visits[*index].parent) {
    const Visit& visit = trace_.visits[*index];
    if (used.contains(visit.iteration) || visit.start < opaque_since) bytes *= trips_[*index];
  }
  if (is_regular) bytes = std::min(bytes, extent(access).value_or(bytes));
  return std::min(bytes, size(address.object, bytes));
}

/// From the first byte touched to the last, which is less than the accesses add up to if they repeat, as in a[i - j].
std::optional<double> Estimator::extent(const Access& access) {
  std::optional<double> bytes = value(*access.bytes);
  std::map<SymbolId, std::optional<double>> first_iterations;
  for (auto index = access.visit; index; index = trace_.visits[*index].parent)
    first_iterations[trace_.visits[*index].iteration] = 0;
  auto usual = std::exchange(values_, first_iterations);
  const auto first = value(access.address().offset);
  for (auto index = access.visit; index && bytes; index = trace_.visits[*index].parent) {
    values_ = first_iterations;
    values_[trace_.visits[*index].iteration] = std::max(0.0, trips_[*index] - 1);
    const auto last = value(access.address().offset);
    bytes = first && last ? std::optional(*bytes + std::abs(*last - *first)) : std::nullopt;
  }
  values_ = std::move(usual);
  return bytes;
}

double Estimator::size(ObjectId object, double otherwise) {
  const std::optional<Polynomial>& bytes = trace_.objects[object].bytes;
  return bytes ? std::max(0.0, value(*bytes).value_or(otherwise)) : otherwise;
}

std::optional<double> Estimator::value(const Polynomial& polynomial) {
  double sum = 0;
  for (const auto& [monomial, coefficient] : polynomial.terms()) {
    auto term = static_cast<double>(coefficient);
    for (const SymbolId id : monomial) {
      const auto factor = value(id);
      if (!factor) return std::nullopt;
      term *= *factor;
    }
    sum += term;
  }
  return sum;
}

std::optional<double> Estimator::value(SymbolId id) {
  if (!values_.contains(id)) values_.emplace(id, compute(trace_.symbols[id]));
  return values_.at(id);
}

std::optional<double> Estimator::compute(const Symbol& symbol) {
  if (symbol.meaning == Meaning::kUnknown && symbol.typical) return static_cast<double>(*symbol.typical);
  if (symbol.meaning <= Meaning::kIteration || symbol.operands.empty()) return std::nullopt;
  const auto a = value(symbol.operands[0]);
  const auto b = symbol.operands.size() > 1 ? value(symbol.operands[1]) : std::optional(0.0);
  if (symbol.meaning == Meaning::kSelect) {
    const auto c = value(symbol.operands[2]);
    if (a) return *a != 0 ? b : c;
    // As in `argc > 1 ? atoi(argv[1]) : 1000`, the side that is known is the default.
    return b && c ? std::max(b, c) : b ? b : c;
  }
  if (!a || !b) return std::nullopt;
  switch (symbol.meaning) {
    case Meaning::kNonNegative:
      return *a >= 0;
    case Meaning::kZero:
    case Meaning::kNot:
      return *a == 0;
    case Meaning::kUnsignedLess:
      return *a < *b;
    case Meaning::kAnd:
      return *a != 0 && *b != 0;
    case Meaning::kQuotient:
    case Meaning::kFloor:
      return *b != 0 ? std::optional(std::trunc(*a / *b)) : std::nullopt;
    case Meaning::kRemainder:
      return *b != 0 ? std::optional(std::fmod(*a, *b)) : std::nullopt;
    case Meaning::kInduction:
    case Meaning::kNarrowed:
      return a;
    default:
      return std::nullopt;
  }
}

}  // namespace egret::analyzer
