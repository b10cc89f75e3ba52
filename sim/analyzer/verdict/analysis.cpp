#include "sim/analyzer/verdict/verdict.hpp"

namespace egret::analyzer {
namespace {

constexpr std::size_t kStepsPerWalk = 1'000'000;
/// A walk that runs out leaves many callees to walk, each nearly as large.
constexpr std::size_t kStepsOnceExhausted = 50'000;

class Survey {
 public:
  Survey(const Module& module, const Progress& progress)
      : module_(module), progress_(progress), loops_(module.loops.size()) {}

  Analysis run() {
    if (module_.main) walk(*module_.main, Role::kEntry);
    std::set<FunctionId> called;
    for (const Function& function : module_.functions) {
      if (function.body) for_each_in(function, Op::kCall, [&](FunctionId callee) { called.insert(callee); });
    }
    for (FunctionId id = 0; id < module_.functions.size(); ++id) {
      const Function& function = module_.functions[id];
      if (function.is_address_taken || (!module_.main && function.is_shared)) {
        walk(id, called.contains(id) ? Role::kCallee : Role::kEntry);
      }
    }
    // Then what nothing reaches, callers first, so that their callees are seen with real arguments.
    for (const bool is_called : {false, true}) {
      for (FunctionId id = 0; id < module_.functions.size(); ++id) {
        if (called.contains(id) != is_called || (is_called && !has_unseen_loop(module_.functions[id]))) continue;
        walk(id, module_.main || is_called ? Role::kUnreached : Role::kEntry);
      }
    }
    for (const std::optional<Verdict>& verdict : loops_) {
      analysis_.loops.push_back(verdict.value_or(
          Verdict{Finding::kOtherObstacle, "it never runs, or is in a template that is never instantiated"}));
    }
    return std::move(analysis_);
  }

 private:
  enum class Role {
    kEntry,
    kCallee,     ///< It is called from somewhere that was not followed, with any arguments.
    kUnreached,  ///< It cannot run, so it decides only loops that nothing else does.
  };

  static void for_each_in(const Function& function, Op op, const std::function<void(std::size_t)>& visit) {
    for_each_node(*function.body, [&](const Node& node) {
      if (node.op == op) visit(node.index());
    });
  }

  bool has_unseen_loop(const Function& function) const {
    bool found = false;
    if (function.body) for_each_in(function, Op::kLoop, [&](LoopId loop) { found |= !loops_[loop]; });
    return found;
  }

  void note(LoopId loop, const Verdict& verdict, Role role) {
    if (role != Role::kUnreached) reached_.insert(loop);
    if (role == Role::kUnreached && reached_.contains(loop)) return;
    if (!loops_[loop]) ++judged_;
    if (!loops_[loop] || (loops_[loop]->is_independent() && !verdict.is_independent())) loops_[loop] = verdict;
  }

  Verdict verdict_on(const Trace& trace, const Visit& visit) const {
    if (module_.loops[visit.loop].is_launch) return {Finding::kIndependent, "a kernel's threads"};
    return judge(trace, visit);
  }

  void walk(FunctionId id, Role role) {
    const Function& function = module_.functions[id];
    if (!function.body || !walked_.insert(id).second) return;
    const Role callee_role = role == Role::kUnreached ? role : Role::kCallee;
    if (function.is_unstructured) {
      const Verdict verdict{Finding::kOtherObstacle,
                            "its function jumps backwards, into a statement or past a destructor"};
      for_each_in(function, Op::kLoop, [&](LoopId loop) { note(loop, verdict, role); });
      for_each_in(function, Op::kCall, [&](FunctionId callee) { walk(callee, callee_role); });
      return;
    }
    Entry entry{trace_function(module_, id, max_steps_), {}};
    if (entry.trace.steps > max_steps_) max_steps_ = kStepsOnceExhausted;
    for (const Visit& visit : entry.trace.visits) {
      progress_(function, judged_);
      // Only an entry's verdicts are kept by visit, so elsewhere one obstacle settles a loop.
      const std::optional<Verdict>& known = loops_[visit.loop];
      entry.verdicts.push_back(
          role != Role::kEntry && known && !known->is_independent() ? *known : verdict_on(entry.trace, visit));
      note(visit.loop, entry.verdicts.back(), role);
    }
    const std::set<FunctionId> not_followed = entry.trace.not_followed;
    if (role == Role::kEntry) analysis_.entries.push_back(std::move(entry));
    for (const FunctionId callee : not_followed) walk(callee, callee_role);
  }

  const Module& module_;
  const Progress& progress_;
  std::size_t judged_ = 0;
  std::size_t max_steps_ = kStepsPerWalk;
  Analysis analysis_;
  std::vector<std::optional<Verdict>> loops_;
  std::set<LoopId> reached_;
  std::set<FunctionId> walked_;
};

}  // namespace

Analysis analyze(const Module& module, const Progress& progress) { return Survey(module, progress).run(); }

}  // namespace egret::analyzer
