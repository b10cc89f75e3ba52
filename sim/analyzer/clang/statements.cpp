#include <algorithm>

#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// Checks jumps against the branches and loops around each statement.
class JumpChecker {
 public:
  bool accepts(const clang::Stmt* statement) {
    if (statement == nullptr || llvm::isa<clang::LambdaExpr>(statement)) return true;
    if (!accepts_alone(*statement)) return false;
    const bool nests = !llvm::isa<clang::CompoundStmt, clang::LabelStmt, clang::SwitchCase>(statement);
    return std::ranges::all_of(statement->children(), [&](const clang::Stmt* child) {
      if (nests) around_.emplace_back(statement, child);
      const bool accepted = accepts(child);
      if (nests) around_.pop_back();
      return accepted;
    });
  }

 private:
  using Nesting = std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>>;  ///< Parent and child.

  bool accepts_alone(const clang::Stmt& statement) {
    if (const auto* jump = llvm::dyn_cast<clang::GotoStmt>(&statement)) {
      jumps_[jump->getLabel()].push_back(around_);
      return !passed_.contains(jump->getLabel());
    }
    if (const auto* label = llvm::dyn_cast<clang::LabelStmt>(&statement)) {
      passed_.insert(label->getDecl());
      return std::ranges::all_of(jumps_[label->getDecl()], [&](const Nesting& origin) {
        return std::ranges::mismatch(around_, origin).in1 == around_.end();
      });
    }
    if (const auto* called = llvm::dyn_cast<clang::CallExpr>(&statement)) {
      return !plain_name(called->getDirectCallee()).ends_with("setjmp");
    }
    if (llvm::isa<clang::SwitchCase>(statement)) return llvm::isa<clang::SwitchStmt>(around_.back().first);
    return !llvm::isa<clang::IndirectGotoStmt>(statement);
  }

  Nesting around_;
  std::map<const clang::LabelDecl*, std::vector<Nesting>> jumps_;
  std::set<const clang::LabelDecl*> passed_;
};

/// The assignment that is all of `statement`, if it is one.
const clang::BinaryOperator* sole_assignment(const clang::Stmt* statement) {
  const auto* braces = llvm::dyn_cast<clang::CompoundStmt>(statement);
  if (braces != nullptr && braces->size() == 1) return sole_assignment(braces->body_front());
  const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(statement);
  return operation != nullptr && operation->getOpcode() == clang::BO_Assign ? operation : nullptr;
}

}  // namespace

bool is_structured(const clang::Stmt& body) { return JumpChecker().accepts(&body); }

bool runs_once(const clang::Stmt& statement, const clang::ASTContext& context) {
  const auto* loop = llvm::dyn_cast<clang::DoStmt>(&statement);
  if (loop == nullptr || loop->getCond()->isValueDependent()) return false;
  const auto condition = loop->getCond()->getIntegerConstantExpr(context);
  return condition && condition->isZero();
}

std::size_t Lowering::label_of(const void* owner) { return labels_.emplace(owner, next_label_++).first->second; }

