#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// The elements of a longer array are not remembered.
constexpr unsigned kMaxRememberedElements = 256;

}  // namespace

Node Lowering::self() const { return load_variable(scope_.self.value(), kAddressType); }

Node Lowering::overwrite(const Node& place, QualType type) {
  return make_node(Op::kWrite, {Kind::kBytes}, place, size_of(type));
}

Node Lowering::materialize(const Expr& given) {
  const VariableId temporary = add_variable("a temporary", type_of(given.getType()));
  return block_node(declare(temporary), initialize(address_node(temporary), given.getType(), &given),
                    address_node(temporary));
}

Node Lowering::initialize(const Node& place, QualType type, const Expr* given) {
  using namespace clang;
  if (!is_aggregate(type)) return store_node(place, type_of(type), expression(given));
  given = given->IgnoreParens();
  const auto copy = [&](Node source) {
    return located(make_node(Op::kCopy, type_of(type), place, std::move(source)), *given);
  };
  if (isa<StringLiteral, ImplicitValueInitExpr, NoInitExpr>(given)) return overwrite(place, type);
  if (given->isGLValue()) return copy(expression(given));
  if (const auto* full = dyn_cast<FullExpr>(given)) return initialize(place, type, full->getSubExpr());
  if (const auto* member = dyn_cast<CXXDefaultInitExpr>(given)) return initialize(place, type, member->getExpr());
  if (const auto* converted = dyn_cast<CastExpr>(given);
      converted && is_aggregate(converted->getSubExpr()->getType())) {
    return initialize(place, type, converted->getSubExpr());
  }
  if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(given)) {
    Node value = initialize(place, type, bound->getSubExpr());
    if (destroy(place, type).operands.empty()) return value;
    return block_node(std::move(value), external("destroys a temporary", Reach::kProgram, *given));
  }
  if (const auto* list = dyn_cast<InitListExpr>(given)) return initialize_list(place, type, *list);
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(given))
    return initialize(place, type, literal->getInitializer());
  if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(given)) {
    return block_node(overwrite(place, type), store_node(place, kAddressType, expression(list->getSubExpr())));
  }
  if (const auto* built = dyn_cast<CXXConstructExpr>(given)) return construct(place, *built);
  if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(given);
      inherited && is_followed(*inherited->getConstructor())) {
    Node called = numbered_node(Op::kCall, function_id(*inherited->getConstructor()), {}, place);
    for (const VariableId parameter : llvm::drop_begin(scope_.function->parameters)) {
      called.operands.push_back(load_variable(parameter, module_.variables[parameter].type));
    }
    return called;
  }
  if (const auto* lambda = dyn_cast<LambdaExpr>(given)) return initialize_closure(place, *lambda);
  if (const auto* called = dyn_cast<CallExpr>(given)) return call(*called, &place);
  if (const auto* either = dyn_cast<ConditionalOperator>(given)) {
    return make_node(Op::kIf, {}, expression(either->getCond()), initialize(place, type, either->getTrueExpr()),
                     initialize(place, type, either->getFalseExpr()));
  }
  if (const auto* assigned = dyn_cast<BinaryOperator>(given); assigned && assigned->getOpcode() == BO_Assign) {
    return copy(binary(*assigned, Yield::kAddress));
  }
  return block_node(unknown_construct(*given), overwrite(place, type));
}

Node Lowering::initialize_list(const Node& place, QualType type, const clang::InitListExpr& list) {
  if (list.isTransparent() || list.isStringLiteralInit()) return initialize(place, type, list.getInit(0));
  Node steps;
  if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
    const QualType element = array->getElementType();
    const std::int64_t stride = type_of(element).bytes;
    const bool is_remembered = list.getNumInits() <= kMaxRememberedElements;
    if (list.hasArrayFiller() || !is_remembered) steps.operands.push_back(overwrite(place, type));
    if (list.hasArrayFiller()) steps.operands.push_back(discarded(list.getArrayFiller()));
    for (unsigned i = 0; i < list.getNumInits(); ++i) {
      steps.operands.push_back(is_remembered ? initialize(offset_node(place, i * stride), element, list.getInit(i))
                                             : discarded(list.getInit(i)));
    }
    return steps;
  }
  const auto* with_bases = type->getAsCXXRecordDecl();
  if (type->isUnionType() || (with_bases != nullptr && with_bases->getNumBases() > 0)) {
    for (const Expr* value : list.inits()) steps.operands.push_back(discarded(value));
    return block_node(std::move(steps), overwrite(place, type));
  }
  unsigned next = 0;
  for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields()) {
    if (field->isUnnamedBitField() || next == list.getNumInits()) continue;
    const Expr* value = list.getInit(next++);
    steps.operands.push_back(field->isBitField() ? discarded(value)
                                                 : initialize(field_address(place, *field), field->getType(), value));
  }
  return steps;
}

