#include <cctype>

#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

std::optional<std::string> technology_of(llvm::StringRef name) {
  const auto has_prefix = [&](llvm::StringRef prefix) {
    return name.starts_with(prefix) && name.size() > prefix.size() && std::isupper(name[prefix.size()]) != 0;
  };
  if (name.starts_with("omp_")) return "openmp";
  if (name.starts_with("MPI_")) return "mpi";
  if (name.starts_with("acc_")) return "openacc";
  if (has_prefix("cuda") || has_prefix("cu") || has_prefix("cublas")) return "cuda";
  if (has_prefix("cl") || name.starts_with("cl::")) return "opencl";
  if (is_one_of(name, {"pthread_create", "thrd_create", "std::async", "std::thread::thread", "std::thread::join",
                       "std::jthread::jthread"})) {
    return "threads";
  }
  return std::nullopt;
}

}  // namespace

/// The user's functions, and the thin wrappers and plain loops of the library, are analyzed through their bodies.
bool Lowering::is_followed(const clang::FunctionDecl& callee) const {
  if (!is_library(callee)) return true;
  if (!callee.hasBody()) return false;
  const auto is_thin = [](const clang::CXXRecordDecl* record) {
    return is_one_of(plain_name(record),
                     {"__normal_iterator", "array", "__array_traits", "span", "__extent_storage", "pair", "__pair_base",
                      "__pair_get", "numeric_limits", "dim3", "unique_ptr", "__uniq_ptr_data", "__uniq_ptr_impl",
                      "tuple", "_Tuple_impl", "_Head_base", "default_delete"});
  };
  if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee)) return is_thin(method->getParent());
  if (callee.getNumParams() == 0) return false;
  const QualType first = callee.getParamDecl(0)->getType().getNonReferenceType();
  if (callee.isOverloadedOperator()) return plain_name(first->getAsCXXRecordDecl()) == "__normal_iterator";
  if (!callee.isInStdNamespace()) return false;
  if (is_one_of(plain_name(&callee), {"swap", "min", "max", "clamp"})) return first->isScalarType();
  return is_one_of(plain_name(&callee), {"begin", "end", "size", "data", "get", "__get_helper", "make_pair",
                                         "make_unique", "to_address", "__to_address", "accumulate", "inner_product",
                                         "iota", "for_each", "transform", "generate", "fill", "__fill_a", "__fill_a1"});
}

Node Lowering::call(const clang::CallExpr& given, const Node* destination) {
  if (const auto* kernel = llvm::dyn_cast<clang::CUDAKernelCallExpr>(&given)) return launch(*kernel);
  const clang::FunctionDecl* callee = given.getDirectCallee();
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  Arguments arguments(given.arg_begin(), given.arg_end());
  if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&given); member != nullptr && method != nullptr) {
    arguments.insert(arguments.begin(), member->getImplicitObjectArgument());
  }
  if (callee != nullptr && (method == nullptr || !method->isVirtual() || is_library(*method))) {
    return call_with(*callee, arguments, given, destination);
  }
  Node steps = callee == nullptr ? block_node(expression(given.getCallee())) : Node{};
  for (const Expr* argument : arguments) steps.operands.push_back(expression(argument));
  if (destination != nullptr) steps.operands.push_back(*destination);
  return block_node(std::move(steps), external("makes an indirect call", Reach::kProgram, given),
                    Node{Op::kUnknown, type_of(given)});
}

/// A method's object is the first of `arguments`. A constructor's is `destination`.
Node Lowering::call_with(const clang::FunctionDecl& callee, const Arguments& arguments, const Expr& where,
                         const Node* destination) {
  const bool is_foreign = is_library(callee) || !callee.hasBody();
  if (const auto technology = is_foreign ? technology_of(callee.getQualifiedNameAsString()) : std::nullopt)
    module_.technologies.insert(*technology);
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee);
  if (method != nullptr && method->isTrivial() && method->getOverloadedOperator() == clang::OO_Equal) {
    Node copy =
        make_node(Op::kCopy, type_of(arguments[1]->getType()), expression(arguments[0]), expression(arguments[1]));
    copy.yield = Yield::kAddress;
    return located(std::move(copy), *arguments[0]);
  }
  if (method != nullptr && llvm::isa<clang::CXXConversionDecl>(method) && method->getParent()->isLambda()) {
    reach_of(context_.getRecordType(method->getParent()));
    return block_node(discarded(arguments[0]), Node{Op::kUnknown, kAddressType});
  }
  if (is_foreign) {
    auto modelled = method != nullptr ? container_call(*method, arguments, where, destination)
                                      : arithmetic_call(callee, arguments, where);
    if (!modelled && method == nullptr) modelled = memory_call(callee, arguments, where);
    if (modelled) return std::move(*modelled);
  }
  const bool is_undeclared_api = !callee.hasBody() && technology_of(plain_name(&callee));
  if (!is_followed(callee) || is_undeclared_api) return opaque_call(callee, arguments, where, destination);
  Node called = numbered_node(Op::kCall, function_id(callee), type_of(where));
  if (destination != nullptr) called.operands.push_back(*destination);
  for (const Expr* argument : arguments) called.operands.push_back(expression(argument));
  called = located(std::move(called), where);
  return callee.isNoReturn() ? block_node(std::move(called), Node{Op::kExit}) : called;
}

/// A loop over the threads of the grid, which tells the kernel's work.
Node Lowering::launch(const clang::CUDAKernelCallExpr& given) {
  module_.technologies.insert("cuda");
  if (given.getDirectCallee() == nullptr) return unknown_construct(given);
  Node steps = block_node(external("launches a kernel", Reach::kArguments, given));
  Node threads = constant_node(1);
  for (const unsigned position : {0U, 1U}) {
    const Expr* shape = given.getConfig()->getArg(position);
    const VariableId held = add_variable("the grid", type_of(shape->getType()));
    steps.operands.push_back(block_node(declare(held), initialize(address_node(held), shape->getType(), shape)));
    for (const clang::FieldDecl* axis : shape->getType()->getAsRecordDecl()->fields()) {
      Node extent = make_node(Op::kLoad, type_of(axis->getType()), field_address(address_node(held), *axis));
      threads = make_node(Op::kMultiply, kIndexType, std::move(threads), std::move(extent));
    }
  }
  const VariableId thread = add_variable("the thread", kIndexType);
  const Node current = load_variable(thread, kIndexType);
  steps.operands.push_back(block_node(declare(thread), store_node(address_node(thread), kIndexType, constant_node(0))));
  const LoopId id = loop_id(given, given.getDirectCallee()->getQualifiedNameAsString());
  module_.loops[id].is_listed = false;
  module_.loops[id].is_launch = module_.loops[id].is_offloaded = true;
  Node body = call_with(*given.getDirectCallee(), {given.arg_begin(), given.arg_end()}, given, nullptr);
  steps.operands.push_back(numbered_node(
      Op::kLoop, id, {}, make_node(Op::kLess, kIndexType, current, std::move(threads)), std::move(body),
      store_node(address_node(thread), kIndexType, make_node(Op::kAdd, kIndexType, current, constant_node(1))),
      constant_node(1)));
  return steps;
}

}  // namespace egret::analyzer
