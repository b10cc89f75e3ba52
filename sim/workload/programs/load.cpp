#include "sim/workload/programs/load.hpp"

#include <algorithm>
#include <set>

#include "models/core/error.hpp"
#include "models/program/characteristics.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/programs/library.hpp"

namespace egret {
namespace {

constexpr int kProgramListVersion = 1;

struct ListedProgram {
  std::string name;
  std::optional<std::string> user{};
  Job job{};
};

std::vector<ListedProgram> read_program_list(const JsonField& root, DescriptionLibrary& library) {
  root.expect_format(kProgramListVersion, {"programs"});
  std::vector<ListedProgram> listed;
  std::set<std::string> names;
  for (const JsonField& entry : root.at("programs").items()) {
    entry.allow_keys({"name", "description", "submit", "user", "priority"});
    const std::size_t description = library.add(entry.at("description"));
    ListedProgram next{
        entry.text_or("name", fmt::format("{}-{}", library.descriptions()[description].name, listed.size() + 1))};
    if (!names.insert(next.name).second) entry.fail(fmt::format("{} names two programs; rename one", quote(next.name)));
    next.job.line = static_cast<std::uint32_t>(listed.size() + 1);
    next.job.request.executable = static_cast<NameId>(description);
    if (const auto submit = entry.find("submit")) next.job.request.submit = submit->number(0, program::kMaxTime);
    next.job.request.priority = static_cast<float>(entry.number_or("priority", 1, 1e-6, 1e6));
    if (const auto user = entry.find("user")) next.user = user->text();
    listed.push_back(std::move(next));
  }
  if (listed.empty()) root.at("programs").fail("the list is empty; add a program");
  std::ranges::stable_sort(listed, {}, [](const ListedProgram& entry) { return entry.job.request.submit; });
  return listed;
}

/// The cores that the fullest tier asks for.
int widest_tier_cores(const program::Program& description) {
  std::int64_t widest = 1;
  for (const auto& tier : program::tiered_form(description).tiers) {
    std::int64_t cores = 0;
    for (const std::size_t i : tier)
      cores += description.subprograms[i].cores.value_or(description.subprograms[i].min_cores);
    widest = std::max(widest, cores);
  }
  return static_cast<int>(std::min<std::int64_t>(widest, program::kMaxCores));
}

int default_processors(const JsonField& root, const std::vector<program::Program>& descriptions) {
  int processors = is_wfformat(root) ? wfformat_cores(root) : 0;
  const bool is_recorded = processors > 0;
  for (const program::Program& description : descriptions) {
    if (!is_recorded) processors = std::max(processors, widest_tier_cores(description));
    for (const auto& subprogram : description.subprograms) processors = std::max(processors, subprogram.min_cores);
  }
  return processors;
}

Workload read_listed_programs(const JsonField& root, const std::filesystem::path& file) {
  Workload workload;
  workload.name = file.stem().string();
  DescriptionLibrary library(file);
  std::vector<ListedProgram> listed;
  if (root.find("programs")) {
    listed = read_program_list(root, library);
  } else {
    library.descriptions().push_back(read_any_program(root, workload.name));
    listed.push_back({.name = library.descriptions().front().name, .job = {.request = {.executable = 0}, .line = 1}});
  }

  NameIndex users;
  for (auto& [name, user, job] : listed) {
    job.request.id = workload.job_names.add(name);
    if (user) job.request.user = users.intern(*user, workload.users);
    workload.jobs.push_back(job);
  }
  for (const program::Program& description : library.descriptions()) workload.executables.add(description.name);
  workload.processors = default_processors(root, library.descriptions());
  workload.programs = std::make_shared<ProgramSet>(ProgramSet{std::move(library.descriptions())});
  return workload;
}

ProgramRecipe read_program_recipe(const JsonField& root) {
  constexpr int kMostDrawnPrograms = 100'000;
  root.expect_format(kProgramListVersion, {"random_programs"});
  const JsonField recipe = root.at("random_programs");
  recipe.allow_keys({"count", "mean_gap"});
  return {static_cast<int>(recipe.at("count").integer(1, kMostDrawnPrograms)), recipe.at("mean_gap").number(0, 1e6)};
}

/// Leaves the workload's name, format and notices as they are.
void draw_programs(Workload& workload, ProgramRecipe recipe, std::uint64_t seed) {
  Workload drawn =
      read_listed_programs(parse_json(generate_programs(recipe.count, recipe.mean_gap, seed), workload.name), {});
  workload.jobs = std::move(drawn.jobs);
  workload.job_names = std::move(drawn.job_names);
  workload.executables = std::move(drawn.executables);
  workload.processors = drawn.processors;
  workload.programs = std::make_shared<ProgramSet>(ProgramSet{drawn.programs->descriptions, recipe});
}

}  // namespace

bool describes_programs(const JsonField& root) {
  return root.is_object() &&
         (root.find("programs") || root.find("random_programs") || root.find("subprograms") || is_wfformat(root));
}

Workload read_programs(const JsonField& root, const std::filesystem::path& file) {
  if (!root.find("random_programs")) return read_listed_programs(root, file);
  Workload workload;
  workload.name = file.stem().string();
  draw_programs(workload, read_program_recipe(root), 1);
  return workload;
}

void size_programs(Workload& workload, const Cluster& cluster, std::uint64_t seed) {
  if (!workload.programs) return;
  if (workload.programs->recipe && seed != 1) draw_programs(workload, *workload.programs->recipe, seed);
  for (Job& job : workload.jobs) {
    double flops = 0;
    for (const auto& subprogram : workload.programs->descriptions[*job.request.executable].subprograms) {
      flops += subprogram.flops(cluster.reference_speed());
    }
    job.run_time = flops / cluster.reference_speed();
    job.request.limit = std::max(job.run_time, 1.0);
  }
}

}  // namespace egret
