
#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// Skips the nodes that change neither value nor address.
const clang::Expr* unwrapped(const clang::Expr* given) {
  using namespace clang;
  given = given->IgnoreParens();
  if (const auto* full = dyn_cast<FullExpr>(given)) return unwrapped(full->getSubExpr());
  if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(given)) return unwrapped(argument->getExpr());
  if (const auto* member = dyn_cast<CXXDefaultInitExpr>(given)) return unwrapped(member->getExpr());
  if (const auto* fixed = dyn_cast<SubstNonTypeTemplateParmExpr>(given)) return unwrapped(fixed->getReplacement());
  if (const auto* other = dyn_cast<CXXRewrittenBinaryOperator>(given)) return unwrapped(other->getSemanticForm());
  const auto* converted = dyn_cast<CastExpr>(given);
  return converted != nullptr && converted->getCastKind() == CK_NoOp ? unwrapped(converted->getSubExpr()) : given;
}

/// An unsigned constant with its top bit set stands for a negative number as often as not, so it stays unknown.
Node integer_node(const llvm::APSInt& value, Type type) {
  if (value.getBitWidth() > 64 || (value.isUnsigned() && value.getBitWidth() >= 32 && value.isSignBitSet())) {
    return {Op::kPure, type, {}, 0, llvm::toString(value, 10)};
  }
  return {Op::kConstant, type, {}, value.getExtValue()};
}

}  // namespace

Node Lowering::expression(const Expr* given) {
  using namespace clang;
  given = unwrapped(given);
  if (given->isPRValue() && is_aggregate(given->getType())) return materialize(*given);
  if (Expr::EvalResult folded;
      given->isPRValue() && given->getType()->isIntegralOrEnumerationType() && given->EvaluateAsInt(folded, context_)) {
    return integer_node(folded.Val.getInt(), type_of(*given));
  }
  const Yield yield = given->isGLValue() ? Yield::kAddress : Yield::kNewValue;
  if (const auto* name = dyn_cast<DeclRefExpr>(given)) return reference(*name->getDecl(), *given);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(given)) return subscript(*element);
  if (const auto* converted = dyn_cast<CastExpr>(given)) return cast(*converted);
  if (const auto* operation = dyn_cast<UnaryOperator>(given)) return unary(*operation, yield);
  if (const auto* operation = dyn_cast<BinaryOperator>(given)) return binary(*operation, yield);
  if (const auto* either = dyn_cast<ConditionalOperator>(given)) return choice(*either, &Lowering::expression);
  if (const auto* called = dyn_cast<CallExpr>(given)) return call(*called, nullptr);
  if (const auto* member = dyn_cast<MemberExpr>(given)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (field == nullptr) return block_node(discarded(member->getBase()), reference(*member->getMemberDecl(), *given));
    Node place = field_address(expression(member->getBase()), *field);
    if (field->getType()->isReferenceType())
      return located(make_node(Op::kLoad, kAddressType, std::move(place)), *given);
    // In C, a member of a structure that a call returns is a value.
    const bool is_value = given->isPRValue();
    return is_value ? located(make_node(Op::kLoad, type_of(*given), std::move(place)), *given) : place;
  }
  return other_expression(*given);
}