Node Lowering::initialize_closure(const Node& place, const clang::LambdaExpr& lambda) {
  if (const clang::FunctionTemplateDecl* generic = lambda.getDependentCallOperator()) {
    declaration(*generic);
  } else {
    declaration(*lambda.getCallOperator());
  }
  Node steps;
  auto field = lambda.getLambdaClass()->field_begin();
  for (const Expr* value : lambda.capture_inits()) {
    if (value != nullptr) steps.operands.push_back(initialize(field_address(place, **field), field->getType(), value));
    ++field;
  }
  return steps;
}

Node Lowering::initialize_members(const clang::CXXConstructorDecl& constructor) {
  Node steps;
  for (const clang::CXXCtorInitializer* part : constructor.inits()) {
    const Expr* value = part->getInit();
    if (const clang::FieldDecl* field = part->getMember(); field != nullptr && !field->isBitField()) {
      steps.operands.push_back(initialize(field_address(self(), *field), field->getType(), value));
    } else if (part->isDelegatingInitializer()) {
      steps.operands.push_back(initialize(self(), value->getType(), value));
    } else if (part->isBaseInitializer() && !part->isBaseVirtual()) {
      const std::int64_t offset = base_offset(*constructor.getParent(), *part->getBaseClass()->getAsCXXRecordDecl());
      steps.operands.push_back(initialize(offset_node(self(), offset), value->getType(), value));
    } else {
      steps.operands.push_back(block_node(discarded(value), make_node(Op::kWrite, {Kind::kBytes}, self())));
    }
  }
  return steps;
}

Node Lowering::construct(const Node& place, const clang::CXXConstructExpr& given) {
  const clang::CXXConstructorDecl& constructor = *given.getConstructor();
  if (constructor.isTrivial()) {
    if (given.getNumArgs() == 1) return initialize(place, given.getType(), given.getArg(0));
    return given.requiresZeroInitialization() ? overwrite(place, given.getType()) : Node{};
  }
  const Arguments arguments(given.arg_begin(), given.arg_end());
  if (given.getType()->isArrayType()) return opaque_call(constructor, arguments, given, &place);
  return call_with(constructor, arguments, given, &place);
}

Node Lowering::allocate(const clang::CXXNewExpr& given) {
  if (!given.getOperatorNew()->isReplaceableGlobalAllocationFunction()) return unknown_construct(given);
  const QualType type = given.getAllocatedType();
  Node bytes = size_of(type);
  if (const auto count = given.getArraySize())
    bytes = make_node(Op::kMultiply, kIndexType, expression(*count), std::move(bytes));
  Node memory = make_node(Op::kAllocate, kAddressType, std::move(bytes));
  const Expr* value = given.getInitializer();
  if (value == nullptr || llvm::isa<clang::ImplicitValueInitExpr>(value)) return memory;
  const VariableId held = add_variable("new memory", kAddressType);
  const Node place = load_variable(held, kAddressType);
  return block_node(declare(held), store_node(address_node(held), kAddressType, std::move(memory)),
                    initialize(place, given.isArray() ? value->getType() : type, value), place);
}

/// An empty block unless the destructor runs the user's code.
Node Lowering::destroy(const Node& place, QualType type) {
  const clang::CXXRecordDecl* record = context_.getBaseElementType(type)->getAsCXXRecordDecl();
  if (record == nullptr || record->hasTrivialDestructor() || record->getDestructor() == nullptr) return {};
  const clang::CXXDestructorDecl& destructor = *record->getDestructor();
  if (reach_of(type) != Reach::kProgram) return {};
  if (is_library(*record) || type->isArrayType()) {
    return block_node(place,
                      Node{Op::kExternal, {}, {}, static_cast<std::int64_t>(Reach::kProgram), "runs a destructor"});
  }
  if (!destructor.hasBody() && !destructor.isUserProvided()) return {};
  return numbered_node(Op::kCall, function_id(destructor), {}, place);
}

Node Lowering::destroy_members(const clang::CXXRecordDecl& record) {
  Node steps;
  for (const clang::FieldDecl* field : record.fields()) {
    steps.operands.push_back(destroy(field_address(self(), *field), field->getType()));
  }
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    Node place = base.isVirtual() ? Node{Op::kUnknown, kAddressType}
                                  : offset_node(self(), base_offset(record, *base.getType()->getAsCXXRecordDecl()));
    steps.operands.push_back(destroy(place, base.getType()));
  }
  return steps;
}

}  // namespace egret::analyzer
