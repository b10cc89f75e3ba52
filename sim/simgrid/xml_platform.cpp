#include <sys/wait.h>
#include <unistd.h>
#include <xbt/log.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim_all.hpp>
#include <csignal>
#include <cstdio>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <system_error>

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/simgrid_version.hpp"
#include "sim/simgrid/xml_wiring.hpp"

namespace egret {
namespace {

constexpr char kMessageMark = '\x1e';

[[noreturn]] void rehearse_in_child(const std::function<void()>& work, int report) {
  dup2(report, STDOUT_FILENO);
  dup2(report, STDERR_FILENO);
  for (const int crash : {SIGABRT, SIGSEGV, SIGFPE}) std::signal(crash, [](int) { _exit(1); });
  xbt_log_control_set("root.fmt:\x1e%m\x1e");
  try {
    work();
    _exit(0);
  } catch (const std::exception& error) {
    dprintf(report, "%c%s%c", kMessageMark, error.what(), kMessageMark);
    _exit(1);
  }
}

std::string first_message(std::string output) {
  constexpr std::size_t kLongestMessage = 400;
  output.erase(0, output.find(kMessageMark) + 1);
  output.resize(std::min({output.find(kMessageMark), output.size(), kLongestMessage}));
  std::ranges::replace_if(output, [](unsigned char letter) { return letter < ' '; }, ' ');
  boost::trim_all(output);
  return output.empty() ? "SimGrid crashes on it" : output;
}

/// SimGrid aborts the process on many mistakes in a platform file. This tries `work` in a forked copy of the process,
/// and returns what it threw or SimGrid's last words, as one line. Nothing means that `work` is safe to do here.
std::optional<std::string> rehearse(const std::function<void()>& work) {
  std::array<int, 2> pipe_ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(pipe_ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) rehearse_in_child(work, pipe_ends[1]);

  close(pipe_ends[1]);
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(pipe_ends[0], block.data(), block.size())) > 0;)
    output.append(block.data(), count);
  close(pipe_ends[0]);
  int status = 1;
  waitpid(child, &status, 0);
  if (status == 0) return std::nullopt;
  return first_message(std::move(output));
}

const Parameter<std::string> kMasterHost(
    {.name = "platform.master",
     .help = "The host that does not compute. Unset: the one whose role is master, else master_host.",
     .used_by = "on an XML platform"});

constexpr int kMostSampledHosts = 200;

using Neighbours = std::vector<std::vector<NodeId>>;

/// Loads the file, and returns its hosts in the file's order.
std::vector<simgrid::s4u::Host*> load_hosts(simgrid::s4u::Engine& engine, const std::filesystem::path& file) {
  const auto names = std::make_shared<std::vector<std::string>>();
  simgrid_version::on_new_host([names](const std::string& name) { names->push_back(name); });
  engine.load_platform(std::filesystem::absolute(file));
  engine.seal_platform();
  for (const simgrid::s4u::Link* link : engine.get_all_links()) {
    if (link->get_bandwidth() > 0 && link->get_latency() >= 0 && link->get_latency() < kNever) continue;
    throw InputError("link {}: give it a bandwidth above 0 and a latency of at least 0", quote(link->get_name()));
  }
  std::vector<simgrid::s4u::Host*> hosts(names->size());
  std::ranges::transform(*names, hosts.begin(), [&](const std::string& name) { return engine.host_by_name(name); });
  return hosts;
}

Route route_between(const simgrid::s4u::Host& from, const simgrid::s4u::Host& to) {
  Route found;
  std::vector<simgrid::s4u::Link*> links;
  if (&from != &to) from.route_to(&to, links, &found.latency);
  for (const simgrid::s4u::Link* link : links) found.bandwidth = std::min(found.bandwidth, link->get_bandwidth());
  found.hops = static_cast<int>(links.size());
  return found;
}

Route checked_route(const simgrid::s4u::Host& from, const simgrid::s4u::Host& to) {
  const Route path = route_between(from, to);
  if ((path.hops > 0 || path.latency > 0) && path.bandwidth > 0 && path.latency >= 0 && path.latency < kNever)
    return path;
  throw InputError("no usable route from {} to {}", quote(from.get_name()), quote(to.get_name()));
}

/// A file that SimGrid has loaded.
struct LoadedXml {
  LoadedXml(const std::filesystem::path& file, PlatformUse use, const std::optional<std::string>& master)
      : owned_engine(make_simgrid_engine(use.runs_tasks)),
        hosts(classify_hosts(load_hosts(*owned_engine, file), use, master)) {}

  /// Sets each class's bandwidth to that of a route from its first node, if there are such routes.
  void find_bandwidths() {
    const auto measure = [this] {
      std::size_t node = 0;
      for (NodeClass& nodes : hosts.classes) {
        const Route path = checked_route(*hosts.nodes[node], *hosts.nodes[(node + 1) % hosts.nodes.size()]);
        if (path.hops > 0) nodes.bandwidth = path.bandwidth;
        node += nodes.count;
      }
    };
    if (hosts.nodes.size() > 1 && !rehearse(measure)) measure();
  }

