#pragma once

#include <map>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// One node's reservations, and the hunts that queue for it.
///
/// Claims are served strictly in turn, and a claim recalls what later hunts hold and do not use yet. So the first hunt
/// waits only for running jobs, and none can deadlock. None starves if only finitely many can come before it.
class Ledger {
 public:
  Ledger(const NodeClass& hardware, ClassId own_class) : hardware_(&hardware), own_class_(own_class) {}

  int reserved_cores() const { return reserved_.cores; }
  Room free_room() const { return Room::of_idle(*hardware_).plus(-1, reserved_); }
  int reserved_for(HuntId hunt) const;
  int claimed_by(HuntId hunt) const;
  bool empty() const { return reservations_.empty() && claims_.empty(); }

  /// Reserves up to `request.cores` more, unless an earlier claim is waiting. Returns how many.
  int reserve(Port& port, const Request& request);
  /// Queues the hunt for `request.cores` in all (0: leaves that as it is), renews its lease and reports to its hunter.
  void claim(Port& port, const Request& request);
  /// What the hunt has here, for a message to its hunter.
  Holding state(Port& port, HuntId hunt);
  void yield(HuntId hunt, std::uint32_t serial);
  /// Forgets the hunt, unless its job is running here.
  void release(HuntId hunt);
  /// The job starts on `cores` of those reserved. The rest come free, and the lease ends.
  void occupy(HuntId hunt, int cores);
  /// Before that, for a job that takes a smaller slice here than its hunt reserved.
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
  enum class Stage : std::uint8_t { kHeld, kRecalled, kRunning, kVacated };
  struct HeldCores {
    Request request;  ///< Its `cores` are those reserved.
    Seconds expiry = kNever;
    std::uint32_t serial = 0;  ///< Of the last statement about it.
    Stage stage = Stage::kHeld;

    bool is_used() const { return stage >= Stage::kRunning; }
  };

  HeldCores* find(HuntId hunt);
  Room held_by(const Request& request) const;
  int room_for(const Request& request) const;
  int add(Port& port, const Request& request, int cores);
  void resize(HeldCores& reservation, int cores);
  void erase(HeldCores& reservation);
  void renew(Port& port, HeldCores& reservation);
  void report(Port& port, const Request& request, Kind kind = Kind::kReport);
  void recall_later_than(Port& port, Request::Turn turn);
  void drop_claim(HuntId hunt);

  const NodeClass* hardware_;
  ClassId own_class_;
  std::vector<HeldCores> reservations_;
  std::map<Request::Turn, Request> claims_;
  std::map<HuntId, double> ranks_;  ///< Of the claims.
  Room reserved_;
  std::uint32_t serial_ = 0;  ///< Survives a crash.
};

}  // namespace egret::gradient
