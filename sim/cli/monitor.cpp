#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>
#include <thread>

#include "models/core/error.hpp"
#include "sim/cli/command.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/stored_run.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

constexpr int kMonitorBarLength = 20;
constexpr int kMonitorSpareRows = 4;  // The heading, the changes of size, a footnote and the prompt.
constexpr int kUsualReplayFrames = 200;
constexpr double kMostReplayFrames = 1e6;
constexpr std::chrono::milliseconds kReplayPause(100);

struct MonitorOptions {
  std::string folder;
  std::optional<std::string> nodes;
  std::optional<std::string> at;
  std::optional<std::string> until;
  std::optional<Seconds> step;
  bool replay = false;
};

std::optional<winsize> monitor_terminal() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_row > kMonitorSpareRows ? size : winsize{24, 80, 0, 0};
}

/// The paper's Occupation Cluster Processing Monitor: a stack of horizontal bars, one for each chosen node.
class BarStack {
 public:
  BarStack(const Occupation& run, std::vector<NodeId> nodes) : run_(run), nodes_(std::move(nodes)) {
    for (const NodeId node : nodes_) {
      name_width_ = std::max(name_width_, static_cast<int>(run_.name(node).size()));
      digits_ = std::max(digits_, static_cast<int>(std::to_string(run_.cluster().node_cores(node).size()).size()));
    }
  }

  /// On a terminal the bars stand in columns. A replay must also fit its height.
  std::string draw(Seconds time, std::optional<winsize> terminal, bool must_fit) const {
    const Occupation::Snapshot snapshot = run_.at(time);
    const int count = static_cast<int>(nodes_.size());
    const int height = terminal ? terminal->ws_row - kMonitorSpareRows : count;
    const int most_columns =
        terminal ? std::max(1, terminal->ws_col / (name_width_ + kMonitorBarLength + count_width() + 7)) : 1;
    const int columns = std::min(most_columns, (count + height - 1) / height);
    const int shown = must_fit ? std::min(count, columns * height) : count;
    const int rows = (shown + columns - 1) / columns;
    const std::string_view line_end = terminal ? "\033[K\n" : "\n";

    std::string text = fmt::format("{}{}{}{}", heading(snapshot), line_end, last_resizes(snapshot), line_end);
    for (int row = 0; row < rows; ++row) {
      for (int index = row; index < shown; index += rows) {
        text += (index == row ? "" : "   ") + bar(nodes_[index], snapshot.nodes[nodes_[index]], terminal.has_value());
      }
      text += line_end;
    }
    return shown == count ? text : text + fmt::format("{} more; choose with --nodes{}", count - shown, line_end);
  }

 private:
  int count_width() const { return std::max(4, 2 * digits_ + 1); }

  std::string heading(const Occupation::Snapshot& snapshot) const {
    int busy = 0;
    for (const Occupation::NodeState& node : snapshot.nodes) busy += node.busy_cores;
    return fmt::format("time {} s: {} of {} cores busy, {} running, {} waiting", csv_number(snapshot.time), busy,
                       run_.cluster().core_count(), snapshot.running, snapshot.waiting);
  }

  static std::string last_resizes(const Occupation::Snapshot& snapshot) {
    constexpr std::size_t kShown = 2;  // They fit in 80 columns.
    std::string text;
    for (const auto& [time, job, from, to] :
         std::span(snapshot.resizes).first(std::min(kShown, snapshot.resizes.size())))
      text +=
          fmt::format("{}job {} from {} to {} cores", text.empty() ? "last resized: " : ", ", printable(job), from, to);
    return text;
  }

  std::string bar(NodeId node, Occupation::NodeState state, bool in_colour) const {
    const int cores = run_.cluster().node_cores(node).size();
    const std::int64_t filled = (std::int64_t{state.busy_cores} * kMonitorBarLength + cores - 1) / cores;
    std::string cells;
    for (int cell = 0; cell < kMonitorBarLength; ++cell) cells += state.is_down ? "x" : (cell < filled ? "█" : "·");
    if (in_colour) cells = fmt::format("\033[{}m{}\033[0m", state.is_down ? 31 : 32, cells);
    return fmt::format("{:<{}} [{}] {:>{}}", printable(run_.name(node)), name_width_, cells,
                       state.is_down ? "down" : fmt::format("{}/{}", state.busy_cores, cores), count_width());
  }

