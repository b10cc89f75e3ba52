#include "sim/platform/platform.hpp"

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/referenced_files.hpp"
#include "sim/platform/source.hpp"
#include "sim/platform/xml_survey.hpp"
#include "sim/slurm/configuration.hpp"

namespace egret {
namespace {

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
    for (const auto& [name, profile] : survey_xml(platform_file, text).profiles)
      files.push_back(platform_file.parent_path() / name);
    return files;
  }
  const JsonDocument document = JsonDocument::parse(text, platform_file.string());
  for (const JsonField& nodes : document.root().at("classes").items()) {
    if (const auto name = nodes.find("speed_file")) files.push_back(platform_file.parent_path() / name->text());
  }
  return files;
}

Platform Platform::load(const std::filesystem::path& file, const Settings& settings) {
  const auto [text, format] = read_platform_text(file);
  if (format == PlatformFormat::kSlurm) return Platform(describe_slurm_platform(text, file, settings));
  if (format == PlatformFormat::kJson) {
    const JsonDocument document = JsonDocument::parse(text, file.string());
    return Platform(describe_platform(document.root(), file.parent_path(), settings));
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
  return Platform(describe_platform(document.root(), {}, settings));
}

Platform::Platform(std::unique_ptr<PlatformSource> source) : source_(std::move(source)) {}
Platform::Platform(PlatformDescription description) : site_(std::move(description.site)) {
  source_ = make_described_platform(std::move(description));
}
Platform::Platform(Platform&& other) noexcept = default;
Platform::~Platform() = default;

Cluster& Platform::cluster() { return source_->cluster(); }
const Cluster& Platform::cluster() const { return source_->cluster(); }
std::string Platform::node_name(NodeId node) const { return source_->node_name(node); }
const BackgroundLoad* Platform::background_load(NodeId node) const { return source_->background_load(node); }
std::string Platform::network_summary() const { return source_->network_summary(); }

void Platform::build_network() { source_->build_network(); }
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

std::vector<std::string> Platform::route_links(NodeId from, NodeId to) const {
  return from == to ? std::vector<std::string>() : source_->route_links(from, to);
}

std::vector<std::string> Platform::link_names() const { return source_->link_names(); }

std::optional<std::vector<std::vector<NodeId>>> Platform::physical_neighbours() const {
  return source_->physical_neighbours();
}

}  // namespace egret
