#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

std::optional<Op> arithmetic_op(clang::BinaryOperatorKind kind) {
  static const std::map<clang::BinaryOperatorKind, Op> ops{
      {clang::BO_Add, Op::kAdd},        {clang::BO_Sub, Op::kSubtract},  {clang::BO_Mul, Op::kMultiply},
      {clang::BO_Div, Op::kDivide},     {clang::BO_Rem, Op::kRemainder}, {clang::BO_Shl, Op::kShiftLeft},
      {clang::BO_Shr, Op::kShiftRight}, {clang::BO_And, Op::kBitAnd},    {clang::BO_Or, Op::kBitOr},
      {clang::BO_Xor, Op::kBitXor},     {clang::BO_LAnd, Op::kAnd},      {clang::BO_LOr, Op::kOr}};
  const auto found = ops.find(kind);
  return found != ops.end() ? std::optional(found->second) : std::nullopt;
}

bool read_alike(const clang::Expr* first, const clang::Expr* second, const clang::ASTContext& context) {
  llvm::FoldingSetNodeID first_shape;
  llvm::FoldingSetNodeID second_shape;
  first->IgnoreParenImpCasts()->Profile(first_shape, context, true);
  second->IgnoreParenImpCasts()->Profile(second_shape, context, true);
  return first_shape == second_shape;
}

/// Whether evaluating it once instead of twice makes no difference.
bool is_repeatable(const clang::Stmt* given, const clang::ASTContext& context) {
  if (given == nullptr) return true;
  if (const auto* called = llvm::dyn_cast<clang::CallExpr>(given)) {
    const clang::FunctionDecl* callee = called->getDirectCallee();
    if (callee == nullptr || !context.getSourceManager().isInSystemHeader(callee->getLocation())) return false;
    const bool only_reads = callee->getOverloadedOperator() == clang::OO_Subscript ||
                            is_one_of(plain_name(callee), {"abs", "labs", "fabs", "fabsf", "sqrt", "sqrtf", "at"});
    if (!only_reads) return false;
  }
  return llvm::all_of(given->children(), [&](const clang::Stmt* child) { return is_repeatable(child, context); });
}

}  // namespace

Node Lowering::unary(const clang::UnaryOperator& given, Yield yield) {
  const Expr* operand = given.getSubExpr();
  const Type type = type_of(given);
  if (given.isIncrementDecrementOp()) {
    const QualType target = operand->getType();
    Node change =
        make_node(Op::kUpdate, {}, target->isPointerType() ? size_of(target->getPointeeType()) : constant_node(1));
    change.combine = given.isIncrementOp() ? Op::kAdd : Op::kSubtract;
    // A short that counts a loop is taken not to wrap, like an int.
    const bool is_short_counter = scope_.in_loop_header && type_of(target).bytes == 2;
    const bool may_wrap = context_.isPromotableIntegerType(target) && !is_short_counter;
    change.computation = type_of(may_wrap ? context_.IntTy : target);
    return assignment(*operand, std::move(change),
                      given.isPostfix() && yield != Yield::kNothing ? Yield::kOldValue : yield);
  }
  switch (given.getOpcode()) {
    case clang::UO_AddrOf:
    case clang::UO_Deref:
    case clang::UO_Plus:
      return expression(operand);
    case clang::UO_Minus:
      return make_node(Op::kSubtract, type, constant_node(0), expression(operand));
    case clang::UO_Not:
      return {Op::kPure, type, {expression(operand)}, 0, "~"};
    case clang::UO_LNot:
      return make_node(Op::kNot, type, expression(operand));
    default:
      return unknown_construct(given);
  }
}

Node Lowering::binary(const clang::BinaryOperator& given, Yield yield) {
  const Expr* left = given.getLHS();
  const Expr* right = given.getRHS();
  if (given.isCommaOp())
    return block_node(discarded(left), yield == Yield::kNothing ? discarded(right) : expression(right));
  if (given.isRelationalOp() || given.isEqualityOp()) return comparison(given);
  if (given.getOpcode() == clang::BO_Assign && is_aggregate(left->getType())) {
    Node copy = make_node(Op::kCopy, type_of(left->getType()), expression(left), expression(right));
    copy.yield = yield;
    return located(std::move(copy), *left);
  }
  if (given.getOpcode() == clang::BO_Assign)
    return assignment(*left, make_node(Op::kStore, {}, expression(right)), yield);
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&given)) {
    Node change = make_node(Op::kUpdate, {}, expression(right));
    if (left->getType()->isPointerType()) {
      change.operands[0] = make_node(Op::kMultiply, kIndexType, std::move(change.operands[0]),
                                     size_of(left->getType()->getPointeeType()));
    }
    change.combine = arithmetic_op(clang::BinaryOperator::getOpForCompoundAssignment(given.getOpcode())).value();
    change.computation = type_of(compound->getComputationResultType());
    return assignment(*left, std::move(change), yield);
  }
  if (given.isAdditiveOp() && (left->getType()->isPointerType() || right->getType()->isPointerType())) {
    return pointer_arithmetic(given);
  }
  const auto op = arithmetic_op(given.getOpcode());
  return op ? make_node(*op, type_of(given), expression(left), expression(right)) : unknown_construct(given);
}