Node Lowering::other_expression(const Expr& given) {
  using namespace clang;
  if (const auto* real = dyn_cast<FloatingLiteral>(&given)) {
    return {Op::kPure, type_of(given), {}, 0, llvm::toString(real->getValue().bitcastToAPInt(), 16, false)};
  }
  if (isa<ImaginaryLiteral, StringLiteral, PredefinedExpr, SourceLocExpr>(given)) {
    if (type_of(given).kind != Kind::kPointer) return {Op::kUnknown, type_of(given)};
    return make_node(Op::kAllocate, kAddressType, constant_node(0));
  }
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(given)) {
    return make_node(Op::kConvert, type_of(given), constant_node(0));
  }
  if (isa<CXXThisExpr>(given)) {
    if (!scope_.self) return {Op::kUnknown, kAddressType};
    if (scope_.captured_self == nullptr) return self();
    Node field = field_address(self(), *scope_.captured_self);
    return scope_.captured_self->getType()->isPointerType() ? make_node(Op::kLoad, kAddressType, std::move(field))
                                                            : field;
  }
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(&given)) return materialize(*temporary->getSubExpr());
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(&given); literal != nullptr && given.isGLValue()) {
    return materialize(*literal->getInitializer());
  }
  if (const auto* list = dyn_cast<InitListExpr>(&given); list != nullptr && list->getNumInits() <= 1) {
    return list->getNumInits() == 1 ? expression(list->getInit(0))
                                    : make_node(Op::kConvert, type_of(given), constant_node(0));
  }
  if (const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(&given)) return size_of(size->getTypeOfArgument());
  if (const auto* created = dyn_cast<CXXNewExpr>(&given)) return allocate(*created);
  if (const auto* deleted = dyn_cast<CXXDeleteExpr>(&given)) {
    if (reach_of(deleted->getDestroyedType()) == Reach::kProgram) return unknown_construct(given);
    return located(make_node(Op::kWrite, {Kind::kCharacter}, expression(deleted->getArgument())), given);
  }
  if (const auto* thrown = dyn_cast<CXXThrowExpr>(&given)) {
    return block_node(statement(thrown->getSubExpr()), external("throws", Reach::kArguments, given), Node{Op::kExit});
  }
  if (const auto* group = dyn_cast<StmtExpr>(&given)) {
    const bool has_value = !given.getType()->isVoidType();
    const std::size_t cleanups = scope_.cleanups.size();
    Node steps;
    for (const Stmt* step : group->getSubStmt()->body()) {
      const auto* result = has_value && step == group->getSubStmt()->body_back() ? dyn_cast<Expr>(step) : nullptr;
      steps.operands.push_back(result != nullptr ? expression(result) : statement(step));
    }
    scope_.function->is_unstructured |= scope_.cleanups.size() > cleanups;
    steps.type = type_of(given);
    return steps;
  }
  return unknown_construct(given);
}

Node Lowering::discarded(const Expr* given) {
  given = unwrapped(given);
  if (const auto* operation = llvm::dyn_cast<clang::UnaryOperator>(given)) return unary(*operation, Yield::kNothing);
  if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(given)) return binary(*operation, Yield::kNothing);
  return expression(given);
}

/// The value of a glvalue. Where it can, it avoids taking the address, which would expose the variable.
Node Lowering::load(const Expr* place) {
  using namespace clang;
  place = unwrapped(place);
  if (!place->isGLValue()) return expression(place);
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(place)) return expression(temporary->getSubExpr());
  if (const auto* either = dyn_cast<ConditionalOperator>(place)) return choice(*either, &Lowering::load);
  if (const auto* operation = dyn_cast<UnaryOperator>(place); operation && operation->isIncrementDecrementOp()) {
    return unary(*operation, Yield::kNewValue);
  }
  if (const auto* operation = dyn_cast<BinaryOperator>(place); operation && operation->isAssignmentOp()) {
    return binary(*operation, Yield::kNewValue);
  }
  const QualType type = place->getType();
  const auto* called = dyn_cast<CallExpr>(place);
  const FunctionDecl* callee = called != nullptr ? called->getDirectCallee() : nullptr;
  if (callee != nullptr && callee->isInStdNamespace() && is_one_of(plain_name(callee), {"min", "max"}) &&
      called->getNumArgs() == 2 && type->isRealType()) {
    return make_node(plain_name(callee) == "min" ? Op::kMin : Op::kMax, type_of(type), load(called->getArg(0)),
                     load(called->getArg(1)));
  }
  if (const FieldDecl* bits = place->getSourceBitField()) {
    const auto bytes = (context_.getFieldOffset(bits) % 8 + bits->getBitWidthValue(context_) + 7) / 8;
    Node read = make_node(Op::kRead, {Kind::kCharacter}, expression(place), constant_node(static_cast<int>(bytes)));
    return block_node(located(std::move(read), *place), Node{Op::kUnknown, type_of(type)});
  }
  Node value = located(make_node(Op::kLoad, type_of(type), expression(place)), *place);
  if (!type.isVolatileQualified()) return value;
  return block_node(std::move(value), external("reads volatile memory", Reach::kArguments, *place),
                    Node{Op::kUnknown, type_of(type)});
}

