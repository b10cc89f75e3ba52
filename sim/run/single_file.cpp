#include "sim/run/single_file.hpp"

#include "models/core/error.hpp"

namespace egret {

SingleFile::SingleFile(const std::filesystem::path& destination, FileKind kind, InputFiles inputs)
    : path_(destination) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!destination.has_filename() || fs::is_directory(destination, ignored)) {
    throw InputError("{} is not a plain file; name the file to write", quote(destination.string()));
  }
  refuse_inputs("", {destination}, inputs);
  if (fs::is_other(destination, ignored) || fs::file_size(destination, ignored) == 0) return;

  // A link is kept, and its target replaced.
  const fs::path target = fs::is_regular_file(destination, ignored) && fs::is_symlink(destination)
                              ? fs::canonical(destination)
                              : fs::absolute(destination);
  const fs::path name = target.filename();
  const auto earlier = [=](const fs::path& folder) {
    return is_own_file(folder / name, kind) ? FileNames{name} : FileNames{};
  };
  folder_.emplace(Replacement{target.parent_path(), earlier, std::move(inputs)});
  folder_->claim({name});
  path_ = folder_->path() / name;
}

void SingleFile::commit() {
  if (folder_) folder_->commit();
}

}  // namespace egret
