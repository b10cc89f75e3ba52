#include "sim/analyzer/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "sim/analyzer/symbolic/problem.hpp"

namespace egret::analyzer {
namespace {

enum class Overlap {
  kNone,
  kNoneWithinRows,  ///< None, if subscripts that nothing bounds stay within their rows, as C requires.
  kSameElement,     ///< The subscripts can be equal.
  kUnknownElement,  ///< A subscript depends on data, or on arithmetic that is not understood.
  kUnknownObject,   ///< The two may be the same memory at an unknown distance.
};

/// The bytes that an access touches, as far as they can be compared with another's.
struct Span {
  Address address;
  std::optional<Polynomial> bytes;
};

/// Replaces an element by the container that holds it, until the span lies in `outer`.
bool lift_into(const Objects& objects, ObjectId outer, Span& span) {
  Address address = span.address;
  while (address.object != outer && objects[address.object].origin == Origin::kElements) {
    address = {*objects[address.object].owner, {address.path.begin(), address.path.end() - 1}, address.path.back()};
  }
  if (address.object == outer) span = {address, 1};
  return address.object == outer;
}

/// Whether `restrict` promises that the other access goes elsewhere.
bool is_restricted_from(const Trace& trace, const Visit& visit, const Access& access, const Access& other) {
  const Time since = access.pointer.restricted;
  if (since == 0 || since >= visit.start || access.region.object == other.region.object) return false;
  return trace.objects[other.region.object].birth < since;
}

/// Brings two spans into one frame of reference. False if there is none.
bool align(const Trace& trace, const Visit& visit, Span& first, Span& second, const Access& earlier,
           const Access& later) {
  const Objects& objects = trace.objects;
  if (first.address.object != second.address.object) {
    if (earlier.region.kind == Kind::kBytes) lift_into(objects, first.address.object, second);
    if (later.region.kind == Kind::kBytes) lift_into(objects, second.address.object, first);
  }
  if (first.address.object == second.address.object && objects[first.address.object].birth < visit.start) return true;
  // Two containers have the same elements or none in common, so it is enough to compare positions.
  first.address.path.clear();
  second.address.path.clear();
  return objects[first.address.object].origin == Origin::kElements && earlier.region.kind != Kind::kBytes &&
         objects[second.address.object].origin == Origin::kElements && later.region.kind != Kind::kBytes;
}

/// One iteration comes before the other, and the spans share a byte.
Problem overlap_problem(const Trace& trace, const Visit& visit, const Span& first, const Span& second) {
  Problem problem(trace.symbols, visit.start);
  const auto difference = [&](const Polynomial& in_earlier, const Polynomial& in_later) {
    return problem.in(Iteration::kLater, in_later) - problem.in(Iteration::kEarlier, in_earlier);
  };
  const Polynomial iteration = Polynomial::of(visit.iteration);
  const Polynomial apart = difference(iteration, iteration);
  problem.require_at_least(apart, 1);
  for (const Induction& induction : visit.inductions) {
    if (induction.step.as_constant()) continue;
    const Polynomial value = Polynomial::of(induction.value);
    const auto moved = apart.times(problem.in(Iteration::kEarlier, induction.step));
    if (moved) problem.require_equal(difference(value, value), *moved);
  }
  for (std::size_t i = 0; i < first.address.path.size(); ++i) {
    problem.require_equal(difference(first.address.path[i], second.address.path[i]), 0);
  }
  if (first.bytes && second.bytes) {
    const Polynomial ahead = difference(first.address.offset, second.address.offset);
    problem.require_at_least(problem.in(Iteration::kEarlier, *first.bytes), ahead + 1);
    problem.require_at_least(ahead + problem.in(Iteration::kLater, *second.bytes), 1);
  }
  return problem;
}

/// Keeps a subscript within its row on each side where the program leaves it unbounded. Where the program does bound
/// it, that bound stands, even if it lets the subscript run into the next row.
bool confine_to_rows(const Trace& trace, const Visit& visit, const Access& access, Iteration iteration,
                     Problem& problem) {
  constexpr std::int64_t kUnbounded = std::int64_t{1} << 40;
  bool has_confined = false;
  for (const auto& [index, length] : access.pointer.rows) {
    for (const Polynomial& room : {index, length - 1 - index}) {
      Problem beyond(trace.symbols, visit.start);
      beyond.require_at_least(-kUnbounded, beyond.in(iteration, room));
      beyond.offer(iteration, access.guards);
      if (!beyond.may_hold()) continue;
      problem.require_at_least(problem.in(iteration, room), 0);
      has_confined = true;
    }
  }
  return has_confined;
}

bool is_understood(const Trace& trace, const Visit& visit, const Span& span) {
  bool understood = span.bytes.has_value();
  for (const Polynomial& part : span.address.coordinates()) {
    trace.symbols.explore(part, [&](SymbolId id) {
      const Symbol& symbol = trace.symbols[id];
      understood &= symbol.birth < visit.start || symbol.meaning > Meaning::kFunction;
      return symbol.birth >= visit.start;
    });
  }
  return understood;
}

/// Whether the address is the same in every iteration.
bool is_invariant(const Trace& trace, const Visit& visit, const Address& address) {
  const auto is_fixed = [&](const Polynomial& value) { return trace.symbols.birth(value) < visit.start; };
  return trace.objects[address.object].birth < visit.start && is_fixed(address.offset) &&
         std::ranges::all_of(address.path, is_fixed);
}

/// Whether `earlier`, in one iteration of the loop, may touch a byte that `later` touches in a later one. Their regions
/// are known to overlap.
Overlap test_dependence(const Trace& trace, const Visit& visit, const Access& earlier, const Access& later) {
  if (is_restricted_from(trace, visit, earlier, later) || is_restricted_from(trace, visit, later, earlier)) {
    return Overlap::kNone;
  }
  Span first{earlier.address(), earlier.bytes};
  Span second{later.address(), later.bytes};
  const bool is_aligned = align(trace, visit, first, second, earlier, later);
  if (!is_aligned) first.bytes.reset();
  Problem problem = overlap_problem(trace, visit, first, second);
  problem.offer(Iteration::kEarlier, earlier.guards);
  problem.offer(Iteration::kLater, later.guards);
  if (!problem.may_hold()) return Overlap::kNone;
  if (!is_aligned) return Overlap::kUnknownObject;
  const bool confines_earlier = confine_to_rows(trace, visit, earlier, Iteration::kEarlier, problem);
  const bool confines_later = confine_to_rows(trace, visit, later, Iteration::kLater, problem);
  if ((confines_earlier || confines_later) && !problem.may_hold()) return Overlap::kNoneWithinRows;
  return is_understood(trace, visit, first) && is_understood(trace, visit, second) ? Overlap::kSameElement
                                                                                   : Overlap::kUnknownElement;
}

/// The most pairs of accesses that are tested for one loop.
constexpr int kMaxPairs = 20'000;

std::string_view reduction_name(Op op) {
  static const std::map<Op, std::string_view> names{{Op::kAdd, "+"},   {Op::kMultiply, "*"}, {Op::kBitAnd, "&"},
                                                    {Op::kBitOr, "|"}, {Op::kBitXor, "^"},   {Op::kMin, "min"},
                                                    {Op::kMax, "max"}, {Op::kAnd, "&&"},     {Op::kOr, "||"}};
  return names.at(op);
}

class Judge {
 public:
  Judge(const Trace& trace, const Visit& visit) : trace_(trace), visit_(visit) {}

