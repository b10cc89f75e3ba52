#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/analyzer/ir/node.hpp"

namespace egret::analyzer {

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
