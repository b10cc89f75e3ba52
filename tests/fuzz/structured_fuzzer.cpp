// The readers that need no SimGrid: JSON platforms, Batsim workloads, the survey of XML platforms and speed profiles.

#include "sim/platform/description.hpp"
#include "sim/workload/batsim/batsim.hpp"
#include "tests/fuzz/fuzz_support.hpp"

namespace egret {
namespace {

void fuzz_platform(const JsonField& root, const Settings& settings) {
  const PlatformDescription platform = describe_platform(root, "", settings);
  const Cluster cluster(platform.classes);
  const NodeId last = cluster.node_count() - 1;
  require(cluster.core_count() > last && last >= 0);
  if (last == 0 || last > 100'000) return;
  const VertexPath path = platform.network.topology->path(last / 3, last);
  require(path.front() == last / 3 && path.back() == last && std::ranges::min(path) >= 0);
  if (platform.network.links > 2000) return;
  double links = 0;
  platform.network.topology->for_each_link([&](Vertex low, Vertex high) { links += low < high ? 1 : kNever; });
  require(links <= platform.network.links);
}

void fuzz_batsim(const JsonField& root) {
  Workload workload = read_batsim(root, "input", {});
  time_parallel_work(workload, Cluster({NodeClass{.name = "node", .bandwidth = 1e9}}));
  require_sound(workload);
}

void fuzz_json(const std::string& text) {
  const JsonField document = parse_json(text, "input");
  Settings settings;
  if (text.size() % 3 == 0) settings.set("platform.nodes", std::to_string(text.size()));
  require_clean_end([&] { fuzz_platform(document, settings); });
  require_clean_end([&] { fuzz_batsim(document); });
}

}  // namespace
}  // namespace egret

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  // These keys would have the reader open whatever file the fuzzer names.
  if (text.find("_file") != std::string::npos) return -1;
  egret::require_clean_end([&] { egret::fuzz_json(text); });
  egret::require_clean_end([&] { egret::survey_xml("input", text); });
  egret::require_clean_end([&] { egret::require(!egret::parse_speed_profile(text, "input").steps.empty()); });
  return 0;
}
