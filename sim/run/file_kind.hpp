#pragma once

#include <filesystem>

namespace egret {

/// The files of Egret's that no list names, and that are known by their contents.
enum class FileKind {
  kAny,
  kReport,
  kPicture,  ///< Under a name of the user's choice, so it must bear Egret's mark.
  kPlot,     ///< Under a name of Egret's choice, so the look of version 0.1, which left no mark, is enough.
  kJunit,
  kWorkload,  ///< A generated one.
  kModel,     ///< A trained or measured one.
  kLearningCurve,
};

/// Whether Egret wrote this file as one of that kind.
bool is_own_file(const std::filesystem::path& file, FileKind kind);

/// Whether a file has the name and the look of a plot or a table of `egret plot` 0.1, which kept no list.
bool is_unlisted_plot(const std::filesystem::path& file);

}  // namespace egret
