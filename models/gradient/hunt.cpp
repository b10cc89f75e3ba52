#include "models/gradient/hunt.hpp"

#include <algorithm>
#include <utility>

namespace egret::gradient {
namespace {

constexpr int kSilencesOfADeadNode = 3;
constexpr int kRenewalsPerLease = 3;
constexpr int kLeasesInLongestSleep = 256;
constexpr std::size_t kFirstHuntBytes = 8192;

}  // namespace

Request Quarry::request(ClassShare share, NodeId hunter) const {
  const Room slice = slices.empty() ? Room() : slices[std::ranges::find(grant, share) - grant.begin()];
  return {hunt, hunter, 0, 0, memory_per_core, slice, rank, shape, limit, share.cores};
}

void HandOver::add(const Port& port, Part part) {
  const Config& config = port.config();
  const Seconds spread = 2 * config.tick + config.diameter * config.relay_period();
  Freed& freed = freed_[part.node];
  freed = {part.cores + (freed.until < port.now() ? 0 : freed.cores), config.remembers ? kNever : port.now() + spread};
}

std::optional<NodeId> HandOver::take(const Port& port, ClassId node_class, int cores) {
  const Cluster& cluster = port.world().cluster();
  auto first = freed_.lower_bound(cluster.first_node(node_class));
  while (first != freed_.end() && first->second.until < port.now()) first = freed_.erase(first);
  if (first == freed_.end() || cluster.class_of_node(first->first) != node_class) return std::nullopt;
  const NodeId node = first->first;
  strike({node, cores});
  return node;
}

std::vector<Part> HandOver::take_together(const Port& port, ClassId node_class, const Request& request) {
  const Cluster& cluster = port.world().cluster();
  const int most = request.cores_per_node(cluster.classes()[node_class]);
  std::erase_if(freed_, [&](const auto& entry) { return entry.second.until < port.now(); });
  std::vector<Part> parts;
  int total = 0;
  for (const auto& [node, freed] : freed_) {
    if (cluster.class_of_node(node) != node_class || freed.cores < request.slice.cores) continue;
    total += parts.emplace_back(Part{node, std::min(freed.cores, most)}).cores;
  }
  if (total > request.cores) parts = port.world().close_together(parts, request.cores);
  std::vector<Part> taken;
  for (int missing = request.cores; const auto [node, cores] : parts) {
    if (missing > 0) strike(taken.emplace_back(Part{node, std::min(cores, missing)}));
    missing -= cores;
  }
  return taken;
}

void HandOver::strike(Part part) {
  const auto found = freed_.find(part.node);
  if (found == freed_.end()) return;
  found->second.cores -= part.cores;
  if (found->second.cores <= 0) freed_.erase(found);
}

ClassHunt::ClassHunt(Port& port, const Quarry& quarry, ClassShare share, std::pmr::memory_resource& memory)
    : request_(quarry.request(share, port.self())),
      class_(share.node_class),
      first_node_(port.world().cluster().first_node(class_)),
      node_count_(port.world().cluster().classes()[class_].count),
      need_(share.cores),
      per_node_(request_.cores_per_node(port.world().cluster().classes()[class_])),
      claim_offset_(port.world().draw(node_count_)),
      began_(port.now()),
      last_gain_(began_),
      contacts_(&memory),
      contact_index_(&memory),
      questions_(&memory),
      leads_(&memory),
      anchors_(&memory) {
  add_lead({quarry.starts_at_home ? port.self() : first_node_ + claim_offset_, 0});
  if (port.config().faulty) port.remind(renew_at_ = began_ + port.config().lease / kRenewalsPerLease);
}

void ClassHunt::receive(Port& port, const Message& message) {
  const int asked = close(message.request.ticket);
  Contact& node = contact(message.holding.node);
  const int before = node.holding.cores;
  node.silences = 0;
  if (message.holding.serial > node.holding.serial) believe(port, node, message);
  if (message.kind != Kind::kConfirm && message.kind != Kind::kRefuse) return;
  if (message.kind == Kind::kRefuse && node.seemed_light) ++false_leads_;
  if (before == 0 && node.holding.cores > 0 && !claiming_ && !is_complete()) add_anchor(node.holding.node);
  if (asked > 0 && node.holding.cores - before == asked && node.holding.cores < per_node_) {
    node.visited = false;  // It gave all that was asked, and may have more.
    add_lead({node.holding.node, 0});
  }
  if (claiming_) return;
  for (const Lead& lead : message.leads) add_lead(lead);
}

void ClassHunt::believe(Port& port, Contact& node, const Message& statement) {
  const Config& config = port.config();
  const Holding& holding = statement.holding;
  const bool recalled = statement.kind == Kind::kRecall;
  if (!recalled && holding.cores > node.holding.cores) last_gain_ = port.now();
  Holding kept = holding;
  if (recalled) kept.cores = 0;
  set_holding(node, kept);
  node.lent_until.reset();
  if (recalled) {
    Message answer = message(Kind::kYield, 0);
    answer.holding = holding;
    port.send(holding.node, answer);
    claiming_ = true;
  }
  if (holding.claimed > node.claim) {
    set_claim(node, holding.claimed);
    if (work_due_ && config.faulty) port.remind(*(work_due_ = port.now() + config.patience));
  } else if (config.faulty && holding.claimed < node.claim && statement.kind == Kind::kReport) {
    ask(port, Kind::kClaim, holding.node, node.claim);
  }
  if (config.faulty && (held_ > 0 || holding.is_first)) {
    port.remind(renew_at_ = std::min(renew_at_, port.now() + config.lease / kRenewalsPerLease));
  }
}

void ClassHunt::run(Port& port) {
  give_up_late_questions(port);
  if (port.now() >= renew_at_) renew(port);
  if (work_due_ && port.now() >= *work_due_) work_due_.reset();
  port.remind(std::min(renew_at_, work_due_.value_or(kNever)));
}

void ClassHunt::give_up_late_questions(Port& port) {
  for (std::size_t index = oldest_open_; index < questions_.size(); ++index) {
    const Question question = questions_[index];
    if (question.cores > 0 && question.deadline > port.now()) {
      port.remind(question.deadline);
      continue;
    }
    if (index == oldest_open_) ++oldest_open_;
    if (close(index + 1) == 0) continue;
    if (question.kind == Kind::kSpawn && port.now() >= last_gain_ + port.config().patience) claiming_ = true;
    if (question.kind != Kind::kSpawn && contact(question.node).silences < kSilencesOfADeadNode) {
      ask(port, question.kind, question.node, question.cores);
    }
  }
}

void ClassHunt::renew(Port& port) {
  const Config& config = port.config();
  drop_expired(port.now());
  const bool is_due =
      held_ > 0 || std::ranges::any_of(contacts_, [](const Contact& node) { return node.holding.is_first; });
  if (!is_due && port.now() < refresh_at_) {
    renew_at_ = refresh_at_;
    return;
  }
  for (Contact& node : contacts_) {
    // Extended Gradient claims every node anyway. The others must put another node in a dead one's place.
    if (config.search != Search::kExtendedGradient && node.silences >= kSilencesOfADeadNode) set_claim(node, 0);
    if ((node.claim == 0 && node.holding.cores == 0) || node.is_away) continue;
    ++node.silences;
    port.send(node.holding.node, message(Kind::kClaim, node.claim));
  }
  // A hunt that holds nothing has no lease to lose, so a long queue of them costs few messages.
  const Seconds period = config.lease / kRenewalsPerLease;
  const Seconds sleep = std::clamp(port.now() - began_, period, kLeasesInLongestSleep * config.lease);
  refresh_at_ = port.now() + sleep;
  renew_at_ = is_due ? port.now() + period : refresh_at_;
}

void ClassHunt::follow_routes(Port& port) {
  for (Contact& node : contacts_) {
    if (!port.can_reach(node.holding.node)) {
      node.is_away = true;
      write_off(node);
      if (port.config().search != Search::kExtendedGradient) set_claim(node, 0);
    } else if (std::exchange(node.is_away, false) && node.claim > 0) {
      node.silences = 0;
      ask(port, Kind::kClaim, node.holding.node, node.claim);
    }
  }
}

void ClassHunt::drop_expired(Seconds now) {
  for (Contact& node : contacts_) {
    if (node.holding.expiry <= now) write_off(node);
  }
}

void ClassHunt::drop(NodeId node) {
  if (contact_index_.contains(node)) write_off(contact(node));
}

void ClassHunt::choose(std::vector<Part>& used) const {
  int missing = need_;
  for (const Contact& node : contacts_) {
    const int cores = std::min(missing, node.holding.cores);
    if (cores > 0) used.push_back({node.holding.node, cores});
    missing -= cores;
  }
}

void ClassHunt::release_surplus(Port& port) const {
  int missing = need_;
  for (const Contact& node : contacts_) {
    const bool used = missing > 0 && node.holding.cores > 0;
    missing -= node.holding.cores;
    if (used || (node.holding.cores == 0 && node.claim == 0 && node.silences == 0) || node.is_away) continue;
    port.send(node.holding.node, message(Kind::kRelease, 0));
  }
}

void ClassHunt::go_on(Port& port) {
  int missing = need_;
  for (Contact& node : contacts_) {
    node.visited = false;
    if (missing <= 0 || node.holding.cores == 0) continue;
    missing -= node.holding.cores;
    write_off(node);
  }
  if (claiming_) return;
  leads_.clear();
  anchors_.clear();
  ranked_leads_ = ranked_anchors_ = 0;
  false_leads_ = probes_sent_ = 0;
  add_lead({first_node_ + port.world().draw(node_count_), 0});
}

void ClassHunt::release_all(Port& port) {
  need_ = 0;
  release_surplus(port);
}

ClassHunt::Contact& ClassHunt::contact(NodeId node) {
  const auto [entry, is_new] = contact_index_.try_emplace(node, contacts_.size());
  if (is_new) contacts_.push_back({.holding = {.node = node}});
  return contacts_[entry->second];
}

Message ClassHunt::message(Kind kind, int cores, std::uint32_t ticket) const {
  return {.kind = kind, .node_class = class_, .request = request_.asking(cores, ticket)};
}

void ClassHunt::ask(Port& port, Kind kind, NodeId node, int cores) {
  const Config& config = port.config();
  Seconds deadline = config.faulty ? port.now() + config.timeout : kNever;
  if (kind == Kind::kSpawn) {
    deadline = port.now() + config.patience;
  } else if (!port.can_reach(node)) {
    contact(node).is_away = true;
    return;
  } else {
    ++contact(node).silences;
  }
  questions_.push_back({kind, node, cores, deadline});
  asked_ += cores;
  ++open_;
  port.remind(deadline);
  port.send(node, message(kind, cores, questions_.size()));
}

int ClassHunt::close(std::uint32_t ticket) {
  if (ticket == 0) return 0;
  const int cores = std::exchange(questions_[ticket - 1].cores, 0);
  asked_ -= cores;
  if (cores > 0) --open_;
  return cores;
}

void ClassHunt::set_claim(Contact& node, int cores) { claimed_ += cores - std::exchange(node.claim, cores); }

void ClassHunt::set_holding(Contact& node, const Holding& holding) {
  const auto count = [&](int sign) {
    held_ += sign * node.holding.cores;
    far_behind_ += node.holding.is_far_behind ? sign : 0;
    within_reach_ += sign * node.within_reach();
    lent_ += sign * node.lent();
  };
  count(-1);
  node.holding = holding;
  count(1);
}

Hunt::Hunt(Port& port, HandOver& hand_over, const Quarry& quarry)
    : id_(quarry.hunt), memory_(kFirstHuntBytes), classes_(&memory_) {
  classes_.reserve(quarry.grant.size());
  for (const ClassShare& share : quarry.grant) {
    classes_.emplace_back(port, quarry, share, memory_).advance(port, hand_over);
  }
}

bool Hunt::receive(Port& port, HandOver& hand_over, const Message& message) {
  std::ranges::find(classes_, message.node_class, &ClassHunt::node_class)->receive(port, message);
  if (try_launch(port)) return true;
  for (ClassHunt& search : classes_) search.advance(port, hand_over);
  if (!port.config().lends) return false;
  const Holding& news = message.holding;
  if (news.cores > 0 || news.is_first || news.loan == Holding::Loan::kAsked)
    lend_at_ = std::min(lend_at_, port.now() + port.config().round_trip);
  review_loans(port);
  return false;
}

void Hunt::run(Port& port, HandOver& hand_over) {
  for (ClassHunt& search : classes_) {
    search.run(port);
    search.advance(port, hand_over);
  }
  if (port.config().lends) review_loans(port);
}

void Hunt::follow_routes(Port& port, HandOver& hand_over) {
  for (ClassHunt& search : classes_) search.follow_routes(port);
  lend_at_ = std::min(lend_at_, port.now() + port.config().round_trip);
  run(port, hand_over);
}

void Hunt::give_up(Port& port) {
  for (ClassHunt& search : classes_) search.release_all(port);
}

bool Hunt::try_launch(Port& port) {
  const auto is_complete = [&] { return std::ranges::all_of(classes_, &ClassHunt::is_complete); };
  if (!is_complete()) return false;
  for (ClassHunt& search : classes_) search.drop_expired(port.now());
  while (is_complete()) {
    std::vector<Part> used;
    for (const ClassHunt& search : classes_) search.choose(used);
    const std::optional<NodeId> lost = port.world().launch(id_, used);
    if (!lost && --jobs_ == 0) {
      for (const ClassHunt& search : classes_) search.release_surplus(port);
      return true;
    }
    for (ClassHunt& search : classes_) lost ? search.drop(*lost) : search.go_on(port);
  }
  return false;
}

}  // namespace egret::gradient
