#include <algorithm>

#include "sim/analyzer/trace/interpreter.hpp"

namespace egret::analyzer {
namespace {

/// An integer itself, or a pointer's offset.
const Polynomial& position_of(const Value& value) {
  return value.pointer ? value.pointer->address.offset : value.number;
}

bool point_alike(const Value& first, const Value& second) {
  return (!first.pointer && !second.pointer) || first.shares_base_with(second);
}

constexpr int kMaxPasses = 8;

const Value* value_at(const State& state, const Address& address) {
  const auto found = state.cells.find(address);
  return found != state.cells.end() ? &found->second.value : nullptr;
}

const Pointer* pointer_at(const State& state, const Address& address) {
  const Value* value = value_at(state, address);
  return value != nullptr && value->pointer ? &*value->pointer : nullptr;
}

}  // namespace

void Interpreter::find_inductions(Visit& visit, const Pass& pass, const State& entry) {
  for (const auto& [address, head] : pass.heads) {
    const auto end = state_.cells.find(address);
    const auto symbol = position_of(head).as_symbol();
    const Value& start = entry.cells.at(address).value;
    if (!symbol || end == state_.cells.end() || !point_alike(head, end->second.value) || !point_alike(head, start))
      continue;
    const Polynomial step = position_of(end->second.value) - position_of(head);
    if (symbols_.birth(step) >= visit.start || step == 0) continue;
    symbols_.define(*symbol, Meaning::kInduction,
                    position_of(start) + symbols_.product(step, Polynomial::of(visit.iteration)));
    bool is_counter = false;
    for (std::size_t i = pass.step_accesses.first; i < pass.step_accesses.second; ++i) {
      is_counter |= trace_.accesses[i].is_write && trace_.accesses[i].address() == address;
    }
    visit.inductions.push_back({address, *symbol, position_of(start), step, is_counter});
  }
}

/// The first part of the condition that the induction variables run up against.
std::optional<Bound> Interpreter::find_bound(const Visit& visit, const Polynomial& condition) const {
  if (!condition.as_symbol()) return std::nullopt;
  const Symbol& test = symbols_[*condition.as_symbol()];
  if (test.meaning == Meaning::kAnd) {
    const auto first = find_bound(visit, test.operands[0]);
    return first ? first : find_bound(visit, test.operands[1]);
  }
  const Symbol& negated = test.meaning == Meaning::kNot ? symbols_[*test.operands[0].as_symbol()] : test;
  const bool is_inequality = test.meaning == Meaning::kNot && negated.meaning == Meaning::kZero;
  if (test.meaning != Meaning::kNonNegative && !is_inequality) return std::nullopt;
  Bound bound{negated.operands[0], 0};
  Polynomial fixed = bound.slack;
  for (const Induction& induction : visit.inductions) {
    const std::int64_t weight = bound.slack.coefficient({induction.value});
    const auto change = induction.step.times(weight);
    if (!change) return std::nullopt;
    bound.change = bound.change + *change;
    fixed.add({induction.value}, -weight);
  }
  if (bound.change == 0 || symbols_.birth(fixed) >= visit.start) return std::nullopt;
  if (!is_inequality) return bound;
  if (!bound.change.as_constant()) return std::nullopt;
  return *bound.change.as_constant() < 0 ? Bound{bound.slack - 1, bound.change}
                                         : Bound{-1 - bound.slack, 0 - bound.change};
}

void Interpreter::describe_condition(Visit& visit, const Pass& pass) {
  const bool is_tested_after = pass.before == 1;
  const Polynomial& condition = is_tested_after ? pass.after : pass.before;
  bool has_counter = false;
  bool has_other = false;
  symbols_.explore(condition, [&](SymbolId id) {
    const Symbol& symbol = symbols_[id];
    if (symbol.birth < visit.start) return false;
    const auto induction = std::ranges::find(visit.inductions, id, &Induction::value);
    if (induction != visit.inductions.end()) {
      has_counter = induction->is_counter = true;
      return false;
    }
    has_other |= symbol.meaning == Meaning::kUnknown || symbol.meaning == Meaning::kLoaded;
    return true;
  });
  visit.bound = find_bound(visit, condition);
  if (visit.bound && visit.bound->change.as_constant().value_or(-1) > 0) {  // It ends only by wrapping around.
    visit.bound.reset();
    return;
  }
  visit.is_counted = has_counter && !has_other;
  if (!visit.bound) return;
  visit.bound->is_tested_after = is_tested_after;
  const auto& [slack, change, unused] = *visit.bound;
  const Meaning form = symbols_[*condition.as_symbol()].meaning;
  if (visit.leaves_early || form == Meaning::kAnd) return;
  // A loop with one way out ends, so its counter moves towards the bound, and meets it if the test is `!=`.
  Polynomial assumed = symbols_.non_negative(-1 - change);
  if (is_tested_after) {
    const Polynomial is_first = symbols_.negation(Polynomial::of(visit.iteration));
    assumed = symbols_.either(is_first, symbols_.both(assumed, symbols_.non_negative(slack - change)));
  } else if (form == Meaning::kNot) {
    assumed = symbols_.non_negative(slack + 1);
  } else {
    assumed = symbols_.either(assumed, symbols_.negation(condition));
  }
  symbols_.define(pass.assumption, Meaning::kAssumption, assumed);
}

bool Interpreter::Changes::operator==(const Changes& other) const {
  return regions == other.regions && scalars.size() == other.scalars.size() && guesses == other.guesses;
}

/// Walks the body to learn what it writes, forgets that, and walks it again, until a walk brings nothing new. That last
/// walk holds for every iteration.
void Interpreter::loop(const Node& node) {
  const State entry = state_;
  const Jumps outer_jumps = std::exchange(jumps_, {});
  const std::size_t index = trace_.visits.size();
  const std::size_t effects = trace_.effects.size();
  const bool outer_is_probing = is_probing_;
  const Visit fresh{.loop = node.index(),
                    .parent = visit_,
                    .start = symbols_.tick(),
                    .first_access = trace_.accesses.size(),
                    .call_depth = calls_.size()};
  Changes changes;
  Pass pass;
  for (int passes = 0;; ++passes) {
    const bool gives_up = passes == kMaxPasses || trace_.steps > max_steps_;
    if (gives_up) changes = {.regions = {{{Objects::within(Reach::kEverything)}, true}}, .scalars = {}, .guesses = {}};
    trace_.accesses.resize(fresh.first_access);
    trace_.effects.resize(effects);
    trace_.visits.resize(index);
    trace_.visits.push_back(fresh);
    jumps_.clear();
    is_probing_ = outer_is_probing || (passes == 0 && !gives_up);
    if (gives_up)
      trace_.effects.push_back({symbols_.tick(), "is too large to analyze", module_.loops[fresh.loop].line});
    pass = walk_iteration(node, forget(changes, entry), index);
    if (gives_up) break;
    const Changes assumed = changes;
    note_changes(trace_.visits[index], pass, entry, changes);
    if (outer_is_probing) {
      forget(changes, entry);
      pass.exit = state_;
    }
    if (outer_is_probing || (passes > 0 && changes == assumed)) break;
  }
  is_probing_ = outer_is_probing;
  Visit& visit = trace_.visits[index];
  visit.leaves_early = !jumps_.empty();
  if (!is_probing_) {
    find_inductions(visit, pass, entry);
    describe_condition(visit, pass);
  }
  state_ = std::move(pass.exit);
  if (!visit.leaves_early) state_.guards = entry.guards;
  for (const auto& [label, waiting] : outer_jumps) jumps_[label] = memory_.merge(waiting, std::move(jumps_[label]));
  if (pass.before == 0) {  // It never runs here, which says nothing about it.
    for (std::size_t i = visit.first_access; i < trace_.accesses.size(); ++i) trace_.accesses[i].visit = visit_;
    for (std::size_t i = effects; i < trace_.effects.size(); ++i) trace_.effects[i].visit = visit_;
    trace_.visits.resize(index);
  }
}

/// Leaves `state_` as it is when the next iteration starts.
Interpreter::Pass Interpreter::walk_iteration(const Node& node, Heads heads, std::size_t visit) {
  const auto outer_visit = std::exchange(visit_, visit);
  const bool was_counting = std::exchange(is_counting_, false);
  trace_.visits[visit].iteration = symbols_.fresh(Meaning::kIteration, symbols_.tick());
  Pass pass{std::move(heads), symbols_.fresh(Meaning::kAssumption, symbols_.tick())};
  state_.guards.push_back(pass.assumption);
  pass.before = truth(evaluate(node.operands[0]));
  pass.exit = split(pass.before);
  is_counting_ = true;
  evaluate(node.operands[1]);
  is_counting_ = false;
  pass.step_accesses.first = trace_.accesses.size();
  evaluate(node.operands[2]);
  pass.step_accesses.second = trace_.accesses.size();
  pass.after = state_.is_reachable ? truth(evaluate(node.operands[3])) : 1;
  State finished = split(pass.after);
  pass.exit = memory_.merge(std::move(pass.exit), std::move(finished));
  trace_.visits[visit].last_access = trace_.accesses.size();
  trace_.visits[visit].end = symbols_.tick();
  is_counting_ = was_counting;
  visit_ = outer_visit;
  return pass;
}

void Interpreter::note_changes(const Visit& visit, const Pass& pass, const State& entry, Changes& changes) {
  for (std::size_t i = visit.first_access; i < visit.last_access; ++i) {
    const Access& access = trace_.accesses[i];
    if (!access.is_write) continue;
    for (const ObjectId object : objects_.across_iterations(access.region.object, visit.start)) {
      const Region region = object == access.region.object ? access.region : Region{object, access.region.kind};
      changes.regions[region] |= access.tangles;
    }
  }
  // The scalars that are followed from one iteration to the next are those that were known before the loop.
  Heads heads = pass.heads;
  for (const auto& [address, cell] : entry.cells) {
    const auto offset = address.offset.as_constant();
    if (objects_[address.object].origin != Origin::kVariable || !offset) continue;
    if (changes.regions.contains({address.object, cell.type.kind, std::pair(*offset, cell.type.bytes)})) {
      changes.scalars.emplace(address, cell.type);
      heads.emplace(address, cell.value);
    }
  }
  if (state_.is_reachable) revise_guesses(heads, entry, changes);
}

void Interpreter::revise_guesses(const Heads& heads, const State& entry, Changes& changes) const {
  // Which pointer's value each one has taken over by the end of the iteration.
  std::map<Address, Address> taken_from;
  for (const auto& [address, head] : heads) {
    if (!head.pointer) continue;
    const Pointer* end = pointer_at(state_, address);
    PointerGuess& guess = changes.guesses[address];
    const Address& start = head.pointer->address;
    if (guess == PointerGuess::kAnywhere) continue;
    if (guess == PointerGuess::kSameObject && end != nullptr && end->address.shares_base_with(start)) continue;
    guess = PointerGuess::kAnywhere;
    const auto source = std::ranges::find_if(heads, [&](const auto& other) {
      return end != nullptr && other.second.pointer && other.second.pointer->address == end->address;
    });
    if (source != heads.end()) taken_from[address] = source->first;
  }
  // Those that only trade values among themselves stay as different from each other as they began.
  std::vector<Address> rotating;
  for (const auto& [address, source] : taken_from) {
    auto step = taken_from.find(source);
    for (std::size_t i = 0; i < taken_from.size() && step != taken_from.end() && step->first != address; ++i) {
      step = taken_from.find(step->second);
    }
    if (step != taken_from.end() && step->first == address) rotating.push_back(address);
  }
  const auto object_at_entry = [&](const Address& address) { return pointer_at(entry, address)->address.object; };
  if (!std::ranges::all_of(rotating, [&](const Address& each) { return pointer_at(entry, each) != nullptr; })) return;
  for (const Address& one : rotating) {
    for (const Address& other : rotating) {
      if (one != other && objects_.may_alias(object_at_entry(one), object_at_entry(other))) return;
    }
  }
  for (const Address& address : rotating) changes.guesses[address] = PointerGuess::kRotating;
}

/// Makes `state_` that at the start of an arbitrary iteration.
Interpreter::Heads Interpreter::forget(const Changes& changes, const State& entry) {
  state_ = entry;
  for (const auto& [region, tangles] : changes.regions) {
    memory_.clobber(state_, region);
    if (tangles) objects_.tangle(region.object, symbols_.tick());
  }
  std::vector<ObjectId> rotating;
  for (const auto& [address, guess] : changes.guesses) {
    if (guess == PointerGuess::kRotating) rotating.push_back(pointer_at(entry, address)->address.object);
  }
  const Time now = symbols_.tick();
  Heads heads;
  for (const auto& [address, type] : changes.scalars) {
    Value head = memory_.arbitrary(type, now);
    const Pointer* before = pointer_at(entry, address);
    const auto guess = changes.guesses.find(address);
    if (before != nullptr && guess != changes.guesses.end() && guess->second == PointerGuess::kSameObject) {
      head.pointer = {{before->address.object, before->address.path, symbols_.unknown()}, {}, true, before->restricted};
    } else if (before != nullptr && guess != changes.guesses.end() && guess->second == PointerGuess::kRotating) {
      head.pointer = Pointer{{objects_.one_of(rotating, now, true)}};
    }
    state_.cells[address] = {head, type, entry.cells.at(address).written};
    heads[address] = std::move(head);
  }
  return heads;
}

}  // namespace egret::analyzer
