#pragma once

#include "sim/analyzer/trace/memory.hpp"

namespace egret::analyzer {

/// Walks a function once, following calls, and writes its Trace. A loop's body is walked for an arbitrary iteration.
class Interpreter {
 public:
  Interpreter(const Module& module, Trace& trace, std::size_t max_steps)
      : module_(module),
        max_steps_(max_steps),
        trace_(trace),
        symbols_(trace.symbols),
        objects_(trace.objects),
        memory_(trace) {}

  void run();

 private:
  /// How a pointer variable that a loop changes is taken to behave. Each guess that fails gives way to the next.
  enum class PointerGuess { kSameObject, kRotating, kAnywhere };

  /// What a loop writes, as found by the walks so far.
  struct Changes {
    std::map<Region, bool> regions;  ///< Whether the write tangles.
    std::map<Address, Type> scalars;
    std::map<Address, PointerGuess> guesses;

    bool operator==(const Changes& other) const;
  };

  using Jumps = std::map<std::size_t, State>;  ///< Paths that wait for their label.
  using Heads = std::map<Address, Value>;      ///< Scalars at the start of an iteration.

  /// One walk through a loop.
  struct Pass {
    Heads heads{};
    SymbolId assumption = 0;
    Polynomial before{};  ///< The conditions.
    Polynomial after{};
    std::pair<std::size_t, std::size_t> step_accesses{};
    State exit{};
  };

  // interpreter.cpp
  Value evaluate(const Node& node);
  Value branch(const Node& node);
  Value logic(const Node& node);
  State split(const Polynomial& condition);
  Value call(const Node& node);
  Value invoke(FunctionId id, const std::vector<Value>& arguments);
  Value skip_call(const Node& node, const std::vector<Value>& arguments);
  void effect(const Node& node, std::string what, Reach reach);
  void count(double operations);

  // arithmetic.cpp
  Value operation(const Node& node);
  Polynomial pure_result(const Node& node, const std::vector<Value>& values);
  Value combine(Op op, Type type, const Value& left, const Value& right);
  Polynomial integer_result(Op op, Type type, const Polynomial& left, const Polynomial& right);
  Polynomial compare(const Node& node, const Value& left, const Value& right);
  Value convert(Value value, Type from, Type to);
  Polynomial truth(const Value& value);

  // accesses.cpp
  ObjectId object_of(VariableId variable);
  void declare(VariableId variable, Polynomial bytes);
  Pointer pointer(const Node& node);
  Pointer offset(const Node& node);
  Access& record(const Pointer& target, Kind kind, std::optional<Polynomial> bytes, bool is_write, const Node* site);
  Value load(const Pointer& source, Type type, const Node* site);
  void store(const Pointer& target, Type type, Value value, const Node* site);
  Value assign(const Node& node);
  Value copy(const Node& node);
  void touch(const Pointer& target, Kind kind, const std::optional<Polynomial>& bytes, bool is_write, const Node* site);

  // loops.cpp
  void loop(const Node& node);
  Pass walk_iteration(const Node& node, Heads heads, std::size_t visit);
  void note_changes(const Visit& visit, const Pass& pass, const State& entry, Changes& changes);
  void revise_guesses(const Heads& heads, const State& entry, Changes& changes) const;
  Heads forget(const Changes& changes, const State& entry);
  void find_inductions(Visit& visit, const Pass& pass, const State& entry);
  std::optional<Bound> find_bound(const Visit& visit, const Polynomial& condition) const;
  void describe_condition(Visit& visit, const Pass& pass);

  static constexpr std::size_t kMaxCallDepth = 40;

  const Module& module_;
  std::size_t max_steps_;
  Trace& trace_;
  Symbols& symbols_;
  Objects& objects_;
  Memory memory_;
  State state_{true};
  Jumps jumps_;
  std::map<VariableId, ObjectId> variables_;
  std::vector<FunctionId> calls_;
  const Node* call_site_ = nullptr;  ///< The innermost call in the user's code.
  std::optional<std::size_t> visit_;
  bool is_probing_ = false;  ///< This walk only finds what a loop writes, and will be repeated.
  bool is_counting_ = true;  ///< Arithmetic in addresses and in loop headers is no work.
};

}  // namespace egret::analyzer
