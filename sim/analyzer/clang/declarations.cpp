#include <fmt/core.h>

#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// `Grid::step`: with its class, and without its namespaces.
std::string written_name(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method == nullptr) return function.getNameAsString();
  return method->getParent()->isLambda() ? "lambda"
                                         : plain_name(method->getParent()).str() + "::" + function.getNameAsString();
}

}  // namespace

void Lowering::translation_unit(const std::vector<clang::SourceLocation>& offloads) {
  declaration(*context_.getTranslationUnitDecl());
  while (!pending_functions_.empty() || !pending_globals_.empty()) {
    if (pending_globals_.empty()) {
      define_function(*pending_functions_.front().first, module_.functions[pending_functions_.front().second]);
      pending_functions_.pop_front();
    } else {
      define_global(*pending_globals_.front().first, pending_globals_.front().second);
      pending_globals_.pop_front();
    }
  }
  std::map<clang::SourceLocation, LoopId> in_file_order;
  for (const auto& [where, id] : loops_) in_file_order.emplace(files_.getExpansionLoc(where), id);
  for (const clang::SourceLocation directive : offloads) {
    const auto next = in_file_order.lower_bound(files_.getExpansionLoc(directive));
    if (next != in_file_order.end()) module_.loops[next->second].is_offloaded = true;
  }
}

void Lowering::declaration(const clang::Decl& declared) {
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declared)) {
    if (!function->doesThisDeclarationHaveABody()) return;
    list_loops(function->getBody(), written_name(*function));
    if (!function->isDependentContext()) function_id(*function);
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declared)) {
    if (!variable->isTemplated() && variable->hasInit()) variable_id(*variable);
  } else if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(&declared)) {
    declaration(*generic->getTemplatedDecl());
    for (const auto* instance : generic->specializations()) declaration(*instance);
  } else if (const auto* record = llvm::dyn_cast<clang::ClassTemplateDecl>(&declared)) {
    declaration(*record->getTemplatedDecl());
    for (const auto* instance : record->specializations()) declaration(*instance);
  } else if (const auto* guest = llvm::dyn_cast<clang::FriendDecl>(&declared)) {
    if (const auto* inner = guest->getFriendDecl(); inner != nullptr && inner->getAsFunction() != nullptr) {
      declaration(*inner);
    }
  } else if (const auto* parent = llvm::dyn_cast<clang::DeclContext>(&declared)) {
    for (const clang::Decl* member : parent->decls()) {
      if (!is_library(*member)) declaration(*member);
    }
  }
}

/// Apart from lowering, so that the loops of a template with no instance are listed too.
void Lowering::list_loops(const clang::Stmt* statement, const std::string& function) {
  if (statement == nullptr) return;
  if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement) &&
      !runs_once(*statement, context_)) {
    loop_id(*statement, function);
  }
  for (const clang::Stmt* child : statement->children()) list_loops(child, function);
}

LoopId Lowering::loop_id(const clang::Stmt& loop, const std::string& function) {
  const auto [entry, is_new] = loops_.emplace(loop.getBeginLoc(), module_.loops.size());
  if (is_new) {
    const clang::SourceLocation where = files_.getFileLoc(loop.getBeginLoc());
    const bool is_listed = files_.isWrittenInMainFile(where);
    module_.loops.push_back({is_listed ? linker_.source : files_.getFilename(where).str(),
                             static_cast<int>(files_.getSpellingLineNumber(where)),
                             static_cast<int>(files_.getSpellingColumnNumber(where)), function, is_listed});
  }
  return entry->second;
}

FunctionId Lowering::function_id(const clang::FunctionDecl& declared) {
  const auto [entry, is_new] = functions_.emplace(declared.getCanonicalDecl(), module_.functions.size());
  if (!is_new) return entry->second;
  if (declared.isExternallyVisible()) {
    entry->second = linker_.functions.emplace(names_.getName(&declared), entry->second).first->second;
  }
  const FunctionId id = entry->second;
  if (id == module_.functions.size()) module_.functions.push_back({written_name(declared)});
  Function& function = module_.functions[id];
  const clang::FunctionDecl* definition = nullptr;
  if (!declared.hasBody(definition)) return id;
  if (!function.body) {
    pending_functions_.emplace_back(definition, id);
  } else if (!definition->isInlined() && !definition->isTemplateInstantiation()) {
    linker_.clash = fmt::format("{} and {} both define {}", function.file, linker_.source, function.name);
  }
  if (declared.isMain()) module_.main = id;
  return id;
}

