#include <algorithm>
#include <utility>

#include "models/gradient/hunt.hpp"

namespace egret::gradient {
namespace {

/// The tuned search sends one scout over heavy ground for this many nodes that it lacks.
constexpr int kNodesPerScout = 4;

}  // namespace

void ClassHunt::advance(Port& port, HandOver& hand_over) {
  if (is_complete()) return;
  const Config& config = port.config();
  if (config.search == Search::kPlainGradient) return send_work(port);
  if (config.search == Search::kRandomChoice) return claim_at_random(port);
  if (!claiming_) config.tuned() ? follow_leads(port, hand_over) : spawn_h_nodes(port);
  if (claiming_) claim_in_turn(port);
}

// The paper: one h_node, on a random node, for each node that is wanted.
void ClassHunt::spawn_h_nodes(Port& port) {
  Environment& world = port.world();
  while (unasked() > 0) {
    ask(port, Kind::kSpawn, world.draw(world.cluster().node_count()), std::min(per_node_, unasked()));
  }
}

// Tuned: every answer names the neighbours that lie downhill, so the hunter goes on without waiting for a tick.
void ClassHunt::follow_leads(Port& port, HandOver& hand_over) {
  while (unasked() > 0) {
    const std::optional<NodeId> node = next_lead(port, hand_over);
    if (!node) break;
    if (!std::exchange(contact(*node).visited, true)) ask(port, Kind::kInquire, *node, std::min(per_node_, unasked()));
  }
  claiming_ = open_ == 0;
}

std::optional<NodeId> ClassHunt::next_lead(const Port& port, HandOver& hand_over) {
  if (const auto freed = hand_over.take(port, class_, unasked())) {
    contact(*freed).visited = false;
    return freed;
  }
  if (leads_.empty()) return std::nullopt;
  const Lead best = leads_.top().lead;
  if (best.proximity > 0 && open_ > nodes_for(need_ - held_) / kNodesPerScout) return std::nullopt;
  leads_.pop();
  return best.node;
}

void ClassHunt::add_lead(Lead lead) {
  if (lead.proximity < kNoLightNode) leads_.push({lead, leads_seen_++});
}

// The window grows with the claims sent, so a class of n nodes is covered in O(log n) round trips.
void ClassHunt::claim_in_turn(Port& port) {
  while (claims_sent_ < node_count_ && open_ < std::max(nodes_for(need_ - held_), claims_sent_ / 2)) {
    const NodeId node = first_node_ + (claim_offset_ + claims_sent_++) % node_count_;
    const int cores = std::min(per_node_, need_);
    set_claim(contact(node), cores);
    ask(port, Kind::kClaim, node, cores);
  }
}

// Random choice: the job waits for the nodes that it drew, however busy they are.
void ClassHunt::claim_at_random(Port& port) {
  while (claimed_ < need_) {
    Contact& node = contact(first_node_ + port.world().draw(node_count_));
    const int cores = std::min(per_node_, node.claim + need_ - claimed_);
    if (cores == node.claim) continue;
    set_claim(node, cores);
    node.silences = 0;
    ask(port, Kind::kClaim, node.holding.node, cores);
  }
}

// The plain gradient model: the job itself sets out from its home. What is lost sets out again from a random node.
void ClassHunt::send_work(Port& port) {
  if (claimed_ >= need_ || work_due_) return;
  const Config& config = port.config();
  port.remind(*(work_due_ = config.faulty ? port.now() + config.patience : kNever));
  const NodeId start = port.now() == began_ ? port.self() : first_node_ + port.world().draw(node_count_);
  port.send(start, message(Kind::kWork, need_ - claimed_));
}

}  // namespace egret::gradient
