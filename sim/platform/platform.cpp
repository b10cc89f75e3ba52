#include "sim/platform/platform.hpp"

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/referenced_files.hpp"
#include "sim/platform/source.hpp"
#include "sim/platform/xml_survey.hpp"
#include "sim/slurm/configuration.hpp"

namespace egret {
namespace {

const Parameter<std::string> kMasterHost(
    {.name = "platform.master",
     .help = "The host that does not compute. Unset: the one whose role is master, else master_host.",
     .used_by = "on an XML platform"});

enum class PlatformFormat { kJson, kXml, kSlurm };

struct PlatformText {
  std::string text;
  PlatformFormat format;
};

PlatformText read_platform_text(const std::filesystem::path& file) {
  constexpr std::size_t kMaxPlatformBytes = std::size_t{1} << 28;
  std::string text = read_file(file, kMaxPlatformBytes);
  const std::size_t first = text.find_first_not_of("\xef\xbb\xbf \t\r\n");
  if (first == std::string::npos) throw InputError("{}: the file is empty; describe a platform in it", file.string());
  if (text[first] == '<') return {std::move(text), PlatformFormat::kXml};
  const bool is_slurm = text[first] != '{' && slurm::is_configuration(text);
  return {std::move(text), is_slurm ? PlatformFormat::kSlurm : PlatformFormat::kJson};
}

}  // namespace

std::vector<std::filesystem::path> referenced_profiles(const std::filesystem::path& platform_file) {
  const auto [text, format] = read_platform_text(platform_file);
  if (format == PlatformFormat::kSlurm) return slurm::included_files(text, platform_file);
  std::vector<std::filesystem::path> files;
  if (format == PlatformFormat::kXml) {
    const XmlSurvey survey = survey_xml(platform_file, text);
    for (const auto& [name, profile] : survey.profiles) files.push_back(platform_file.parent_path() / name);
    for (const std::string& name : survey.link_profiles) {
      // SimGrid also looks in the working folder.
      if (const auto file = platform_file.parent_path() / name; exists(file)) files.push_back(file);
    }
    return files;
  }
  const JsonDocument document = JsonDocument::parse(text, platform_file.string());
  for (const JsonField& nodes : document.root().at("classes").items()) {
    if (const auto name = nodes.find("speed_file")) files.push_back(platform_file.parent_path() / name->text());
  }
  return files;
}

Platform Platform::load(const std::filesystem::path& file, const Settings& settings, PlatformUse use) {
  const auto [text, format] = read_platform_text(file);
  if (format == PlatformFormat::kSlurm) return described(describe_slurm_platform(text, file, settings), use);
  if (format == PlatformFormat::kJson) {
    const JsonDocument document = JsonDocument::parse(text, file.string());
    return described(describe_platform(document.root(), file.parent_path(), settings), use);
  }
  for (const auto& [name, value] : settings.given()) {
    if (name.starts_with("platform.") && name != kMasterHost.name())
      throw InputError("{}: {} works on JSON platforms only; edit the XML", file.string(), name);
  }
  return {load_xml_platform(file, text, use, settings.find(kMasterHost)), {}, use};
}

Platform Platform::identical(int processors, const Settings& settings, PlatformUse use) {
  if (processors > kMaxNodes) {
    throw InputError(
        "the log's machine has {} processors, past the limit of {} nodes; give multicore ones with --platform",
        processors, kMaxNodes);
  }
  const JsonDocument document =
      JsonDocument::parse(fmt::format(R"({{"classes": [{{"count": {}}}]}})", processors), "the default platform");
  return described(describe_platform(document.root(), {}, settings), use);
}

Platform::Platform(std::unique_ptr<PlatformSource> source, PlatformSite site, PlatformUse use)
    : source_(std::move(source)), site_(std::move(site)), runs_tasks_(use.runs_tasks) {
  if (use.fills_in_order) cluster().fill_in_order();
  if (use.is_for_batsim) cluster().stop_scaling_times();
}

Platform Platform::described(PlatformDescription description, PlatformUse use) {
  PlatformSite site = std::move(description.site);
  return {make_described_platform(std::move(description), use), std::move(site), use};
}

Platform::Platform(Platform&& other) noexcept = default;
Platform::~Platform() = default;

Cluster& Platform::cluster() { return source_->cluster(); }
const Cluster& Platform::cluster() const { return source_->cluster(); }
std::string Platform::node_name(NodeId node) const { return source_->node_name(node); }
const BackgroundLoad* Platform::background_load(NodeId node) const { return source_->background_load(node); }
std::string Platform::network_summary() const { return source_->network_summary(); }

void Platform::build_network() { source_->build_network(); }
void Platform::build_hosts() { source_->build_hosts(); }
bool Platform::has_loopback() { return source_->has_loopback(); }
bool Platform::has_background_load() const { return source_->has_background_load(); }
void Platform::check_storage(const std::string& name, const std::string& other) { source_->check_storage(name, other); }
simgrid::s4u::Host* Platform::storage(const std::string& name) const { return source_->storage(name); }
std::string Platform::link_name(const simgrid::s4u::Link& link) const { return source_->link_name(link); }

NetworkLayout Platform::layout() const {
  NetworkLayout layout = source_->layout();
  if (!layout.torus.empty() || !layout.gaps.empty()) return layout;
  for (NodeId node = 0; node < cluster().node_count(); ++node)
    layout.gaps.push_back(route(std::max(node - 1, 0), node).hops);
  return layout;
}

void Platform::check_computation(NodeId node, Seconds from, Seconds to) const {
  source_->check_computation(node, from, to);
}
simgrid::s4u::Host* Platform::host(NodeId node) const { return source_->host(node); }
simgrid::s4u::Host* Platform::scheduler_host() { return source_->scheduler_host(); }
simgrid::s4u::Engine& Platform::engine() { return source_->engine(); }

void Platform::prepare_routes() { source_->prepare_routes(); }

Route Platform::route(NodeId from, NodeId to) const {
  return from == to ? Route{.bandwidth = std::numeric_limits<double>::infinity()} : source_->route(from, to);
}

Seconds Platform::latency(NodeId from, NodeId to) const { return from == to ? 0 : source_->latency(from, to); }

std::vector<std::string> Platform::route_links(NodeId from, NodeId to) const {
  return from == to ? std::vector<std::string>() : source_->route_links(from, to);
}

bool Platform::route_crosses(NodeId from, NodeId to, const std::set<std::string>& links) const {
  return std::ranges::any_of(route_links(from, to), [&](const std::string& link) { return links.contains(link); });
}

std::vector<std::string> Platform::link_names() const { return source_->link_names(); }

std::optional<std::vector<std::vector<NodeId>>> Platform::physical_neighbours() const {
  return source_->physical_neighbours();
}

}  // namespace egret
