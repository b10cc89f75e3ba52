#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <map>
#include <ranges>
#include <unordered_map>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "sim/simgrid/gradient/quest.hpp"
#include "sim/simgrid/gradient/recorder.hpp"
#include "sim/simgrid/gradient/transport.hpp"
#include "sim/simgrid/gradient/waker.hpp"

namespace egret {
namespace {

/// Well above the longest time for which a waiting hunter sleeps.
constexpr int kLeasesOfAStall = 1000;
constexpr int kRepairsOfAStall = 50;

/// Every node's state machine in the simulated world. The nodes are not actors: each is called when a message or its
/// own alarm reaches it.
class Protocol final : public Extension, public gradient::Environment, public Hunters {
 public:
  Protocol(World& world, EventLoop& loop, ProtocolOptions options)
      : Environment(world.cluster, options.config),
        world_(world),
        network_(world.network),
        loop_(loop),
        options_(std::move(options)),
        random_(make_random(world.spec.seed, "gradient")),
        transport_(world, loop, options_, *this),
        recorder_(world, options_),
        compact_(world.platform.layout()),
        nodes_(gradient::Node::boot_cluster(*this, options_.neighbours)),
        is_up_(nodes_.size(), true),
        sides_(nodes_.size()),
        job_on_core_(cluster().core_count()),
        last_progress_(loop_.now()) {
    follow_background_loads();
    follow_calendar();
    follow_sleep();
  }

  void hunt_like(const JobRequest& job, const Allocation& allocation, NodeId home, double rank) override {
    if (open_hunts_.empty()) last_progress_ = now();
    Quest quest{job.id, allocation, home, now(), quarry_of(world_.as_run(job.id), allocation, cluster())};
    quest.quarry.starts_at_home = world_.traits.places_jobs;
    quest.quarry.rank = rank;
    quest.quarry.limit = cluster().duration(job.limit, cluster().slowest_class(allocation.grant));
    const Seconds ready = waker_ ? waker_->on_hunt(job.id, allocation.grant) : now();
    if (ready == now()) return begin(std::move(quest));
    loop_.at(ready, [this, quest] { begin(quest); });
  }

  void release(JobId job) override {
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
    if (const auto sender = next_node(home, [&](NodeId id) { return is_up_[id]; }))
      nodes_[*sender].free_node(hunt, parts);
    last_progress_ = now();
  }

  bool knows_light_node(NodeId id, ClassId node_class) const override {
    return nodes_[id].gm().status(node_class).proximity != gradient::kNoLightNode;
  }

  void on_node_change(NodeId node, bool up) override {
    film_.add("node", node, node);
    is_up_[node] = up;
    up ? nodes_[node].reboot() : nodes_[node].crash();
    for (const NodeId neighbour : options_.neighbours[node]) refresh_link(node, neighbour);
    move_hunts();
  }

  void on_network_change() override {
    move_hunts();
    bool has_changed = false;
    for (NodeId id = 0; id < cluster().node_count(); ++id)
      has_changed = std::exchange(sides_[id], network_.side_of(id)) != network_.side_of(id) || has_changed;
    for (NodeId id = 0; has_changed && id < cluster().node_count(); ++id) {
      for (const NodeId neighbour : options_.neighbours[id]) refresh_link(id, neighbour);
      if (is_up_[id]) nodes_[id].follow_routes();
    }
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job) const override {
    const auto has_it = [&](const Quests& quests) { return std::ranges::count(quests, job.id, &Quest::job) > 0; };
    if (has_it(homeless_)) return WaitReason{"too few nodes could reach each other, " + network_.failures_text()};
    if (network_.can_fail() && network_.side_count() > 1 &&
        std::ranges::any_of(open_hunts_ | std::views::values, has_it) && world_.machine().place(job))
      return WaitReason{"its hunter was cut off from some nodes, " + network_.failures_text()};
    return std::nullopt;
  }

  void report(Outcome& outcome) override {
    transport_.report(outcome);
    recorder_.report(outcome, film_.finish());
    outcome.metrics["gradient.refused_confirmations"] = refusals_;
    if (config().faulty) outcome.metrics["gradient.restarted_hunts"] = restarts_;
  }

