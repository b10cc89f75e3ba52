#pragma once

#include "sim/analyzer/trace/trace.hpp"

namespace egret::analyzer {

enum class Overlap {
  kNone,
  kNoneWithinRows,  ///< None, if subscripts that nothing bounds stay within their rows, as C requires.
  kSameElement,     ///< The subscripts can be equal.
  kUnknownElement,  ///< A subscript depends on data, or on arithmetic that is not understood.
  kUnknownObject,   ///< The two may be the same memory at an unknown distance.
};

/// Whether `earlier`, in one iteration of the loop, may touch a byte that `later` touches in a later one.
Overlap test_dependence(const Trace& trace, const Visit& visit, const Access& earlier, const Access& later);

/// Whether the address is the same in every iteration.
bool is_invariant(const Trace& trace, const Visit& visit, const Address& address);

}  // namespace egret::analyzer
