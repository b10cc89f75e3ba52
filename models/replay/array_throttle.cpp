#include "models/replay/job_groups.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

namespace egret {
namespace {

class ArrayThrottle final : public Extension {
 public:
  explicit ArrayThrottle(Replay& replay) : replay_(replay) {
    for (const JobArray& array : replay.workload().arrays) {
      Array& state = arrays_.emplace_back(Array{array.most_active});
      for (const JobId task : array.tasks) array_of_[task] = &state;
    }
  }

  bool admit(JobRequest& job) override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end()) return true;
    Array& array = *found->second;
    if (array.free_places == 0) {
      array.held.push_back(job.id);
      return false;
    }
    --array.free_places;
    return true;
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end() || !is_last_event(event)) return;
    Array& array = *found->second;
    ++array.free_places;
    // A released task may be refused at once, which comes back here: an array of such tasks must not nest the calls.
    if (std::exchange(array.is_releasing, true)) return;
    for (; array.free_places > 0 && !array.held.empty(); array.held.pop_front()) {
      --array.free_places;
      replay_.enqueue(array.held.front(), *this);
    }
    array.is_releasing = false;
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job) const override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end() || std::ranges::count(found->second->held, job.id) == 0) return std::nullopt;
    return WaitReason{"its array had as many active tasks as it allows"};
  }

 private:
  struct Array {
    int free_places;
    std::deque<JobId> held{};
    bool is_releasing = false;
  };

  Replay& replay_;
  std::deque<Array> arrays_;
  std::unordered_map<JobId, Array*> array_of_;
};

}  // namespace

std::unique_ptr<Extension> make_array_throttle(Replay& replay) { return std::make_unique<ArrayThrottle>(replay); }

}  // namespace egret
