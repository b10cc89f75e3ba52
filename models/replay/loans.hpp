#pragma once

#include <deque>

#include "models/planner/policy.hpp"

namespace egret {

/// A running malleable job that may hold idle cores beside its own.
struct Borrower {
  const RunningJob* job = nullptr;  ///< With its own cores alone.
  int own_size = 0;
  bool is_like_first = false;  ///< It takes single cores, of the same classes as the first job that did.
  const std::vector<Quota>* quotas = nullptr;
  double weight = 1;  ///< These two as in Growth.
  double tolerance = 0;
  int wanted = 0;  ///< Like the next four, a size in all.

  int most = 0;   ///< The same once it has begun.
  int bound = 0;  ///< Below `most` if the nodes have no room for more.
  int share = 0;  ///< What it is due.
  int size = 0;
  CoreSet loan{};
  bool has_changed = false;
  CoreSet announced{};     ///< Its loan, as the launcher knows it.
  Seconds ready = kNever;  ///< When that can work, if its nodes are waking.
  JobRequest step{};       ///< What it takes to grow once.
  Demand demand{};         ///< Of that, in the classes in which it may borrow.
};

/// Sets each one's share, and `level` to how far it rose, from where the next search begins.
/// The cores that are free, but for those of `kept`, go one step at a time to the job that has
/// the fewest for its weight and may grow, the first on a tie. The cap and the site's limits hold.
void share_spare_cores(std::span<Borrower* const> jobs, const Machine& machine, const Grant& kept, double& level);

/// Which idle cores malleable jobs have borrowed. The machine knows nothing of that: it counts them as free, so every
/// policy schedules as if each job had only its own.
class Loans {
 public:
  explicit Loans(const Machine& machine)
      : machine_(machine), cluster_(machine.cluster()), lent_(cluster_.core_count()), open_(lent_), idle_(lent_) {}

  bool empty() const { return jobs_.empty(); }
  /// By their ids.
  std::span<Borrower* const> borrowers() const { return jobs_; }
  /// Null if the job is none.
  Borrower* find(const RunningJob& job) {
    return job.slot < slots_.size() && slots_[job.slot].job != nullptr ? &slots_[job.slot] : nullptr;
  }
  Borrower& add(const RunningJob& job, const JobRequest& step);
  void remove(Borrower& job);

  /// The machine has just taken these cores, or got them back. Without this it gives the same answers, more slowly.
  void follow(std::span<const CoreRange> cores, bool are_free);
  /// As the machine's, but it takes idle cores first, and then those that other jobs must give back.
  void name_cores(const Allocation& allocation, CoreSet& chosen);
  /// Takes back what is no longer free, and gives each job its share. With `may_grow` false, none gets more.
  void revise(bool may_grow);
  /// Those of its borrowed cores that are among `cores`, and its size with them alone.
  std::pair<CoreSet, int> part_within(const Borrower& job, std::span<const CoreRange> cores) const;

 private:
  void find_open_cores();
  void find_idle_cores();
  void take_back_closed();
  void take_back_without_room(Borrower& job);
  std::span<Borrower* const> off_their_shares();
  bool lend_shares();
  void shrink(Borrower& job);
  void grow_in_place(Borrower& job);
  void grow(Borrower& job);
  void grow_by_node(Borrower& job);
  void lend(Borrower& job, CoreRange cores);
  void take_back(Borrower& job, CoreRange cores);
  void take_back(Borrower& job, CoreRange cores, CoreSet::iterator range);
  /// Calls visit(CoreRange) for the idle cores of `within`, up to so many. Returns how many.
  template <class Visitor>
  int for_each_idle(CoreRange within, int most, Visitor visit) const;

  const Machine& machine_;
  const Cluster& cluster_;
  double level_ = 0;
  std::vector<ClassId> first_classes_;
  std::deque<Borrower> slots_;
  std::vector<Borrower*> jobs_;
  std::vector<Borrower*> changing_;
  // By core.
  BitSet lent_;
  std::optional<std::uint64_t> open_as_of_;  ///< The machine's version, if nothing else decides the next.
  BitSet open_;                              ///< Free in the machine, and in no reservation.
  BitSet idle_;                              ///< Open, and not lent.
  std::vector<Room> spare_;                  ///< By node: what the loans leave. Empty while the machine has no rooms.
};

}  // namespace egret
