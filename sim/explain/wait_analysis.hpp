#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/explain/past_schedule.hpp"

namespace egret {

/// The state of the machine at an instant of a job's wait, after that instant's starts.
enum class WaitCause : std::uint8_t {
  kUserLimit,    ///< Its user's limits kept it out of the queue.
  kCores,        ///< Too few cores were free in the classes that could hold it.
  kClasses,      ///< Enough were free, but not in one class.
  kMemory,       ///< Enough were free, but their nodes lacked the memory.
  kEarlierJobs,  ///< It fitted, and a job submitted before it was waiting.
  kLaterJobs,    ///< It fitted, and only jobs submitted after it were waiting.
  kAlone,        ///< It fitted, and no other job was waiting.
  kSearch,       ///< The policy had chosen it, and its nodes were being looked for.
  kNodes,        ///< Enough cores were free, but not on as many nodes as it asked for.
  kGpus,         ///< Nodes had the cores, but not the GPUs.
  kCalendar,     ///< It fitted only on nodes that were reserved, or would be before its limit.
  kLostAttempt,  ///< It was running, in an attempt that was lost.
};
inline constexpr std::size_t kWaitCauses = 12;

/// Another job's part in the wait.
struct Involvement {
  const PastJob* job;
  Seconds time;
  double amount;  ///< What ranks it: core-seconds, byte-seconds or seconds.
};

/// Why a job waited, as far as the schedule itself shows. Each list has its greatest amount first.
struct WaitAnalysis {
  std::array<Seconds, kWaitCauses> time_by_cause{};  ///< They add up to the wait.
  std::vector<Involvement> core_holders;             ///< While cores were short.
  std::vector<Involvement> memory_holders;           ///< While memory was short.
  std::vector<Involvement> oldest_waiting;           ///< While it fitted.
  std::vector<Involvement> overtakers;               ///< Submitted later, chosen earlier.
  std::vector<const PastJob*> ended_as_it_was_chosen;
  std::size_t overtaken = 0;               ///< Jobs submitted earlier and chosen later.
  std::vector<Involvement> gpu_holders{};  ///< While GPUs were short.
};

WaitAnalysis analyze_wait(const PastSchedule& schedule, const PastJob& job);

}  // namespace egret