  std::unique_ptr<simgrid::s4u::Engine> owned_engine;
  XmlHosts hosts;
};

class XmlPlatform final : public Platform, public Hosts {
 public:
  XmlPlatform(std::filesystem::path file, XmlSurvey survey, LoadedXml loaded, PlatformUse use)
      : Platform(Cluster(loaded.hosts.classes), {}, use),
        file_(std::move(file)),
        survey_(std::move(survey)),
        engine_(std::move(loaded.owned_engine)),
        hosts_(std::move(loaded.hosts)),
        wiring_(*engine_, hosts_) {}

  Platform& platform() override { return *this; }

  const BackgroundLoad* background_load(NodeId node) const override {
    const auto profile = survey_.profile_of_host.find(host(node)->get_name());
    return profile == survey_.profile_of_host.end() ? nullptr : &survey_.profiles.at(profile->second);
  }

  std::string network_summary() const override {
    return fmt::format("SimGrid XML, {} links{}", link_names().size(),
                       hosts_.master != nullptr ? ", master host " + quote(hosts_.master->get_name()) : "");
  }

  bool has_background_load() const override { return !survey_.profiles.empty(); }

  void build() override {
    for (const simgrid::s4u::Link* link : engine_->get_all_links()) {
      // SimGrid aborts at the first message, since a file cannot give the stations their rates.
      if (link->get_sharing_policy() != simgrid::s4u::Link::SharingPolicy::WIFI) continue;
      throw InputError("{}: link {} is WIFI, and this run sends messages; make it SHARED", file_.string(),
                       quote(link->get_name()));
    }
  }

  bool has_loopback() override {
    if (!has_loopback_) {
      has_loopback_ = !rehearse([this] {
        for (const simgrid::s4u::Host* node : hosts_.nodes) links_between(node, node);
      });
    }
    return *has_loopback_;
  }

  /// As in Batsim, "pfs" also stands for the only one.
  simgrid::s4u::Host* storage(const std::string& name) const override {
    const auto& all = hosts_.storages;
    const auto named = std::ranges::find(all, name, &simgrid::s4u::Host::get_name);
    if (named != all.end()) return *named;
    if (name == "pfs" && all.size() == 1) return all.front();
    throw InputError("{}: the workload uses the storage {}; add a host of that name whose role is storage",
                     file_.string(), quote(name));
  }

  void check_storage(const std::string& name, const std::string& other) override {
    if (name == other || !checked_storages_.emplace(name, other).second) return;
    const simgrid::s4u::Host* const own = storage(name);
    const auto partners = other.empty() ? hosts_.nodes : std::vector{storage(other)};
    const auto problem = rehearse([&] {
      for (const simgrid::s4u::Host* partner : partners) {
        const auto there = links_between(own, partner);
        const auto back = links_between(partner, own);
        if (there.empty() || back.empty())
          throw InputError("no route between {} and {}", quote(name), quote(partner->get_name()));
      }
    });
    if (problem) throw InputError("{}: {}; give the storage {} its routes", file_.string(), *problem, quote(name));
    for (const simgrid::s4u::Host* partner : partners) {
      storage_routes_.emplace_back(vertex_of(*own), vertex_of(*partner));
      storage_routes_.emplace_back(vertex_of(*partner), vertex_of(*own));
    }
  }

  void prepare_routes() override {
    if (routes_checked_) return;
    if (const auto problem = rehearse([this] { check_routes(); })) {
      throw InputError("{}: {}; this run sends messages, so give every two compute nodes a route", file_.string(),
                       *problem);
    }
    routes_checked_ = true;
  }

  simgrid::s4u::Host* host(NodeId node) const override { return hosts_.nodes.at(node); }
  simgrid::s4u::Host* scheduler_host() override { return hosts_.master != nullptr ? hosts_.master : host(0); }
  simgrid::s4u::Engine& engine() override { return *engine_; }

  /// SimGrid reads an XML host's profile itself. It ignores a share of 0, or aborts on it.
  void check_computation(NodeId node, Seconds from, Seconds to) const override {
    const BackgroundLoad* load = background_load(node);
    if (load == nullptr || !is_ever_full(*load, from, to)) return;
    throw InputError("{}: host {} would compute while {} gives it a share of 0; write 1e-9 there instead",
                     file_.string(), quote(host(node)->get_name()),
                     quote(survey_.profile_of_host.at(host(node)->get_name())));
  }

  Route route(NodeId from, NodeId to) const override { return route_between(*host(from), *host(to)); }

  Wiring wiring() const override { return wiring_.of(*this, storage_routes_); }
  void add_usual_route(const Wiring& /*wiring*/, Vertex from, Vertex to, std::vector<int>& links) const override {
    wiring_.add_route(from, to, links);
  }
  simgrid::s4u::Link* link(int number) const override { return wiring_.link(number); }
  Vertex vertex_of(const simgrid::s4u::Host& own) const override { return wiring_.vertex_of(own); }

