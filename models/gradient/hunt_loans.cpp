// A hunter's side of lending. The node's is in ledger_loans.cpp.

#include <algorithm>
#include <numeric>

#include "models/gradient/hunt.hpp"

namespace egret::gradient {

// Whether it could start depends on running jobs alone, so it never lends while it waits for cores to come back.
void Hunt::review_loans(Port& port) {
  if (std::ranges::all_of(classes_, &ClassHunt::could_complete)) {
    for (ClassHunt& search : classes_) search.take_back(port);
    return;
  }
  if (port.now() < lend_at_) return port.remind(lend_at_);
  if (std::ranges::any_of(classes_, &ClassHunt::awaits_answers)) return;
  Seconds start = -kNever;
  for (ClassHunt& search : classes_) {
    if (search.claim_what_it_holds(port)) return;
    start = std::max(start, search.expected_start());
  }
  lend_at_ = kNever;
  for (ClassHunt& search : classes_) search.lend(port, start);
}

void ClassHunt::take_back(Port& port) {
  for (auto node = contacts_.begin(); within_reach_ - lent_ < need_; ++node) {
    if (node->lent() == 0) continue;
    Holding wanted = node->holding;
    wanted.loan = Holding::Loan::kNone;
    set_holding(*node, wanted);
    ask(port, Kind::kClaim, wanted.node, node->claim);
  }
}

bool ClassHunt::claim_what_it_holds(Port& port) {
  claiming_ = true;
  for (Contact& node : contacts_) {
    if (node.holding.cores == 0 || node.claim > 0) continue;
    set_claim(node, std::min(per_node_, need_));
    ask(port, Kind::kClaim, node.holding.node, node.claim);
  }
  return awaits_answers();
}

std::vector<std::size_t> ClassHunt::contacts_by_free_time() const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < contacts_.size(); ++index) {
    if (contacts_[index].holding.free_at < kNever) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return contacts_[index].holding.free_at; });
  return order;
}

Seconds ClassHunt::expected_start() const {
  int missing = need_;
  for (const std::size_t index : contacts_by_free_time()) {
    missing -= contacts_[index].claim;
    if (missing <= 0) return contacts_[index].holding.free_at;
  }
  return kNever;
}

// More nodes may be free at the start than it needs. It counts on those that come free last, so that the idle ones can
// take jobs of any length: EASY's extra processors.
void ClassHunt::lend(Port& port, Seconds start) {
  std::vector<bool> is_needed(contacts_.size());
  const std::vector<std::size_t> order = contacts_by_free_time();
  int missing = need_;
  for (auto index = order.rbegin(); index != order.rend() && missing > 0; ++index) {
    if (contacts_[*index].holding.free_at > start) continue;
    is_needed[*index] = true;
    missing -= contacts_[*index].claim;
  }
  for (std::size_t index = 0; index < contacts_.size(); ++index) {
    Contact& node = contacts_[index];
    const Seconds until = is_needed[index] ? start : kNever;
    if (node.holding.loan == Holding::Loan::kNone || node.lent_until == until) continue;
    if (node.lends() && !node.holding.is_first) continue;
    Holding lent = node.holding;
    lent.cores = 0;
    lent.expiry = kNever;
    lent.loan = Holding::Loan::kGranted;
    set_holding(node, lent);
    Message answer = message(Kind::kLend, 0);
    answer.holding = {.serial = lent.serial, .free_at = *(node.lent_until = until)};
    port.send(lent.node, answer);
  }
}

}  // namespace egret::gradient