Node Lowering::comparison(const clang::BinaryOperator& given) {
  const clang::BinaryOperatorKind kind = given.getOpcode();
  Node test = make_node(Op::kEqual, type_of(given), expression(given.getLHS()), expression(given.getRHS()));
  test.computation = type_of(*given.getLHS());
  if (given.isRelationalOp()) {
    // Range checks rely on wrapping, as in `(unsigned)(i - 1) < n`. A loop bound that wraps is a bug.
    test.op = test.computation.is_unsigned && !scope_.in_loop_header ? Op::kUnsignedLess : Op::kLess;
  }
  if (kind == clang::BO_GT || kind == clang::BO_LE) std::swap(test.operands[0], test.operands[1]);
  const bool is_negated = kind == clang::BO_NE || kind == clang::BO_LE || kind == clang::BO_GE;
  return is_negated ? make_node(Op::kNot, type_of(given), std::move(test)) : test;
}

Node Lowering::pointer_arithmetic(const clang::BinaryOperator& given) {
  const Expr* pointer = given.getLHS();
  const Expr* other = given.getRHS();
  if (!pointer->getType()->isPointerType()) std::swap(pointer, other);
  Node stride = size_of(pointer->getType()->getPointeeType());
  if (other->getType()->isPointerType()) {
    Node bytes = make_node(Op::kSubtract, kIndexType, expression(pointer), expression(other));
    return make_node(Op::kDivide, kIndexType, std::move(bytes), std::move(stride));
  }
  Node index = expression(other);
  if (given.getOpcode() == clang::BO_Sub)
    index = make_node(Op::kSubtract, kIndexType, constant_node(0), std::move(index));
  return make_node(Op::kOffset, kAddressType, expression(pointer), std::move(index), std::move(stride));
}

/// `change` is a kStore or kUpdate that lacks its address.
Node Lowering::assignment(const Expr& target, Node change, Yield yield) {
  change.type = type_of(target.getType());
  change.yield = yield;
  change.operands.insert(change.operands.begin(), expression(&target));
  if (const clang::FieldDecl* bits = target.getSourceBitField()) {
    // Bit-fields share bytes, so writing one reads and rewrites its neighbours.
    const auto bytes = (context_.getFieldOffset(bits) % 8 + bits->getBitWidthValue(context_) + 7) / 8;
    change.op = Op::kUpdate;
    change.combine = Op::kPure;
    change.type = change.computation = {Kind::kBytes, static_cast<std::int64_t>(bytes)};
  }
  change = located(std::move(change), target);
  if (!target.getType().isVolatileQualified()) return change;
  return block_node(external("writes volatile memory", Reach::kArguments, target), std::move(change));
}

Node Lowering::choice(const clang::ConditionalOperator& given, Node (Lowering::*lower)(const Expr*)) {
  const bool gives_value = lower == &Lowering::load || given.isPRValue();
  const Type type = gives_value ? type_of(given.getType()) : kAddressType;
  Node if_true = (this->*lower)(given.getTrueExpr());
  Node if_false = (this->*lower)(given.getFalseExpr());
  if (const auto op =
          gives_value ? extremum(given.getCond(), given.getTrueExpr(), given.getFalseExpr()) : std::nullopt) {
    return make_node(*op, type, std::move(if_true), std::move(if_false));
  }
  return make_node(Op::kIf, type, expression(given.getCond()), std::move(if_true), std::move(if_false));
}

/// kMin or kMax, if the condition compares the very values that it chooses between.
std::optional<Op> Lowering::extremum(const Expr* condition, const Expr* if_true, const Expr* if_false) const {
  const auto* test = llvm::dyn_cast<clang::BinaryOperator>(condition->IgnoreParenImpCasts());
  if (test == nullptr || !test->isRelationalOp() || !if_true->getType()->isRealType() ||
      !context_.hasSameUnqualifiedType(test->getLHS()->getType(), if_true->getType()) ||
      test->HasSideEffects(context_, false) || !is_repeatable(test, context_)) {
    return std::nullopt;
  }
  const bool is_less = test->getOpcode() == clang::BO_LT || test->getOpcode() == clang::BO_LE;
  if (read_alike(test->getLHS(), if_true, context_) && read_alike(test->getRHS(), if_false, context_)) {
    return is_less ? Op::kMin : Op::kMax;
  }
  if (read_alike(test->getLHS(), if_false, context_) && read_alike(test->getRHS(), if_true, context_)) {
    return is_less ? Op::kMax : Op::kMin;
  }
  return std::nullopt;
}

}  // namespace egret::analyzer
