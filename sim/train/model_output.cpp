#include "sim/train/model_output.hpp"

#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <fstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/system/installation.hpp"

namespace egret {

StagedFile::StagedFile(std::filesystem::path destination)
    : destination_(std::move(destination)),
      staging_(destination_.parent_path() / fmt::format(".{}.{}", destination_.filename().string(), getpid())) {
  std::error_code ignored;
  const auto status = std::filesystem::status(destination_, ignored);
  if (!destination_.has_filename() || (exists(status) && !is_regular_file(status))) {
    throw InputError("{} is not a plain file; name the file to write", quote(destination_.string()));
  }
  std::filesystem::create_directories(destination_.parent_path(), ignored);
  if (!std::ofstream(staging_)) throw InputError("{}: cannot write there; choose another place", destination_.string());
  std::filesystem::remove(staging_, ignored);  // So that an interrupted command leaves nothing.
}

StagedFile::~StagedFile() {
  std::error_code ignored;
  std::filesystem::remove(staging_, ignored);
}

void StagedFile::commit(std::string_view contents) {
  write_file(staging_, contents);
  std::filesystem::rename(staging_, destination_);
}

void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec) {
  std::error_code ignored;
  for (const std::string& input : {spec.workload, spec.platform.value_or("")}) {
    if (equivalent(out, input, ignored)) throw InputError("--out {} is an input; choose another name", out.string());
  }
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
  for (const auto& [kind, file] : pictures) {
    const std::string extension = boost::to_lower_copy(file.extension().string());
    if (extension != ".png" && extension != ".svg" && extension != ".pdf") {
      throw InputError("{}: a picture's name ends in .png, .svg or .pdf; rename it", file.string());
    }
    arguments.push_back(fmt::format("--{}={}", kind, file.string()));
  }
  const StagedFile data_file(pictures.front().file);
  write_file(data_file.path(), fuzzy::json_text::object(data));
  arguments.push_back(std::filesystem::absolute(data_file.path()));
  return run_python("model_plots", arguments) == 0;
}

}  // namespace egret