  Verdict verdict() {
    const auto effect = std::ranges::lower_bound(trace_.effects, visit_.start, {}, &Effect::time);
    if (effect != trace_.effects.end() && effect->time < visit_.end) {
      return {Finding::kOtherObstacle, fmt::format("line {} {}", effect->line, effect->what)};
    }
    if (visit_.leaves_early) return {Finding::kOtherObstacle, "a break, return or goto may end it early"};
    collect_accesses();
    if (auto dependence = find_dependence()) return std::move(*dependence);
    if (!visit_.is_counted) return {Finding::kOtherObstacle, "its number of iterations is not known when it starts"};
    std::string reason = "no iteration touches what another writes";
    if (!private_names_.empty()) reason += fmt::format("; private: {}", fmt::join(private_names_, ", "));
    if (!reductions_.empty()) reason += fmt::format("; reduction: {}", fmt::join(reductions_, ", "));
    if (assumes_rows_) reason += "; subscripts are taken to stay within their rows";
    return {Finding::kIndependent, reason};
  }

 private:
  auto accesses(std::size_t first, std::size_t last) const {
    return std::ranges::subrange(trace_.accesses.begin() + static_cast<std::ptrdiff_t>(first),
                                 trace_.accesses.begin() + static_cast<std::ptrdiff_t>(last));
  }

  std::string name_of(const Access& access) const {
    const Variable* variable = trace_.objects[access.region.object].variable;
    if (variable != nullptr && variable->type.kind != Kind::kBytes) return variable->name;
    if (access.site != nullptr && !access.site->text.empty()) return access.site->text;
    return variable != nullptr ? variable->name : "memory";
  }

  std::string place_of(const Access& access) const {
    return access.site != nullptr ? fmt::format("{} (line {})", name_of(access), access.site->line) : name_of(access);
  }

  /// Keeps one of each set of like accesses to memory that outlives an iteration.
  void collect_accesses() {
    std::set<std::tuple<Address, std::optional<Polynomial>, Kind, bool, std::vector<SymbolId>, std::optional<Op>, bool,
                        Time>>
        seen;
    std::map<ObjectId, std::vector<const Access*>> by_variable;
    for (const Access& access : accesses(visit_.first_access, visit_.last_access)) {
      const ObjectId object = access.region.object;
      if (trace_.objects.is_made_since(object, visit_.start)) continue;
      if (trace_.objects[object].origin == Origin::kVariable) by_variable[object].push_back(&access);
      if (seen.emplace(access.address(), access.bytes, access.region.kind, access.is_write, access.guards,
                       access.reduction, access.call_depth == visit_.call_depth, access.pointer.restricted)
              .second) {
        distinct_.push_back(&access);
      }
    }
    for (const auto& [object, uses] : by_variable) {
      if (!is_set_before_use(*trace_.objects[object].variable, uses)) continue;
      (is_read_afterwards(object) ? live_out_ : private_).insert(object);
      if (private_.contains(object)) private_names_.insert(trace_.objects[object].variable->name);
    }
  }

