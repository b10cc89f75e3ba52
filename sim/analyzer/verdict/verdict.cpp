#include "sim/analyzer/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "sim/analyzer/verdict/dependence.hpp"

namespace egret::analyzer {
namespace {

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
