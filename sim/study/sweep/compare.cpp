#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/trim.hpp>
#include <boost/core/noncopyable.hpp>
#include <boost/crc.hpp>
#include <cstring>
#include <utility>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/policies/registry.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/process_pool.hpp"
#include "sim/run/run.hpp"
#include "sim/run/text_table.hpp"
#include "sim/run/variant.hpp"
#include "sim/study/sweep/sweep.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct Contender {
  RunSpec spec;
  std::string name;
  std::string folder{};
  std::vector<std::string> own_parameters{};
  TaskEnd end{};
};

/// Jobs done and jobs in all, summed over forked runs.
class SharedProgress : boost::noncopyable {
 public:
  SharedProgress() {
    void* const memory = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    counts_ = new (memory) Counts;
  }
  ~SharedProgress() { munmap(counts_, sizeof(Counts)); }

  /// For a child to call.
  void report(std::size_t done, std::size_t total) {
    counts_->each = total;
    counts_->done += done - std::exchange(reported_, done);
  }
  void show(const ProgressListener& progress, std::size_t runs) const {
    progress(std::min<std::size_t>(counts_->done, runs * counts_->each), runs * counts_->each);
  }

 private:
  struct Counts {
    std::atomic<std::size_t> done = 0;
    std::atomic<std::size_t> each = 0;
  };

  Counts* counts_;
  std::size_t reported_ = 0;
};

/// A file's name has no slash, and at most 255 bytes.
std::string folder_for(std::string name) {
  constexpr std::size_t kLongestName = 240;
  std::ranges::replace(name, '/', '_');
  if (name.size() <= kLongestName) return name;
  boost::crc_32_type check;
  check.process_bytes(name.data(), name.size());
  return fmt::format("{}-{:08x}", name.substr(0, std::min(name.find(':'), kLongestName)), check.checksum());
}

Contender read_contender(const RunSpec& shared, const std::string& entry) {
  Contender contender{shared, boost::trim_copy(entry)};
  const Variant variant = Variant::parse(contender.name, find_input);
  variant.apply_to(contender.spec);
  for (const auto& [name, value] : variant.settings.given()) contender.own_parameters.push_back(name);
  validate(contender.spec);
  Settings& settings = contender.spec.settings;
  constexpr const char* kSeedsForRange = "5";  // Slurm's result comes with its range.
  if (known_policy(variant.policy).traits.follows_slurm && !settings.peek("output.seeds"))
    settings.set("output.seeds", kSeedsForRange);
  for (const auto& [role, file] : input_files(contender.spec)) {
    if (input_hash(file) || (role == "workload" && file == "-")) continue;
    throw InputError("{}: every policy reads it, so it cannot be a pipe; give a file", file);
  }
  contender.folder = folder_for(contender.name);
  return contender;
}

std::vector<Contender> read_contenders(const RunSpec& shared, const std::vector<std::string>& entries) {
  std::vector<Contender> contenders;
  for (const std::string& entry : entries) {
    Contender next = read_contender(shared, entry);
    const auto is_same = [&](const Contender& other) {
      return other.folder == next.folder ||
             (other.spec.policy == next.spec.policy && other.spec.settings.given() == next.spec.settings.given());
    };
    if (std::ranges::any_of(contenders, is_same))
      throw InputError("--policies: {} stands twice; keep one", quote(entry));
    contenders.push_back(std::move(next));
  }
  return contenders;
}

SummaryTable tabulate(const std::vector<Contender>& contenders, const std::filesystem::path& parent) {
  std::set<std::string> parameters;
  for (const Contender& contender : contenders) {
    for (const auto& [name, value] : contender.spec.settings.given()) parameters.insert(name);
  }
  std::vector<std::string> keys = kRunFlags;
  keys.insert(keys.end(), parameters.begin(), parameters.end());
  SummaryTable table(keys);
  for (const auto& [spec, variant, folder, own_parameters, end] : contenders) {
    SummaryRow row{.labels = flag_labels(spec)};
    if (variant != (end.kind == TaskEnd::Kind::kDone ? folder : spec.policy)) row.variant = variant;
    for (const std::string& name : parameters) {
      const std::string value = spec.settings.given().contains(name) ? to_text(*spec.settings.peek(name)) : "";
      row.labels.push_back(find_parameter(name).is_file ? std::filesystem::path(value).filename().string() : value);
    }
    if (end.kind == TaskEnd::Kind::kDone) {
      row.folder = folder;
      table.add_finished(std::move(row), parent);
    } else {
      table.add({.labels = row.labels, .status = "failed", .reason = end.text, .variant = row.variant});
    }
  }
  return table;
}

