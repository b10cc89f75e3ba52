#include "sim/study/sweep/sweep.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <charconv>
#include <unordered_set>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/platform.hpp"
#include "sim/run/manifest.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/workload/load.hpp"
#include "sim/world/inputs.hpp"

namespace egret {

Shard Shard::parse(std::string_view text) {
  const auto read = [](std::string_view digits, std::size_t& number) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  Shard shard;
  const std::size_t slash = text.find('/');
  if (slash != std::string_view::npos && read(text.substr(0, slash), shard.index) &&
      read(text.substr(slash + 1), shard.count) && shard.index >= 1 && shard.index <= shard.count) {
    return shard;
  }
  throw InputError("--shard {}: write it as I/N with I from 1 to N, such as 2/8", quote(text));
}

Sweep::Sweep(const std::filesystem::path& spec_file)
    : spec_file_(spec_file),
      spec_(spec_file),
      common_speed_(spec_.size(), [this](std::size_t index) { return spec_.run(index); }) {
  std::unordered_set<std::vector<std::string>, boost::hash<std::vector<std::string>>> seen;  // Cases may overlap.
  const bool has_cases = spec_.root().find("cases").has_value();
  std::unordered_set<std::string> workloads;
  std::unordered_set<std::string> platforms;
  for (std::size_t index = 0; index < spec_.size(); ++index) {
    if (has_cases && !seen.insert(spec_.labels(index)).second) continue;
    const RunSpec run = run_spec(index);
    blaming(spec_.root(), [&] { validate(run); });
    runs_.push_back({index, run_identity(run)});
    for (const auto& file : input_files(run)) files_.insert(file);
    if (workloads.insert(run.workload).second) first_uses_.push_back({false, runs_.back()});
    if (run.platform && platforms.insert(*run.platform).second) first_uses_.push_back({true, runs_.back()});
  }
}

void Sweep::check_files(const std::filesystem::path& folder, const SweepLimits& limits) const {
  std::vector<FirstUse> unread = first_uses_;
  if (!folder.empty()) {
    std::erase_if(unread, [&](const FirstUse& use) { return SweepFolder::has_run(folder, use.run.identity); });
  }
  // Any other failure will happen again in the runs, which record it.
  ProcessPool pool{.workers = limits.workers, .timeout = limits.timeout, .stops_at_bad_input = true};
  pool.work = [&](std::size_t task) {
    const RunSpec run = spec_.run(unread[task].run.index);
    if (unread[task].is_platform) {
      load_platform(PlatformFile::read(*run.platform), run.settings);
    } else {
      read_workload_of(run);
    }
    return std::string();
  };
  pool.run(unread.size());
}

std::vector<Sweep::Run> Sweep::missing(const std::filesystem::path& folder, Shard shard) const {
  std::vector<Run> lacking;
  std::unordered_set<std::string_view> seen;
  for (const Run& run : runs_) {
    if (!seen.insert(run.identity).second || (seen.size() - 1) % shard.count + 1 != shard.index) continue;
    if (folder.empty() || !SweepFolder::has_run(folder, run.identity)) lacking.push_back(run);
  }
  return lacking;
}

InputFiles Sweep::inputs() const {
  InputFiles files{spec_file_};
  for (const auto& [role, file] : files_) std::ranges::move(with_referenced({{role, file}}), std::back_inserter(files));
  return files;
}

Replacement Sweep::summary_replacement(const std::filesystem::path& folder) const {
  InputFiles files = inputs();
  // The folder's own copy of the spec may be swept again, since it is written back byte for byte.
  std::error_code ignored;
  if (equivalent(spec_file_, folder / "sweep.json", ignored) && table_files(folder).contains("sweep.json")) {
    std::erase(files, spec_file_);
  }
  return {folder,
          [](const std::filesystem::path& place) {
            FileNames names = table_files(place);
            names.merge(drawn_files(place));
            return names;
          },
          std::move(files)};
}

void Sweep::claim(const std::filesystem::path& folder) const {
  summary_replacement(folder).check({"summary.csv", "sweep.json"});
  SweepFolder::check(folder);
}

void Sweep::withdraw_summary(const SweepFolder& folder) const {
  Replacement summary = summary_replacement(folder.path());
  summary.earlier = [all = summary.earlier](const std::filesystem::path& place) {
    FileNames names = all(place);
    names.erase("sweep.json");  // It may be the spec.
    return names;
  };
  summary.withdraw();
}

void Sweep::execute(const SweepFolder& folder, const std::vector<Run>& runs, const SweepLimits& limits,
                    const std::function<void(const TaskEnd&)>& listener) const {
  ProcessPool pool{.workers = limits.workers, .timeout = limits.timeout};
  pool.work = [&](std::size_t task) { return folder.execute(run_spec(runs[task].index), runs[task].identity); };
  pool.on_end = [&](std::size_t task, const TaskEnd& end) {
    listener(end);
    folder.record(runs[task].identity, end);
  };
  pool.run(runs.size());
}

std::optional<SummaryTable> Sweep::collect(const SweepFolder& folder) const {
  const auto is_settled = [&](const Run& run) {
    return SweepFolder::has_run(folder.path(), run.identity) || folder.failure(run.identity);
  };
  if (!std::ranges::all_of(runs_, is_settled)) return std::nullopt;

  SummaryTable table(spec_.keys());
  for (const Run& run : runs_) {
    SummaryRow row{.labels = spec_.labels(run.index)};
    // The failure is read first, since a worker elsewhere removes it only once the run is there.
    const auto failure = folder.failure(run.identity);
    if (failure && !SweepFolder::has_run(folder.path(), run.identity)) {
      row.status = failure->kind == TaskEnd::Kind::kTimedOut ? "timeout" : "failed";
      row.reason = failure->text;
      table.add(std::move(row));
      continue;
    }
    row.folder = SweepFolder::run_folder(run.identity);
    try {
      table.add_finished(row, folder.path());
    } catch (const InputError&) {
      throw SimulationError("{}: this run is damaged; remove the folder and sweep again",
                            (folder.path() / row.folder).string());
    }
  }
  const std::map<std::string, std::string> files{{"summary.csv", table.to_csv()},
                                                 {"sweep.json", to_text(spec_.root().raw())}};
  const auto is_there = [&](const auto& file) {
    std::ifstream stream(folder.path() / file.first, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(stream), {}) == file.second;
  };
  if (std::ranges::all_of(files, is_there)) return table;  // Its report and plots still hold.
  const ScratchFolder staging(folder.scratch());
  for (const auto& [name, contents] : files) write_file(staging.path() / name, contents);
  summary_replacement(folder.path()).commit(staging.path());
  return table;
}

std::vector<std::string> Sweep::unread_notices(const SweepFolder& folder, const SummaryTable& table) const {
  UnreadSettings unread;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const RunSpec run = spec_.run(runs_[i].index);
    const std::vector<std::string> names = keys_of(run.settings.given());
    const SummaryRow& row = table.rows().at(i);
    row.ok() ? unread.add(names, folder.path() / row.folder) : unread.add_unfinished(names);
  }
  return unread.notices();
}

}  // namespace egret
