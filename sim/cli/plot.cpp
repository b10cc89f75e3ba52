#include <filesystem>
#include <map>

#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct PlotFlags {
  std::string folder;
  std::string out;
  std::map<std::string, std::vector<std::string>> lists{{"--format", {"png", "csv"}}};
  std::map<std::string, std::string> values;
};

/// With --out, everything goes there, and the result's own report and plots stay as they are.
Replacement plots_replacement(const PlotFlags& flags) {
  if (flags.out.empty()) return {flags.folder, drawn_files};
  if (std::error_code ignored; std::filesystem::equivalent(flags.out, flags.folder, ignored)) {
    return {flags.out, [](const std::filesystem::path& folder) {
              FileNames names = plot_files(folder);
              names.merge(drawn_files(folder));
              return names;
            }};
  }
  if (result_kind(flags.out) != ResultKind::kNone) {
    throw InputError("{}: it holds another result; choose another --out", flags.out);
  }
  return {flags.out, plot_files};
}

int plot_results(const PlotFlags& flags) {
  ResultFolder folder(plots_replacement(flags));
  folder.claim({kReportName});
  const auto plots_in = [&](const std::filesystem::path& place) {
    return flags.out.empty() ? place / kPlotsFolder : place;
  };
  std::vector<std::string> arguments{"--out=" + plots_in(folder.path()).string(),
                                     "--report=" + (folder.path() / kReportName).string()};
  for (const auto& [option, values] : flags.lists) {
    for (const std::string& value : values) arguments.push_back(fmt::format("{}={}", option, value));
  }
  for (const auto& [option, value] : flags.values) {
    if (!value.empty()) arguments.push_back(fmt::format("{}={}", option, value));
  }
  arguments.insert(arguments.end(), {"--", flags.folder});
  const int status = run_python("plot", arguments);
  if (status != kExitDone) return status == kExitBadInput ? status : kExitUnfinished;
  list_as_plots(plots_in(folder.path()));
  folder.commit();
  const std::filesystem::path out = flags.out.empty() ? flags.folder : flags.out;
  fmt::print("Report: {}\nPlots and tables: {}\n", (out / kReportName).string(), plots_in(out).string());
  return kExitDone;
}

void define_plot(CLI::App& command, PlotFlags& flags) {
  add_option(command, "folder", "DIR", flags.folder, "A run, a comparison or a sweep")->required();
  add_option(command, "--out", "DIR", flags.out,
             "Folder for the report, plots and tables (default: DIR and DIR/plots)");
  const auto add_words = [&](const char* name, const char* help) {
    return add_repeated(command, name, "A,B", flags.lists[name], help)->delimiter(',');
  };
  const auto add_word = [&](const char* name, const char* help) {
    return add_option(command, name, "NAME", flags.values[name], help);
  };
  add_words("--format", "png, svg, pdf for plots; csv, md, tex for tables (default: png,csv)")
      ->check(CLI::IsMember({"png", "svg", "pdf", "csv", "md", "tex"}).description(""));
  add_word("--width", "Of the plots: column, page, report, or inches (default: column for pdf, else report)");
  add_words("--metric", "Columns of summary.csv to show (default: mean_bounded_slowdown, or programs' turnaround)");
  add_words("--by", "Breakdowns: run-time, size, user, partition, gpus (default: those in which jobs differ)");
  add_words("--name", "What to call a policy or the numeric axis; may be repeated")
      ->type_name("OLD=NEW")
      ->delimiter('\0');
  for (CLI::Option* option :
       {add_word("--compare", "Axis whose values are compared (default: policy)"),
        add_word("--baseline", "Value that the others are compared with (default: easy, else the first)"),
        add_word("--x", "Numeric axis to draw lines along (default: the first)"),
        add_words("--log", "Draw these axes logarithmically: x, and y for the metric's"),
        add_words("--over", "Axes that are replicates (default: seed and the window's start)")})
    option->group("For sweeps");
}

const bool kPlotRegistered = register_command(
    {.name = "plot",
     .summary = "Write the report, plots and tables of a run, a comparison or a sweep",
     .examples = {"egret plot comparison",
                  "egret plot sweep --metric mean_wait,max_wait --baseline fcfs --format pdf,tex --out paper"},
     .define = with_flags(define_plot, plot_results)});

}  // namespace
}  // namespace egret
