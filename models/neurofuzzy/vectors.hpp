#pragma once

#include <Eigen/Core>
#include <span>

// A function so marked is also compiled for wider registers. With no sum in it, both versions give the same bits.
#if defined(__x86_64__) && defined(__GLIBC__)
#define EGRET_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define EGRET_WIDE
#endif

/// Eigen's view of plain arrays. For this folder's source files alone: Eigen is slow to compile.
namespace egret::neurofuzzy {

inline Eigen::Map<Eigen::ArrayXd> as_array(std::span<double> values) { return {values.data(), std::ssize(values)}; }

inline Eigen::Map<const Eigen::ArrayXd> as_const_array(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

inline double dot(std::span<const double> left, std::span<const double> right) {
  return (as_const_array(left) * as_const_array(right)).sum();
}

}  // namespace egret::neurofuzzy
