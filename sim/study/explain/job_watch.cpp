#include <nlohmann/json.hpp>

#include "sim/study/explain/explain.hpp"

namespace egret {

JobWatch::JobWatch(World& world, JobId job) : world_(world), job_(job) { world.policy()->watch(job); }

void JobWatch::on_decision(const JobRequest& job) {
  if (job.id != job_) return;
  facts = Json::object();
  world_.policy()->explain(job, world_, facts);
}

void JobWatch::on_node_change(NodeId node, bool up) {
  if (up || world_.outcome().records[job_].state != JobState::kRunning) return;
  const RunningJob& running = world_.running_job(job_);
  if (world_.has_begun(running) && overlaps(running.cores, world_.cluster.node_cores(node)))
    losses.emplace_back(world_.now(), world_.cluster.node_name(node));
}

void JobWatch::on_settled() {
  const Seconds now = world_.now();
  const Seconds time = now - std::exchange(since_, now);
  for (const auto& [other, amount] : std::exchange(holding_, {})) {
    Part& part = holders[short_][other];
    part = {part.time + time, part.amount + amount * time};
  }
  if (is_open_) stretches.back().until = now;
  if (is_open_ && stretches.back().from == now) stretches.pop_back();

  auto reason = reason_now();
  is_open_ = reason.has_value();
  if (!reason) return;
  const Stretch* const last = stretches.empty() ? nullptr : &stretches.back();
  if (last == nullptr || last->until < now || last->reason.text != reason->text || last->reason.other != reason->other)
    stretches.push_back({now, now, *std::move(reason)});
}

std::optional<WaitReason> JobWatch::reason_now() {
  const JobState state = world_.outcome().records[job_].state;
  if (state == JobState::kPending) return world_.why_held(job_);
  if (state != JobState::kWaiting && state != JobState::kRunning) return std::nullopt;
  const RunningJob* const running = state == JobState::kRunning ? &world_.running_job(job_) : nullptr;
  if (running != nullptr && world_.has_begun(*running))
    return WaitReason{std::string(kLostAttempt)};  // If not the last.
  if (auto held = world_.why_held(job_)) return held;
  if (running != nullptr)
    return WaitReason{running->cores.empty() ? "its nodes were being found" : "its nodes were being woken"};

  const JobRequest& job = world_.as_run(job_);
  if (auto own = world_.policy()->why_waiting(job, false)) return own;
  if (auto lacking = shortage(job)) return lacking;
  return world_.policy()->why_waiting(job, true).value_or(WaitReason{"it fitted, but the policy did not start it"});
}

/// It is too wide for the nodes that work, or would fit now if all did.
bool JobWatch::waits_for_repair(const JobRequest& job, const Demand& demand) const {
  const Machine& machine = world_.machine();
  if (machine.place(job)) return false;
  const auto working_cores = [&](ClassId id) { return machine.working_cores(id); };
  if (!demand.first_of_zones([&](Demand::Zone zone) { return demand.count_out(zone, working_cores, nullptr); }))
    return true;
  Machine repaired = machine;
  for (NodeId node = 0; node < world_.cluster.node_count(); ++node)
    repaired.is_up(node) ? repaired.set_withheld(node, false) : repaired.bring_up(node);
  return repaired.place(job).has_value();
}

/// Asks the machine for the job with less and less left out of its request.
std::optional<WaitReason> JobWatch::shortage(const JobRequest& job) {
  const Machine& machine = world_.machine();
  const Cluster& cluster = world_.cluster;
  const Demand demand(job, cluster);
  const auto lacks = [&](Resource resource, const char* text) {
    note_holders(resource, demand);
    return WaitReason{text};
  };
  if (world_.network.can_fail() && waits_for_repair(job, demand)) {
    return WaitReason{fmt::format("nodes that it needed were {}, {}",
                                  machine.withholds_nodes() ? "cut off from the central scheduler" : "down",
                                  world_.network.failures_text())};
  }
  const auto has_cores = [&](Demand::Zone zone) {
    std::int64_t cores = 0;
    for (const ClassId id : zone) cores += std::max(machine.free_cores(id), 0);
    return cores >= job.cores;
  };
  if (!has_cores(demand.classes())) return lacks(kCores, "too few cores were free");
  if (!demand.first_of_zones(has_cores)) return lacks(kCores, "enough cores were free, but not in one node class");

  JobShape shape{.nodes = demand.nodes(), .exclusive = demand.is_exclusive()};
  JobRequest part{.cores = job.cores, .shape = &shape};
  const auto has_room = [&] {
    const Demand lesser(part, cluster);
    // No reservation stands in the way of a job that ends before all time.
    return demand.first_of_zones([&](Demand::Zone zone) { return machine.place_by_node(lesser, zone, -kNever); });
  };
  if (!has_room()) return lacks(kCores, "enough cores were free, but not on as many nodes as it asked for");
  shape.gpus = job.gpus();
  if (!has_room()) return lacks(kGpus, "enough cores were free, but too few GPUs");
  part.memory_per_core = job.memory_per_core;
  if (!has_room()) return lacks(kMemory, "enough cores were free, but too little memory");
  part.shape = job.shape;
  if (!has_room())
    return lacks(kCores, "enough cores were free, but the nodes lacked another resource, or held another user's jobs");

  bool is_open = false;
  const bool has_power = demand.first_of_zones([&](Demand::Zone zone) {
    const auto place = machine.place_by_node(demand, zone, job.limit);
    is_open = is_open || place;
    return place && machine.has_power(job, place->grant);
  });
  if (!is_open) return WaitReason{reservation_text(job, demand)};
  return has_power ? std::nullopt : std::optional(WaitReason{"it fitted, but the power cap left too little for it"});
}

void JobWatch::note_holders(Resource resource, const Demand& demand) {
  short_ = resource;
  for (const RunningJob* other : world_.running()) {
    double cores = 0;
    for (const auto [id, count] : other->grant) cores += std::ranges::count(demand.classes(), id) > 0 ? count : 0;
    const std::array<double, kResources> amounts{cores, cores * static_cast<double>(other->request->memory_per_core),
                                                 cores > 0 ? other->request->gpus() : 0.0};
    if (amounts[resource] > 0) holding_.emplace_back(other->request->id, amounts[resource]);
  }
}

std::string JobWatch::reservation_text(const JobRequest& job, const Demand& demand) const {
  const Cluster& cluster = world_.cluster;
  for (const ClassId id : demand.classes()) {
    const Calendar::Entry* const entry =
        world_.machine().calendar().obstacle(job.shape, cluster.first_node(id), cluster.first_node(id + 1),
                                             world_.now(), cluster.end_time(world_.now(), job.limit, id), true);
    if (entry == nullptr) continue;
    const std::string name = quote(world_.site->reservations[entry->id].name);
    if (entry->is_fence) return fmt::format("it had to run within its reservation {}", name);
    return fmt::format("the nodes that had room were reserved, or would be before its limit (reservation {})", name);
  }
  return "the nodes that had room were reserved";
}

}  // namespace egret
