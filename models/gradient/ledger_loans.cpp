// A node's side of lending. The hunter's is in hunt_loans.cpp.

#include <algorithm>
#include <utility>

#include "models/gradient/ledger.hpp"

namespace egret::gradient {

void Ledger::lend(HuntId hunt, std::uint32_t serial, Seconds until) {
  Claim* const claim = find_claim(hunt);
  if (!claim || claim->stated.serial != serial || loan_of(*claim) == Holding::Loan::kNone) return;
  claim->loan = claim->stated.loan = Holding::Loan::kGranted;
  claim->until = until;
  if (HeldCores* const reservation = find(hunt)) erase(*reservation);
}

bool Ledger::may_serve(const Port& port, const Request& request) const {
  if (claims_.empty()) return true;
  const auto& [turn, first] = *claims_.begin();
  return !lends(first) || turn >= request.turn() || port.now() + request.limit <= first.until;
}

void Ledger::serve_with_loans(Port& port) {
  if (claims_.empty()) return;
  Claim& first = claims_.begin()->second;
  // What it lent from farther back, it lent with no date.
  if (std::exchange(first_, first.request.hunt) != first.request.hunt) first.loan = Holding::Loan::kNone;

  const bool is_full = used_after(-kNever).cores == hardware_->cores;
  if (is_full) end_loans();
  if (is_full && !std::exchange(has_stated_idle_, false)) return report_if_changed(port, first);
  int passed = 0;
  for (auto& [turn, claim] : claims_) {
    const Request& request = claim.request;
    const int held = reserved_for(request.hunt);
    const bool is_allowed = may_serve(port, request);
    if (is_full || lends(claim) || (!is_allowed && held == 0)) {
      if (&claim == &first || claim.stated.idle > 0) report_if_changed(port, claim);
      if (++passed > kDepth && !is_full) return;
      continue;
    }
    const int added = is_allowed ? add(port, request, request.cores - held) : 0;
    if (claims_.size() > 1) ask_for_loan(port, claim);
    added > 0 ? report(port, request) : report_if_changed(port, claim);
    if (is_allowed && held + added < request.cores) return recall_later_than(port, turn);
  }
}

void Ledger::ask_for_loan(Port& port, Claim& claim) {
  if (loan_of(claim) == Holding::Loan::kAsked) return;
  claim.stated.loan = Holding::Loan::kNone;  // So that it is told, even if it was asked in an earlier round.
  claim.loan = Holding::Loan::kAsked;
  claim.round = round_;
  if (port.config().faulty) port.remind(loans_expire_ = std::min(loans_expire_, port.now() + port.config().lease));
}

void Ledger::add_outlook(const Port& port, const Claim& claim, Holding& holding) const {
  const Request& request = claim.request;
  const auto cores_after = [&](Seconds time) {
    return std::clamp(room_for(request, used_after(time), 0), 0, request.cores);
  };
  holding.loan = loan_of(claim);
  holding.is_first = &claim == &claims_.begin()->second;
  if (!may_serve(port, request) || !port.world().is_open(port.self(), request.hunt)) return;
  holding.idle = cores_after(-kNever);
  if (!holding.is_first) return;
  if (holding.idle == request.cores) holding.free_at = -kNever;
  for (const HeldCores& job : reservations_) {
    if (job.is_used() && job.end < holding.free_at && cores_after(job.end) == request.cores) holding.free_at = job.end;
  }
}

void Ledger::report_if_changed(Port& port, const Claim& claim) {
  Holding now;
  add_outlook(port, claim, now);
  const Holding& stated = claim.stated;
  const bool asks_anew = now.loan == Holding::Loan::kAsked && stated.loan != Holding::Loan::kAsked;
  if (asks_anew || now.is_first != stated.is_first || now.idle != stated.idle || now.free_at != stated.free_at)
    report(port, claim.request);
}

/// By the jobs that may still run then.
Room Ledger::used_after(Seconds time) const {
  Room used;
  for (const HeldCores& job : reservations_) {
    if (job.is_used() && job.end > time) used.add(1, held_by(job.request));
  }
  return used;
}

}  // namespace egret::gradient
