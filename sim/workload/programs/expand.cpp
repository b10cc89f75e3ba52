#include <algorithm>
#include <map>
#include <utility>

#include "models/core/error.hpp"
#include "sim/workload/programs/library.hpp"
#include "sim/workload/programs/load.hpp"

namespace egret {
namespace {

const Parameter<std::string> kProgramMap(
    {.name = "workload.programs",
     .help = "A map from a log's executables and users to program descriptions. Each "
             "job that it matches runs as that program.",
     .is_file = true});

constexpr int kProgramMapVersion = 1;
constexpr std::size_t kMaxSubprogramJobs = 20'000'000;

/// A description for each job, executable or user.
using DescriptionIndices = std::vector<std::optional<std::size_t>>;

DescriptionIndices match_logged_names(const JsonField& root, const std::string& key, const NameTable& names,
                                      DescriptionLibrary& library, std::vector<std::string>& notices) {
  DescriptionIndices matches(names.size());

  std::map<std::string_view, NameId> ids;
  for (NameId id = 0; id < names.size(); ++id) ids.emplace(names[id], id);
  for (const auto& [name, reference] : root.members(key)) {
    const std::size_t description = library.add(reference);
    if (const auto id = ids.find(name); id != ids.end()) {
      matches[id->second] = description;
    } else {
      notices.push_back(fmt::format("workload.programs names {}, which is not among the log's {}", quote(name), key));
    }
  }
  return matches;
}

/// The executable decides, else the user.
DescriptionIndices match_logged_jobs(Workload& workload, const std::string& file, ProgramSet& programs) {
  const JsonField root = load_json(file, kProgramMapVersion, {"executables", "users"});
  DescriptionLibrary library(file);
  const auto by_executable = match_logged_names(root, "executables", workload.executables, library, workload.notices);
  const auto by_user = match_logged_names(root, "users", workload.users, library, workload.notices);
  programs.descriptions = std::move(library.descriptions());

  DescriptionIndices matches;
  for (const Job& job : workload.jobs) {
    const auto match = job.request.executable ? by_executable[*job.request.executable] : std::nullopt;
    matches.push_back(match || !job.request.user ? match : by_user[*job.request.user]);
  }
  if (std::ranges::none_of(matches, &std::optional<std::size_t>::has_value)) {
    root.fail("it matches no job; spell the executables and users as the log does");
  }
  return matches;
}

/// Builds the jobs of a workload anew.
class ProgramExpansion {
 public:
  ProgramExpansion(Workload& workload, ProgramSet& programs, double reference_speed)
      : workload_(workload),
        programs_(programs),
        reference_speed_(reference_speed),
        whole_jobs_(std::exchange(workload.jobs, {})),
        whole_names_(std::exchange(workload.job_names, {})),
        whole_dependencies_(std::exchange(workload.dependencies, {})) {}

  void expand(const DescriptionIndices& matches, bool is_logged) {
    std::vector<JobId> first_jobs{0};
    for (JobId id = 0; id < whole_jobs_.size(); ++id) {
      if (matches[id]) {
        add_program(id, *matches[id], is_logged);
      } else {
        add_job(whole_jobs_[id], whole_names_[id], std::nullopt);
      }
      first_jobs.push_back(static_cast<JobId>(workload_.jobs.size()));
    }
    for (const auto& [job, predecessor, delay, after, suffices, is_next_attempt] : whole_dependencies_) {
      for (JobId part = first_jobs[job]; part < first_jobs[job + 1]; ++part) {
        if (const auto* subprogram = programs_.find_subprogram(part);
            subprogram != nullptr && !subprogram->inputs.empty())
          continue;
        for (JobId before = first_jobs[predecessor]; before < first_jobs[predecessor + 1]; ++before) {
          workload_.dependencies.push_back({part, before, delay, after, suffices, is_next_attempt});
        }
      }
    }
  }

 private:
  void add_job(Job job, std::string_view name, std::optional<std::uint32_t> run) {
    job.request.id = workload_.job_names.add(name);
    workload_.jobs.push_back(job);
    programs_.run_of_job.push_back(run);
  }

  /// The world sets each subprogram's width, memory and limit when it is submitted.
  void add_program(JobId id, std::size_t description, bool is_logged) {
    const Job& whole = whole_jobs_[id];
    const auto first_job = static_cast<JobId>(workload_.jobs.size());
    programs_.runs.push_back({std::string(whole_names_[id]), description, whole.request.submit, first_job,
                              is_logged ? std::optional(whole.request.cores) : std::nullopt});
    const std::string prefix = is_logged || whole_jobs_.size() > 1 ? programs_.runs.back().name + "/" : "";
    const JobShape* shape = whole.request.shape;
    if (shape != nullptr) {  // Each subprogram finds its own nodes.
      shape = workload_.shapes.add({.partition = shape->partition, .account = shape->account, .qos = shape->qos});
    }
    for (const program::Subprogram& subprogram : programs_.descriptions[description].subprograms) {
      Job part{.request = whole.request,
               .run_time = subprogram.flops(reference_speed_) / reference_speed_,
               .line = whole.line};
      part.request.cores = subprogram.min_cores;
      part.request.memory_per_core = 0;
      part.request.limit = std::max(part.run_time, 1.0);
      part.request.limit_known = true;
      part.request.shape = shape;
      for (const program::Input& input : subprogram.inputs) {
        workload_.dependencies.push_back(
            {static_cast<JobId>(workload_.jobs.size()), first_job + static_cast<JobId>(input.from)});
      }
      add_job(part, prefix + subprogram.name, static_cast<std::uint32_t>(programs_.runs.size() - 1));
    }
  }

  Workload& workload_;
  ProgramSet& programs_;
  double reference_speed_;
  std::vector<Job> whole_jobs_;
  NameTable whole_names_;
  std::vector<Dependency> whole_dependencies_;
};

}  // namespace

void expand_programs(Workload& workload, const Cluster& cluster, const Settings& settings) {
  const auto map = settings.find(kProgramMap);
  if (!map && !workload.programs) return;
  if (map && workload.programs) {
    throw InputError("workload.programs maps the jobs of a log, but {} holds programs already; leave it out",
                     quote(workload.name));
  }
  const auto programs = std::make_shared<ProgramSet>(map ? ProgramSet{} : *workload.programs);
  DescriptionIndices matches;
  if (map) {
    matches = match_logged_jobs(workload, *map, *programs);
  } else {
    for (const Job& job : workload.jobs) matches.emplace_back(*job.request.executable);
  }

  std::size_t parts = 0;
  for (const auto& match : matches) parts += match ? programs->descriptions[*match].subprograms.size() : 0;
  if (parts > kMaxSubprogramJobs) {
    throw InputError("{} has {} subprograms, over the limit of {}; take fewer programs with workload.jobs",
                     quote(workload.name), parts, kMaxSubprogramJobs);
  }
  ProgramExpansion(workload, *programs, cluster.reference_speed()).expand(matches, map.has_value());
  workload.programs = programs;
}

}  // namespace egret