/// An earlier comparison goes whole, as does any run in the folder of a contender, even of one that fails.
Replacement comparison_replacement(const std::filesystem::path& out, const std::vector<Contender>& contenders) {
  const auto earlier = [&contenders](const std::filesystem::path& folder) {
    FileNames names = result_kind(folder) == ResultKind::kComparison ? result_files(folder) : FileNames();
    for (const Contender& one : contenders) add_below(one.folder, run_files(folder / one.folder), names);
    return with_drawings(folder, std::move(names));
  };
  InputFiles inputs;
  for (const Contender& contender : contenders) {
    std::ranges::move(with_referenced(input_files(contender.spec)), std::back_inserter(inputs));
  }
  return {out, earlier, std::move(inputs)};
}

void claim_comparison(const ResultFolder& folder, const std::vector<Contender>& contenders) {
  if (!std::filesystem::exists(folder.destination())) return;
  const ResultKind kind = result_kind(folder.destination());
  if (kind == ResultKind::kRun || kind == ResultKind::kSweep) {
    throw InputError("{}: it holds a run or a sweep; choose another --out", folder.destination().string());
  }
  FileNames names{"summary.csv", "summary.json", "sweep.json"};  // The last two would pass it off as another kind.
  for (const Contender& one : contenders) add_below(one.folder, foreseen_files(one.spec, folder.path()), names);
  folder.claim(names);
}

/// A shared setting is reported if no run read it, and a contender's own if that one did not.
void add_unread(const RunSpec& shared, const std::vector<Contender>& contenders, const std::filesystem::path& parent,
                std::vector<std::string>& notices) {
  UnreadSettings by_all;
  std::set<std::string> inherited_by_some;
  for (const Contender& contender : contenders) {
    std::vector<std::string> inherited;
    for (const auto& [name, value] : shared.settings.given()) {
      if (std::ranges::count(contender.own_parameters, name) == 0) inherited.push_back(name);
    }
    inherited_by_some.insert(inherited.begin(), inherited.end());
    if (contender.end.kind != TaskEnd::Kind::kDone) {
      by_all.add_unfinished(inherited);
      continue;
    }
    by_all.add(inherited, parent / contender.folder);
    UnreadSettings own;
    own.add(contender.own_parameters, parent / contender.folder);
    for (const std::string& notice : own.notices()) notices.push_back(printable(contender.name) + ": " + notice);
  }
  std::ranges::move(by_all.notices(), std::back_inserter(notices));
  for (const auto& [name, value] : shared.settings.given()) {
    if (!inherited_by_some.contains(name)) notices.push_back(name + " had no effect: every policy sets its own");
  }
}

}  // namespace