  Seconds now() const override { return loop_.now(); }

  void send(const gradient::Message& message) override {
    if (message.is_about_a_hunt()) {
      refusals_ += message.kind == gradient::Kind::kRefuse ? 1 : 0;
      recorder_.on_send(message);
    }
    transport_.send(message);
  }

  void wake_at(NodeId node, Seconds time) override { transport_.wake_at(node, time); }

  int draw(int count) override { return boost::random::uniform_int_distribution(0, count - 1)(random_); }

  double distance(NodeId from, NodeId to) override { return transport_.latency(from, to); }

  bool can_reach(NodeId from, NodeId to) override { return network_.can_reach(from, to); }

  int nodes_in_reach(NodeId from, ClassId node_class) override {
    return network_.nodes_on(network_.side_of(from), node_class);
  }

  std::vector<gradient::Part> close_together(const std::vector<gradient::Part>& parts, int cores) override {
    std::vector<int> supply(nodes_.size());
    for (const gradient::Part& part : parts) supply[part.node] = part.cores;
    return map_to_vector(compact_(supply, cores), [&](NodeId id) { return gradient::Part{id, supply[id]}; });
  }

  bool is_open(NodeId node, gradient::HuntId hunt) const override {
    const Calendar& calendar = world_.machine().calendar();
    if (calendar.empty() || !open_hunts_.contains(hunt)) return true;
    const Quest& open = open_hunts_.at(hunt).front();
    const JobRequest& job = world_.as_run(open.job);
    const Seconds until = cluster().end_time(now(), job.limit, cluster().slowest_class(open.like.grant));
    if (calendar.obstacle(job.shape, node, node + 1, now(), until) != nullptr) return false;
    if (calendar.obstacle(job.shape, node, node + 1, now(), until, /*counts_cores=*/true) == nullptr) return true;
    // Beside reserved cores, it is open if the others are enough for all that the hunt could take here.
    const gradient::Ledger& ledger = nodes_[node].ledger();
    const Demand demand(job, cluster());
    const ClassId id = cluster().class_of_node(node);
    const Room free = ledger.free_room();
    const int more = (demand.nodes() > 0 ? demand.slice(id).cores : job.cores) - ledger.reserved_for(hunt);
    Room with_it = free;
    with_it.cores = std::numeric_limits<int>::max();
    return calendar.narrowed(with_it, job.shape, cluster(), node, now(), until).cores >= std::min(more, free.cores);
  }

  std::optional<NodeId> launch(gradient::HuntId hunt, std::span<const gradient::Part> parts) override {
    Quests& quests = open_hunts_.at(hunt);
    for (const auto [id, cores] : parts) {
      if (nodes_[id].ledger().reserved_for(hunt) < cores || !can_reach(quests.front().home, id)) return id;
      if (is_open(id, hunt)) continue;
      nodes_[id].revoke(hunt);
      return id;
    }
    const Quest found = std::move(quests.front());
    quests.pop_front();
    // The hunt's number goes to its last job.
    const gradient::HuntId own = quests.empty() ? hunt : ++hunts_begun_;
    if (waker_) waker_->on_found(found.job);
    film_.name_hunt(own, found.job);
    film_.add("launch", found.home, found.home, own);
    if (quests.empty()) {
      open_hunts_.erase(hunt);
    } else {
      for (const gradient::Part& part : parts) nodes_[part.node].hand_on(hunt, own);
    }
    const auto shares =
        world_.as_run(found.job).binds_nodes() ? shares_on(parts, found.like) : std::vector<NodeShare>();
    std::vector<gradient::Part> used;
    for (const auto& [id, room] : shares) {
      nodes_[id].occupy_slice(own, room);
      used.push_back({id, room.cores});
    }
    if (shares.empty()) {
      used.assign(parts.begin(), parts.end());
      for (const auto [id, cores] : used) nodes_[id].occupy(own, cores);
    }
    recorder_.on_launch(hunt, own, nodes_);
    if (own != hunt) record_start(quests.front());
    const CoreSet cores = take_cores(found.job, used);
    launched_[found.job] = {own, found.home, std::move(used)};
    if (!world_.traits.places_jobs) {
      world_.placed(found.job, cores, shares);
    } else {
      world_.start_on(found.job, cores, now() - found.began, shares);
    }
    return std::nullopt;
  }

