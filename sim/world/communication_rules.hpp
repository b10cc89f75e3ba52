#pragma once

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// How a logged job communicates.
struct Communication {
  enum class Pattern { kRing, kStencil, kAllToAll };

  double share = 0;  ///< Of its logged time.
  Pattern pattern = Pattern::kAllToAll;
};

/// The `execution.*` parameters that say so, for each job.
class CommunicationRules {
 public:
  /// Whether any job may communicate. It reads no parameter.
  static bool are_given(const Settings& settings);
  /// Adds a notice to the workload for each rule that no job has.
  CommunicationRules(const Settings& settings, Workload& workload);

  Communication of(const JobRequest& job) const;

 private:
  struct Rule {
    std::optional<std::string> user;
    std::optional<std::string> executable;
    int min_cores;
    int max_cores;
    Communication communication;
  };

  bool matches(const Rule& rule, const JobRequest& job) const;

  const Workload& workload_;
  Communication usual_;
  std::vector<Rule> rules_;
};

}  // namespace egret
