#include "sim/workload/programs/library.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/core/error.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

/// Each task's parents. An edge counts when either of its ends states it.
std::vector<std::set<std::size_t>> read_task_parents(const std::vector<JsonField>& tasks,
                                                     const program::SubprogramNames& names) {
  std::vector<std::set<std::size_t>> parents(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const std::string& id = tasks[i].at("id").text();
    for (const JsonField& parent : tasks[i].items("parents")) parents[i].insert(names.find(parent.text(), parent, id));
    for (const JsonField& child : tasks[i].items("children")) parents[names.find(child.text(), child, id)].insert(i);
  }
  return parents;
}

void read_task_inputs(const JsonField& specification, const std::vector<JsonField>& tasks,
                      const program::SubprogramNames& names, program::Program& workflow) {
  std::map<std::string, double> sizes;
  for (const JsonField& file : specification.items("files")) {
    sizes[file.at("id").text()] = file.at("sizeInBytes").number(0, program::kMaxBytes);
  }
  std::map<std::string, std::set<std::size_t>> writers;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    for (const JsonField& file : tasks[i].items("outputFiles")) writers[file.text()].insert(i);
  }

  const auto parents = read_task_parents(tasks, names);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    std::map<std::size_t, double> bytes_from;
    std::set<std::string> read;
    for (const JsonField& file : tasks[i].items("inputFiles")) {
      if (!read.insert(file.text()).second) continue;
      for (const std::size_t writer : writers[file.text()]) {
        if (!parents[i].contains(writer)) continue;
        if (!sizes.contains(file.text()))
          file.fail(fmt::format("{} is not among the 'files'; add it there with its size", quote(file.text())));
        bytes_from[writer] += sizes[file.text()];
      }
    }
    for (const std::size_t parent : parents[i]) workflow.subprograms[i].inputs.push_back({parent, bytes_from[parent]});
  }
}

void read_task_runs(const JsonField& list, const program::SubprogramNames& names, program::Program& workflow) {
  for (const JsonField& run : list.items()) {
    program::Subprogram& task = workflow.subprograms[names.find(run.at("id").text(), run.at("id"))];
    if (task.cores) run.fail(fmt::format("the task {} has two entries here; keep one", quote(task.name)));
    const auto count = run.find("coreCount");  // The format allows a fraction.
    const int cores = count ? static_cast<int>(std::ceil(count->positive_number(program::kMaxCores))) : 1;
    task.cores = task.min_cores = task.max_cores = cores;
    task.parallel_share = cores > 1 ? 1 : 0;
    task.core_seconds = cores * run.at("runtimeInSeconds").number(0, program::kMaxTime);
    if (const auto memory = run.find("memoryInBytes")) task.memory = memory->number(0, program::kMaxBytes);
  }
  for (const program::Subprogram& task : workflow.subprograms) {
    if (!task.cores)
      list.fail(fmt::format("the task {} has no entry here; add its runtimeInSeconds", quote(task.name)));
  }
}

/// Reads a WfFormat 1.5 workflow. Each task is a rigid subprogram, and an edge carries the files that the parent writes
/// and the child reads.
program::Program read_wfformat(const JsonField& root, const std::string& name) {
  const auto specification = root.at("workflow").find("specification");
  if (!specification) root.at("workflow").fail("it has no 'specification'; convert the file to WfFormat 1.5");
  const JsonField list = specification->at("tasks");
  const std::vector<JsonField> tasks = list.items();
  program::Program workflow{.name = name};
  program::SubprogramNames names;
  for (const JsonField& task : tasks) workflow.subprograms.push_back({.name = names.add(task.at("id"))});
  read_task_inputs(*specification, tasks, names, workflow);
  program::check_graph(workflow, list);
  const auto execution = root.at("workflow").find("execution");
  if (!execution)
    root.at("workflow").fail("it has no 'execution', so no run times; add each task's runtimeInSeconds there");
  read_task_runs(execution->at("tasks"), names, workflow);
  return workflow;
}

}  // namespace

bool is_source(const std::filesystem::path& file) {
  return std::set<std::filesystem::path>{".c", ".cc", ".cpp", ".cxx", ".cu"}.contains(file.extension());
}

JsonField load_description(const std::filesystem::path& file) {
  return is_source(file) ? parse_json(describe_source(file), file.string()) : load_json(file);
}

bool is_wfformat(const JsonField& root) { return root.is_object() && root.find("workflow"); }

int wfformat_cores(const JsonField& root) {
  double cores = 0;  // The format allows fractions.
  for (const JsonField& machine : root.at("workflow").at("execution").items("machines")) {
    const auto cpu = machine.find("cpu");
    if (const auto count = cpu ? cpu->find("coreCount") : std::nullopt) cores += count->number(0, program::kMaxCores);
  }
  return static_cast<int>(std::min<double>(std::ceil(cores), program::kMaxCores));
}

program::Program read_any_program(const JsonField& root, const std::string& default_name) {
  return is_wfformat(root) ? read_wfformat(root, default_name) : program::read_program(root, default_name);
}

std::size_t DescriptionLibrary::add(const JsonField& reference) {
  if (!reference.is_text()) {
    descriptions_.push_back(read_any_program(reference, "program"));
    return descriptions_.size() - 1;
  }
  const auto [entry, is_new] = by_path_.emplace(reference.text(), descriptions_.size());
  if (is_new) {
    const std::filesystem::path file = folder_ / reference.text();
    if (std::error_code error; !std::filesystem::exists(file, error)) {
      reference.fail(fmt::format("there is no file {}; paths start at this file's folder", quote(reference.text())));
    }
    descriptions_.push_back(read_any_program(load_description(file), file.stem().string()));
  }
  return entry->second;
}

std::vector<std::filesystem::path> referenced_descriptions(const std::filesystem::path& file) {
  if (file.extension() != ".json") return {};
  const JsonField root = load_json(file);
  if (!root.is_object()) return {};
  std::set<std::filesystem::path> files;
  const auto note = [&](const JsonField& reference) {
    if (reference.is_text()) files.insert(file.parent_path() / reference.text());
  };
  for (const JsonField& entry : root.items("programs")) note(entry.at("description"));
  for (const char* key : {"executables", "users"}) {
    if (const auto map = root.find(key); map && map->is_object()) {
      for (const auto& [name, reference] : map->members()) note(reference);
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace egret
