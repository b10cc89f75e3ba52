#include <algorithm>

#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

constexpr Type kLengthType{Kind::kContainer};

llvm::StringRef unprefixed_name(const clang::FunctionDecl& callee) {
  llvm::StringRef name = plain_name(&callee);
  name.consume_front("__builtin_");
  return name;
}

bool is_complex_class(clang::QualType type) {
  const clang::CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return plain_name(record) == "complex" && record->isInStdNamespace();
}

/// Library functions that touch their arguments and nothing else: no stream, no clock, no hidden state.
bool has_no_outside_effect(const clang::FunctionDecl& callee) {
  if (callee.hasAttr<clang::PureAttr>() || callee.hasAttr<clang::ConstAttr>()) return true;
  if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee)) {
    const llvm::StringRef owner = plain_name(method->getParent());
    return owner.ends_with("_distribution") || owner.ends_with("_engine") ||
           is_one_of(owner, {"vector", "valarray", "basic_string", "complex", "allocator", "map", "unordered_map",
                             "set", "unordered_set", "deque", "list"});
  }
  const auto is_number = [](const clang::ParmVarDecl* parameter) {
    return is_complex_class(parameter->getType()) || parameter->getType().getNonReferenceType()->isArithmeticType();
  };
  const auto is_complex = [](const clang::ParmVarDecl* parameter) { return is_complex_class(parameter->getType()); };
  if (llvm::all_of(callee.parameters(), is_number) && llvm::any_of(callee.parameters(), is_complex)) return true;
  return is_one_of(unprefixed_name(callee), {"strcpy", "strncpy", "strcat", "sprintf", "snprintf", "rand_r", "erand48",
                                             "frexp", "modf", "sincos", "swap", "to_string"});
}

/// Declared with __attribute__((malloc)), or in the manner of `void* pool_alloc(size_t)`.
bool is_allocator(const clang::FunctionDecl& callee) {
  const auto is_size = [](const clang::ParmVarDecl* parameter) { return parameter->getType()->isIntegerType(); };
  return callee.hasAttr<clang::RestrictAttr>() ||
         (plain_name(&callee).contains_insensitive("alloc") && callee.getReturnType()->isVoidPointerType() &&
          callee.getNumParams() > 0 && llvm::all_of(callee.parameters(), is_size));
}

}  // namespace

std::optional<Node> Lowering::arithmetic_call(const clang::FunctionDecl& callee, const Arguments& arguments,
                                              const Expr& where) {
  const llvm::StringRef name = unprefixed_name(callee);
  const bool is_cast = callee.isInStdNamespace() && is_one_of(name, {"move", "forward", "addressof", "as_const"});
  if ((is_cast && arguments.size() == 1) || (is_library(callee) && is_one_of(name, {"expect", "assume_aligned"}))) {
    return expression(arguments[0]);
  }
  if (is_one_of(name, {"omp_get_thread_num", "omp_get_num_threads", "omp_get_max_threads"})) {
    return Node{Op::kUnknown, type_of(where), {}, name == "omp_get_thread_num" ? 0 : 1, name.str()};
  }
  const auto is_number = [](const Expr* value) { return value->isPRValue() && value->getType()->isArithmeticType(); };
  if (!is_number(&where) || !std::ranges::all_of(arguments, is_number)) return std::nullopt;
  const unsigned builtin = is_library(callee) ? context_.Idents.get("__builtin_" + name.str()).getBuiltinID() : 0;
  const bool is_mathematical = builtin != 0 && (context_.BuiltinInfo.isConst(builtin) ||
                                                context_.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin));
  if (!is_mathematical && !callee.hasAttr<clang::ConstAttr>()) return std::nullopt;
  Node result{Op::kPure, type_of(where), {}, 0, name.str()};
  if (is_mathematical && is_one_of(name, {"fmin", "fminf", "fminl"})) result.op = Op::kMin;
  if (is_mathematical && is_one_of(name, {"fmax", "fmaxf", "fmaxl"})) result.op = Op::kMax;
  for (const Expr* argument : arguments) result.operands.push_back(expression(argument));
  return result;
}