Node Lowering::statement(const clang::Stmt* given) {
  using namespace clang;
  if (given == nullptr || isa<NullStmt>(given)) return {};
  if (const auto* value = dyn_cast<Expr>(given)) return discarded(value);
  if (isa<CompoundStmt>(given)) {
    return scoped([&] {
      Node steps;
      for (const Stmt* child : given->children()) steps.operands.push_back(statement(child));
      return steps;
    });
  }
  if (const auto* group = dyn_cast<DeclStmt>(given)) {
    Node steps;
    for (const Decl* declared : group->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(declared)) {
        steps.operands.push_back(declare_local(*variable));
      } else if (const auto* alias = dyn_cast<TypedefNameDecl>(declared)) {
        steps.operands.push_back(evaluate_lengths(alias->getUnderlyingType()));
      } else {
        declaration(*declared);
      }
    }
    return steps;
  }
  if (const auto* test = dyn_cast<IfStmt>(given)) return scoped([&] { return branch(*test); });
  if (const auto* cases = dyn_cast<SwitchStmt>(given)) return scoped([&] { return selection(*cases); });
  if (const auto* each = dyn_cast<ForStmt>(given)) {
    return scoped([&] {
      Node start = statement(each->getInit());
      return block_node(std::move(start), loop(*each, each->getConditionVariableDeclStmt(), each->getCond(),
                                               each->getBody(), each->getInc()));
    });
  }
  if (const auto* each = dyn_cast<CXXForRangeStmt>(given)) {
    return scoped([&] {
      Node steps;
      for (const Stmt* part : std::initializer_list<const Stmt*>{each->getInit(), each->getRangeStmt(),
                                                                 each->getBeginStmt(), each->getEndStmt()}) {
        steps.operands.push_back(statement(part));
      }
      return block_node(std::move(steps), loop(*each, nullptr, each->getCond(), each->getBody(), each->getInc()));
    });
  }
  if (const auto* each = dyn_cast<WhileStmt>(given)) {
    return scoped(
        [&] { return loop(*each, each->getConditionVariableDeclStmt(), each->getCond(), each->getBody(), nullptr); });
  }
  if (const auto* each = dyn_cast<DoStmt>(given))
    return loop(*each, nullptr, each->getCond(), each->getBody(), nullptr);
  if (isa<BreakStmt>(given)) return jump(scope_.on_break);
  if (isa<ContinueStmt>(given)) return jump(scope_.on_continue);
  if (const auto* exit = dyn_cast<ReturnStmt>(given)) return leave_function(*exit);
  if (const auto* leap = dyn_cast<GotoStmt>(given)) {
    scope_.function->is_unstructured |= !scope_.cleanups.empty();
    return numbered_node(Op::kJump, label_of(leap->getLabel()), {});
  }
  if (const auto* label = dyn_cast<LabelStmt>(given)) {
    return block_node(numbered_node(Op::kLabel, label_of(label->getDecl()), {}), statement(label->getSubStmt()));
  }
  if (const auto* label = dyn_cast<SwitchCase>(given)) {
    return block_node(numbered_node(Op::kLabel, label_of(label), {}), statement(label->getSubStmt()));
  }
  if (const auto* marked = dyn_cast<AttributedStmt>(given)) return statement(marked->getSubStmt());
  if (const auto* guarded = dyn_cast<CXXTryStmt>(given)) {
    Node paths = statement(guarded->getTryBlock());
    for (unsigned i = 0; i < guarded->getNumHandlers(); ++i) {
      // A handler starts from any point of the block, so nothing is known there.
      Node handler = block_node(external("catches an exception", Reach::kEverything, *guarded->getHandler(i)),
                                statement(guarded->getHandler(i)->getHandlerBlock()));
      paths = make_node(Op::kIf, {}, Node{Op::kUnknown}, std::move(paths), std::move(handler));
    }
    return paths;
  }
  return unknown_construct(*given);
}

Node Lowering::unknown_construct(const clang::Stmt& given) {
  Node steps;
  for (const clang::Stmt* child : given.children()) {
    const auto* value = llvm::dyn_cast_or_null<Expr>(child);
    steps.operands.push_back(value != nullptr ? expression(value) : statement(child));
  }
  steps.operands.push_back(external(std::string("uses a construct that is not analyzed, ") + given.getStmtClassName(),
                                    Reach::kProgram, given));
  const auto* value = llvm::dyn_cast<Expr>(&given);
  return block_node(std::move(steps), Node{Op::kUnknown, value != nullptr ? type_of(*value) : Type{}});
}

/// The contents, then the destructors of the variables that they declare.
Node Lowering::scoped(llvm::function_ref<Node()> contents) {
  const std::size_t outer = scope_.cleanups.size();
  Node steps = block_node(contents());
  for (; scope_.cleanups.size() > outer; scope_.cleanups.pop_back()) {
    steps.operands.push_back(std::move(scope_.cleanups.back()));
  }
  return steps;
}

Node Lowering::jump(const Target& target) const {
  Node steps;
  steps.operands.assign(scope_.cleanups.rbegin(),
                        scope_.cleanups.rend() - static_cast<std::ptrdiff_t>(target.cleanups));
  steps.operands.push_back(numbered_node(Op::kJump, target.label, {}));
  return steps;
}

