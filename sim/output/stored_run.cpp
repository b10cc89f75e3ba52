#include "sim/output/stored_run.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/result_files.hpp"

namespace egret {
namespace {

constexpr int kNewestClusterFormat = 1;
constexpr std::int64_t kMostStoredNodes = 20'000'000;
constexpr std::int64_t kMostStoredCores = 1'000'000'000;

NodeClass read_stored_class(const JsonField& field, std::int64_t nodes_left, std::int64_t cores_left) {
  NodeClass nodes{.name = field.at("name").text()};
  nodes.count = static_cast<int>(field.at("count").integer(1, nodes_left));
  nodes.cores = static_cast<int>(field.at("cores").integer(1, cores_left / nodes.count));
  nodes.speed = field.at("speed").positive_number();
  if (const JsonField memory = field.at("memory"); !memory.is_null())
    nodes.memory = static_cast<Bytes>(memory.number(0, 0x1p62));
  nodes.accelerators = static_cast<int>(field.at("accelerators").integer(0, 1'000'000));
  if (const auto type = field.find("accelerator_type")) nodes.accelerator_type = type->text();
  nodes.weight = field.integer_or("weight", nodes.weight, 0);
  nodes.features = map_to_vector(field.items("features"), &JsonField::text);
  nodes.node_names = map_to_vector(field.items("node_names"), &JsonField::text);
  if (!nodes.node_names.empty() && std::ssize(nodes.node_names) != nodes.count) {
    field.at("node_names").fail("expected a name for each node; run the simulation again");
  }
  return nodes;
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

/// A cell of `allocated_resources`, split where a class ends. Nothing unless it names cores of the cluster.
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

bool run_wrote(const std::filesystem::path& folder, std::string_view file_name) {
  if (!exists(folder / file_name)) return false;
  if (!exists(folder / kManifestName)) return true;
  return std::ranges::count(load_json(folder / kManifestName).at("result_files").items(), file_name, &JsonField::text) >
         0;
}

Cluster read_stored_cluster(const std::filesystem::path& folder) {
  if (!exists(folder / "cluster.json")) {
    throw InputError("{}: no cluster.json here; name the folder of one run, such as DIR/easy of a comparison",
                     folder.string());
  }
  const JsonField root = load_json(folder / "cluster.json", kNewestClusterFormat);
  std::vector<NodeClass> classes;
  std::int64_t nodes_left = kMostStoredNodes;
  std::int64_t cores_left = kMostStoredCores;
  for (const JsonField& field : root.at("classes").items()) {
    const NodeClass& nodes = classes.emplace_back(read_stored_class(field, nodes_left, cores_left));
    nodes_left -= nodes.count;
    cores_left -= nodes.total_cores();
  }
  if (classes.empty() || classes.size() > Cluster::kMaxClasses)
    root.fail("the classes are damaged; run the simulation again");
  Cluster cluster(std::move(classes), root.flag("spread_jobs"));
  cluster.set_reference_speed(root.at("reference_speed").positive_number());
  if (const auto scales = root.find("scale_times"); scales && !scales->boolean()) cluster.stop_scaling_times();
  return cluster;
}

Occupation::Occupation(const std::filesystem::path& folder) : cluster_(read_stored_cluster(folder)) {
  names_ = cluster_.node_names();
  if (!run_wrote(folder, "jobs.csv")) {
    throw InputError("{}: it has no jobs.csv; run again without output.jobs=false", folder.string());
  }
  read_jobs(folder / "jobs.csv", /*were_lost=*/false);
  if (run_wrote(folder, "attempts.csv")) read_jobs(folder / "attempts.csv", /*were_lost=*/true);
  link_sizes();
  if (run_wrote(folder, "node_failures.csv")) read_failures(folder / "node_failures.csv");
}

void Occupation::read_jobs(const std::filesystem::path& file, bool were_lost) {
  const CsvTable table(file);
  const std::size_t name = table.column("job_id");
  const std::size_t size = table.column("requested_number_of_resources");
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
    jobs_.push_back({table.number(row, submit), table.number(row, start), table.number(row, finish), std::move(*cores),
                     were_lost, std::string(table.text(row, name)),
                     static_cast<int>(std::clamp(table.number(row, size), 0.0, 1e9))});
    first_submission_ = std::min(first_submission_, jobs_.back().submit);
    last_finish_ = std::max(last_finish_, jobs_.back().finish);
  }
}

void Occupation::link_sizes() {
  std::map<std::pair<std::string_view, Seconds>, int> ended;
  for (const PastJob& job : jobs_) {
    if (job.was_lost) ended[{job.name, job.finish}] = job.size;
  }
  for (PastJob& job : jobs_) {
    const auto before = ended.find({job.name, job.start});
    if (before != ended.end() && before->second != job.size) job.size_before = before->second;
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
    if (!job.was_lost && job.submit <= time && time < job.start) ++snapshot.waiting;
    if (time < job.start || job.finish <= time) continue;
    ++snapshot.running;
    if (job.size_before > 0) snapshot.resizes.push_back({job.start, job.name, job.size_before, job.size});
    if (job.was_lost) --snapshot.waiting;  // Its last attempt is still to start.
    cluster_.for_each_node(job.cores, [&](NodeId node, int cores) { snapshot.nodes[node].busy_cores += cores; });
  }
  std::ranges::stable_sort(snapshot.resizes, std::greater(), &Resize::time);
  for (const Downtime& down : downtimes_) {
    if (down.from <= time && time < down.until) snapshot.nodes[down.node].is_down = true;
  }
  return snapshot;
}

std::vector<NodeId> Occupation::select(std::string_view list) const {
  const std::vector<std::string_view> words = split_cells(list, ',');
  std::vector<NodeId> chosen;
  std::vector<bool> is_chosen(names_.size());
  for (const std::string_view word : words) {
    const auto [begin, end] = nodes_named(std::string(word));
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
