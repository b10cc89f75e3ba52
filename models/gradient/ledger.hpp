#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// One node's reservations, and the hunts that queue for it.
///
/// Claims are served strictly in turn, and a claim recalls what later hunts hold and do not use yet. So the first hunt
/// waits only for running jobs, and none can deadlock. None starves if only finitely many can come before it.
///
/// A hunt that cannot start yet may lend its turn. The first one says until when, and a later hunt is served only if
/// its job will have ended by then. All loans end when a job leaves the node.
class Ledger {
 public:
  Ledger(const NodeClass& hardware, ClassId own_class, int most_alike = Config().most_alike)
      : hardware_(&hardware), own_class_(own_class), most_alike_(most_alike) {}

  int reserved_cores() const { return reserved_.cores; }
  Room free_room() const { return Room::of_idle(*hardware_).plus(-1, reserved_); }
  int reserved_for(HuntId hunt) const;
  int claimed_by(HuntId hunt) const;
  bool empty() const { return reservations_.empty() && claims_.empty(); }

  /// Reserves up to `request.cores` more, unless an earlier claim is waiting. Returns how many.
  int reserve(Port& port, const Request& request);
  /// Queues the hunt for `request.cores` in all (0: leaves that as it is), renews its lease and reports to its hunter.
  /// A claim with a ticket also ends the hunt's loan.
  void claim(Port& port, const Request& request);
  /// What the hunt has here, for a message to its hunter.
  Holding state(Port& port, HuntId hunt);
  void yield(HuntId hunt, std::uint32_t serial);
  /// Like yield(), and the hunt is passed over from now on. Only the first hunt's `until` counts.
  void lend(HuntId hunt, std::uint32_t serial, Seconds until);
  /// Every hunt has its turn again.
  void end_loans() { ++round_; }
  /// Forgets the hunt, unless its job is running here.
  void release(HuntId hunt);
  /// The same for every hunt whose hunter is out of reach.
  void release_unreachable(const Port& port);
  /// The job starts on `cores` of those reserved. The rest come free, and the lease ends.
  void occupy(const Port& port, HuntId hunt, int cores);
  /// Before that, for a hunt that has more jobs: what it has reserved becomes that of `job`, and its claim stays.
  void hand_on(HuntId hunt, HuntId job);
  /// Likewise, for a job that takes a smaller slice here than its hunt reserved.
  void trim(HuntId hunt, const Room& slice);
  /// Takes back what the hunt has reserved, and leaves it its place in the queue.
  void revoke(HuntId hunt);
  /// The job's processes have gone. Should the release be lost, its cores come free after a time-out.
  void vacate(Port& port, HuntId hunt);

  /// Gives free cores to the claims. Call it after any of the above.
  void serve(Port& port);
  void expire(Port& port);
  void crash();

 private:
  /// How far down its queue a node looks for a job to lend itself to.
  static constexpr int kDepth = 500;

  enum class Stage : std::uint8_t { kHeld, kRecalled, kRunning, kVacated };
  struct HeldCores {
    Request request;  ///< Its `cores` are those reserved.
    Seconds expiry = kNever;
    std::uint32_t serial = 0;  ///< Of the last statement about it.
    Stage stage = Stage::kHeld;
    Seconds end = kNever;  ///< Of a running job, at the latest.

    bool is_used() const { return stage >= Stage::kRunning; }
  };
  struct Claim {
    Request request;
    Holding stated{};  ///< The last statement, if the node lends.
    Holding::Loan loan = Holding::Loan::kNone;
    std::uint32_t round = 0;  ///< In which that holds.
    Seconds until = kNever;
    bool is_far_behind = false;
  };
  using Claims = std::map<Request::Turn, Claim>;
  /// Sorts like hunts together, in their turns. Unlike tuples, a row of these moves as one block of memory.
  struct Likeness {
    int need;
    Seconds limit;
    Bytes memory_per_core;
    double rank = -kNever;
    HuntId hunt = 0;

    auto operator<=>(const Likeness&) const = default;
  };
  static Likeness likeness_of(const Request& request) {
    return {request.need, request.limit, request.memory_per_core, request.rank, request.hunt};
  }

  HeldCores* find(HuntId hunt);
  Room held_by(const Request& request) const;
  /// Beside what is `taken`, of which the hunt has `own` cores.
  int room_for(const Request& request, const Room& taken, int own) const;
  int add(Port& port, const Request& request, int cores);
  void resize(HeldCores& reservation, int cores);
  void erase(HeldCores& reservation);
  void renew(Port& port, HeldCores& reservation);
  void report(Port& port, const Request& request, Kind kind = Kind::kReport);
  void recall_later_than(Port& port, Request::Turn turn);
  void drop_claim(HuntId hunt);
  Claim* find_claim(HuntId hunt);
  std::vector<Likeness>::iterator first_like(const Request& request);
  void join_like_hunts(Claim& claim);
  void leave_like_hunts(const Request& request);

  // ledger_loans.cpp
  Holding::Loan loan_of(const Claim& claim) const { return claim.round == round_ ? claim.loan : Holding::Loan::kNone; }
  bool lends(const Claim& claim) const { return loan_of(claim) == Holding::Loan::kGranted; }
  bool may_serve(const Port& port, const Request& request) const;
  void serve_with_loans(Port& port);
  void ask_for_loan(Port& port, Claim& claim);
  void add_outlook(const Port& port, const Claim& claim, Holding& holding) const;
  void report_if_changed(Port& port, const Claim& claim);
  Room used_after(Seconds time) const;

  const NodeClass* hardware_;
  ClassId own_class_;
  std::vector<HeldCores> reservations_;
  Claims claims_;
  std::unordered_map<HuntId, Claims::iterator> claim_of_;
  int most_alike_;
  std::vector<Likeness> likenesses_;  ///< Of the claims, ascending.
  std::vector<HuntId> untold_;        ///< Their claims have changed in a way that they have not heard of.
  Room reserved_;
  std::uint32_t serial_ = 0;      ///< Survives a crash.
  std::uint32_t round_ = 0;       ///< Goes up when the loans end.
  HuntId first_ = 0;              ///< Of the claims, when they were last served.
  bool has_stated_idle_ = false;  ///< To some hunt, since the node was last full.
  Seconds loans_expire_ = kNever;
};

}  // namespace egret::gradient
