#include "models/gradient/node.hpp"

#include <algorithm>
#include <numeric>

namespace egret::gradient {
namespace {

/// Work that has moved this often without finding a place stops trusting the gradient.
int most_hops_downhill(const Config& config) { return 2 * (config.diameter + 1); }

}  // namespace

Node::Node(Environment& world, NodeId self, std::span<const NodeId> neighbours)
    : port_(world, self),
      class_(world.cluster().class_of_node(self)),
      gm_(class_, world.cluster().class_count(), neighbours),
      ledger_(world.cluster().classes()[class_], class_, world.config().most_alike) {}

std::vector<Node> Node::boot_cluster(Environment& world, const Neighbourhood& neighbours) {
  const Cluster& cluster = world.cluster();
  std::vector<Node> nodes;
  nodes.reserve(cluster.node_count());
  for (NodeId id = 0; id < cluster.node_count(); ++id) nodes.emplace_back(world, id, neighbours[id]);
  for (ClassId node_class = 0; node_class < cluster.class_count(); ++node_class) {
    std::vector<NodeId> members(cluster.classes()[node_class].count);
    std::iota(members.begin(), members.end(), cluster.first_node(node_class));
    std::vector<Status> statuses = nearest(neighbours, members);
    for (Status& status : statuses) {
      if (status.proximity > world.config().horizon) status = {};
    }
    for (Node& node : nodes) node.gm_.preset(node.port_, node_class, statuses);
  }
  return nodes;
}

bool Node::is_quiet() const {
  return !guests_ || (guests_->hunts.empty() && guests_->calls.empty() && guests_->work.empty());
}

void Node::hunter(const Quarry& quarry) { guests().hunts.try_emplace(quarry.hunt, port_, guests().hand_over, quarry); }

void Node::give_up(HuntId hunt) { guests().hunts.extract(hunt).mapped().give_up(port_); }

void Node::free_node(HuntId hunt, std::span<const Part> parts) {
  for (const Part& part : parts) {
    p_release(hunt, part.node);
    if (port_.config().tuned()) guests().hand_over.add(port_, part);
  }
}

void Node::receive(const Message& message) {
  switch (message.kind) {
    case Kind::kAdvert:
    case Kind::kAck:
      return gm_.listen(port_, message);
    case Kind::kSpawn:
      return h_node(message);
    case Kind::kConfirm:
    case Kind::kRefuse:
      return port_.config().tuned() ? tell_hunter(message) : egm_in(message);
    case Kind::kReport:
    case Kind::kRecall:
      return tell_hunter(message);
    case Kind::kInquire:
      egm_an(message);
      break;
    case Kind::kClaim:
      ledger_.claim(port_, message.request);
      break;
    case Kind::kYield:
      ledger_.yield(message.request.hunt, message.holding.serial);
      break;
    case Kind::kLend:
      ledger_.lend(message.request.hunt, message.holding.serial, message.holding.free_at);
      break;
    case Kind::kRelease:
      p_enable(message.request.hunt);
      break;
    case Kind::kWork:
      take_work(message);
      break;
  }
  settle();
}

void Node::tick() {
  if (!port_.rings()) return;
  if (port_.config().faulty) {
    ledger_.expire(port_);
    settle();
  }
  const bool status_changed = gm_.run(port_);
  if (guests_) run_guests(status_changed);
}

void Node::occupy(HuntId hunt, int cores) {
  ledger_.occupy(port_, hunt, cores);
  settle();
}

void Node::occupy_slice(HuntId hunt, const Room& slice) {
  ledger_.trim(hunt, slice);
  occupy(hunt, slice.cores);
}

void Node::revoke(HuntId hunt) {
  ledger_.revoke(hunt);
  settle();
}

void Node::reopen() {
  ledger_.end_loans();
  settle();
}

void Node::follow_routes() {
  ledger_.release_unreachable(port_);
  settle();
  if (!guests_) return;
  for (auto& [id, hunt] : guests_->hunts) hunt.follow_routes(port_, guests_->hand_over);
}

void Node::set_background_load(double load) {
  background_load_ = static_cast<float>(load);
  settle();
}

void Node::crash() {
  port_.cancel_alarm();
  gm_.crash();
  ledger_.crash();
  guests_.reset();
}

void Node::h_node(const Message& spawn) { get_node(spawn.request, spawn.node_class); }

void Node::get_node(const Request& request, ClassId node_class) {
  const Seconds deadline = port_.now() + port_.config().patience;
  port_.remind(deadline);
  guests().calls.push_back({request, node_class, deadline});
  egm_in(guests_->calls.back());
}

// Asks the local node if it is light, else the one that gm names. After a refusal, waits for another status.
void Node::egm_in(Call& call) {
  const Status& status = gm_.status(call.node_class);
  if (call.awaits_answer || call.tried == status) return;
  const bool local = call.node_class == class_ && gm_.is_light(port_.config());
  if (!local && status.proximity == kNoLightNode) return;
  call.tried = status;
  call.awaits_answer = true;
  port_.send(local ? port_.self() : status.target,
             {.kind = Kind::kInquire, .node_class = call.node_class, .request = call.request});
}

void Node::egm_in(const Message& answer) {
  std::vector<Call>& calls = guests().calls;
  const auto call = std::ranges::find_if(calls, [&](const Call& open) {
    return open.awaits_answer && open.request.hunt == answer.request.hunt &&
           open.request.ticket == answer.request.ticket && open.node_class == answer.node_class;
  });
  if (answer.kind == Kind::kConfirm) {
    // get_node returns, and its h_node tells the hunter.
    Message report = answer;
    report.kind = Kind::kReport;
    port_.send(answer.request.hunter, report);
    if (call != calls.end()) calls.erase(call);
  } else if (call != calls.end()) {
    call->awaits_answer = false;
    egm_in(*call);
  }
}

void Node::egm_an(const Message& inquiry) {
  const bool in_class = inquiry.node_class == class_;
  const bool confirmed = in_class && gm_.is_light(port_.config()) && ledger_.reserve(port_, inquiry.request) > 0;
  Message answer = inquiry;
  answer.kind = confirmed ? Kind::kConfirm : Kind::kRefuse;
  // Only what the hunter will hear may count as a statement, and the paper's egm_in keeps a refusal to itself.
  const bool states = confirmed || (in_class && port_.config().tuned());
  answer.holding = states ? ledger_.state(port_, inquiry.request.hunt) : Holding{.node = port_.self()};
  if (port_.config().tuned()) answer.leads = gm_.leads(port_, inquiry.node_class, port_.self());
  port_.send(inquiry.from, answer);
}

void Node::p_release(HuntId hunt, NodeId node) {
  port_.send(node, {.kind = Kind::kRelease, .request = {.hunt = hunt}});
}

void Node::tell_hunter(const Message& message) {
  std::map<HuntId, Hunt>& hunts = guests().hunts;
  const auto hunt = hunts.find(message.request.hunt);
  if (hunt == hunts.end()) {
    if (message.holding.cores > 0 || message.holding.claimed > 0) p_release(message.request.hunt, message.holding.node);
  } else if (hunt->second.receive(port_, guests_->hand_over, message)) {
    hunts.erase(hunt);
  }
}

Node::Guests& Node::guests() {
  if (!guests_) guests_ = std::make_unique<Guests>();
  return *guests_;
}

void Node::run_guests(bool status_changed) {
  std::erase_if(guests_->calls, [&](const Call& call) { return call.deadline <= port_.now(); });
  for (Call& call : guests_->calls) {
    if (status_changed) egm_in(call);
    port_.remind(call.deadline);
  }
  move_parked_work();
  for (auto& [id, hunt] : guests_->hunts) hunt.run(port_, guests_->hand_over);
}

void Node::settle() {
  ledger_.serve(port_);
  const int cores = port_.world().cluster().classes()[class_].cores;
  const int reserved = ledger_.reserved_cores();
  gm_.set_load(port_, {static_cast<float>(reserved) / static_cast<float>(cores) + background_load_, reserved < cores});
}

bool Node::is_saturated_for(const Message& work) const {
  return gm_.status(work.node_class).proximity == kNoLightNode || work.hops >= most_hops_downhill(port_.config());
}

// The plain gradient model: a job's work moves downhill hop by hop, and joins the queue of any node that was light at
// its last tick. Nobody is asked first, so several jobs can land on one node.
void Node::take_work(Message work) {
  Request& request = work.request;
  const bool saturated = is_saturated_for(work);
  int share = 0;
  if (work.node_class == class_ && (saturated || gm_.status(class_).proximity == 0)) {
    const int queued = ledger_.claimed_by(request.hunt);
    const NodeClass& hardware = port_.world().cluster().classes()[class_];
    share = std::min(request.cores, request.cores_per_node(hardware) - queued);
    if (share > 0) ledger_.claim(port_, request.asking(queued + share));
  }
  request.cores -= share;
  if (request.cores == 0) return;
  if (share > 0) work.hops = saturated ? most_hops_downhill(port_.config()) : 0;
  if (share > 0 || saturated) return pass_work_on(work);
  const Seconds next_tick = port_.next_beat(port_.config().tick);
  guests().work.push_back({work, next_tick});
  port_.remind(next_tick);
}

void Node::pass_work_on(Message work) {
  if (!is_saturated_for(work)) {
    // Work that has just left a part here does not turn back, but work that waited for a tick may.
    const Lead next = gm_.leads(port_, work.node_class, work.hops == 0 ? work.from : port_.self()).front();
    ++work.hops;
    return port_.send(next.proximity < kNoLightNode ? next.node : port_.self(), work);
  }
  // With no light node to go to, the work queues on the nodes of its class in turn, for one round at most.
  const Cluster& cluster = port_.world().cluster();
  const NodeId first = cluster.first_node(work.node_class);
  const int count = cluster.classes()[work.node_class].count;
  const int downhill = most_hops_downhill(port_.config());
  int next = work.node_class == class_ ? port_.self() - first + 1 : port_.world().draw(count);
  for (work.hops = std::max(work.hops, downhill) + 1; work.hops <= downhill + count; ++work.hops, ++next) {
    if (port_.can_reach(first + next % count)) return port_.send(first + next % count, work);
  }
}

void Node::move_parked_work() {
  std::erase_if(guests_->work, [&](const ParkedWork& parked) {
    const bool due = parked.until <= port_.now();
    due ? pass_work_on(parked.work) : port_.remind(parked.until);
    return due;
  });
}

}  // namespace egret::gradient
