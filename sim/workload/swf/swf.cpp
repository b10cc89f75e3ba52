#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "models/replay/workload.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/formats.hpp"
#include "sim/workload/swf/swf_line.hpp"

namespace egret {
namespace {

struct PrecedingJob {
  std::string name;
  Seconds think_time = 0;
};

/// By the line of the job that waits.
using PrecedingJobs = std::unordered_map<std::uint32_t, PrecedingJob>;

/// Fills the workload's dependencies. One on a job that does not run, or that closes a cycle, is dropped and counted.
void link_preceding_jobs(Workload& workload, const PrecedingJobs& preceding) {
  if (preceding.empty()) return;
  std::unordered_map<std::string_view, JobId> by_name;
  for (JobId id = 0; id < workload.jobs.size(); ++id) by_name.emplace(workload.job_names[id], id);

  // A job has one predecessor at most, so a link within one chain closes a cycle.
  boost::disjoint_sets_with_storage<> chains(workload.jobs.size());
  for (const Job& job : workload.jobs) {
    const auto named = preceding.find(job.line);
    if (named == preceding.end()) continue;
    const auto predecessor = by_name.find(named->second.name);
    if (predecessor == by_name.end()) {
      ++workload.repairs["preceding job skipped or not in the log, ignored"];
    } else if (chains.find_set(std::size_t{job.request.id}) == chains.find_set(std::size_t{predecessor->second})) {
      ++workload.repairs["preceding job closes a cycle, ignored"];
    } else {
      chains.union_set(std::size_t{job.request.id}, std::size_t{predecessor->second});
      workload.dependencies.push_back({job.request.id, predecessor->second, named->second.think_time});
    }
  }
}

const Parameter<bool> kSwfDependencies(
    {.name = "workload.dependencies",
     .help = "Submit a job only after its preceding job (SWF field 17) has ended and its think time has passed.",
     .fallback = false,
     .used_by = "on an SWF log that names preceding jobs"});

constexpr std::string_view kPartOfPreempted = "part of a preempted job that runs as a whole";

/// A job that the log gives in several records.
struct PreemptedJob {
  std::string first_text;
  std::uint32_t first_line;
  std::optional<Seconds> run_time;  ///< Of all parts.
  bool has_summary = false;
};

class SwfReader {
 public:
  SwfReader(TextInput& input, const Settings& settings)
      : input_(input),
        settings_(settings),
        builder_(input.name(), "SWF", settings),
        memory_per_job_(builder_.memory_unit().ends_with("job")) {
    const std::string& memory = builder_.memory_unit();
    if (memory != "ignore") memory_unit_ = memory.starts_with("kb") ? 1024 : 1;
  }

  Workload read() {
    builder_.read_lines(input_, [this](std::string_view line) { read_line(trimmed(line)); });
    add_preempted_jobs();
    Workload workload = builder_.finish(max_procs_ ? max_procs_ : max_nodes_);
    if (unix_start_time_ > 0) workload.unix_start_time = unix_start_time_;
    link_preceding_jobs(workload, preceding_);
    if (ignored_dependencies_ > 0) {
      workload.notices.push_back(fmt::format("preceding jobs are ignored ({} named); --set {}=true honours them",
                                             ignored_dependencies_, kSwfDependencies.name()));
    }
    return workload;
  }

 private:
  void read_line(std::string_view line) {
    if (is_empty_row(line)) return;
    const std::string_view unquoted = line.substr(line.starts_with('"') ? 1 : 0);
    if (unquoted.starts_with(';') || unquoted.starts_with('#')) {
      read_comment(unquoted.substr(1));
    } else if (!seen_record_ && is_title(unquoted)) {
      read_title(line);
    } else {
      if (!seen_record_) learn_tabs(line);
      seen_record_ = true;
      read_record(line);
    }
  }

  /// A line above the records that neither starts with a number nor is mostly made of numbers.
  bool is_title(std::string_view line) const {
    constexpr std::size_t kMostTitles = 20;
    constexpr int kFewestDigitsInRecord = SwfLine::kFieldCount - 1;
    const auto digits = std::ranges::count_if(line, is_digit);
    const auto letters = std::ranges::count_if(line, [](char letter) { return letter >= 'A'; });
    return !line.empty() && !is_digit(line.front()) && (digits < kFewestDigitsInRecord || letters > 2 * digits) &&
           builder_.so_far().notices.size() < kMostTitles;
  }

