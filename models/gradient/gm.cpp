#include "models/gradient/gm.hpp"

#include <algorithm>
#include <utility>

namespace egret::gradient {

Gm::Gm(ClassId own_class, int class_count, std::span<const NodeId> neighbours)
    : surfaces_(class_count), degree_(neighbours.size()), own_class_(own_class) {
  links_.reserve(class_count * degree_);
  for (ClassId node_class = 0; node_class < class_count; ++node_class) {
    for (const NodeId neighbour : neighbours) links_.push_back({.neighbour = neighbour});
  }
}

void Gm::preset(const Port& port, ClassId node_class, std::span<const Status> statuses) {
  surfaces_[node_class].status = statuses[port.self()];
  for (Link& link : links(node_class)) {
    link.heard.status = statuses[link.neighbour];
    link.told.status = statuses[port.self()];
  }
}

bool Gm::is_light(const Config& config) const {
  if (!load_.has_free_core || load_.level >= static_cast<float>(config.threshold)) return false;
  if (!config.adaptive) return true;
  double excess = 0;
  for (const Link& link : links(own_class_)) excess += link.up ? load_.level - link.heard.load : 0;
  return excess <= 0;
}

Leads Gm::leads(const Port& port, ClassId node_class, NodeId except) const {
  const Cluster& cluster = port.world().cluster();
  const Proximity own = status(node_class).proximity;
  Leads best{};
  for (const Link& link : links(node_class)) {
    // The tuned gm does not advertise every fall, but no neighbour is more than one hop farther than this node.
    Lead lead{link.neighbour, std::min(link.heard.status.proximity, own + 1)};
    if (!link.up || lead.node == except) continue;
    if (lead.proximity >= own && cluster.class_of_node(lead.node) != node_class) continue;
    for (Lead& kept : best) {
      if (lead.proximity < kept.proximity) std::swap(lead, kept);
    }
  }
  return best;
}

void Gm::set_load(Port& port, Load load) {
  const Config& config = port.config();
  if (!config.has_gradient()) return;
  load_ = load;
  const bool light = is_light(config);
  was_heavy_ = was_heavy_ || !light;
  if (light != sampled_light_ || (config.adaptive && load.level != sampled_level_)) plan_sample(port);
}

void Gm::listen(Port& port, const Message& message) {
  const ClassId node_class = message.node_class;
  Link& link = *std::ranges::find(links(node_class), message.from, &Link::neighbour);
  if (!link.up) return;
  if (message.kind == Kind::kAck) {
    if (message.advert.serial == link.told.serial) link.unacknowledged = false;
    return;
  }
  if (port.config().faulty) {
    port.send(message.from, {.kind = Kind::kAck, .node_class = node_class, .advert = message.advert});
  }
  if (message.advert.serial <= link.heard.serial) return;
  if (message.advert.load != link.heard.load) plan_sample(port);
  link.heard = message.advert;
  mark_stale(port, node_class);
}

void Gm::set_link(Port& port, NodeId neighbour, bool up) {
  if (!port.config().has_gradient()) return;
  for (ClassId node_class = 0; node_class < std::ssize(surfaces_); ++node_class) {
    Link& link = *std::ranges::find(links(node_class), neighbour, &Link::neighbour);
    if (link.up == up) continue;
    link.up = link.must_tell = up;
    link.unacknowledged = false;
    link.heard.status = {};
    mark_stale(port, node_class);
  }
  if (port.config().adaptive) plan_sample(port);
}

bool Gm::run(Port& port) {
  const Seconds now = port.now();
  bool changed = false;
  if (now >= resend_at_) resend(port);
  if (now >= sample_at_ || now >= relay_at_) {
    if (now >= sample_at_) sample(port);
    relay_at_ = kNever;
    for (ClassId node_class = 0; node_class < std::ssize(surfaces_); ++node_class) {
      if (!std::exchange(surfaces_[node_class].stale, false)) continue;
      changed = update(port, node_class) || changed;
      advertise(port, node_class);
    }
  }
  port.remind(std::min({sample_at_, relay_at_, resend_at_}));
  return changed;
}

// Serial numbers and the epoch survive, as they would with a boot counter on disk.
void Gm::crash() {
  std::ranges::fill(surfaces_, Surface{});
  for (Link& link : links_) {
    link = {.neighbour = link.neighbour, .told = {.serial = link.told.serial}, .up = false};
  }
  sampled_light_ = false;
  was_heavy_ = true;
  quiet_until_ = -kNever;
  sample_at_ = relay_at_ = resend_at_ = kNever;
}

void Gm::mark_stale(Port& port, ClassId node_class) {
  surfaces_[node_class].stale = true;
  if (relay_at_ != kNever) return;
  relay_at_ = port.next_beat(port.config().relay_period());
  port.remind(relay_at_);
}

void Gm::plan_sample(Port& port) {
  const bool waits = !sampled_light_ && port.now() < quiet_until_ && !port.config().adaptive;
  sample_at_ = std::min(sample_at_, waits ? quiet_until_ : port.next_beat(port.config().tick));
  port.remind(sample_at_);
}

void Gm::sample(Port& port) {
  const Config& config = port.config();
  const bool is_quiet = !sampled_light_ && port.now() < quiet_until_;
  sampled_light_ = is_light(config) && !is_quiet;
  sample_at_ = is_light(config) && is_quiet ? quiet_until_ : kNever;
  // Without a new epoch, an egm_in that was refused would never hear that the node was freed within the same tick.
  if (sampled_light_ && was_heavy_) ++epoch_;
  was_heavy_ = !sampled_light_;
  surfaces_[own_class_].stale = true;
  if (!config.adaptive) return;
  sampled_level_ = load_.level;
  for (Surface& surface : surfaces_) surface.stale = true;
}

bool Gm::update(Port& port, ClassId node_class) {
  const Config& config = port.config();
  Surface& surface = surfaces_[node_class];
  Status next{0, port.self(), epoch_};
  if (node_class != own_class_ || !sampled_light_) {
    next = downhill(config, node_class);
    // After a rise, the neighbours may only be echoing this node, and believing them would count to infinity. So it
    // withdraws its proximity, waits a round for them to do the same, and learns it afresh.
    if (config.tuned() && next.proximity != kNoLightNode && next.proximity > surface.status.proximity) {
      surface.held_until = port.now() + 1.5 * config.relay_period();
    }
    if (port.now() < surface.held_until) {
      next = {};
      mark_stale(port, node_class);
    }
  }
  if (config.tuned() || config.search == Search::kPlainGradient) next = {next.proximity};
  return std::exchange(surface.status, next) != next;
}

Status Gm::downhill(const Config& config, ClassId node_class) const {
  const NodeId current = status(node_class).target;
  Status best{};
  for (const Link& link : links(node_class)) {
    const Status& heard = link.heard.status;
    if (heard.proximity < best.proximity || (heard.proximity == best.proximity && heard.target == current))
      best = heard;
  }
  if (best.proximity >= std::min(config.diameter, config.horizon)) return {};
  ++best.proximity;
  return best;
}

bool Gm::worth_telling(const Config& config, const Link& link, const Advert& news) const {
  if (link.must_tell || news.load != link.told.load) return true;
  if (!config.tuned()) return news.status != link.told.status;
  // A rise always matters. A fall matters only to a neighbour that it brings nearer.
  const Proximity own = news.status.proximity;
  const Proximity told = link.told.status.proximity;
  return own > told || (own < told && own + 1 < link.heard.status.proximity);
}

void Gm::advertise(Port& port, ClassId node_class) {
  const Config& config = port.config();
  // At the horizon a proximity is of no use to the neighbours.
  const Status told = status(node_class).proximity < config.horizon ? status(node_class) : Status();
  for (Link& link : links(node_class)) {
    const Advert news{told, link.told.serial + 1, sampled_level_};
    if (!link.up || !worth_telling(config, link, news)) continue;
    link.told = news;
    link.must_tell = false;
    link.unacknowledged = config.faulty;
    if (config.faulty) resend_at_ = std::min(resend_at_, port.now() + config.timeout);
    port.send(link.neighbour, {.kind = Kind::kAdvert, .node_class = node_class, .advert = news});
  }
}

void Gm::resend(Port& port) {
  resend_at_ = kNever;
  for (ClassId node_class = 0; node_class < std::ssize(surfaces_); ++node_class) {
    for (const Link& link : links(node_class)) {
      if (!link.unacknowledged) continue;
      port.send(link.neighbour, {.kind = Kind::kAdvert, .node_class = node_class, .advert = link.told});
      resend_at_ = port.now() + port.config().timeout;
    }
  }
}

}  // namespace egret::gradient