  std::vector<std::string> link_names() const override {
    std::set<std::string> names;
    for (const simgrid::s4u::Link* link : engine_->get_all_links()) names.insert(two_way_name(*link));
    names.erase("__loopback__");
    return {names.begin(), names.end()};
  }

  std::string link_name(const simgrid::s4u::Link& link) const override { return two_way_name(link); }

  /// A torus only if the nodes are all of its hosts, in its own order.
  NetworkLayout known_layout() const override {
    const auto in_first_zone = [&](const simgrid::s4u::Host* node) { return zone_name(node) == zone_name(host(0)); };
    const auto zone = survey_.torus_of_cluster.find(zone_name(host(0)));
    if (zone == survey_.torus_of_cluster.end() || !std::ranges::all_of(hosts_.nodes, in_first_zone)) return {};
    const std::vector<int>& sizes = zone->second;
    return {std::reduce(sizes.begin(), sizes.end(), 1, std::multiplies()) == cluster().node_count()
                ? sizes
                : std::vector<int>()};
  }

  std::optional<Neighbours> physical_neighbours() const override {
    if (!survey_.torus_of_cluster.contains(zone_name(host(0)))) return neighbours_by_own_links();
    const std::vector<int> sizes = known_layout().torus;
    return sizes.empty() ? std::nullopt : std::optional(neighbours_in(*make_torus(sizes), cluster().node_count()));
  }

 private:
  static const std::string& zone_name(const simgrid::s4u::Host* node) { return node->get_englobing_zone()->get_name(); }

  /// The hosts of a <cluster> are routed by one rule, so on a large platform an even sample stands for them.
  void check_routes() const {
    const int stride = cluster().node_count() / kMostSampledHosts + 1;
    std::map<std::string, int> seen_in_cluster;
    std::vector<NodeId> samples;
    for (NodeId node = 0; node < cluster().node_count(); ++node) {
      const std::string& zone = zone_name(host(node));
      if (!survey_.torus_of_cluster.contains(zone) || seen_in_cluster[zone]++ % stride == 0) samples.push_back(node);
    }
    for (const NodeId from : samples) {
      for (const NodeId to : samples) {
        if (from != to) checked_route(*host(from), *host(to));
      }
    }
  }

  /// Two nodes are neighbours if their route is one link that no other pair has as its whole route. The network is
  /// direct if that connects all nodes.
  std::optional<Neighbours> neighbours_by_own_links() const {
    Neighbours neighbours(cluster().node_count());
    std::map<std::string, std::pair<NodeId, NodeId>> ends_of_link;
    std::vector<NodeId> reached{0};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const NodeId from = reached[next];
      for (NodeId to = 0; to < cluster().node_count(); ++to) {
        if (from == to) continue;
        const std::pair<NodeId, NodeId> ends = std::minmax(from, to);
        const auto links = links_between(host(ends.first), host(ends.second));
        if (links.size() != 1) continue;
        if (ends_of_link.emplace(two_way_name(*links[0]), ends).first->second != ends) return std::nullopt;
        neighbours[from].push_back(to);
        if (std::ranges::find(reached, to) == reached.end()) reached.push_back(to);
      }
    }
    return reached.size() == neighbours.size() ? std::optional(neighbours) : std::nullopt;
  }

  std::filesystem::path file_;
  XmlSurvey survey_;
  std::unique_ptr<simgrid::s4u::Engine> engine_;
  XmlHosts hosts_;
  XmlWiring wiring_;
  bool routes_checked_ = false;
  std::optional<bool> has_loopback_;
  std::set<std::pair<std::string, std::string>> checked_storages_;
  std::vector<std::pair<Vertex, Vertex>> storage_routes_;  ///< Those that were checked.
};

}  // namespace

std::unique_ptr<Platform> load_platform(const PlatformFile& described, const Settings& settings, PlatformUse use) {
  if (described.format != PlatformFile::Format::kXml) return make_platform(described, settings, use);
  const std::filesystem::path& file = described.path;
  for (const auto& [name, value] : settings.given()) {
    if (name.starts_with("platform.") && name != kMasterHost.name())
      throw InputError("{}: {} works on JSON platforms only; edit the XML", file.string(), name);
  }
  const auto master = settings.find(kMasterHost);
  const XmlSurvey survey = survey_xml(file, described.text);
  if (!survey.has_doctype) {
    throw InputError(
        R"({}:2: SimGrid needs the line <!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">; add it)",
        file.string());
  }
  if (const auto problem = rehearse([&] { const LoadedXml trial(file, use, master); })) {
    const bool is_lone_cluster = simgrid_version::kCrashesOnLoneTopology && survey.has_lone_topology &&
                                 problem->starts_with("Segmentation fault");
    throw InputError(
        "{}: {}", file.string(),
        is_lone_cluster ? "SimGrid 4.0 crashes on a <cluster> with a topology that stands alone; put a <zone> around it"
                        : *problem);
  }
  LoadedXml loaded(file, use, master);
  loaded.find_bandwidths();
  return std::make_unique<XmlPlatform>(file, survey, std::move(loaded), use);
}

}  // namespace egret