  /// A copy for each iteration must be something that a programmer could declare at the loop.
  bool is_set_before_use(const Variable& variable, const std::vector<const Access*>& uses) const {
    const auto fits = [&](const Access* use) {
      return (use->is_write || use->defined >= visit_.start) &&
             (!variable.is_global || use->call_depth == visit_.call_depth);
    };
    return !variable.is_array && !variable.is_static_local && std::ranges::all_of(uses, fits) &&
           !std::ranges::all_of(uses, &Access::is_write);
  }

  bool is_read_afterwards(ObjectId object) const {
    if (trace_.objects[object].variable->is_global && !trace_.is_whole_run) return true;
    const auto reads_older = [&](std::size_t first, std::size_t last, Time than) {
      return std::ranges::any_of(accesses(first, last), [&](const Access& access) {
        if (access.is_write) return false;
        if (access.region.object == object) return access.defined < than;
        return trace_.objects.may_overlap(access.region, {object, trace_.objects[object].variable->type.kind});
      });
    };
    if (reads_older(visit_.last_access, trace_.accesses.size(), visit_.end)) return true;
    for (auto outer = visit_.parent; outer; outer = trace_.visits[*outer].parent) {
      const Visit& around = trace_.visits[*outer];
      if (around.start < trace_.objects[object].birth) break;
      if (reads_older(around.first_access, visit_.first_access, around.start)) return true;
    }
    return false;
  }

  const Induction* induction_at(const Address& address) const {
    const auto found = std::ranges::find(visit_.inductions, address, &Induction::address);
    return found != visit_.inductions.end() ? &*found : nullptr;
  }

  /// Pairs that privatizing a scalar or regrouping a reduction does away with.
  bool is_removable(const Access& first, const Access& second) {
    if (first.region.object != second.region.object) return false;
    if (private_.contains(first.region.object)) return true;
    if (first.address() != second.address() || first.bytes != second.bytes) return false;
    if (const Induction* induction = induction_at(first.address()); induction && induction->is_counter) return true;
    const bool is_reduction = first.reduction && first.reduction == second.reduction &&
                              first.call_depth == visit_.call_depth && second.call_depth == visit_.call_depth &&
                              is_invariant(trace_, visit_, first.address());
    if (is_reduction) reductions_.insert(fmt::format("{} ({})", name_of(first), reduction_name(*first.reduction)));
    return is_reduction;
  }

  /// Looks for a flow dependence first, since that is the one that no renaming removes.
  std::optional<Verdict> find_dependence() {
    int pairs = 0;
    for (const auto& [earlier_writes, later_writes] : {std::pair(true, false), {false, true}, {true, true}}) {
      for (const Access* earlier : distinct_) {
        if (earlier->is_write != earlier_writes) continue;
        for (const Access* later : distinct_) {
          if (later->is_write != later_writes ||
              !trace_.objects.may_overlap(earlier->region, later->region, visit_.start) ||
              is_removable(*earlier, *later)) {
            continue;
          }
          if (++pairs > kMaxPairs) return Verdict{Finding::kOtherObstacle, "it has too many accesses to compare"};
          const Overlap overlap = test_dependence(trace_, visit_, *earlier, *later);
          assumes_rows_ |= overlap == Overlap::kNoneWithinRows;
          if (overlap > Overlap::kNoneWithinRows)
            return Verdict{Finding::kDataDependence, explain(*earlier, *later, overlap)};
        }
      }
    }
    return std::nullopt;
  }

  std::string explain(const Access& earlier, const Access& later, Overlap overlap) const {
    if (live_out_.contains(earlier.region.object)) {
      return fmt::format("output dependence: {} is written by many iterations, and may be read after the loop",
                         place_of(earlier));
    }
    const std::string_view kind = !earlier.is_write ? "anti" : later.is_write ? "output" : "flow";
    const std::string pair = fmt::format("{} dependence from {} to {}", kind, place_of(earlier), place_of(later));
    if (overlap == Overlap::kUnknownObject)
      return fmt::format("possible {}: they may point into the same memory", pair);
    if (overlap == Overlap::kUnknownElement) return fmt::format("possible {}: a subscript is not affine", pair);
    const bool is_induction = induction_at(earlier.address()) != nullptr;
    return pair +
           (is_induction ? "; it advances evenly, so it could be computed from the counter" : " in a later iteration");
  }

  const Trace& trace_;
  const Visit& visit_;
  std::vector<const Access*> distinct_;
  std::set<ObjectId> private_;
  std::set<ObjectId> live_out_;
  std::set<std::string> private_names_;
  std::set<std::string> reductions_;
  bool assumes_rows_ = false;
};

}  // namespace

Verdict judge(const Trace& trace, const Visit& visit) { return Judge(trace, visit).verdict(); }

}  // namespace egret::analyzer
