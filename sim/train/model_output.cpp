#include "sim/train/model_output.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <list>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/run/manifest.hpp"
#include "sim/system/installation.hpp"

namespace egret {

void StagedFile::commit(std::string_view contents) {
  write_file(path(), contents);
  file_.commit();
}

void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec) {
  refuse_inputs("", {out}, with_referenced(input_files(spec)));
}

std::string workload_settings_text(const RunSpec& spec) {
  std::string text;
  for (const auto& [name, value] : spec.settings.given()) {
    if (name.starts_with("workload.")) text += fmt::format("{}={}, ", name, to_text(value));
  }
  return text.empty() ? "" : fmt::format(" ({}seed {})", text, spec.seed);
}

bool draw_model_pictures(const fuzzy::json_text::Members& data, const std::vector<ModelPicture>& pictures) {
  std::vector<std::string> arguments;
  std::list<SingleFile> files;
  for (const auto& [kind, file, replaces] : pictures) {
    const std::string extension = boost::to_lower_copy(file.extension().string());
    if (extension != ".png" && extension != ".svg" && extension != ".pdf") {
      throw InputError("{}: a picture's name ends in .png, .svg or .pdf; rename it", file.string());
    }
    arguments.push_back(fmt::format("--{}={}", kind, files.emplace_back(file, replaces).path().string()));
  }
  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  arguments.push_back(scratch.path() / "data.json");
  write_file(arguments.back(), fuzzy::json_text::object(data));
  if (run_python("model_plots", arguments) != 0) return false;
  for (SingleFile& file : files) file.commit();
  return true;
}

}  // namespace egret