std::optional<Node> Lowering::memory_call(const clang::FunctionDecl& callee, const Arguments& arguments,
                                          const Expr& where) {
  const llvm::StringRef name = is_library(callee) ? unprefixed_name(callee) : "";
  const auto argument = [&](std::size_t position) { return expression(arguments[position]); };
  const auto is_call = [&](std::initializer_list<llvm::StringRef> names, std::size_t count) {
    return arguments.size() == count && is_one_of(name, names);
  };
  const auto fresh = [](Node bytes) { return make_node(Op::kAllocate, kAddressType, std::move(bytes)); };
  const auto touch = [&](Op op, std::size_t position) {
    Node access = make_node(op, {Kind::kBytes}, argument(position), argument(2));
    return located(std::move(access), *arguments[position]);
  };
  if (is_call({"malloc", "alloca", "valloc"}, 1)) return fresh(argument(0));
  if (is_call({"calloc"}, 2)) return fresh(make_node(Op::kMultiply, kIndexType, argument(0), argument(1)));
  if (is_call({"aligned_alloc", "memalign"}, 2)) return block_node(argument(0), fresh(argument(1)));
  if (is_call({"posix_memalign"}, 3) || is_call({"cudaMalloc", "cudaMallocManaged"}, 2)) {
    Node stored = store_node(argument(0), kAddressType, fresh(argument(arguments.size() - 1)));
    return block_node(located(std::move(stored), where), Node{Op::kUnknown, type_of(where)});
  }
  if (is_call({"free"}, 1)) return located(make_node(Op::kWrite, {Kind::kCharacter}, argument(0)), where);
  if (is_call({"__assert_fail"}, 4) || is_call({"unreachable"}, 0)) return Node{Op::kExit};
  // The size is evaluated twice below.
  if (arguments.size() >= 3 && !arguments[2]->HasSideEffects(context_)) {
    const Node result{Op::kUnknown, type_of(where)};
    if (is_call({"memset", "cudaMemset"}, 3)) return block_node(argument(1), touch(Op::kWrite, 0), result);
    if (is_call({"memcpy", "memmove"}, 3) || is_call({"cudaMemcpy"}, 4)) {
      return block_node(touch(Op::kRead, 1), touch(Op::kWrite, 0), result);
    }
  }
  if (!is_allocator(callee) || !where.getType()->isPointerType()) return std::nullopt;
  // That the memory is new says nothing of its contents, or of the function's other effects.
  const VariableId held = add_variable("new memory", kAddressType);
  const Node place = load_variable(held, kAddressType);
  return block_node(opaque_call(callee, arguments, where, nullptr), declare(held),
                    store_node(address_node(held), kAddressType, fresh({Op::kUnknown})),
                    make_node(Op::kWrite, {Kind::kBytes}, place), place);
}

std::optional<Node> Lowering::container_call(const clang::CXXMethodDecl& callee, const Arguments& arguments,
                                             const Expr& where, const Node* destination) {
  if (!is_container(callee.getParent()) || arguments.empty()) return std::nullopt;
  const auto& instance = llvm::cast<clang::ClassTemplateSpecializationDecl>(*callee.getParent());
  const Node stride = size_of(instance.getTemplateArgs()[0].getAsType());
  const bool is_vector = plain_name(&instance) == "vector";
  const auto is_index = [&](std::size_t position) {
    return position < arguments.size() && arguments[position]->isPRValue() &&
           arguments[position]->getType()->isIntegerType();
  };
  if (llvm::isa<clang::CXXConstructorDecl>(callee)) {
    if (!is_vector || !is_index(0) || arguments[0]->HasSideEffects(context_, false)) return std::nullopt;
    return block_node(opaque_call(callee, arguments, where, destination),
                      store_node(*destination, kLengthType, expression(arguments[0])));
  }
  const llvm::StringRef name = plain_name(&callee);
  const bool is_subscript = (callee.getOverloadedOperator() == clang::OO_Subscript || name == "at") && is_index(1);
  const bool is_iterator = is_vector && destination != nullptr && is_one_of(name, {"begin", "cbegin", "end", "cend"});
  if (!is_subscript && !is_iterator &&
      !is_one_of(name, {"size", "length", "empty", "data", "c_str", "front", "back"})) {
    return std::nullopt;
  }
  const VariableId held = add_variable("a container", kAddressType);
  const Node owner = load_variable(held, kAddressType);
  const Node length = located(make_node(Op::kLoad, kLengthType, owner), *arguments[0]);
  const auto element = [&](Node index) {
    return make_node(Op::kOffset, kAddressType, make_node(Op::kElements, kAddressType, owner), std::move(index),
                     stride);
  };
  Node result = length;
  if (name == "empty") result = make_node(Op::kNot, type_of(where), length);
  if (is_subscript) result = element(expression(arguments[1]));
  if (name == "back") result = element(make_node(Op::kSubtract, kIndexType, length, constant_node(1)));
  if (is_one_of(name, {"data", "c_str", "front"})) result = element(constant_node(0));
  if (is_iterator)
    result = store_node(*destination, kAddressType, element(name.ends_with("end") ? length : constant_node(0)));
  return block_node(declare(held), store_node(address_node(held), kAddressType, expression(arguments[0])), length,
                    std::move(result));
}