  const Occupation& run_;
  std::vector<NodeId> nodes_;
  int name_width_ = 0;
  int digits_ = 1;
};

Seconds time_within_run(const MonitorOptions& options, std::string_view flag, Seconds fallback, const Occupation& run) {
  const auto& text = flag == "--at" ? options.at : options.until;
  if (!text) return fallback;
  const auto zero = load_json(std::filesystem::path(options.folder) / "cluster.json").find("unix_start_time");
  const LogDates dates{zero ? std::optional(zero->number()) : std::nullopt};
  const Seconds time = blaming(flag, [&] { return dates.on_clock(*text); });
  if (time >= std::min(0.0, run.first_submission()) && time <= run.last_finish()) return time;
  throw InputError("{} {}: the run lasts from {} to {} s on the log's clock; choose a time in between", flag, *text,
                   csv_number(run.first_submission()), csv_number(run.last_finish()));
}

void replay_occupation(const MonitorOptions& options, const Occupation& run, const BarStack& bars) {
  const Seconds from = time_within_run(options, "--at", run.first_submission(), run);
  const Seconds until = time_within_run(options, "--until", run.last_finish(), run);
  if (until < from) throw InputError("--until must not be before the replay's start, {} s", csv_number(from));
  const Seconds step = options.step.value_or(std::max(1.0, std::ceil((until - from) / kUsualReplayFrames)));
  if (!(step > 0 && (until - from) / step <= kMostReplayFrames && step < kNever)) {
    throw InputError("--step {}: give a time above 0 that makes at most {:.0f} frames", step, kMostReplayFrames);
  }
  if (monitor_terminal()) fmt::print("\033[2J");
  for (int frame = 0; from + frame * step <= until; ++frame) {
    const auto terminal = monitor_terminal();
    const std::string text = bars.draw(from + frame * step, terminal, true);
    terminal ? fmt::print("\033[H{}\033[J", text) : fmt::print("{}{}", frame == 0 ? "" : "\n", text);
    std::fflush(stdout);
    if (terminal) std::this_thread::sleep_for(kReplayPause);
  }
}

int show_occupation(const MonitorOptions& options) {
  const Occupation run(options.folder);
  std::vector<NodeId> nodes(run.cluster().node_count());
  std::iota(nodes.begin(), nodes.end(), 0);
  const BarStack bars(run, options.nodes ? run.select(*options.nodes) : nodes);
  if (options.replay) {
    replay_occupation(options, run, bars);
  } else {
    const Seconds middle = std::midpoint(run.first_submission(), run.last_finish());
    fmt::print("{}", bars.draw(time_within_run(options, "--at", middle, run), monitor_terminal(), false));
  }
  return kExitDone;
}

void define_monitor(CLI::App& command, MonitorOptions& options) {
  add_option(command, "folder", "RUN_DIR", options.folder, "The result folder of one run")->required();
  add_option(command, "--nodes", "LIST", options.nodes,
             "Numbers, ranges, names and classes, with commas (default: all)");
  add_option(command, "--at", "TIME", options.at,
             "Seconds on the log's clock, or a date (default: the middle; for a replay, the start)");
  CLI::Option* replay = command.add_flag("--replay", options.replay, "Play the run, ten frames a second");
  add_option(command, "--until", "TIME", options.until, "Where the replay ends")->needs(replay);
  add_option(command, "--step", "SECONDS", options.step, "Simulated time between frames (default: 200 frames in all)")
      ->needs(replay);
}

const bool kMonitorRegistered =
    register_command({.name = "monitor",
                      .summary = "Show how busy each node of a run was, as bars",
                      .examples = {"egret monitor result --at 86400 --nodes 0-9", "egret monitor result --replay"},
                      .define = with_flags(define_monitor, show_occupation)});

}  // namespace
}  // namespace egret
