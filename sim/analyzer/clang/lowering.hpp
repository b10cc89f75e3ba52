#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "sim/analyzer/ir/module.hpp"

namespace egret::analyzer {

/// What lasts from one translation unit to the next.
struct Linker {
  Module module;
  std::map<std::string, FunctionId> functions;  ///< By mangled name.
  std::map<std::string, VariableId> variables;
  std::string source;                ///< The file being compiled, as the user named it.
  std::optional<std::string> clash;  ///< Two sources define the same function.
};

/// Translates one unit's syntax tree to nodes. Whatever it does not know becomes an effect on everything.
class Lowering {
 public:
  Lowering(clang::ASTContext& context, Linker& linker)
      : context_(context),
        files_(context.getSourceManager()),
        linker_(linker),
        module_(linker.module),
        names_(context) {}

  /// `offloads` are the directives that put the next loop on an accelerator.
  void translation_unit(const std::vector<clang::SourceLocation>& offloads);

 private:
  using Expr = clang::Expr;
  using QualType = clang::QualType;
  using Arguments = std::vector<const Expr*>;

  /// Where break, continue or return goes.
  struct Target {
    std::size_t label = 0;
    std::size_t cleanups = 0;  ///< The destructors that are still pending there.
  };

  /// The function being lowered.
  struct Scope {
    Function* function = nullptr;
    QualType returned{};
    std::optional<VariableId> self{};
    std::optional<VariableId> destination{};
    llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures{};
    clang::FieldDecl* captured_self = nullptr;
    Target end{};
    Target on_break{};
    Target on_continue{};
    std::vector<Node> cleanups{};
    bool in_loop_header = false;
  };

  // declarations.cpp
  void declaration(const clang::Decl& declared);
  void list_loops(const clang::Stmt* statement, const std::string& function);
  LoopId loop_id(const clang::Stmt& loop, const std::string& function);
  FunctionId function_id(const clang::FunctionDecl& declared);
  void define_function(const clang::FunctionDecl& definition, Function& function);
  void define_global(const clang::VarDecl& definition, VariableId id);
  VariableId variable_id(const clang::VarDecl& declared);
  VariableId add_variable(std::string name, Type type);
  Node declare_local(const clang::VarDecl& declared);
  Node declare(VariableId variable) const;

  // types.cpp
  Type type_of(QualType type) const;
  Type type_of(const Expr& expression) const;
  Node size_of(QualType type);
  Node evaluate_lengths(QualType type);
  std::int64_t base_offset(const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& base) const;
  Node field_address(Node object, const clang::FieldDecl& field) const;
  bool is_library(const clang::Decl& declared) const;
  Reach reach_of(QualType type, int depth = 0);
  Node located(Node node, const Expr& expression) const;
  Node external(std::string what, Reach reach, const clang::Stmt& where) const;

  // statements.cpp
  Node statement(const clang::Stmt* given);
  Node scoped(llvm::function_ref<Node()> contents);
  Node jump(const Target& target) const;
  Node branch(const clang::IfStmt& given);
  Node loop(const clang::Stmt& given, const clang::Stmt* declaration, const Expr* condition, const clang::Stmt* body,
            const Expr* step);
  Node selection(const clang::SwitchStmt& given);
  Node leave_function(const clang::ReturnStmt& given);
  Node unknown_construct(const clang::Stmt& given);
  std::size_t label_of(const void* owner);

  // expressions.cpp. A glvalue or a structure gives its address, anything else its value.
  Node expression(const Expr* given);
  Node discarded(const Expr* given);
  Node load(const Expr* place);
  Node reference(const clang::ValueDecl& declared, const Expr& where);
  Node subscript(const clang::ArraySubscriptExpr& given);
  Node cast(const clang::CastExpr& given);
  Node other_expression(const Expr& given);

  // operators.cpp
  Node unary(const clang::UnaryOperator& given, Yield yield);
  Node binary(const clang::BinaryOperator& given, Yield yield);
  Node comparison(const clang::BinaryOperator& given);
  Node pointer_arithmetic(const clang::BinaryOperator& given);
  Node assignment(const Expr& target, Node change, Yield yield);
  Node choice(const clang::ConditionalOperator& given, Node (Lowering::*lower)(const Expr*));
  std::optional<Op> extremum(const Expr* condition, const Expr* if_true, const Expr* if_false) const;

  // objects.cpp. `place` is an address that may be evaluated many times.
  Node initialize(const Node& place, QualType type, const Expr* given);
  Node initialize_list(const Node& place, QualType type, const clang::InitListExpr& list);
  Node initialize_closure(const Node& place, const clang::LambdaExpr& lambda);
  Node initialize_members(const clang::CXXConstructorDecl& constructor);
  Node construct(const Node& place, const clang::CXXConstructExpr& given);
  Node materialize(const Expr& given);
  Node allocate(const clang::CXXNewExpr& given);
  Node destroy(const Node& place, QualType type);
  Node destroy_members(const clang::CXXRecordDecl& record);
  Node overwrite(const Node& place, QualType type);
  Node self() const;

  // calls.cpp
  Node call(const clang::CallExpr& given, const Node* destination);
  Node call_with(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where,
                 const Node* destination);
  Node launch(const clang::CUDAKernelCallExpr& given);
  bool is_followed(const clang::FunctionDecl& callee) const;

  // library.cpp
  std::optional<Node> arithmetic_call(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where);
  std::optional<Node> memory_call(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where);
  std::optional<Node> container_call(const clang::CXXMethodDecl& callee, const Arguments& arguments, const Expr& where,
                                     const Node* destination);
  Node opaque_call(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where,
                   const Node* destination);
  Node hand_over(const Expr& argument, bool may_write, Reach& reach);
  Node message_bytes(const clang::FunctionDecl& callee, const Arguments& arguments);

  clang::ASTContext& context_;
  const clang::SourceManager& files_;
  Linker& linker_;
  Module& module_;
  clang::ASTNameGenerator names_;
  std::map<const clang::Decl*, FunctionId> functions_;
  std::map<const clang::Decl*, VariableId> variables_;
  std::map<clang::SourceLocation, LoopId> loops_;
  std::map<const Expr*, VariableId> lengths_;  ///< Of variable-length arrays, as evaluated at their declaration.
  std::map<const void*, std::size_t> labels_;
  std::size_t next_label_ = 0;
  std::deque<std::pair<const clang::FunctionDecl*, FunctionId>> pending_functions_;
  std::deque<std::pair<const clang::VarDecl*, VariableId>> pending_globals_;
  Scope scope_;
};

inline bool is_aggregate(clang::QualType type) { return type->isRecordType() || type->isArrayType(); }

/// Empty for operators, constructors and the unnamed.
inline llvm::StringRef plain_name(const clang::NamedDecl* declared) {
  return declared != nullptr && declared->getIdentifier() != nullptr ? declared->getName() : "";
}

inline bool is_one_of(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

/// std::vector (but not of bool), std::valarray or std::string: it owns its elements, which lie side by side.
bool is_container(const clang::CXXRecordDecl* record);

/// `do { ... } while (0)`, which is a block and no loop.
bool runs_once(const clang::Stmt& statement, const clang::ASTContext& context);

/// Whether every goto and case label can be expressed as a kJump.
bool is_structured(const clang::Stmt& body);

inline Node load_variable(VariableId variable, Type type) { return make_node(Op::kLoad, type, address_node(variable)); }

inline Node store_node(Node place, Type type, Node value) {
  return make_node(Op::kStore, type, std::move(place), std::move(value));
}

}  // namespace egret::analyzer
