#pragma once

#include <deque>
#include <functional>

#include "models/policies/predictor.hpp"

namespace egret {

/// A job starts in the largest of these sizes that it can have, and otherwise waits for the least.
struct SizeRange {
  int least;
  int most;
};

/// What a policy knows as it asks for a waiting job's size.
struct SizeQuestion {
  const JobRequest& job;
  const Sizes& sizes;
  const Estimate& estimate;  ///< In the logged size.
  const Dispatcher& dispatcher;
  int widest_now = 0;            ///< The largest size that fits, or 0.
  Seconds not_before = -kNever;  ///< If it does not start now, it does not before this.
  /// When it would end in a size, by a plan of all waiting jobs. Empty: the policy keeps none.
  std::function<Seconds(int cores)> planned_end{};
};

/// Chooses the sizes of flexible jobs.
class SizeRule {
 public:
  virtual ~SizeRule() = default;

  virtual SizeRange choose(const SizeQuestion& asked) = 0;

  // It hears of all jobs, the rigid ones too. Estimates are in the size in which a job arrived.
  virtual void on_arrival(const JobRequest& /*job*/, const Estimate& /*estimate*/, const Dispatcher& /*dispatcher*/) {}
  virtual void on_start(const RunningJob& /*job*/, const Estimate& /*estimate*/, const Dispatcher& /*dispatcher*/) {}
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) {}
  /// Comes last in each pass, for a rule that resizes jobs.
  virtual void resize(Dispatcher& /*dispatcher*/) {}
  virtual void explain(const JobRequest& /*job*/, nlohmann::json& /*facts*/) {}
};

/// `largest`: any size will do.
std::shared_ptr<SizeRule> make_largest_size();

/// `earliest-finish`. It expects a size to start when the running jobs, by their estimates, leave it enough cores.
class EarliestFinish : public SizeRule {
 public:
  explicit EarliestFinish(const Cluster& cluster) : cluster_(cluster), ends_(cluster) {}

  SizeRange choose(const SizeQuestion& asked) override { return choose_up_to(asked, asked.sizes.most); }
  void on_start(const RunningJob& job, const Estimate& estimate, const Dispatcher& dispatcher) override;
  void on_finish(const RunningJob& job, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) override {
    ends_.remove(job);
  }

 protected:
  SizeRange choose_up_to(const SizeQuestion& asked, int most);

 private:
  /// The earliest end of a start after now, and its size.
  std::pair<Seconds, int> best_later(const SizeQuestion& asked, int most);

  const Cluster& cluster_;
  ExpectedEnds ends_;
};

/// A waiting job in one size.
struct Sized {
  JobRequest job;
  Demand demand;
  double time_factor;
};

/// A policy's rules for sizes, behind one face.
class Sizing {
 public:
  /// The first chooses for moldable jobs, and the second resizes malleable ones. Each may be null, or both the same.
  Sizing(std::shared_ptr<SizeRule> molds, std::shared_ptr<SizeRule> resizes)
      : molds_(std::move(molds)), resizes_(std::move(resizes)) {
    if (molds_) rules_.push_back(molds_.get());
    if (resizes_ && resizes_ != molds_) rules_.push_back(resizes_.get());
  }

  /// Null for a job that the policy takes as it comes.
  const Sizes* sizes_of(const JobRequest& job, const Dispatcher& dispatcher) const {
    const Sizes* const sizes = dispatcher.sizes_of(job);
    return sizes != nullptr && !sizes->shares_equally && (molds_ || is_resized(*sizes)) ? sizes : nullptr;
  }
  /// A job that will be resized starts in its least size.
  SizeRange choose(const SizeQuestion& asked) const {
    return is_resized(asked.sizes) ? SizeRange{asked.sizes.least, asked.sizes.least} : molds_->choose(asked);
  }
  /// No size that choose() allows is larger.
  int most_of(const Sizes& sizes) const { return is_resized(sizes) ? sizes.least : sizes.most; }
  static Sized in_size(const JobRequest& job, int cores, const Dispatcher& dispatcher,
                       std::span<const ClassId> class_order = {}) {
    const JobRequest sized = dispatcher.in_size(job, cores);
    return {sized, Demand(sized, dispatcher.machine().cluster(), class_order),
            dispatcher.sizes_of(job)->time_factor(cores)};
  }

  /// Calls a member of SizeRule on each.
  template <class Member, class... Arguments>
  void tell(Member member, Arguments&&... arguments) const {
    for (SizeRule* rule : rules_) (rule->*member)(arguments...);
  }

 private:
  bool is_resized(const Sizes& sizes) const { return resizes_ && sizes.is_malleable; }

  std::shared_ptr<SizeRule> molds_;
  std::shared_ptr<SizeRule> resizes_;
  std::vector<SizeRule*> rules_;
};

}  // namespace egret
