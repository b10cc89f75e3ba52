// The plain gradient model: a job's work moves downhill hop by hop, and joins the queue of any node that was light at
// its last tick. Nobody is asked first, so several jobs can land on one node.

#include <algorithm>

#include "models/gradient/node.hpp"

namespace egret::gradient {
namespace {

/// Work that has moved this often without finding a place stops trusting the gradient.
int most_hops_downhill(const Config& config) { return 2 * (config.diameter + 1); }

}  // namespace

bool Node::is_saturated_for(const Message& work) const {
  return gm_.status(work.node_class).proximity == kNoLightNode || work.hops >= most_hops_downhill(port_.config());
}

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
  work.hops = std::max(work.hops, downhill) + 1;
  if (work.hops > downhill + count) return;
  port_.send(first + (work.node_class == class_ ? (port_.self() - first + 1) % count : port_.world().draw(count)),
             work);
}

void Node::move_parked_work() {
  std::erase_if(guests_->work, [&](const ParkedWork& parked) {
    const bool due = parked.until <= port_.now();
    due ? pass_work_on(parked.work) : port_.remind(parked.until);
    return due;
  });
}

}  // namespace egret::gradient