Comparison compare(const RunSpec& shared, const std::vector<std::string>& entries, const std::filesystem::path& out,
                   int workers, const ProgressListener& progress) {
  std::vector<Contender> contenders = read_contenders(shared, entries);
  const Replacement replacement = comparison_replacement(out, contenders);
  ResultFolder folder(replacement);
  claim_comparison(folder, contenders);
  const auto piped = folder.path() / ".input";  // Standard input can be read once, and every run needs it.
  if (shared.workload == "-") write_file(piped, read_file("/dev/stdin", std::numeric_limits<std::size_t>::max()));
  const auto spec_on_disk = [&](std::size_t task) {
    RunSpec spec = contenders[task].spec;
    if (spec.workload == "-") spec.workload = piped;
    return spec;
  };
  const CommonSpeed speed(contenders.size(), spec_on_disk);

  SharedProgress jobs;
  ProcessPool pool{.workers = workers, .stops_at_bad_input = true};
  pool.work = [&](std::size_t task) {
    if (shared.workload == "-" && std::freopen(piped.c_str(), "rb", stdin) == nullptr) {
      throw SimulationError("{}: cannot read it ({})", piped.string(), std::strerror(errno));
    }
    RunSpec spec = speed.applied_to(spec_on_disk(task));
    spec.workload = shared.workload;
    const auto notices = run(
        spec, folder.path() / contenders[task].folder,
        [&](std::size_t done, std::size_t total) { jobs.report(done, total); },
        InputStore{folder.path() / kInputsFolder, std::filesystem::path("..") / kInputsFolder});
    return fmt::format("{}", fmt::join(notices, "\n"));
  };
  pool.on_end = [&](std::size_t task, const TaskEnd& end) { contenders[task].end = end; };
  pool.on_tick = [&] { jobs.show(progress, contenders.size()); };
  pool.run(contenders.size());

  Comparison comparison{tabulate(contenders, folder.path()), {}};
  std::filesystem::remove(piped);
  write_file(folder.path() / "summary.csv", comparison.table.to_csv());
  if (speed.speed()) comparison.notices.push_back(speed.notice());
  for (const Contender& contender : contenders) {
    if (contender.end.kind == TaskEnd::Kind::kDone) add_notices(contender.end, comparison.notices);
  }
  add_unread(shared, contenders, folder.path(), comparison.notices);
  const auto is_of_a_run = [](const std::filesystem::path& name) { return name.filename() == "summary.json"; };
  comparison.is_written = std::ranges::all_of(comparison.table.rows(), &SummaryRow::ok) ||
                          std::ranges::none_of(replacement.earlier(folder.destination()), is_of_a_run);
  if (comparison.is_written) folder.commit();
  return comparison;
}

std::string comparison_text(const SummaryTable& table) {
  std::vector<std::string> metrics = kHeadlineMetrics;
  std::vector<std::vector<std::string>> rows{
      {"policy", "mean bounded slowdown", "mean wait (s)", "longest wait (s)", "utilization", "makespan (s)"}};
  if (std::ranges::count(table.metric_names(), "throughput") > 0) {
    metrics.insert(metrics.begin(), {"throughput", "lateness.mean"});
    rows.front().insert(rows.front().begin() + 1, {"jobs a day", "mean lateness (s)"});
  }
  const auto has_programs = [&](const SummaryRow& row) { return table.metric(row, "programs.submitted").has_value(); };
  if (std::ranges::any_of(table.rows(), has_programs)) {
    metrics.insert(metrics.end(), {"programs.mean_turnaround", "cost"});
    rows.front().insert(rows.front().end(), {"program turnaround (s)", "cost"});
  }
  if (std::ranges::count(table.metric_names(), "trials.wasted_share") > 0) {
    metrics.emplace_back("trials.wasted_share");
    rows.front().emplace_back("share wasted");
  }
  for (const UnevenLoss& loss : uneven_losses(table)) {
    metrics.push_back(loss.metric);
    rows.front().push_back("jobs " + loss.fate);
  }
  const auto name_of = [&](const SummaryRow& row) {
    if (!row.variant.empty()) return row.variant;
    return row.ok() ? row.folder : std::string(table.label(row, "policy"));
  };
  for (const SummaryRow& row : table.rows()) {
    auto& cells = rows.emplace_back(1, name_of(row));
    if (table.metric(row, "trials.wasted_share") && cells[0].find("policy.trials") == std::string::npos)
      cells[0] += " (trials)";
    if (table.metric(row, "exact_request_share")) cells[0] += " (exact requests)";
    for (const std::string& name : metrics) {
      const auto over_seeds = table.metric(row, "seeds." + name + ".mean");
      const auto value = over_seeds ? over_seeds : table.metric(row, name);
      cells.push_back(value ? readable_number(*value) : "-");
    }
  }
  std::string text = text_table(rows, '<' + std::string(metrics.size(), '>'));
  for (const SummaryRow& row : table.rows()) {
    const auto end = [&](const char* name, const char* which) {
      return readable_number(table.metric(row, fmt::format("seeds.{}.{}", name, which)).value_or(0));
    };
    if (end("mean_wait", "low") == end("mean_wait", "high")) continue;  // It has one seed, or the seed has no effect.
    text += fmt::format("{} over {} seeds: slowdown {} to {}, mean wait {} to {} s; its row has the means\n",
                        name_of(row), table.metric(row, "seeds.count").value_or(1), end("mean_bounded_slowdown", "low"),
                        end("mean_bounded_slowdown", "high"), end("mean_wait", "low"), end("mean_wait", "high"));
  }
  return text;
}

}  // namespace egret