  void read_title(std::string_view line) {
    learn_tabs(line);
    builder_.add_notice(fmt::format("line {} is taken as a title", input_.line_number()));
    std::vector<std::string> titles;
    for (const char separator : {'\t', ',', ';', ' '}) {
      titles = nonempty_cells(line, separator);
      if (titles.size() >= SwfLine::kFieldCount) break;
    }
    const auto submit =
        std::ranges::find_if(titles, [](const auto& title) { return boost::istarts_with(title, "submi"); });
    const bool names_each_field = titles.size() >= SwfLine::kFieldCount && submit != titles.end();
    const bool may_have_spaces = line.find_first_of("\t,;") == std::string_view::npos;
    if (names_each_field && !may_have_spaces && submit - titles.begin() != SwfLine::kSubmit) {
      throw InputError("{}:{}: the submit time is not the second column; put the 18 fields in the order of SWF",
                       input_.name(), input_.line_number());
    }
  }

  /// The title or the first record tells whether the file is a table with one tab between fields.
  void learn_tabs(std::string_view line) {
    const auto tabs = std::ranges::count(line, '\t');
    if (tabs >= SwfLine::kFieldCount - 1 && line.find("\t\t") == std::string_view::npos) tabs_per_row_ = tabs;
  }

  void read_comment(std::string_view comment) {
    constexpr std::string_view kPadding = " \t,;\"";
    comment.remove_prefix(std::min(comment.find_first_not_of(kPadding), comment.size()));
    const std::string_view key = trimmed(comment.substr(0, comment.find(':')));
    if (key.size() == comment.size()) return;
    std::string_view value = comment.substr(comment.find(':') + 1);
    value.remove_prefix(std::min(value.find_first_not_of(kPadding), value.size()));
    if (boost::iequals(key, "MaxProcs")) read_size(key, value, max_procs_);
    if (boost::iequals(key, "MaxNodes")) read_size(key, value, max_nodes_);
    if (boost::iequals(key, "UnixStartTime") && !unix_start_time_)
      unix_start_time_ = parse_number(value.substr(0, value.find_first_of(kPadding)));
    if (boost::iequals(key, "Preemption")) only_parts_ = boost::istarts_with(value, "Yes");
  }

  static void read_size(std::string_view key, std::string_view value, std::optional<int>& size) {
    value = value.substr(0, value.find_first_of(";(\""));
    value = value.substr(0, value.find_last_not_of(" \t,") + 1);
    const std::string_view rest = value.substr(std::min(value.find_first_of(" \t"), value.size()));
    std::string_view word = value.substr(0, value.size() - rest.size());
    word = word.substr(0, word.find_last_not_of(',') + 1);
    const auto number = word.empty() ? 0.0 : parse_number(word);
    if (number && *number <= 0) return;
    // "1 024", "2.000" and "16 x 8" would each pass for their first part.
    const bool has_parts = rest.find_first_of("0123456789") != std::string_view::npos || word.ends_with(".000");
    if (!number || has_parts || *number > kMaxJobCores || *number != static_cast<int>(*number)) {
      throw BadLine("{}: expected one whole number up to 1e8, found {}; write it without separators", key,
                    quote(value));
    }
    size = static_cast<int>(*number);
  }

  void read_record(std::string_view text) {
    if (tabs_per_row_ && tabs_per_row_ == std::ranges::count(text, '\t')) SwfLine::check_tabbed_cells(text);
    const SwfLine line(text);
    const LogRecord record = to_record(line, input_.line_number());
    compare_width(SwfLine::kFieldCount + line.further_numbers());
    const double status = line.number(SwfLine::kStatus);
    if ((status >= 2 && status <= 4) || (only_parts_ && preempted_.contains(record.name))) {
      add_part(record, text);
    } else {
      add_job(record, line);
    }
  }

  /// A log may have columns of its own, but a record of another width may be cut, joined or shifted.
  void compare_width(int numbers) {
    if (!first_width_) first_width_.emplace(input_.line_number(), numbers);
    if (numbers == first_width_->second || std::exchange(widths_differ_, true)) return;
    builder_.add_notice(fmt::format("line {} has {} numbers and line {} has {}; the first 18 are read, so check both",
                                    input_.line_number(), numbers, first_width_->first, first_width_->second));
  }

