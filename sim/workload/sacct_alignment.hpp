#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

/// sacct quotes nothing, so a cell may hold the separator. The forms of the other cells then tell where it ends.
namespace egret::sacct {

enum class Form : std::uint8_t {
  kWord,
  kId,
  kTime,
  kNumber,
  kDuration,
  // These may hold a comma or a blank.
  kState,
  kResources,
  kNodes,
  kFlags,
  kConstraints,
  // These may hold anything, even the end of a line.
  kCommand,
  kText
};

/// Of any column that sacct can print.
Form form_of(std::string_view column);
inline bool is_free_text(Form form) { return form >= Form::kCommand; }
bool is_job_id(std::string_view text);

/// Where each column may begin among a row's pieces, and the row's end.
struct Alignment {
  std::vector<std::size_t> earliest;
  std::vector<std::size_t> latest;

  bool is_certain(std::size_t column) const {
    return earliest[column] == latest[column] && earliest[column + 1] == latest[column + 1];
  }
};

/// For more pieces than columns. Nothing if they fit in no way.
std::optional<Alignment> align(std::span<const std::string_view> pieces, std::string_view separator,
                               std::span<const Form> forms);

}  // namespace egret::sacct
