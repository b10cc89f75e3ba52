// The output of `sacct --json`, from Slurm 21.08 on. Later versions wrap numbers in objects, and states in lists.

#include <fmt/core.h>

#include "sim/workload/formats.hpp"
#include "sim/workload/sacct/table.hpp"

namespace egret {
namespace {

/// Slurm's mark for no value, where it lets it through.
constexpr double kNoValue = 4'294'967'294;

class JsonJob {
 public:
  explicit JsonJob(JsonField job) : job_(std::move(job)) {}

  std::optional<JsonField> find(std::initializer_list<std::string_view> path) const {
    std::optional<JsonField> field = job_;
    for (const std::string_view key : path) {
      field = field->find(key);
      if (!field || field->is_null()) return std::nullopt;
    }
    return field;
  }

  std::optional<double> number(std::initializer_list<std::string_view> path) const {
    auto field = find(path);
    if (field && field->is_object()) {
      const auto infinite = field->find("infinite");
      if (!field->at("set").boolean() || (infinite && infinite->boolean())) return std::nullopt;
      field = field->at("number");
    }
    const double value = field ? field->number(-kMaxLogSeconds, kMaxLogSeconds) : -1;
    return value >= 0 && value < kNoValue ? std::optional(value) : std::nullopt;
  }

  bool is_infinite(std::initializer_list<std::string_view> path) const {
    const auto field = find(path);
    const auto infinite = field && field->is_object() ? field->find("infinite") : std::nullopt;
    return infinite && infinite->boolean();
  }

  std::optional<Seconds> time(std::string_view key) const {
    const auto value = number({"time", key});
    return value > 0 ? value : std::nullopt;
  }

  std::string_view text(std::initializer_list<std::string_view> path) const {
    const auto field = find(path);
    if (!field || !field->is_array()) return field ? std::string_view(field->text()) : std::string_view();
    return field->items().empty() ? std::string_view() : field->items().front().text();
  }

  /// As sacct's tables spell it.
  std::string id() const {
    const auto whole = [](std::optional<double> value) { return static_cast<std::int64_t>(value.value_or(0)); };
    if (const auto array = number({"array", "job_id"}); array > 0) {
      const auto task = number({"array", "task_id"});
      if (task) return fmt::format("{}_{}", whole(array), whole(task));
      return fmt::format("{}_[{}]", whole(array), text({"array", "task"}));
    }
    if (const auto joint = number({"het", "job_id"}); joint > 0)
      return fmt::format("{}+{}", whole(joint), whole(number({"het", "job_offset"})));
    return std::to_string(job_.at("job_id").integer(0, std::numeric_limits<std::int64_t>::max()));
  }

  /// As sacct's tables spell them.
  std::string resources(std::string_view key) const {
    std::string list;
    const auto entries = find({"tres", key});
    for (const JsonField& field : entries ? entries->items() : std::vector<JsonField>()) {
      const JsonJob entry(field);
      static const std::vector<std::string> types{"cpu",     "mem",    "node", "gres", "license", "bb",
                                                  "billing", "energy", "fs",   "ic",   "pages",   "vmem"};
      constexpr std::size_t kTypesRead = 5;
      const std::size_t type = field.at("type").choice(types);
      const std::string_view name = entry.text({"name"});
      if (const auto count = entry.number({"count"}); count && type < kTypesRead)
        list += fmt::format("{}{}{}={:.0f},", types[type], name.empty() ? "" : "/", name, *count);
    }
    return list;
  }

  /// Slurm 22.05 gives only its number.
  std::string reservation() const {
    const auto name = find({"reservation", "name"});
    if (name && name->is_text()) return name->text();
    const auto id = number({"reservation", "id"});
    return id > 0 ? fmt::format("{:.0f}", *id) : "";
  }

 private:
  JsonField job_;
};

Fate fate_in(const JsonJob& job) {
  Fate fate = fate_of(job.text({"state", "current"}));
  // In a list, flags follow the state. An attempt that ran and was put back is pending, with the flag of a requeue.
  if (const auto states = job.find({"state", "current"}); states && states->is_array() && fate != Fate::kPreempted) {
    for (const JsonField& flag : states->items())
      fate = fate_of(flag.text()) == Fate::kRequeued ? Fate::kRequeued : fate;
  }
  if (!job.time("start") || job.text({"nodes"}) == "None assigned") return Fate::kNeverStarted;
  return job.time("end") || fate == Fate::kNeverStarted ? fate : Fate::kStillRunning;
}

void add_job(const JsonJob& job, std::uint32_t position, AccountingLog& log) {
  const std::string id = job.id();
  const std::string requested = job.resources("requested");
  const std::string allocated = job.resources("allocated");
  const std::string reservation = job.reservation();
  const auto minutes = job.number({"time", "limit"});
  const auto throttle = job.number({"array", "limits", "max", "running", "tasks"});
  log.add({.id = id,
           .line = position,
           .fate = fate_in(job),
           .submit = job.time("submission"),
           .eligible = job.time("eligible"),
           .start = job.time("start"),
           .end = job.time("end"),
           .run_time = job.number({"time", "elapsed"}),
           .limit = minutes ? std::optional(60 * *minutes) : std::nullopt,
           .suspended = job.number({"time", "suspended"}).value_or(0),
           .requested = sacct::read_resources("tres.requested", requested),
           .allocated = sacct::read_resources("tres.allocated", allocated),
           .array_throttle = static_cast<int>(std::min(throttle.value_or(0), 1e9)),
           .cluster = job.text({"cluster"}),
           .user = job.text({"user"}),
           .name = job.text({"name"}),
           .partition = job.text({"partition"}),
           .account = job.text({"account"}),
           .qos = job.text({"qos"}),
           .reservation = reservation,
           .constraints = job.text({"constraints"}),
           .node_list = job.text({"nodes"}),
           .command = job.text({"submit_line"}),
           .is_unlimited = job.is_infinite({"time", "limit"})});
}

}  // namespace

Workload read_sacct_json(const JsonField& root, const std::string& file, const Settings& settings,
                         std::string_view cluster) {
  if (const auto errors = root.find("errors"); errors && !errors->items().empty())
    errors->fail("sacct reported errors, so jobs may be missing; export again");
  AccountingLog log(file, "sacct", settings, cluster);
  std::uint32_t position = 0;
  for (const JsonField& job : root.at("jobs").items()) {
    if (!job.find("time")) job.fail("there is no 'time', as in the output of squeue or scontrol; use sacct --json");
    ++position;
    log.builder().read_record(position, [&] { add_job(JsonJob(job), position, log); });
  }
  return log.finish();
}

}  // namespace egret