  void deliver(const gradient::Message& message) {
    if (!is_up_[message.to]) return;
    if (message.is_about_a_hunt()) recorder_.on_delivery(message);
    film_.add(gradient::kKindNames[static_cast<std::size_t>(message.kind)], message.from, message.to,
              message.request.hunt, message.holding.cores);
    nodes_[message.to].receive(message);
  }

  void ring(NodeId node) {
    film_.add("tick", node, node);
    nodes_[node].tick();
  }

 private:
  struct LaunchedJob {
    gradient::HuntId hunt;
    NodeId home;
    std::vector<gradient::Part> parts;
  };

  /// Whether the node's side of the network has enough nodes for the job, and the central scheduler if there is one.
  bool can_host(NodeId id, const Quest& hunt) {
    if (!is_up_[id] || !network_.can_fail()) return is_up_[id];
    if (!can_reach(id, world_.traits.places_jobs ? id : world_.scheduler_node)) return false;
    return std::ranges::all_of(hunt.quarry.grant, [&](ClassShare share) {
      const int per_node = hunt.quarry.request(share, id).cores_per_node(cluster().classes()[share.node_class]);
      return std::int64_t{per_node} * nodes_in_reach(id, share.node_class) >= share.cores;
    });
  }

  /// A job whose hunter has died, or can no longer find enough nodes, is submitted again elsewhere. It keeps its rank.
  void move_hunts() {
    Quests moved = std::exchange(homeless_, {});
    std::erase_if(open_hunts_, [&](const auto& entry) {
      const auto& [id, quests] = entry;
      const NodeId home = quests.front().home;
      if (can_host(home, quests.front())) return false;
      if (is_up_[home]) nodes_[home].give_up(id);
      moved.insert(moved.end(), quests.begin(), quests.end());
      ++restarts_;
      return true;
    });
    for (Quest& quest : moved) begin(std::move(quest));
  }

  void begin(Quest quest) {
    if (Quests* const array = options_.hunts_for_arrays ? array_of(quest, open_hunts_) : nullptr) {
      std::tie(quest.home, quest.quarry.hunt) = std::pair(array->front().home, array->front().quarry.hunt);
      nodes_[quest.home].add_job(quest.quarry.hunt);
      return array->push_back(std::move(quest));
    }
    const std::optional<NodeId> home = next_node(world_.traits.places_jobs ? quest.home : world_.scheduler_node,
                                                 [&](NodeId id) { return can_host(id, quest); });
    if (!home) return homeless_.push_back(std::move(quest));
    quest.home = *home;
    quest.quarry.hunt = ++hunts_begun_;
    const Quest& first = open_hunts_[hunts_begun_].emplace_back(std::move(quest));
    record_start(first);
    nodes_[*home].hunter(first.quarry);
    if (config().faulty && !std::exchange(is_watching_, true)) watch_for_stall();
  }

  void record_start(const Quest& quest) {
    if (recorder_.on_hunt(quest.job, quest.quarry, quest.home)) film_.restart();
    film_.name_hunt(quest.quarry.hunt, quest.job);
    int cores = 0;
    for (const ClassShare& share : quest.quarry.grant) cores += share.cores;
    film_.add("hunt", quest.home, quest.home, quest.quarry.hunt, cores);
  }

  template <class Test>
  std::optional<NodeId> next_node(NodeId from, Test test) const {
    for (std::size_t step = 0; step < nodes_.size(); ++step) {
      const auto id = static_cast<NodeId>((from + step) % nodes_.size());
      if (test(id)) return id;
    }
    return std::nullopt;
  }

