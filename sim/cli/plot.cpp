#include <filesystem>
#include <map>
#include <memory>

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

Action define_plot(CLI::App& command) {
  const auto flags = std::make_shared<PlotFlags>();
  command.add_option("folder", flags->folder, "A run, a comparison or a sweep")->type_name("DIR")->required();
  command.add_option("--out", flags->out, "Folder for the report, plots and tables (default: DIR and DIR/plots)")
      ->type_name("DIR");
  const auto add_list = [&](const char* name, const char* help) {
    return command.add_option(name, flags->lists[name], help)
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  const auto add_value = [&](const char* name, const char* help) {
    return command.add_option(name, flags->values[name], help)->type_name("NAME");
  };
  add_list("--format", "png, svg, pdf for plots; csv, md, tex for tables (default: png,csv)")
      ->check(CLI::IsMember({"png", "svg", "pdf", "csv", "md", "tex"}).description(""));
  add_value("--width", "Of the plots: column, page, report, or inches (default: column for pdf, else report)");
  add_list("--metric", "Columns of summary.csv to show (default: mean_bounded_slowdown, or programs' turnaround)");
  add_list("--by", "Breakdowns: run-time, size, user, partition, gpus (default: those in which jobs differ)");
  add_list("--name", "What to call a policy or the numeric axis; may be repeated")
      ->type_name("OLD=NEW")
      ->delimiter('\0');
  for (CLI::Option* option :
       {add_value("--compare", "Axis whose values are compared (default: policy)"),
        add_value("--baseline", "Value that the others are compared with (default: easy, else the first)"),
        add_value("--x", "Numeric axis to draw lines along (default: the first)"),
        add_list("--over", "Axes that are replicates (default: seed and the window's start)")})
    option->group("For sweeps");
  return [flags] { return plot_results(*flags); };
}

const bool kPlotRegistered = register_command(
    {.name = "plot",
     .summary = "Write the report, plots and tables of a run, a comparison or a sweep",
     .examples = {"egret plot comparison",
                  "egret plot sweep --metric mean_wait,max_wait --baseline fcfs --format pdf,tex --out paper"},
     .define = define_plot});

}  // namespace
}  // namespace egret
