#include "sim/platform/platform.hpp"

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/described_platform.hpp"
#include "sim/platform/description.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/text/quantity.hpp"

namespace egret {

DescribedPlatform::DescribedPlatform(PlatformDescription description, PlatformUse use)
    : Platform(Cluster(std::move(description.classes), description.spreads_jobs), std::move(description.site), use),
      background_loads_(std::move(description.background_loads)),
      network_(std::move(description.network)) {}

const BackgroundLoad* DescribedPlatform::background_load(NodeId node) const {
  const std::optional<BackgroundLoad>& load = background_loads_[cluster().class_of_node(node)];
  return load ? &*load : nullptr;
}

bool DescribedPlatform::has_background_load() const {
  return std::ranges::any_of(background_loads_, [](const auto& load) { return load.has_value(); });
}

std::string DescribedPlatform::network_summary() const {
  return fmt::format("{}, {}, {} a link", network_.topology->summary(),
                     quantity_text(network_.bandwidth, Quantity::kBandwidth),
                     quantity_text(network_.latency, Quantity::kTime));
}

std::vector<std::string> DescribedPlatform::link_names() const {
  check_link_count();
  std::vector<std::string> names;
  network_.topology->for_each_link([&](Vertex low, Vertex high) { names.push_back(link_name(low, high)); });
  return names;
}

Route DescribedPlatform::route(NodeId from, NodeId to) const {
  if (from == to) return {};
  const VertexPath path = network_.topology->path(from, to);
  Route found{.hops = static_cast<int>(path.size()) - 1};
  found.latency = network_.latency * found.hops;
  for (int i = 0; i < found.hops; ++i)
    found.bandwidth = std::min(found.bandwidth, bandwidth_between(path[i], path[i + 1]));
  return found;
}

Wiring DescribedPlatform::wiring() const {
  check_link_count();
  Wiring found{{}, std::vector<std::vector<Wiring::Arc>>(cluster().node_count())};
  network_.topology->for_each_link([&](Vertex low, Vertex high) {
    Wiring::Link link{static_cast<int>(found.links.size() / 2), network_.latency, bandwidth_between(low, high)};
    if (is_node(high)) link.nodes = {low, high};
    if (high >= std::ssize(found.arcs)) found.arcs.resize(high + 1);
    for (const auto& [from, to] : {std::pair(low, high), {high, low}}) {
      found.arcs[from].push_back({to, static_cast<int>(found.links.size())});
      found.links.push_back(link);
    }
  });
  for (std::vector<Wiring::Arc>& arcs : found.arcs) std::ranges::sort(arcs, {}, &Wiring::Arc::to);
  return found;
}

void DescribedPlatform::add_usual_route(const Wiring& wiring, Vertex from, Vertex to, std::vector<int>& links) const {
  const VertexPath path = network_.topology->path(from, to);
  for (std::size_t i = 1; i < path.size(); ++i)
    links.push_back(std::ranges::lower_bound(wiring.arcs[path[i - 1]], path[i], {}, &Wiring::Arc::to)->link);
}

std::optional<std::vector<std::vector<NodeId>>> DescribedPlatform::physical_neighbours() const {
  if (network_.topology->has_switches()) return std::nullopt;
  return neighbours_in(*network_.topology, cluster().node_count());
}

void DescribedPlatform::check_link_count() const {
  constexpr double kMaxSimulatedLinks = 5e6;
  if (network_.links <= kMaxSimulatedLinks) return;
  throw InputError("the platform has {:.0f} links, past the limit of {:.0f} for a simulated network; make it smaller",
                   network_.links, kMaxSimulatedLinks);
}

double DescribedPlatform::bandwidth_between(Vertex one, Vertex other) const {
  const auto own = [&](NodeId node) { return cluster().classes()[cluster().class_of_node(node)].bandwidth; };
  const auto [low, high] = std::minmax(one, other);
  if (!is_node(low)) return network_.bandwidth;
  return is_node(high) ? std::min(own(low), own(high)) : own(low);
}

std::string DescribedPlatform::link_name(Vertex one, Vertex other) const {
  const auto name = [this](Vertex vertex) {
    return is_node(vertex) ? cluster().node_name(vertex) : fmt::format("switch-{}", vertex - cluster().node_count());
  };
  return name(std::min(one, other)) + ":" + name(std::max(one, other));
}

Platform::Platform(Cluster cluster, PlatformSite site, PlatformUse use)
    : cluster_(std::move(cluster)), site_(std::move(site)), runs_tasks_(use.runs_tasks) {
  if (use.fills_in_order) cluster_.fill_in_order();
  if (use.is_for_batsim) cluster_.stop_scaling_times();
}

NetworkLayout Platform::layout() const {
  NetworkLayout layout = known_layout();
  if (!layout.torus.empty() || !layout.gaps.empty()) return layout;
  for (NodeId node = 0; node < cluster_.node_count(); ++node)
    layout.gaps.push_back(route(std::max(node - 1, 0), node).hops);
  return layout;
}

PlatformFile PlatformFile::read(const std::filesystem::path& path) {
  constexpr std::size_t kMaxPlatformBytes = std::size_t{1} << 28;
  PlatformFile file{path, read_file(path, kMaxPlatformBytes)};
  const std::size_t first = file.text.find_first_not_of("\xef\xbb\xbf \t\r\n");
  if (first == std::string::npos) throw InputError("{}: the file is empty; describe a platform in it", path.string());
  if (file.text[first] == '<') {
    file.format = Format::kXml;
  } else if (file.text[first] != '{' && slurm::is_configuration(file.text)) {
    file.format = Format::kSlurm;
  }
  return file;
}

PlatformFile PlatformFile::identical(int processors) {
  if (processors > kMaxNodes) {
    throw InputError(
        "the log's machine has {} processors, past the limit of {} nodes; give multicore ones with --platform",
        processors, kMaxNodes);
  }
  return {"the default platform", fmt::format(R"({{"classes": [{{"count": {}}}]}})", processors)};
}

std::vector<std::filesystem::path> PlatformFile::referenced_files() const {
  if (format == Format::kSlurm) return slurm::included_files(text, path);
  std::vector<std::filesystem::path> files;
  if (format == Format::kXml) {
    const XmlSurvey survey = survey_xml(path, text);
    for (const auto& [name, profile] : survey.profiles) files.push_back(path.parent_path() / name);
    for (const std::string& name : survey.link_profiles) {
      // SimGrid also looks in the working folder.
      if (const auto file = path.parent_path() / name; exists(file)) files.push_back(file);
    }
    return files;
  }
  for (const JsonField& nodes : parse_json(text, path.string()).at("classes").items()) {
    if (const auto name = nodes.find("speed_file")) files.push_back(path.parent_path() / name->text());
  }
  return files;
}

std::unique_ptr<Platform> make_platform(const PlatformFile& file, const Settings& settings, PlatformUse use) {
  if (file.format == PlatformFile::Format::kSlurm)
    return std::make_unique<DescribedPlatform>(describe_slurm_platform(file.text, file.path, settings), use);
  return std::make_unique<DescribedPlatform>(
      describe_platform(parse_json(file.text, file.path.string()), file.path.parent_path(), settings), use);
}

}  // namespace egret