/// Evaluates an argument, and does to it whatever a function might.
Node Lowering::hand_over(const Expr& argument, bool may_write, Reach& reach) {
  const QualType type = argument.getType();
  const bool is_object = argument.isGLValue() || is_aggregate(type);
  if (!is_object && !type->isPointerType()) return expression(&argument);
  const QualType target = is_object ? type : type->getPointeeType();
  if (target->isFunctionType()) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(argument.IgnoreParenImpCasts());
    if (name == nullptr || !is_library(*name->getDecl())) reach = Reach::kProgram;
    return expression(&argument);
  }
  reach = std::max(reach, reach_of(target));
  const clang::RecordDecl* record = target->getAsRecordDecl();
  const llvm::StringRef record_name = plain_name(record);
  // What happens to a stream or to a library's handle is an effect outside the program.
  if (record != nullptr && is_library(*record) &&
      (record_name == "_IO_FILE" || record_name.ends_with("stream") || !record->isCompleteDefinition())) {
    return expression(&argument);
  }
  const VariableId held = add_variable("an argument", kAddressType);
  Node steps = block_node(declare(held), store_node(address_node(held), kAddressType, expression(&argument)));
  for (const Op op : {Op::kRead, Op::kWrite}) {
    if (op == Op::kWrite && (!may_write || target.isConstQualified())) break;
    Node access = make_node(op, {Kind::kBytes}, load_variable(held, kAddressType));
    if (target->isArithmeticType()) access.type = type_of(target);
    if (is_object) access.operands.push_back(size_of(target));
    steps.operands.push_back(located(std::move(access), argument));
  }
  return steps;
}

Node Lowering::opaque_call(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where,
                           const Node* destination) {
  const llvm::StringRef name = plain_name(&callee);
  const bool only_prints = name.ends_with("printf") && !name.contains("sprintf") && !name.contains("snprintf");
  const bool may_write = !only_prints && !callee.hasAttr<clang::PureAttr>();
  const bool is_known = is_library(callee) || name.starts_with("MPI_") || name.starts_with("omp_");
  // What other threads have written shows once this one has waited for them.
  const bool waits = name.starts_with("pthread_") || name.ends_with("join") || name.ends_with("wait") ||
                     is_one_of(name, {"lock", "mtx_lock"});
  Reach reach = is_known && !waits ? Reach::kArguments : Reach::kProgram;
  Node steps;
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee);
  const bool copies_range =
      method != nullptr && llvm::isa<clang::CXXConstructorDecl>(method) && is_container(method->getParent());
  for (const Expr* argument : arguments) {
    steps.operands.push_back(hand_over(*argument, may_write && !(copies_range && argument->isPRValue()), reach));
  }
  if (is_one_of(name, {"MPI_Comm_size", "MPI_Comm_rank"}) && arguments.size() == 2 &&
      !arguments[1]->HasSideEffects(context_)) {
    // Work is estimated for one process that does it all.
    const Type type = type_of(context_.IntTy);
    steps.operands.push_back(store_node(expression(arguments[1]), type,
                                        {Op::kUnknown, type, {}, name.ends_with("size") ? 1 : 0, name.str()}));
  }
  if (destination != nullptr) {
    if (reach_of(where.getType()) == Reach::kProgram) reach = Reach::kProgram;
    steps.operands.push_back(overwrite(*destination, where.getType()));
  }
  if (reach != Reach::kArguments || !has_no_outside_effect(callee)) {
    const std::string called = callee.getIdentifier() != nullptr ? name.str() : callee.getNameAsString();
    Node effect = external("calls " + called + ", which may have side effects", reach, where);
    if (name.starts_with("MPI_")) effect.operands.push_back(message_bytes(callee, arguments));
    steps.operands.push_back(std::move(effect));
  }
  return block_node(std::move(steps), Node{callee.isNoReturn() ? Op::kExit : Op::kUnknown, type_of(where)});
}

/// What an MPI call sends: its first count times the size of an element of its first buffer.
Node Lowering::message_bytes(const clang::FunctionDecl& callee, const Arguments& arguments) {
  const std::string name = plain_name(&callee).lower();
  const auto mentions = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  const std::size_t count = mentions("reduce") || mentions("scan") ? 2 : 1;
  const bool sends = count == 2 || mentions("send") || mentions("bcast") || mentions("gather") || mentions("scatter") ||
                     mentions("alltoall") || mentions("put");
  if (!sends || count >= arguments.size() || !arguments[count]->getType()->isIntegerType() ||
      arguments[count]->HasSideEffects(context_)) {
    return constant_node(0);
  }
  const QualType buffer = arguments[0]->IgnoreParenImpCasts()->getType();
  const bool has_elements = buffer->isPointerType() || buffer->isArrayType();
  const QualType element(has_elements ? buffer->getPointeeOrArrayElementType() : buffer.getTypePtr(), 0);
  return make_node(Op::kMultiply, kIndexType, expression(arguments[count]),
                   size_of(context_.getBaseElementType(element)));
}

}  // namespace egret::analyzer
