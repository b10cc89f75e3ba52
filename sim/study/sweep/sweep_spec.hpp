#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// A sweep spec, checked whole. Its runs are numbered, and made when asked for, so that a large one stays small.
class SweepSpec {
 public:
  static constexpr int kFormatVersion = 1;
  static constexpr std::size_t kMaxRuns = 10'000'000;

  /// "-" is standard input, whose relative paths start at the working folder.
  explicit SweepSpec(const std::filesystem::path& file) : SweepSpec(file, {"slow", "report"}) {}
  /// For a spec that has `other_keys` beside those that give its runs.
  SweepSpec(const std::filesystem::path& file, std::vector<std::string> other_keys);

  std::size_t size() const { return size_; }
  RunSpec run(std::size_t index) const;
  /// The flags of `egret run`, then every parameter that the spec sets.
  const std::vector<std::string>& keys() const { return keys_; }
  /// A run's value for each key, empty where it is unset. Files go by their names, without their folders.
  std::vector<std::string> labels(std::size_t index) const;

  const JsonField& root() const { return document_; }

 private:
  struct Choice {
    std::optional<std::string> value;  ///< Nothing: the default.
    std::string label;
  };
  struct Axis {
    std::size_t key;
    std::vector<Choice> choices;
  };
  /// Every combination of its axes' choices, the last axis varying fastest.
  struct Grid {
    std::size_t first_run;
    std::vector<Axis> axes;
  };

  void add_grid(const JsonField& overrides);
  std::vector<Grid> apart_by_variant(const Grid& whole) const;
  Axis read_axis(const std::string& key, const JsonField& field);
  Choice read_choice(const std::string& key, const std::string& text) const;
  void tell_files_apart();
  void check_report(const JsonField& report) const;
  template <class Visitor>
  void for_each_choice(std::size_t index, Visitor visit) const;

  std::filesystem::path file_;
  JsonField document_;
  std::vector<std::string> keys_;
  std::vector<Grid> grids_;
  std::size_t size_ = 0;
};

/// A spec that gives exactly these runs from any folder.
std::string sweep_spec_text(const std::vector<RunSpec>& runs);

/// Checks a tuning spec whole, and gives it with its defaults filled in and its runs spelled out, for
/// scripts/egret/tuner.py. docs/tuning.md has the format.
Json read_tuning_plan(const std::filesystem::path& file);

}  // namespace egret