void Lowering::define_function(const clang::FunctionDecl& definition, Function& function) {
  scope_ = {.function = &function, .returned = definition.getReturnType(), .end = {next_label_++}};
  function.file = linker_.source;
  function.line = static_cast<int>(files_.getExpansionLineNumber(definition.getLocation()));
  function.is_library = is_library(definition);
  function.is_shared =
      definition.isExternallyVisible() && !definition.isInlined() && !definition.isTemplateInstantiation();
  function.is_unstructured = !is_structured(*definition.getBody());
  if (is_aggregate(scope_.returned)) {
    scope_.destination = function.parameters.emplace_back(add_variable("the result", kAddressType));
  } else if (!scope_.returned->isVoidType()) {
    function.result = add_variable("the result", type_of(scope_.returned));
  }
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&definition);
  if (method != nullptr && method->isImplicitObjectMemberFunction()) {
    scope_.self = function.parameters.emplace_back(add_variable("this", kAddressType));
    function.is_address_taken |= method->isVirtual();
    if (method->getParent()->isLambda()) method->getParent()->getCaptureFields(scope_.captures, scope_.captured_self);
  }
  Node body;
  for (const clang::ParmVarDecl* parameter : definition.parameters()) {
    function.parameters.push_back(variable_id(*parameter));
    body.operands.push_back(evaluate_lengths(parameter->getType()));
  }
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&definition)) {
    body.operands.push_back(initialize_members(*constructor));
  }
  body.operands.push_back(statement(definition.getBody()));
  body.operands.push_back(numbered_node(Op::kLabel, scope_.end.label, {}));
  if (llvm::isa<clang::CXXDestructorDecl>(definition)) body.operands.push_back(destroy_members(*method->getParent()));
  function.body = std::move(body);
}

void Lowering::define_global(const clang::VarDecl& definition, VariableId id) {
  Function none{definition.getNameAsString()};
  scope_ = {.function = &none};
  module_.variables[id].initializer = initialize(address_node(id), definition.getType(), definition.getInit());
  scope_ = {};
}

VariableId Lowering::add_variable(std::string name, Type type) {
  module_.variables.push_back({std::move(name), type});
  return module_.variables.size() - 1;
}

VariableId Lowering::variable_id(const clang::VarDecl& declared) {
  const auto [entry, is_new] = variables_.emplace(declared.getCanonicalDecl(), module_.variables.size());
  if (!is_new) return entry->second;
  const bool is_shared = declared.hasGlobalStorage() && declared.isExternallyVisible();
  if (is_shared) entry->second = linker_.variables.emplace(names_.getName(&declared), entry->second).first->second;
  const VariableId id = entry->second;
  QualType type = declared.getMostRecentDecl()->getType();
  if (id == module_.variables.size()) {
    const bool comes_by_address = llvm::isa<clang::ParmVarDecl>(declared) && is_aggregate(type);
    add_variable(declared.getNameAsString(), comes_by_address ? kAddressType : type_of(type));
  }
  Variable& variable = module_.variables[id];
  variable.is_array = type->isArrayType();
  variable.is_global = declared.hasGlobalStorage();
  variable.is_static_local = declared.isStaticLocal();
  variable.is_shared = is_shared;
  variable.is_restrict = type.isRestrictQualified();
  variable.is_constant = variable.is_global && type.isConstantStorage(context_, true, true);
  const clang::VarDecl* definition = nullptr;
  if (variable.is_global && !variable.initializer && declared.getAnyInitializer(definition) != nullptr &&
      (!declared.isStaticLocal() || definition->getInit()->isConstantInitializer(context_, type->isReferenceType()))) {
    pending_globals_.emplace_back(definition, id);
  }
  return id;
}

Node Lowering::declare(VariableId variable) const {
  return numbered_node(Op::kDeclare, variable, {}, constant_node(module_.variables[variable].type.bytes));
}

Node Lowering::declare_local(const clang::VarDecl& declared) {
  const QualType type = declared.getType();
  const VariableId id = variable_id(declared);
  const Expr* value = declared.getInit();
  if (declared.hasGlobalStorage()) {
    if (!declared.isStaticLocal() || value == nullptr) return {};
    if (value->isConstantInitializer(context_, type->isReferenceType())) return {};
    // It is initialized the first time only, and we cannot tell which time this is.
    return make_node(Op::kIf, {}, Node{Op::kUnknown}, initialize(address_node(id), type, value), Node{});
  }
  Node steps = block_node(evaluate_lengths(type));
  steps.operands.push_back(numbered_node(Op::kDeclare, id, {}, size_of(type)));
  if (value != nullptr) steps.operands.push_back(initialize(address_node(id), type, value));
  if (const auto* parts = llvm::dyn_cast<clang::DecompositionDecl>(&declared)) {
    for (const clang::BindingDecl* part : parts->bindings()) {
      if (const clang::VarDecl* holder = part->getHoldingVar()) steps.operands.push_back(declare_local(*holder));
    }
  }
  if (Node cleanup = destroy(address_node(id), type); !cleanup.operands.empty()) {
    scope_.cleanups.push_back(std::move(cleanup));
  }
  return steps;
}

}  // namespace egret::analyzer
