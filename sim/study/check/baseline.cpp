#include <algorithm>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/summary_table.hpp"
#include "sim/study/check/check.hpp"

namespace egret {
namespace {

FileNames baseline_files(const std::filesystem::path& folder) { return with_drawings(folder, result_files(folder)); }

}  // namespace

void claim_baseline(const std::filesystem::path& baseline, const std::vector<std::filesystem::path>& inputs) {
  // Either would be read as the baseline.
  Replacement{baseline, baseline_files, inputs}.check({"summary.json", "summary.csv"});
}

void accept_baseline(const std::filesystem::path& baseline, const std::filesystem::path& result, bool summary_only) {
  namespace fs = std::filesystem;
  SummaryTable table = SummaryTable::load(result);
  if (table.rows().empty() || !std::ranges::all_of(table.rows(), &SummaryRow::ok)) {
    throw InputError("{}: not every run finished, so it cannot be a baseline; see its summary.csv", result.string());
  }
  if (fs::exists(baseline) && (!fs::is_directory(baseline) || fs::equivalent(baseline, result))) {
    throw InputError("{}: a baseline needs a folder of its own; name another", baseline.string());
  }
  const fs::path summary = table.is_single_run() ? "summary.json" : "summary.csv";
  FileNames names = result_files(result);
  names.insert(summary);
  InputFiles inputs;
  for (const fs::path& name : names) inputs.push_back(result / name);

  ResultFolder folder(Replacement{baseline, baseline_files, inputs});
  claim_baseline(folder.destination(), inputs);
  if (summary_only && !table.is_single_run()) {
    table.forget_folders();
    write_file(folder.path() / summary, table.to_csv());
  } else {
    for (const fs::path& name : summary_only ? FileNames{summary} : names) {
      fs::create_directories((folder.path() / name).parent_path());
      fs::copy_file(result / name, folder.path() / name);
    }
  }
  folder.commit();
}

}  // namespace egret