Node Lowering::branch(const clang::IfStmt& given) {
  if (given.getCond() == nullptr) return unknown_construct(given);
  Node steps = block_node(statement(given.getInit()));
  steps.operands.push_back(statement(given.getConditionVariableDeclStmt()));
  // `if (x > best) best = x` is a maximum, and so may be a reduction.
  const auto* update = given.getElse() == nullptr ? sole_assignment(given.getThen()) : nullptr;
  if (const auto op = update ? extremum(given.getCond(), update->getRHS(), update->getLHS()) : std::nullopt) {
    Node change = make_node(Op::kUpdate, {}, expression(update->getRHS()));
    change.combine = *op;
    change.computation = type_of(update->getType());
    return block_node(std::move(steps), assignment(*update->getLHS(), std::move(change), Yield::kNothing));
  }
  Node test = make_node(Op::kIf, {}, expression(given.getCond()));
  for (const clang::Stmt* side : {given.getThen(), given.getElse()}) {
    test.operands.push_back(scoped([&] { return statement(side); }));
  }
  return block_node(std::move(steps), std::move(test));
}

Node Lowering::loop(const clang::Stmt& given, const clang::Stmt* declaration, const Expr* condition,
                    const clang::Stmt* body, const Expr* step) {
  const Target outer_break = std::exchange(scope_.on_break, {next_label_++, scope_.cleanups.size()});
  const Target outer_continue = std::exchange(scope_.on_continue, {next_label_++, scope_.cleanups.size()});
  Node test = statement(declaration);
  scope_.in_loop_header = true;
  test = block_node(std::move(test), condition != nullptr ? expression(condition) : constant_node(1));
  Node advance = statement(step);
  scope_.in_loop_header = false;
  Node contents = scoped([&] {
    const auto* range = llvm::dyn_cast<clang::CXXForRangeStmt>(&given);
    Node element = statement(range != nullptr ? range->getLoopVarStmt() : nullptr);
    return block_node(std::move(element), statement(body));
  });
  contents.operands.push_back(numbered_node(Op::kLabel, std::exchange(scope_.on_continue, outer_continue).label, {}));
  Node end = numbered_node(Op::kLabel, std::exchange(scope_.on_break, outer_break).label, {});
  if (runs_once(given, context_)) return block_node(std::move(contents), std::move(end));
  Node repeated = numbered_node(Op::kLoop, loop_id(given, scope_.function->name), {}, std::move(test),
                                std::move(contents), std::move(advance), constant_node(1));
  if (llvm::isa<clang::DoStmt>(given)) std::swap(repeated.operands.front(), repeated.operands.back());
  return block_node(std::move(repeated), std::move(end));
}

Node Lowering::selection(const clang::SwitchStmt& given) {
  Node steps = block_node(statement(given.getInit()));
  steps.operands.push_back(statement(given.getConditionVariableDeclStmt()));
  const VariableId key = add_variable("the switch's value", kIndexType);
  steps.operands.push_back(
      block_node(declare(key), store_node(address_node(key), kIndexType, expression(given.getCond()))));
  const Target outer_break = std::exchange(scope_.on_break, {next_label_++, scope_.cleanups.size()});
  std::size_t otherwise = scope_.on_break.label;
  for (const clang::SwitchCase* label = given.getSwitchCaseList(); label != nullptr;
       label = label->getNextSwitchCase()) {
    const auto* value = llvm::dyn_cast<clang::CaseStmt>(label);
    if (value == nullptr) {
      otherwise = label_of(label);
      continue;
    }
    Node matches = value->caseStmtIsGNURange()
                       ? Node{Op::kUnknown}
                       : make_node(Op::kEqual, kIndexType, load_variable(key, kIndexType), expression(value->getLHS()));
    steps.operands.push_back(
        make_node(Op::kIf, {}, std::move(matches), numbered_node(Op::kJump, label_of(label), {}), Node{}));
  }
  steps.operands.push_back(numbered_node(Op::kJump, otherwise, {}));
  steps.operands.push_back(statement(given.getBody()));
  steps.operands.push_back(numbered_node(Op::kLabel, std::exchange(scope_.on_break, outer_break).label, {}));
  return steps;
}

Node Lowering::leave_function(const clang::ReturnStmt& given) {
  const Expr* value = given.getRetValue();
  Node result;
  if (value != nullptr && scope_.destination) {
    result = initialize(load_variable(*scope_.destination, kAddressType), scope_.returned, value);
  } else if (value != nullptr && scope_.function->result) {
    result = initialize(address_node(*scope_.function->result), scope_.returned, value);
  } else {
    result = statement(value);
  }
  return block_node(std::move(result), jump(scope_.end));
}

}  // namespace egret::analyzer
