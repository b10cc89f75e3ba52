#include <clang/AST/RecordLayout.h>

#include <algorithm>

#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// The types among a template's arguments.
void collect_types(llvm::ArrayRef<clang::TemplateArgument> arguments, std::vector<clang::QualType>& types) {
  for (const clang::TemplateArgument& argument : arguments) {
    if (argument.getKind() == clang::TemplateArgument::Type) types.push_back(argument.getAsType());
    if (argument.getKind() == clang::TemplateArgument::Pack) collect_types(argument.pack_elements(), types);
  }
}

/// Library classes that lead to memory which they do not own.
Reach reach_of_library_class(llvm::StringRef name) {
  if (is_one_of(name, {"function", "thread", "jthread", "future", "packaged_task"})) return Reach::kProgram;
  const bool refers = name.contains("iterator") || name.ends_with("_ptr") || name.ends_with("view") ||
                      name.ends_with("_array") || is_one_of(name, {"span", "reference_wrapper", "_Bit_reference"});
  return refers ? Reach::kExposed : Reach::kArguments;
}

}  // namespace

bool is_container(const clang::CXXRecordDecl* record) {
  const auto* instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(record);
  return instance != nullptr && instance->isInStdNamespace() &&
         is_one_of(plain_name(instance), {"vector", "valarray", "basic_string"}) &&
         !instance->getTemplateArgs()[0].getAsType()->isBooleanType();
}

Type Lowering::type_of(QualType type) const {
  if (type->isReferenceType() || type->isPointerType() || type->isNullPtrType()) return kAddressType;
  const bool is_sized =
      type->isObjectType() && !type->isPlaceholderType() && !type->isIncompleteType() && type->isConstantSizeType();
  const std::int64_t bytes = is_sized ? context_.getTypeSizeInChars(type).getQuantity() : 0;
  if (type->isIntegralOrEnumerationType()) {
    return {bytes == 1 ? Kind::kCharacter : Kind::kInteger, bytes, type->isUnsignedIntegerOrEnumerationType()};
  }
  return {type->isFloatingType() ? Kind::kFloating : Kind::kBytes, bytes};
}

Type Lowering::type_of(const Expr& expression) const {
  return expression.isGLValue() || is_aggregate(expression.getType()) ? kAddressType : type_of(expression.getType());
}

Node Lowering::size_of(QualType type) {
  if (type->isVoidType() || type->isFunctionType()) return constant_node(1);
  const clang::ArrayType* array = context_.getAsArrayType(type);
  if (array == nullptr || !type->isVariablyModifiedType() || type->isConstantSizeType()) {
    return constant_node(type_of(type).bytes);
  }
  Node length{Op::kUnknown};
  if (const auto* fixed = llvm::dyn_cast<clang::ConstantArrayType>(array)) length = constant_node(fixed->getSExtSize());
  if (const auto* variable = llvm::dyn_cast<clang::VariableArrayType>(array); variable && variable->getSizeExpr()) {
    const auto evaluated = lengths_.find(variable->getSizeExpr());
    length = evaluated != lengths_.end() ? load_variable(evaluated->second, kIndexType)
                                         : expression(variable->getSizeExpr());
  }
  return make_node(Op::kMultiply, kIndexType, std::move(length), size_of(array->getElementType()));
}

Node Lowering::evaluate_lengths(QualType type) {
  Node steps;
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const clang::ArrayType* array = context_.getAsArrayType(type);
    const auto* variable = llvm::dyn_cast_or_null<clang::VariableArrayType>(array);
    if (const Expr* length = variable != nullptr ? variable->getSizeExpr() : nullptr;
        length && !lengths_.contains(length)) {
      const VariableId id = lengths_[length] = add_variable("an array's length", kIndexType);
      steps.operands.push_back(block_node(declare(id), store_node(address_node(id), kIndexType, expression(length))));
    }
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
  return steps;
}

std::int64_t Lowering::base_offset(const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& base) const {
  return context_.getASTRecordLayout(&derived).getBaseClassOffset(&base).getQuantity();
}

Node Lowering::field_address(Node object, const clang::FieldDecl& field) const {
  return offset_node(std::move(object), static_cast<std::int64_t>(context_.getFieldOffset(&field) / 8));
}

bool Lowering::is_library(const clang::Decl& declared) const {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declared);
  const clang::FunctionDecl* definition = nullptr;
  if (function != nullptr && function->hasBody(definition)) return files_.isInSystemHeader(definition->getLocation());
  if (function != nullptr && (function->getBuiltinID() != 0 || function->isReplaceableGlobalAllocationFunction())) {
    return true;
  }
  return files_.isInSystemHeader(declared.getLocation());
}

/// How far library code can get from an object of this type. It may call the methods of a user's class.
Reach Lowering::reach_of(QualType type, int depth) {
  constexpr int kMaxDepth = 8;
  type = context_.getBaseElementType(type);
  if (type->isFunctionType() || type->isMemberPointerType()) return Reach::kProgram;
  if (depth > kMaxDepth) return Reach::kExposed;
  if (!type->getPointeeType().isNull()) return std::max(Reach::kExposed, reach_of(type->getPointeeType(), depth + 2));
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || plain_name(record) == "_IO_FILE") return Reach::kArguments;
  Reach reach = Reach::kArguments;
  std::vector<QualType> parts;
  const auto* with_methods = llvm::dyn_cast<clang::CXXRecordDecl>(record);
  if (is_library(*record) && with_methods != nullptr && !record->isExternCContext()) {
    reach = reach_of_library_class(plain_name(record));
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(record)) {
      collect_types(instance->getTemplateArgs().asArray(), parts);
    }
  } else if (record->isCompleteDefinition()) {
    for (const clang::FieldDecl* field : record->fields()) parts.push_back(field->getType());
    if (with_methods != nullptr) {
      for (const clang::CXXBaseSpecifier& base : with_methods->bases()) parts.push_back(base.getType());
      if (with_methods->isLambda()) reach = Reach::kProgram;
      for (const clang::CXXMethodDecl* method : with_methods->methods()) {
        if (method->getIdentifier() != nullptr || !method->isUserProvided() || !method->hasBody()) continue;
        module_.functions[function_id(*method)].is_address_taken = true;
        reach = Reach::kProgram;
      }
    }
  }
  for (const QualType part : parts) reach = std::max(reach, reach_of(part, depth + 1));
  return reach;
}

Node Lowering::located(Node node, const Expr& expression) const {
  if (scope_.function->is_library) return node;  // The call that leads here says more to the user.
  clang::PrintingPolicy policy = context_.getPrintingPolicy();
  policy.SuppressImplicitBase = true;
  node.text.clear();
  llvm::raw_string_ostream text(node.text);
  expression.IgnoreParenImpCasts()->printPretty(text, nullptr, policy);
  node.line = static_cast<int>(files_.getExpansionLineNumber(expression.getExprLoc()));
  return node;
}

Node Lowering::external(std::string what, Reach reach, const clang::Stmt& where) const {
  Node node{Op::kExternal, {}, {}, static_cast<std::int64_t>(reach), std::move(what)};
  if (!scope_.function->is_library) node.line = static_cast<int>(files_.getExpansionLineNumber(where.getBeginLoc()));
  return node;
}

}  // namespace egret::analyzer