  LogRecord to_record(const SwfLine& line, std::uint32_t line_number) const {
    LogRecord record{.name = line.text(SwfLine::kJob),
                     .line = line_number,
                     .submit = line.seconds(SwfLine::kSubmit),
                     .run_time = line.seconds(SwfLine::kRunTime),
                     .limit = line.seconds(SwfLine::kRequestedTime),
                     .requested_cores = line.cores(SwfLine::kRequestedCores),
                     .allocated_cores = line.cores(SwfLine::kAllocatedCores),
                     .user = line.name(SwfLine::kUser),
                     .executable = line.name(SwfLine::kExecutable),
                     .queue = line.name(SwfLine::kQueue),
                     .partition = line.name(SwfLine::kPartition)};
    if (record.limit == 0) record.limit.reset();
    if (const auto wait = line.seconds(SwfLine::kWait); wait && record.submit) record.start = *record.submit + *wait;
    const int sharers = memory_per_job_ ? builder_.cores_of(record).value_or(1) : 1;
    const auto per_core = [&](SwfLine::Field field) {
      return line.number(field) > 0 ? std::min(line.number(field), kMaxJobBytes) * memory_unit_ / sharers : 0;
    };
    record.memory_per_core = per_core(SwfLine::kRequestedMemory);
    record.used_memory_per_core = per_core(SwfLine::kUsedMemory);
    line.seconds(SwfLine::kThinkTime);  // Refuses the line before any of it is kept.
    return record;
  }

  void add_job(const LogRecord& record, const SwfLine& line) {
    if (!builder_.add(record) || line.number(SwfLine::kPrecedingJob) <= 0) return;
    if (!honour_dependencies_.has_value()) honour_dependencies_ = settings_.get(kSwfDependencies);
    if (*honour_dependencies_) {
      preceding_[record.line] = {std::string(line.text(SwfLine::kPrecedingJob)),
                                 line.seconds(SwfLine::kThinkTime).value_or(0)};
    } else {
      ++ignored_dependencies_;
    }
  }

  void add_part(const LogRecord& part, std::string_view text) {
    const auto [entry, is_first] =
        preempted_.try_emplace(std::string(part.name), PreemptedJob{std::string(text), part.line, part.run_time});
    if (is_first) return;
    if (part.run_time) entry->second.run_time = entry->second.run_time.value_or(0) + *part.run_time;
    builder_.skip(part.name, part.line, kPartOfPreempted);
  }

  /// A job's summary record stands for its parts. Where it has none, the first part stands for all.
  void add_preempted_jobs() {
    if (preempted_.empty()) return;
    const NameTable& names = builder_.so_far().job_names;
    for (JobId id = 0; id < names.size() && !only_parts_; ++id) {
      if (const auto found = preempted_.find(names[id]); found != preempted_.end()) found->second.has_summary = true;
    }
    for (const auto& [name, job] : preempted_) {
      if (job.has_summary) {
        builder_.skip(name, job.first_line, kPartOfPreempted);
        continue;
      }
      const SwfLine line(job.first_text);
      LogRecord whole = to_record(line, job.first_line);
      whole.run_time = job.run_time;
      add_job(whole, line);
      builder_.count_repair("parts of a preempted job joined");
    }
  }

  TextInput& input_;
  const Settings& settings_;
  WorkloadBuilder builder_;
  double memory_unit_ = 0;  ///< Bytes.
  bool memory_per_job_;
  std::optional<bool> honour_dependencies_;  ///< Read when the first job names another.

  std::optional<Seconds> unix_start_time_;
  std::optional<int> max_procs_;
  std::optional<int> max_nodes_;
  bool only_parts_ = false;  ///< `Preemption: Yes`: a preempted job has no summary record.
  bool seen_record_ = false;
  std::optional<std::ptrdiff_t> tabs_per_row_;
  std::optional<std::pair<std::uint32_t, int>> first_width_;  ///< The first record's line, and its count of numbers.
  bool widths_differ_ = false;
  std::map<std::string, PreemptedJob, std::less<>> preempted_;
  PrecedingJobs preceding_;
  std::int64_t ignored_dependencies_ = 0;
};

}  // namespace

Workload read_swf(TextInput& input, const Settings& settings) { return SwfReader(input, settings).read(); }

}  // namespace egret
