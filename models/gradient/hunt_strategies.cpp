#include <algorithm>
#include <utility>

#include "models/gradient/hunt.hpp"

namespace egret::gradient {
namespace {

/// The tuned search sends one scout over heavy ground for this many nodes that it lacks.
constexpr int kNodesPerScout = 4;
/// It has one more question open for this many nodes that it holds.
constexpr int kNodesPerQuestion = 4;
/// It measures distances from at most this many of its nodes.
constexpr std::size_t kMostAnchors = 16;
/// After so many more refusals by light nodes than it needs nodes, it takes the gradient to be out of date.
constexpr int kMostFalseLeads = 64;
/// Sparrow's probe ratio (Ousterhout, Wendell, Zaharia and Stoica, 2013).
constexpr int kProbesPerNode = 2;

}  // namespace

void ClassHunt::advance(Port& port, HandOver& hand_over) {
  if (is_complete()) return;
  const Config& config = port.config();
  if (config.search == Search::kPlainGradient) return send_work(port);
  if (config.search == Search::kRandomChoice) return claim_at_random(port);
  if (config.search == Search::kBatchSampling) return sample_batch(port);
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
// It asks few nodes at once while it holds few, so that each can be chosen near the others.
void ClassHunt::follow_leads(Port& port, HandOver& hand_over) {
  if (questions_.empty()) {
    for (const auto [node, cores] : hand_over.take_together(port, class_, request_.asking(need_))) {
      contact(node).visited = true;
      ask(port, Kind::kInquire, node, cores);
    }
  }
  while (unasked() > 0 && open_ <= nodes_for(held_) / kNodesPerQuestion) {
    const std::optional<Lead> lead = next_lead(port);
    if (!lead) break;
    Contact& node = contact(lead->node);
    if (std::exchange(node.visited, true)) continue;
    node.seemed_light = lead->proximity == 0;
    const int cores = std::min(per_node_, unasked());
    hand_over.strike({lead->node, cores});
    ask(port, Kind::kInquire, lead->node, cores);
  }
  claiming_ = open_ == 0;
}

std::optional<Lead> ClassHunt::next_lead(const Port& port) {
  if (false_leads_ > kMostFalseLeads + nodes_for(need_)) return std::nullopt;
  if (leads_.empty()) return next_probe(port);
  rank_leads(port);
  const Lead best = leads_.front().lead;
  if (best.proximity > 0 && open_ > nodes_for(need_ - held_) / kNodesPerScout) return std::nullopt;
  std::pop_heap(leads_.begin(), leads_.end());
  leads_.pop_back();
  --ranked_leads_;
  return best;
}

// Beyond the horizon the gradient says nothing, so the hunter asks at random. On a plane, each node that it asks sees
// 2h(h + 1) + 1 nodes, and it asks enough to see the class twice over. Their number doubles with each round trip.
std::optional<Lead> ClassHunt::next_probe(const Port& port) {
  const Config& config = port.config();
  if (config.horizon >= config.diameter || open_ > probes_sent_ / 2) return std::nullopt;
  const std::int64_t seen = 2LL * config.horizon * (config.horizon + 1) + 1;
  if (probes_sent_ * seen >= 2LL * node_count_) return std::nullopt;
  ++probes_sent_;
  return Lead{first_node_ + port.world().draw(node_count_)};
}

void ClassHunt::add_lead(Lead lead) {
  if (lead.proximity < kNoLightNode) leads_.push_back({lead, 0, leads_seen_++});
}

void ClassHunt::add_anchor(NodeId node) {
  if (anchors_.size() < kMostAnchors) anchors_.push_back(node);
}

// Only when one is wanted, since most hunts end on the nodes that were handed over.
void ClassHunt::rank_leads(const Port& port) {
  const auto measure = [&](RankedLead& ranked, std::size_t first_anchor) {
    for (const NodeId anchor : std::span(anchors_).subspan(first_anchor))
      ranked.remoteness += port.world().distance(anchor, ranked.lead.node);
  };
  if (const std::size_t known = std::exchange(ranked_anchors_, anchors_.size()); known < anchors_.size()) {
    for (RankedLead& ranked : std::span(leads_).first(ranked_leads_)) measure(ranked, known);
    std::make_heap(leads_.begin(), leads_.begin() + ranked_leads_);
  }
  while (ranked_leads_ < leads_.size()) {
    measure(leads_[ranked_leads_++], 0);
    std::push_heap(leads_.begin(), leads_.begin() + ranked_leads_);
  }
}

// The window grows with the claims sent, so a class of n nodes is covered in O(log n) round trips.
void ClassHunt::claim_in_turn(Port& port) {
  while (far_behind_ == 0 && claims_sent_ < node_count_ &&
         open_ < std::max(nodes_for(need_ - held_), claims_sent_ / 2)) {
    const NodeId node = first_node_ + (claim_offset_ + claims_sent_++) % node_count_;
    const int cores = std::min(per_node_, need_);
    set_claim(contact(node), cores);
    ask(port, Kind::kClaim, node, cores);
  }
}

/// Of its class and within reach, if there is one.
NodeId ClassHunt::draw_node(const Port& port) const {
  while (true) {
    const NodeId node = first_node_ + port.world().draw(node_count_);
    if (port.can_reach(node) || nodes_in_reach(port) == 0) return node;
  }
}

// Random choice: the job waits for the nodes that it drew, however busy they are.
void ClassHunt::claim_at_random(Port& port) {
  while (claimed_ < std::min(need_, per_node_ * nodes_in_reach(port))) {
    Contact& node = contact(draw_node(port));
    const int cores = std::min(per_node_, node.claim + need_ - claimed_);
    if (cores == node.claim) continue;
    set_claim(node, cores);
    node.silences = 0;
    ask(port, Kind::kClaim, node.holding.node, cores);
  }
}

// Batch sampling with late binding: the job queues on more nodes than it needs, and takes the first that come free.
void ClassHunt::sample_batch(Port& port) {
  const int cores = std::min(per_node_, need_);
  while (claimed_ / cores < std::min(nodes_in_reach(port), kProbesPerNode * nodes_for(need_))) {
    Contact& node = contact(draw_node(port));
    if (node.claim > 0) continue;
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
  const NodeId start = port.now() == began_ ? port.self() : draw_node(port);
  port.send(start, message(Kind::kWork, need_ - claimed_));
}

}  // namespace egret::gradient