Node Lowering::reference(const clang::ValueDecl& declared, const Expr& where) {
  if (const clang::FieldDecl* field = scope_.captures.lookup(&declared)) {
    Node place = field_address(self(), *field);
    return field->getType()->isReferenceType() ? make_node(Op::kLoad, kAddressType, std::move(place)) : place;
  }
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declared)) {
    const QualType type = variable->getType();
    const bool is_indirect = type->isReferenceType() || (llvm::isa<clang::ParmVarDecl>(variable) && is_aggregate(type));
    const VariableId id = variable_id(*variable);
    return is_indirect ? located(load_variable(id, kAddressType), where) : address_node(id);
  }
  if (const auto* part = llvm::dyn_cast<clang::BindingDecl>(&declared)) return expression(part->getBinding());
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declared); function && !is_library(*function)) {
    module_.functions[function_id(*function)].is_address_taken = true;
  }
  return {Op::kUnknown, type_of(where)};
}

Node Lowering::subscript(const clang::ArraySubscriptExpr& given) {
  if (!given.getBase()->getType()->isPointerType()) return unknown_construct(given);
  Node element = make_node(Op::kOffset, kAddressType, expression(given.getBase()), expression(given.getIdx()),
                           size_of(given.getType()));
  const Expr* row = given.getBase()->IgnoreParenImpCasts();
  const clang::ConstantArrayType* shape = context_.getAsConstantArrayType(row->getType());
  if (shape != nullptr && llvm::isa<clang::ArraySubscriptExpr>(row)) element.number = shape->getSExtSize();
  return element;
}

Node Lowering::cast(const clang::CastExpr& given) {
  using namespace clang;
  const Expr* operand = given.getSubExpr();
  switch (given.getCastKind()) {
    case CK_LValueToRValue:
      return load(operand);
    case CK_ToVoid:
      return discarded(operand);
    case CK_NullToPointer:
      return {Op::kConstant, kAddressType};
    case CK_ArrayToPointerDecay:
    case CK_FunctionToPointerDecay:
    case CK_BuiltinFnToFnPtr:
    case CK_LValueBitCast:
    case CK_UserDefinedConversion:
      return expression(operand);
    case CK_IntegralToBoolean:
    case CK_FloatingToBoolean:
    case CK_PointerToBoolean:
      return make_node(Op::kNot, type_of(given), make_node(Op::kNot, type_of(given), expression(operand)));
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase: {
      const QualType from = operand->getType();
      const CXXRecordDecl* derived =
          from->isPointerType() ? from->getPointeeCXXRecordDecl() : from->getAsCXXRecordDecl();
      Node place = expression(operand);
      for (const CXXBaseSpecifier* step : given.path()) {
        const CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
        Node bytes = step->isVirtual() ? Node{Op::kUnknown} : constant_node(base_offset(*derived, *base));
        place = make_node(Op::kOffset, kAddressType, std::move(place), std::move(bytes), constant_node(1));
        derived = base;
      }
      return place;
    }
    case CK_BitCast:
      if (given.getType()->isPointerType()) return block_node(evaluate_lengths(given.getType()), expression(operand));
      [[fallthrough]];
    case CK_IntegralCast:
    case CK_IntegralToFloating:
    case CK_FloatingToIntegral:
    case CK_FloatingCast:
    case CK_FloatingRealToComplex:
    case CK_FloatingComplexCast:
      return make_node(Op::kConvert, type_of(given), expression(operand));
    case CK_LValueToRValueBitCast:
      return block_node(load(operand), Node{Op::kUnknown, type_of(given)});
    default:
      return block_node(expression(operand), Node{Op::kUnknown, type_of(given)});
  }
}

}  // namespace egret::analyzer