  // A ledger counts cores. Here each node names them: its lowest free ones.
  CoreSet take_cores(JobId job, std::vector<gradient::Part> parts) {
    std::ranges::sort(parts, {}, &gradient::Part::node);
    CoreSet taken;
    taken.reserve(parts.size());
    for (auto [id, missing] : parts) {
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

  // What happens to the nodes from outside.

  void follow_background_loads() {
    for (NodeId id = 0; id < cluster().node_count(); ++id) {
      const BackgroundLoad* profile = world_.platform.background_load(id);
      if (profile == nullptr) continue;
      if (!loaded_nodes_.contains(profile)) follow_background_load(*profile, 0, now());
      loaded_nodes_[profile].push_back(id);
    }
  }

  void follow_background_load(const BackgroundLoad& profile, std::size_t step, Seconds round_start) {
    loop_.at(round_start + profile.steps[step].time, [this, &profile, step, round_start] {
      for (const NodeId id : loaded_nodes_.at(&profile)) nodes_[id].set_background_load(profile.steps[step].load);
      if (step + 1 < profile.steps.size()) return follow_background_load(profile, step + 1, round_start);
      if (profile.period) follow_background_load(profile, 0, round_start + *profile.period);
    });
  }

  void follow_calendar() {
    for (const Calendar::Entry& entry : world_.machine().calendar().entries()) {
      if (entry.until == kNever) continue;
      options_.faults.last_listed_change = std::max(options_.faults.last_listed_change, entry.until);
      loop_.at(entry.until, [this, entry] {
        for (NodeId id = entry.first; id < entry.end; ++id) {
          if (is_up_[id]) nodes_[id].reopen();
        }
      });
    }
  }

  void follow_sleep() {
    power::Sleep* const sleep = world_.control != nullptr ? world_.control->sleep() : nullptr;
    if (sleep == nullptr) return;
    waker_.emplace(world_, *sleep, config().patience);
    sleep->listen([this](NodeId node, bool is_awake) { on_node_change(node, is_awake); });
  }

  void refresh_link(NodeId a, NodeId b) {
    const bool works = is_up_[a] && is_up_[b] && can_reach(a, b);
    nodes_[a].set_link(b, works);
    nodes_[b].set_link(a, works);
  }

  // Hunters renew their leases for ever, so a hunt for nodes that never come back would keep the run alive.
  void watch_for_stall() {
    const FaultPlan& plan = options_.faults;
    const Seconds repair =
        std::max(plan.nodes.mtbf ? plan.nodes.mean_repair : 0, plan.links.mtbf ? plan.links.mean_repair : 0);
    const Seconds stall = std::max(kLeasesOfAStall * config().lease + config().patience, kRepairsOfAStall * repair);
    loop_.at(now() + stall, [this, stall] {
      is_watching_ = !open_hunts_.empty();
      if (!is_watching_) return;
      if (launched_.empty() && now() >= std::max(last_progress_, options_.faults.last_listed_change) + stall) {
        world_.give_up(fmt::format("no job has run or found its nodes for {} s", stall));
      }
      watch_for_stall();
    });
  }

  World& world_;
  Network& network_;
  EventLoop& loop_;
  ProtocolOptions options_;
  Random random_;
  Transport<Protocol> transport_;
  Recorder recorder_;
  CompactChoice compact_;
  std::vector<gradient::Node> nodes_;
  Film film_{world_, options_, nodes_};
  std::vector<bool> is_up_;  ///< And awake.
  std::vector<int> sides_;   ///< As the nodes last saw them.
  std::optional<Waker> waker_;
  std::vector<std::optional<JobId>> job_on_core_;
  std::map<const BackgroundLoad*, std::vector<NodeId>> loaded_nodes_;

  gradient::HuntId hunts_begun_ = 0;
  std::map<gradient::HuntId, Quests> open_hunts_;
  Quests homeless_;  ///< No node can host them.
  std::unordered_map<JobId, LaunchedJob> launched_;

  Seconds last_progress_;
  bool is_watching_ = false;
  std::int64_t refusals_ = 0;
  std::int64_t restarts_ = 0;
};

}  // namespace

Hunters& add_hunters(World& world, EventLoop& loop, gradient::Search search) {
  return world.emplace<Protocol>(loop, read_protocol_options(world, loop.hosts(), search));
}

}  // namespace egret
