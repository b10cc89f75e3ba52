#pragma once

#include <bit>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// The running jobs and the times at which they end. Slots are used again, so starting a job allocates nothing.
class RunningJobs {
 public:
  explicit RunningJobs(std::size_t job_count) : slot_of_(job_count) {}

  RunningJob& add(const JobRequest& job);
  /// The job stays readable until the next add().
  void remove(const RunningJob& job);
  RunningJob& find(JobId job) const { return slots_[slot_of_[job]]->job; }
  std::span<const RunningJob* const> all() const { return all_; }

  /// In place of any other time.
  void end_at(const RunningJob& job, Seconds time);
  void cancel_end(const RunningJob& job);
  Seconds next_end() const { return ends_.empty() ? kNever : ends_.front().time; }
  /// The next job that ends by `now`, by time and then id, or null.
  RunningJob* pop_ended(Seconds now) { return next_end() > now ? nullptr : pop_first(); }
  /// The job of next_end(), with its id and slot. It does not read the job. There must be one.
  std::tuple<const RunningJob&, JobId, std::size_t> peek() const {
    return {slots_[ends_.front().slot]->job, ends_.front().job, ends_.front().slot};
  }

 private:
  struct Slot {
    RunningJob job;
    std::size_t position = 0;  ///< In all_.
  };
  struct End {
    Seconds time;
    JobId job;
    std::uint32_t slot;

    /// One comparison of integers, which compiles to no branch. Times are not negative, so their bits are in order.
    bool is_before(const End& other) const {
      return std::bit_cast<std::int64_t>(time) < std::bit_cast<std::int64_t>(other.time) + (job < other.job ? 1 : 0);
    }
  };
  static constexpr std::uint32_t kNoEnd = ~0U;

  RunningJob* pop_first();
  void fill(std::size_t hole, End end);

  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::vector<std::uint32_t> slot_of_;
  std::vector<const RunningJob*> all_;
  std::vector<End> ends_;              ///< A heap.
  std::vector<std::uint32_t> end_of_;  ///< By slot: its place in that.
};

}  // namespace egret
