#include "sim/platform/platform.hpp"

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/described_platform.hpp"
#include "sim/platform/xml_survey.hpp"
#include "sim/slurm/configuration.hpp"

namespace egret {

Platform::Platform(Cluster cluster, PlatformSite site, PlatformUse use)
    : cluster_(std::move(cluster)), site_(std::move(site)), runs_tasks_(use.runs_tasks) {
  if (use.fills_in_order) cluster_.fill_in_order();
  if (use.is_for_batsim) cluster_.stop_scaling_times();
}

bool Platform::route_crosses(NodeId from, NodeId to, const std::set<std::string>& links) const {
  return std::ranges::any_of(route_links(from, to), [&](const std::string& link) { return links.contains(link); });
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
  const JsonDocument document = JsonDocument::parse(text, path.string());
  for (const JsonField& nodes : document.root().at("classes").items()) {
    if (const auto name = nodes.find("speed_file")) files.push_back(path.parent_path() / name->text());
  }
  return files;
}

std::unique_ptr<Platform> make_platform(const PlatformFile& file, const Settings& settings, PlatformUse use) {
  if (file.format == PlatformFile::Format::kSlurm)
    return std::make_unique<DescribedPlatform>(describe_slurm_platform(file.text, file.path, settings), use);
  const JsonDocument document = JsonDocument::parse(file.text, file.path.string());
  return std::make_unique<DescribedPlatform>(describe_platform(document.root(), file.path.parent_path(), settings),
                                             use);
}

}  // namespace egret
