#include "sim/simgrid/gradient/protocol.hpp"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"

namespace egret {

Waker::Waker(Replay& replay, power::Sleep& sleep, Seconds patience)
    : replay_(replay), sleep_(sleep), patience_(patience), cores_wanted_(replay.machine().cluster().class_count()) {}

Seconds Waker::on_hunt(JobId job, const Grant& grant) {
  const Cluster& cluster = replay_.machine().cluster();
  Seconds ready = replay_.now();
  for (const auto [id, cores] : grant) {
    cores_wanted_[id] += cores;
    const auto wanted = std::min<std::int64_t>(cores_wanted_[id], cluster.classes()[id].total_cores());
    ready = std::max(ready, sleep_.wake_cores(id, static_cast<int>(wanted)));
  }
  sleep_.keep_awake(true);
  wanted_[job] = {grant, ready + patience_};
  replay_.clock().at(ready + patience_, [this, job, nodes = cluster.node_count()] {
    if (!wanted_.contains(job) || wanted_.at(job).overdue_at > replay_.now()) return;
    for (NodeId node = 0; node < nodes; ++node) sleep_.wake(node);
  });
  return ready;
}

void Waker::on_found(JobId job) {
  for (const auto [id, cores] : wanted_.at(job).grant) cores_wanted_[id] -= cores;
  wanted_.erase(job);
  sleep_.keep_awake(!wanted_.empty());
}

Protocol::Protocol(World& world, EventLoop& loop, ProtocolOptions options)
    : Environment(world.cluster, options.config),
      world_(world),
      loop_(loop),
      options_(std::move(options)),
      random_(make_random(world.spec.seed, "gradient")),
      transport_(world, loop, options_, *this),
      recorder_(world, options_),
      compact_(world.platform.layout()),
      nodes_(gradient::Node::boot_cluster(*this, options_.neighbours)),
      is_up_(nodes_.size(), true),
      job_on_core_(cluster().core_count()),
      last_progress_(loop_.now()) {
  follow_background_loads();
  follow_calendar();
  follow_link_failures();
  follow_sleep();
}

void Protocol::hunt_like(JobId job, const Allocation& allocation, NodeId home, double rank) {
  if (open_hunts_.empty()) last_progress_ = now();
  OpenHunt hunt{job, allocation, home, now(), rank};
  const Seconds ready = waker_ ? waker_->on_hunt(job, allocation.grant) : now();
  if (ready == now()) return begin(std::move(hunt));
  loop_.at(ready, [this, hunt] { begin(hunt); });
}

// A job that binds nodes asks each node of a class for the largest slice that it needs there.
gradient::Quarry Protocol::quarry_of(const OpenHunt& hunt) {
  const JobRequest& job = world_.as_run(hunt.job);
  gradient::Quarry quarry{++hunts_begun_, hunt.like.grant, job.memory_per_core, world_.traits.places_jobs, {},
                          hunt.rank};
  if (!job.binds_nodes()) return quarry;
  for (ClassShare& share : quarry.grant) {
    Room& slice = quarry.slices.emplace_back();
    int nodes = 0;
    for (const auto& [node, room] : hunt.like.nodes) {
      if (cluster().class_of_node(node) != share.node_class) continue;
      if (room.holds(slice)) slice = room;
      ++nodes;
    }
    if (nodes == 0) slice = Demand(job, cluster()).slice(share.node_class);
    if (nodes > 0) share.cores = nodes * slice.cores;
  }
  return quarry;
}

/// The slices of `hunt.like`, class by class, on the nodes that were found. None where the cores tell them.
std::vector<NodeShare> Protocol::shares_on(const OpenHunt& hunt, std::span<const gradient::Part> parts) const {
  if (!world_.as_run(hunt.job).binds_nodes()) return {};
  std::vector<NodeShare> shares = hunt.like.nodes;
  std::vector<gradient::Part> ascending(parts.begin(), parts.end());
  std::ranges::sort(ascending, {}, &gradient::Part::node);
  for (std::size_t index = 0; index < shares.size(); ++index) shares[index].node = ascending[index].node;
  return shares;
}

std::vector<gradient::Part> Protocol::close_together(const std::vector<gradient::Part>& parts, int cores) {
  std::vector<int> supply(nodes_.size());
  for (const gradient::Part& part : parts) supply[part.node] = part.cores;
  std::vector<gradient::Part> chosen;
  for (const NodeId id : compact_(supply, cores)) chosen.push_back({id, supply[id]});
  return chosen;
}

bool Protocol::is_open(NodeId node, gradient::HuntId hunt) const {
  const Calendar& calendar = world_.machine().calendar();
  if (calendar.empty() || !open_hunts_.contains(hunt)) return true;
  const OpenHunt& open = open_hunts_.at(hunt);
  const JobRequest& job = world_.as_run(open.job);
  const Seconds until = cluster().end_time(now(), job.limit, cluster().slowest_class(open.like.grant));
  return calendar.obstacle(job.shape, node, node + 1, now(), until) == nullptr;
}

void Protocol::begin(OpenHunt hunt) {
  const std::optional<NodeId> home = next_up_node(hunt.home);
  if (!home) return homeless_hunts_.push_back(std::move(hunt));
  hunt.home = *home;
  const gradient::Quarry quarry = quarry_of(hunt);
  if (recorder_.on_hunt(hunt.job, quarry, *home)) film_.restart();
  film_.name_hunt(quarry.hunt, hunt.job);
  film_.add("hunt", *home, *home, quarry.hunt);
  open_hunts_.emplace(quarry.hunt, std::move(hunt));
  nodes_[*home].hunter(quarry);
  if (config().faulty && !std::exchange(is_watching_, true)) watch_for_stall();
}

std::optional<NodeId> Protocol::launch(gradient::HuntId hunt, std::span<const gradient::Part> parts) {
  for (const auto [id, cores] : parts) {
    if (nodes_[id].ledger().reserved_for(hunt) < cores) return id;
    if (is_open(id, hunt)) continue;
    nodes_[id].revoke(hunt);
    return id;
  }
  const OpenHunt found = std::move(open_hunts_.extract(hunt).mapped());
  if (waker_) waker_->on_found(found.job);
  film_.add("launch", found.home, found.home, hunt);
  const std::vector<NodeShare> shares = shares_on(found, parts);
  std::vector<gradient::Part> used;
  for (const auto& [id, room] : shares) {
    nodes_[id].occupy_slice(hunt, room);
    used.push_back({id, room.cores});
  }
  if (shares.empty()) {
    used.assign(parts.begin(), parts.end());
    for (const auto [id, cores] : used) nodes_[id].occupy(hunt, cores);
  }
  recorder_.on_launch(hunt, nodes_);
  const CoreSet cores = take_cores(found.job, used);
  launched_[found.job] = {hunt, found.home, std::move(used)};
  if (!world_.traits.places_jobs) {
    world_.placed(found.job, cores, shares);
  } else {
    const RunningJob& job = world_.start_on(found.job, cores, now() - found.began, shares);
    if (on_launch_) on_launch_(job);
  }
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
  film_.add("end", home, home, hunt);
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
  film_.add(gradient::kKindNames[static_cast<std::size_t>(message.kind)], message.from, message.to,
            message.request.hunt);
  nodes_[message.to].receive(message);
}

int Protocol::draw(int count) { return boost::random::uniform_int_distribution(0, count - 1)(random_); }

void Protocol::report(Outcome& outcome) {
  transport_.report(outcome);
  const Json film = film_.finish();
  recorder_.report(outcome, &film);
  outcome.metrics["gradient.refused_confirmations"] = refusals_;
  if (config().faulty) outcome.metrics["gradient.restarted_hunts"] = restarts_;
}

}  // namespace egret
