#include "models/gradient/ledger.hpp"

#include <algorithm>
#include <utility>

namespace egret::gradient {

int Ledger::reserved_for(HuntId hunt) const {
  for (const HeldCores& reservation : reservations_) {
    if (reservation.request.hunt == hunt) return reservation.request.cores;
  }
  return 0;
}

int Ledger::claimed_by(HuntId hunt) const {
  const auto claim = claim_of_.find(hunt);
  return claim == claim_of_.end() ? 0 : claim->second->second.request.cores;
}

int Ledger::reserve(Port& port, const Request& request) {
  if (!may_serve(port, request)) return 0;
  int passed = 0;
  for (const auto& [turn, claim] : claims_) {
    if (turn >= request.turn()) break;
    if (reserved_for(claim.request.hunt) >= claim.request.cores) continue;
    if (++passed > kDepth || (!lends(claim) && may_serve(port, claim.request))) return 0;
  }
  const HeldCores* existing = find(request.hunt);
  return existing && existing->is_used() ? 0 : add(port, request, request.cores);
}

void Ledger::claim(Port& port, const Request& request) {
  if (HeldCores* existing = find(request.hunt)) {
    if (existing->is_used()) return;
    renew(port, *existing);
  }
  if (request.cores > claimed_by(request.hunt)) {
    drop_claim(request.hunt);
    // Most claims are the youngest.
    const auto added = claims_.try_emplace(claims_.end(), request.turn(), Claim{request.asking(request.cores)});
    claim_of_[request.hunt] = added;
    join_like_hunts(added->second);
    reserve(port, request.asking(request.cores - reserved_for(request.hunt)));
  } else if (Claim* const known = request.ticket != 0 ? find_claim(request.hunt) : nullptr; known && lends(*known)) {
    known->loan = Holding::Loan::kNone;
    reserve(port, request.asking(request.cores));
  }
  report(port, request);
}

Holding Ledger::state(Port& port, HuntId hunt) {
  Claim* const claim = find_claim(hunt);
  Holding holding{.node = port.self(), .serial = ++serial_};
  if (claim != nullptr) {
    holding.claimed = claim->request.cores;
    holding.is_far_behind = claim->is_far_behind;
  }
  HeldCores* reservation = find(hunt);
  if (reservation && !reservation->is_used()) {
    // The hunter will trust this statement, so a yield that it sent earlier no longer counts.
    reservation->serial = holding.serial;
    reservation->stage = Stage::kHeld;
    holding.cores = reservation->request.cores;
    holding.expiry = reservation->expiry;
  }
  if (claim != nullptr && port.config().lends) {
    add_outlook(port, *claim, holding);
    claim->stated = holding;
    has_stated_idle_ = has_stated_idle_ || holding.idle > 0;
  }
  return holding;
}

void Ledger::yield(HuntId hunt, std::uint32_t serial) {
  HeldCores* reservation = find(hunt);
  if (reservation && reservation->stage == Stage::kRecalled && reservation->serial == serial) erase(*reservation);
}

void Ledger::release(HuntId hunt) {
  drop_claim(hunt);
  HeldCores* reservation = find(hunt);
  if (!reservation || reservation->stage == Stage::kRunning) return;
  if (reservation->is_used()) end_loans();
  erase(*reservation);
}

void Ledger::release_unreachable(const Port& port) {
  std::vector<HuntId> lost;
  for (const auto& [turn, claim] : claims_) {
    if (!port.can_reach(claim.request.hunter)) lost.push_back(claim.request.hunt);
  }
  for (const HeldCores& reservation : reservations_) {
    if (!port.can_reach(reservation.request.hunter)) lost.push_back(reservation.request.hunt);
  }
  for (const HuntId hunt : lost) release(hunt);
}

void Ledger::occupy(const Port& port, HuntId hunt, int cores) {
  drop_claim(hunt);
  HeldCores& reservation = *find(hunt);
  resize(reservation, cores);
  reservation.stage = Stage::kRunning;
  reservation.expiry = kNever;
  reservation.end = port.now() + reservation.request.limit;
}

void Ledger::hand_on(HuntId hunt, HuntId job) {
  find(hunt)->request.hunt = job;
  untold_.push_back(hunt);
}

void Ledger::trim(HuntId hunt, const Room& slice) {
  HeldCores& reservation = *find(hunt);
  resize(reservation, 0);
  reservation.request.slice = slice;
  resize(reservation, slice.cores);
}

void Ledger::revoke(HuntId hunt) {
  if (HeldCores* reservation = find(hunt)) erase(*reservation);
}

void Ledger::vacate(Port& port, HuntId hunt) {
  HeldCores* reservation = find(hunt);
  if (!reservation) return;
  reservation->stage = Stage::kVacated;
  reservation->end = std::min(reservation->end, port.now());
  if (port.config().faulty) port.remind(reservation->expiry = port.now() + port.config().timeout);
}

void Ledger::serve(Port& port) {
  for (const HuntId hunt : untold_) {
    if (const Claim* const claim = find_claim(hunt)) report(port, claim->request);
  }
  untold_.clear();
  if (port.config().lends) return serve_with_loans(port);
  for (const auto& [turn, queued] : claims_) {
    const Request& claim = queued.request;
    const int missing = claim.cores - reserved_for(claim.hunt);
    const int added = add(port, claim, missing);
    if (added > 0) report(port, claim);
    if (added < missing) return recall_later_than(port, turn);
  }
}

void Ledger::expire(Port& port) {
  // The hunter that lent may be gone, and its release lost. It says so when it is served again.
  if (loans_expire_ <= port.now()) {
    end_loans();
    loans_expire_ = kNever;
  }
  port.remind(loans_expire_);
  for (std::size_t index = reservations_.size(); index-- > 0;) {
    const HeldCores reservation = reservations_[index];
    if (reservation.expiry > port.now()) {
      port.remind(reservation.expiry);
      continue;
    }
    release(reservation.request.hunt);
    if (!reservation.is_used()) report(port, reservation.request);
  }
}

void Ledger::crash() {
  reservations_.clear();
  claims_.clear();
  claim_of_.clear();
  likenesses_.clear();
  reserved_ = {};
  loans_expire_ = kNever;
}

Ledger::HeldCores* Ledger::find(HuntId hunt) {
  for (HeldCores& reservation : reservations_) {
    if (reservation.request.hunt == hunt) return &reservation;
  }
  return nullptr;
}

Room Ledger::held_by(const Request& request) const {
  if (request.cores == 0) return {};
  if (request.slice.cores > 0) return request.room_on(*hardware_, request.takes_one_slice() ? 1 : request.cores);
  return {request.cores, hardware_->memory ? request.cores * request.memory_per_core : 0};
}

// The reservation check: every core and GPU that the node gives out passes through here.
int Ledger::room_for(const Request& request, const Room& taken, int own) const {
  if (request.slice.cores == 0) {
    return Room::cores_with(hardware_->cores - taken.cores, hardware_->memory.value_or(kUnlimitedMemory) - taken.memory,
                            hardware_->memory ? request.memory_per_core : 0);
  }
  const Room free = Room::of_idle(*hardware_).plus(-1, taken);
  if (!free.tenancy.admits(request.shape)) return 0;
  if (!request.takes_one_slice())
    return std::min(free.cores_like(request.room_on(*hardware_)), hardware_->real_cores() - own);
  return own == 0 && free.holds(request.room_on(*hardware_)) ? request.slice.cores : 0;
}

int Ledger::add(Port& port, const Request& request, int cores) {
  const int added = std::min(cores, room_for(request, reserved_, reserved_for(request.hunt)));
  if (added <= 0 || !port.world().is_open(port.self(), request.hunt)) return 0;
  HeldCores* reservation = find(request.hunt);
  if (!reservation) {
    reservations_.push_back({.request = request.asking(0)});
    reservation = &reservations_.back();
  }
  resize(*reservation, reservation->request.cores + added);
  renew(port, *reservation);
  return added;
}

void Ledger::resize(HeldCores& reservation, int cores) {
  reserved_.add(-1, held_by(reservation.request));
  reservation.request.cores = cores;
  reserved_.add(1, held_by(reservation.request));
}

void Ledger::erase(HeldCores& reservation) {
  resize(reservation, 0);
  reservation = reservations_.back();
  reservations_.pop_back();
}

void Ledger::renew(Port& port, HeldCores& reservation) {
  if (port.config().faulty) port.remind(reservation.expiry = port.now() + port.config().lease);
}

void Ledger::report(Port& port, const Request& request, Kind kind) {
  port.send(request.hunter,
            {.kind = kind, .node_class = own_class_, .request = request, .holding = state(port, request.hunt)});
}

void Ledger::drop_claim(HuntId hunt) {
  const auto claim = claim_of_.extract(hunt);
  if (!claim) return;
  leave_like_hunts(claim.mapped()->second.request);
  claims_.erase(claim.mapped());
}

std::vector<Ledger::Likeness>::iterator Ledger::first_like(const Request& request) {
  return std::ranges::lower_bound(likenesses_, Likeness{request.need, request.limit, request.memory_per_core});
}

void Ledger::join_like_hunts(Claim& claim) {
  if (most_alike_ == Config::kAnyNumber) return;
  const auto place = std::ranges::lower_bound(likenesses_, likeness_of(claim.request));
  claim.is_far_behind = place - likenesses_.begin() >= most_alike_ && place - first_like(claim.request) >= most_alike_;
  likenesses_.insert(place, likeness_of(claim.request));
}

void Ledger::leave_like_hunts(const Request& request) {
  if (most_alike_ == Config::kAnyNumber) return;
  likenesses_.erase(std::ranges::lower_bound(likenesses_, likeness_of(request)));
  if (std::ssize(likenesses_) < most_alike_) return;
  const auto first = first_like(request);
  if (likenesses_.end() - first < most_alike_) return;
  // If this one is of another kind, it has fewer of its own ahead of it still.
  const HuntId last_near = first[most_alike_ - 1].hunt;
  if (std::exchange(find_claim(last_near)->is_far_behind, false)) untold_.push_back(last_near);
}

Ledger::Claim* Ledger::find_claim(HuntId hunt) {
  const auto claim = claim_of_.find(hunt);
  return claim == claim_of_.end() ? nullptr : &claim->second->second;
}

void Ledger::recall_later_than(Port& port, Request::Turn turn) {
  for (HeldCores& reservation : reservations_) {
    if (reservation.request.turn() <= turn || reservation.stage != Stage::kHeld) continue;
    report(port, reservation.request, Kind::kRecall);
    reservation.stage = Stage::kRecalled;
  }
}

}  // namespace egret::gradient
