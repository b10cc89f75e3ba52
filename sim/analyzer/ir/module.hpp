#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace egret::analyzer {

/// What an access reads or writes. By the aliasing rules of C, accesses of different kinds touch different memory,
/// except that kCharacter and kBytes overlap everything.
enum class Kind {
  kInteger,
  kFloating,
  kPointer,
  kContainer,  ///< The length of a standard container, and where its elements are.
  kCharacter,
  kBytes,  ///< Any type, together with the elements of the containers in it.
};

struct Type {
  Kind kind = Kind::kInteger;
  std::int64_t bytes = 8;
  bool is_unsigned = false;

  bool is_integral() const { return kind == Kind::kInteger || kind == Kind::kCharacter || kind == Kind::kContainer; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kIndexType{};
inline constexpr Type kAddressType{Kind::kPointer};

/// C and C++ reduced to what decides dependences. The comments list each node's operands.
enum class Op {
  kConstant,  ///< The integer `number`.
  kUnknown,   ///< Any value, perhaps another one each time. A `text` says that estimates should take `number`.
  kPure,      ///< Arguments of the function `text`, whose result depends on nothing else.
  kConvert,   ///< A value to convert to `type`.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kBitXor,
  kMin,
  kMax,
  kLess,
  kUnsignedLess,  ///< As kLess, but a negative operand may stand for a huge one.
  kEqual,
  kNot,
  kAnd,  ///< Two conditions. The second is evaluated only if it matters.
  kOr,

  kAddress,   ///< Of the variable `number`.
  kOffset,    ///< Pointer, index, stride in bytes. `number` is the length of the row that is indexed, or 0.
  kElements,  ///< The address of a standard container. Gives the address of its first element.
  kAllocate,  ///< A size in bytes. Gives new memory.
  kLoad,      ///< Address.
  kStore,     ///< Address, value.
  kUpdate,    ///< Address, value to `combine` with what is there; for a pointer, the value is in bytes.
  kCopy,      ///< Destination, source, of `type.bytes`. Gives the destination, if `yield` says so.
  kRead,      ///< Address, and size unless the whole object may be read. Gives no value.
  kWrite,     ///< The same, for a write that may not happen.

  kBlock,    ///< Steps in order. Gives the value of the last.
  kDeclare,  ///< Size in bytes. A new instance of the variable `number`.
  kIf,       ///< Condition, then, else. Gives the value of the branch taken.
  kLoop,     ///< Condition before, body, step, condition after. `number` indexes Module::loops.
  kJump,     ///< Forward to the label `number`, which is not inside a branch or loop that the jump is outside of.
  kLabel,
  kCall,      ///< Arguments of the function `number`.
  kExternal,  ///< The bytes sent to other processes, if any. An effect `text` outside the program; `number` is a Reach.
  kExit,      ///< Control does not go on.
};

/// What code that cannot be seen may read and write, beyond what its arguments point at.
enum class Reach {
  kArguments,
  kExposed,     ///< Whatever a pointer can lead to.
  kProgram,     ///< Global variables too.
  kEverything,  ///< Local variables too.
};

/// The value of an assignment.
enum class Yield { kNothing, kNewValue, kOldValue, kAddress };

struct Node {
  Op op = Op::kBlock;
  Type type{};
  std::vector<Node> operands{};
  std::int64_t number = 0;
  std::string text{};  ///< For an access, its expression as the user would write it.
  int line = 0;
  Op combine = Op::kAdd;  ///< kUpdate only.
  Type computation{};     ///< The type in which a kUpdate combines, or a comparison compares.
  Yield yield = Yield::kNothing;

  std::size_t index() const { return static_cast<std::size_t>(number); }
};

template <class... Operands>
Node make_node(Op op, Type type, Operands&&... operands) {
  Node node{op, type};
  (node.operands.push_back(std::forward<Operands>(operands)), ...);
  return node;
}

template <class... Operands>
Node numbered_node(Op op, std::size_t number, Type type, Operands&&... operands) {
  Node node = make_node(op, type, std::forward<Operands>(operands)...);
  node.number = static_cast<std::int64_t>(number);
  return node;
}

template <class... Steps>
Node block_node(Steps&&... steps) {
  Node node = make_node(Op::kBlock, {}, std::forward<Steps>(steps)...);
  if (!node.operands.empty()) node.type = node.operands.back().type;
  return node;
}

inline Node constant_node(std::int64_t value) { return {Op::kConstant, kIndexType, {}, value}; }
inline Node address_node(std::size_t variable) { return numbered_node(Op::kAddress, variable, kAddressType); }

inline Node offset_node(Node pointer, std::int64_t bytes) {
  return make_node(Op::kOffset, kAddressType, std::move(pointer), constant_node(bytes), constant_node(1));
}

using VariableId = std::size_t;
using FunctionId = std::size_t;
using LoopId = std::size_t;

struct Variable {
  std::string name;
  Type type{};  ///< kBytes for arrays and structures. A reference is a pointer.
  bool is_array = false;
  bool is_global = false;  ///< Static locals included.
  bool is_static_local = false;
  bool is_shared = false;  ///< Other translation units can name it.
  bool is_restrict = false;
  bool is_constant = false;           ///< It always holds its initial value.
  bool is_exposed = false;            ///< A pointer to it may exist.
  std::optional<Node> initializer{};  ///< Globals only.
};

struct Function {
  std::string name;
  std::string file{};
  int line = 0;
  /// Where to put a result that is a structure, then `this`, then the declared ones. Structures come by address.
  std::vector<VariableId> parameters{};
  std::optional<VariableId> result{};
  std::optional<Node> body{};
  bool is_library = false;
  bool is_shared = false;         ///< Other translation units can call this very body.
  bool is_address_taken = false;  ///< It may be called from where we cannot see.
  bool is_unstructured = false;   ///< It jumps backwards or into a statement, which kJump cannot express.
  bool is_pure = false;           ///< It touches only its own scalars.
};

/// A loop in the sources. The instances of a template share one.
struct SourceLoop {
  std::string file;
  int line = 0;
  int column = 0;
  std::string function{};
  bool is_listed = false;     ///< It is in one of the given sources, not in a header.
  bool is_offloaded = false;  ///< A directive or a kernel launch puts it on an accelerator.
  bool is_launch = false;     ///< It stands for the threads of a CUDA kernel.
};

/// All the given sources, linked.
struct Module {
  std::deque<Variable> variables;
  std::deque<Function> functions;
  std::vector<SourceLoop> loops;
  std::optional<FunctionId> main;
  std::set<std::string> technologies;
};

/// Works out which variables are exposed or constant, and which functions are pure.
void classify_uses(Module& module);

/// Calls `visit` on `node` and on everything below it.
template <class Visit>
void for_each_node(const Node& node, const Visit& visit) {
  visit(node);
  for (const Node& operand : node.operands) for_each_node(operand, visit);
}

}  // namespace egret::analyzer
