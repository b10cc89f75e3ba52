#include "sim/output/occupation.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <optional>

#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/output/csv.hpp"

namespace egret {
namespace {

constexpr int kNewestClusterFormat = 1;
constexpr std::int64_t kMostMonitoredNodes = 10'000'000;
constexpr std::int64_t kMostMonitoredCores = 1'000'000'000;

Cluster read_result_cluster(const std::filesystem::path& folder, std::vector<std::string>& names) {
  if (!exists(folder / "cluster.json")) {
    throw InputError("{}: no cluster.json here; name the folder of one run, such as DIR/easy of a comparison",
                     folder.string());
  }
  const JsonDocument document = JsonDocument::load(folder / "cluster.json");
  document.root().format_version(kNewestClusterFormat);
  std::vector<NodeClass> classes;
  std::int64_t cores_left = kMostMonitoredCores;
  for (const JsonField& field : document.root().at("classes").items()) {
    NodeClass& nodes = classes.emplace_back(NodeClass{.name = field.at("name").text()});
    nodes.count = static_cast<int>(field.at("count").integer(1, kMostMonitoredNodes - std::ssize(names)));
    nodes.cores = static_cast<int>(field.at("cores").integer(1, cores_left / nodes.count));
    cores_left -= nodes.total_cores();
    const auto listed = field.find("node_names");
    const std::vector<JsonField> own_names = listed ? listed->items() : std::vector<JsonField>();
    for (int index = 0; index < nodes.count; ++index) {
      names.push_back(index < std::ssize(own_names) ? own_names[index].text()
                                                    : fmt::format("{}-{}", nodes.name, index));
    }
  }
  if (classes.empty()) document.root().at("classes").fail("no node class; run the simulation again");
  return Cluster(std::move(classes));
}

/// "7" or "3-9", as the half-open range [3, 10), if it lies below `limit`.
std::optional<std::pair<int, int>> parse_number_range(std::string_view text, int limit) {
  const char* const end = text.data() + text.size();
  int first = 0;
  auto parsed = std::from_chars(text.data(), text.data() + text.size(), first);
  int last = first;
  if (parsed.ec == std::errc() && parsed.ptr != end && *parsed.ptr == '-')
    parsed = std::from_chars(parsed.ptr + 1, end, last);
  if (parsed.ec != std::errc() || parsed.ptr != end || first < 0 || last < first || last >= limit) return std::nullopt;
  return std::pair(first, last + 1);
}

std::optional<CoreSet> parse_allocation(std::string_view text, const Cluster& cluster) {
  CoreSet cores;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(' ', begin), text.size());
    const auto range = parse_number_range(text.substr(begin, end - begin), cluster.core_count());
    if (!range) return std::nullopt;
    for (CoreId core = range->first; core < range->second; core = cores.back().end) {
      cores.push_back({core, std::min(range->second, cluster.class_cores(cluster.class_of_core(core)).end)});
    }
  }
  return cores;
}

}  // namespace

Occupation::Occupation(const std::filesystem::path& folder) : cluster_(read_result_cluster(folder, names_)) {
  if (!exists(folder / "jobs.csv")) {
    throw InputError("{}: it has no jobs.csv; run again without output.jobs=false", folder.string());
  }
  read_jobs(folder / "jobs.csv");
  if (exists(folder / "node_failures.csv")) read_failures(folder / "node_failures.csv");
}

void Occupation::read_jobs(const std::filesystem::path& file) {
  const CsvTable table(file);
  const std::size_t submit = table.column("submission_time");
  const std::size_t start = table.column("starting_time");
  const std::size_t finish = table.column("finish_time");
  const std::size_t allocation = table.column("allocated_resources");
  if (table.row_count() == 0) throw InputError("{}: no job ran, so there is nothing to show", file.string());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    auto cores = parse_allocation(table.text(row, allocation), cluster_);
    if (!cores) {
      throw InputError("{}:{}: {} are not cores of this cluster; run the simulation again", file.string(), row + 2,
                       quote(table.text(row, allocation)));
    }
    jobs_.push_back(
        {table.number(row, submit), table.number(row, start), table.number(row, finish), std::move(*cores)});
    first_submission_ = std::min(first_submission_, jobs_.back().submit);
    last_finish_ = std::max(last_finish_, jobs_.back().finish);
  }
}

void Occupation::read_failures(const std::filesystem::path& file) {
  const CsvTable table(file);
  const std::size_t until = table.column("until");
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto node = parse_number_range(table.text(row, table.column("node")), cluster_.node_count());
    if (!node) throw InputError("{}:{}: not a node of this cluster; run the simulation again", file.string(), row + 2);
    downtimes_.push_back({node->first, table.number(row, table.column("from")),
                          table.text(row, until).empty() ? kNever : table.number(row, until)});
  }
}

Occupation::Snapshot Occupation::at(Seconds time) const {
  Snapshot snapshot{.time = time, .nodes = std::vector<NodeState>(names_.size())};
  for (const PastJob& job : jobs_) {
    if (job.submit <= time && time < job.start) ++snapshot.waiting;
    if (time < job.start || job.finish <= time) continue;
    ++snapshot.running;
    cluster_.for_each_node(job.cores, [&](NodeId node, int cores) { snapshot.nodes[node].busy_cores += cores; });
  }
  for (const Downtime& down : downtimes_) {
    if (down.from <= time && time < down.until) snapshot.nodes[down.node].is_down = true;
  }
  return snapshot;
}

std::vector<NodeId> Occupation::select(std::string_view list) const {
  std::vector<std::string> words;
  boost::split(words, list, boost::is_any_of(","));
  std::vector<NodeId> chosen;
  std::vector<bool> is_chosen(names_.size());
  for (const std::string& word : words) {
    const auto [begin, end] = nodes_named(boost::trim_copy(word));
    for (NodeId node = begin; node < end; ++node) {
      if (!is_chosen[node]) chosen.push_back(node);
      is_chosen[node] = true;
    }
  }
  return chosen;
}

std::pair<NodeId, NodeId> Occupation::nodes_named(const std::string& word) const {
  if (const auto range = parse_number_range(word, cluster_.node_count())) return *range;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (cluster_.classes()[id].name == word) return {cluster_.first_node(id), cluster_.first_node(id + 1)};
  }
  const auto node = static_cast<NodeId>(std::ranges::find(names_, word) - names_.begin());
  if (node < cluster_.node_count()) return {node, node + 1};
  throw InputError("--nodes: no node or class is {}; give numbers within 0-{}, a name such as {} or a class such as {}",
                   quote(word), cluster_.node_count() - 1, quote(names_.front()),
                   quote(cluster_.classes().front().name));
}

}  // namespace egret
