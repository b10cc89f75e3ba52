#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace egret {

using Seconds = double;  ///< A duration, or an instant on the log's own clock.
using Bytes = std::int64_t;
using JobId = std::uint32_t;     ///< A job's index in its workload.
using NameId = std::uint32_t;    ///< A user's, executable's or queue's index in the workload's table, dense from 0.
using ClassSet = std::uint64_t;  ///< Bit i stands for node class i.

inline constexpr Seconds kNever = std::numeric_limits<Seconds>::infinity();
inline constexpr ClassSet kAnyClass = ~ClassSet{0};

/// All that a policy may know of a job before it ends. The true run time is not here.
struct JobRequest {
  JobId id = 0;
  int cores = 1;
  Seconds submit = 0;
  Seconds limit = 1;          ///< The requested time, at the reference speed. Above 0.
  Bytes memory_per_core = 0;  ///< 0: none is reserved.
  ClassSet allowed_classes = kAnyClass;
  std::optional<NameId> user{};
  std::optional<NameId> executable{};
  std::optional<NameId> queue{};
  float priority = 1;       ///< Multiplies the job's score, under the policies that have one.
  bool limit_known = true;  ///< False when `limit` is only the site's maximum.
};

}  // namespace egret
