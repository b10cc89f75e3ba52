#include "sim/platform/platform.hpp"

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/source.hpp"

namespace egret {

Platform Platform::load(const std::filesystem::path& file, const Settings& settings) {
  constexpr std::size_t kMaxPlatformBytes = std::size_t{1} << 28;
  const std::string text = read_file(file, kMaxPlatformBytes);
  const std::size_t first = text.find_first_not_of("\xef\xbb\xbf \t\r\n");
  if (first == std::string::npos) throw InputError("{}: the file is empty; describe a platform in it", file.string());
  if (text[first] != '<') {
    const JsonDocument document = JsonDocument::parse(text, file.string());
    return Platform(make_described_platform(describe_platform(document.root(), file.parent_path(), settings)));
  }
  for (const auto& [name, value] : settings.given()) {
    if (name.starts_with("platform."))
      throw InputError("{}: {} works on JSON platforms only; edit the XML", file.string(), name);
  }
  return Platform(load_xml_platform(file, text));
}

Platform Platform::identical(int processors, const Settings& settings) {
  if (processors > kMaxNodes) {
    throw InputError(
        "the log's machine has {} processors, past the limit of {} nodes; give multicore ones with --platform",
        processors, kMaxNodes);
  }
  const JsonDocument document =
      JsonDocument::parse(fmt::format(R"({{"classes": [{{"count": {}}}]}})", processors), "the default platform");
  return Platform(make_described_platform(describe_platform(document.root(), {}, settings)));
}

Platform::Platform(std::unique_ptr<PlatformSource> source) : source_(std::move(source)) {}
Platform::Platform(Platform&& other) noexcept = default;
Platform::~Platform() = default;

Cluster& Platform::cluster() { return source_->cluster(); }
const Cluster& Platform::cluster() const { return source_->cluster(); }
std::string Platform::node_name(NodeId node) const { return source_->node_name(node); }
const BackgroundLoad* Platform::background_load(NodeId node) const { return source_->background_load(node); }
std::string Platform::network_summary() const { return source_->network_summary(); }

void Platform::build_network() { source_->build_network(); }
simgrid::s4u::Host* Platform::host(NodeId node) const { return source_->host(node); }
simgrid::s4u::Host* Platform::scheduler_host() { return source_->scheduler_host(); }
simgrid::s4u::Engine& Platform::engine() { return source_->engine(); }

void Platform::prepare_routes() { source_->prepare_routes(); }

Route Platform::route(NodeId from, NodeId to) const {
  return from == to ? Route{.bandwidth = std::numeric_limits<double>::infinity()} : source_->route(from, to);
}

std::vector<std::string> Platform::route_links(NodeId from, NodeId to) const {
  return from == to ? std::vector<std::string>() : source_->route_links(from, to);
}

std::vector<std::string> Platform::link_names() const { return source_->link_names(); }

std::optional<std::vector<std::vector<NodeId>>> Platform::physical_neighbours() const {
  return source_->physical_neighbours();
}

}  // namespace egret
