#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace egret {

/// What the folder of a run says of one job: its request, its estimate against the truth, and why it waited.
struct JobExplanation {
  std::string text;
  std::optional<double> start{};  ///< When the policy chose it. Nothing if it never ran.
  bool has_policy_view = false;   ///< The run's policy has more to say: see explain_policy_view().
};

JobExplanation explain_from_results(const std::filesystem::path& folder, const std::string& job);

/// The indicators, evaluations and strongest rules behind the job's start. It repeats the run from its manifest, which
/// a process can do once. Where that no longer gives the recorded `start`, the text says why instead.
std::string explain_policy_view(const std::filesystem::path& folder, const std::string& job, double start);

}  // namespace egret
