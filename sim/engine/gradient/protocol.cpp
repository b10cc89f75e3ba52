#include "sim/engine/gradient/protocol.hpp"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>

#include "models/core/error.hpp"

namespace egret {

Protocol::Protocol(Scheduler& scheduler, ProtocolOptions options, Queue queue)
    : Environment(scheduler.platform().cluster(), options.config),
      scheduler_(scheduler),
      loop_(scheduler.loop()),
      options_(std::move(options)),
      queue_(queue),
      random_(make_random(scheduler.spec().seed, "gradient")),
      transport_(scheduler, options_, *this),
      recorder_(scheduler, options_),
      nodes_(gradient::Node::boot_cluster(*this, options_.neighbours)),
      is_up_(nodes_.size(), true),
      job_on_core_(cluster().core_count()),
      last_progress_(loop_.now()) {
  follow_background_loads();
  follow_link_failures();
}

void Protocol::hunt(JobId job, const Grant& grant, NodeId home) {
  if (open_hunts_.empty()) last_progress_ = now();
  begin({job, grant, home, now()});
}

void Protocol::begin(OpenHunt hunt) {
  const std::optional<NodeId> home = next_up_node(hunt.home);
  if (!home) return homeless_hunts_.push_back(std::move(hunt));
  hunt.home = *home;
  const Bytes memory = scheduler_.workload().jobs[hunt.job].request.memory_per_core;
  const gradient::Quarry quarry{++hunts_begun_, hunt.grant, memory, queue_ == Queue::kNone};
  recorder_.on_hunt(hunt.job, quarry, *home);
  open_hunts_.emplace(quarry.hunt, std::move(hunt));
  nodes_[*home].hunter(quarry);
  if (config().faulty && !std::exchange(is_watching_, true)) watch_for_stall();
}

std::optional<NodeId> Protocol::launch(gradient::HuntId hunt, std::span<const gradient::Part> parts) {
  for (const auto [id, cores] : parts) {
    if (nodes_[id].ledger().reserved_for(hunt) < cores) return id;
  }
  const OpenHunt found = std::move(open_hunts_.extract(hunt).mapped());
  for (const auto [id, cores] : parts) nodes_[id].occupy(hunt, cores);
  launched_[found.job] = {hunt, found.home, {parts.begin(), parts.end()}};
  recorder_.on_launch(hunt, nodes_);
  const CoreSet cores = take_cores(found.job, parts);
  queue_ == Queue::kCentral ? scheduler_.placed(found.job, cores)
                            : scheduler_.start_on(found.job, cores, now() - found.began);
  return std::nullopt;
}

// A ledger counts cores. Here each node names them: its lowest free ones.
CoreSet Protocol::take_cores(JobId job, std::span<const gradient::Part> parts) {
  std::vector<gradient::Part> ascending(parts.begin(), parts.end());
  std::ranges::sort(ascending, {}, &gradient::Part::node);
  CoreSet taken;
  taken.reserve(parts.size());
  for (auto [id, missing] : ascending) {
    const CoreRange cores = cluster().node_cores(id);
    const CoreId first_of_class = cluster().class_cores(cluster().class_of_node(id)).begin;
    for (CoreId core = cores.begin; missing > 0; ++core) {
      if (core == cores.end) throw SimulationError("node {} reserved a core twice at {}", id, now());
      if (job_on_core_[core]) continue;
      job_on_core_[core] = job;
      --missing;
      if (taken.empty() || taken.back().end != core || core == first_of_class) taken.push_back({core, core});
      ++taken.back().end;
    }
  }
  return taken;
}

void Protocol::release(JobId job) {
  auto [hunt, home, parts] = std::move(launched_.extract(job).mapped());
  for (const gradient::Part& part : parts) {
    const CoreRange cores = cluster().node_cores(part.node);
    for (CoreId core = cores.begin; core < cores.end; ++core) {
      if (job_on_core_[core] == job) job_on_core_[core].reset();
    }
    nodes_[part.node].vacate(hunt);
  }
  std::erase_if(parts, [&](const gradient::Part& part) { return !is_up_[part.node]; });
  if (const auto sender = next_up_node(home)) nodes_[*sender].free_node(hunt, parts);
  last_progress_ = now();
}

std::optional<NodeId> Protocol::next_up_node(NodeId from) const {
  for (std::size_t step = 0; step < nodes_.size(); ++step) {
    const auto id = static_cast<NodeId>((from + step) % nodes_.size());
    if (is_up_[id]) return id;
  }
  return std::nullopt;
}

void Protocol::send(const gradient::Message& message) {
  if (message.is_about_a_hunt()) {
    refusals_ += message.kind == gradient::Kind::kRefuse ? 1 : 0;
    recorder_.on_send(message);
  }
  transport_.send(message);
}

void Protocol::deliver(const gradient::Message& message) {
  if (!is_up_[message.to]) return;
  if (message.is_about_a_hunt()) recorder_.on_delivery(message);
  nodes_[message.to].receive(message);
}

int Protocol::draw(int count) { return boost::random::uniform_int_distribution(0, count - 1)(random_); }

void Protocol::report(Outcome& outcome) {
  transport_.report(outcome);
  recorder_.report(outcome);
  outcome.metrics["gradient.refused_confirmations"] = refusals_;
  if (config().faulty) outcome.metrics["gradient.restarted_hunts"] = restarts_;
}

}  // namespace egret
