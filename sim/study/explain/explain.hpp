#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "models/core/json.hpp"
#include "sim/world/world.hpp"

namespace egret {

/// What one job of a stored run asked for and got. With `repeats`, also why it waited and what the policy made of it:
/// that repeats the run from its manifest, which a process can do once.
std::string explain(const std::filesystem::path& folder, const std::string& job, bool repeats);

/// Follows one job through a run, and notes after each step why it is not running.
class JobWatch final : public Extension {
 public:
  /// A time with one reason.
  struct Stretch {
    Seconds from;
    Seconds until;
    WaitReason reason;
  };
  /// What may run short. The last stands for none.
  enum Resource : std::uint8_t { kCores, kMemory, kGpus, kResources };
  /// Another job's part in the wait.
  struct Part {
    Seconds time = 0;
    double amount = 0;  ///< That it held, times that time.
  };

  static constexpr std::string_view kLostAttempt = "it ran, in an attempt that was lost";

  JobWatch(World& world, JobId job);

  void on_decision(const JobRequest& job) override;
  void on_node_change(NodeId node, bool up) override;
  void on_settled() override;

  std::vector<Stretch> stretches;
  std::vector<std::pair<Seconds, std::string>> losses;    ///< When a node failed under the job, and its name.
  std::array<std::map<JobId, Part>, kResources> holders;  ///< Of each resource, while it was short.
  Json facts = Json::object();                            ///< See Policy::explain().

 private:
  std::optional<WaitReason> reason_now();
  std::optional<WaitReason> shortage(const JobRequest& job);
  bool waits_for_repair(const JobRequest& job, const Demand& demand) const;
  void note_holders(Resource resource, const Demand& demand);
  std::string reservation_text(const JobRequest& job, const Demand& demand) const;

  World& world_;
  JobId job_;
  bool is_open_ = false;  ///< The last stretch goes on.
  Seconds since_ = 0;
  Resource short_ = kResources;
  std::vector<std::pair<JobId, double>> holding_;  ///< Who has held how much of that since the last step.
};

/// "45 s", "3 min 20 s", "2 h 5 min" or "3 d 4 h".
std::string spoken_duration(Seconds duration);
/// A name from a log, as it is if that cannot disturb a terminal.
std::string shown_name(std::string_view name);
/// The job's wait by reason and stretch by stretch, and the other jobs that had a part in it.
std::string wait_text(const JobWatch& watch, JobId job, const Workload& workload, const Outcome& outcome);
/// The indicators, evaluations and strongest rules among a policy's facts.
std::string facts_text(const Json& facts, std::string_view title);

}  // namespace egret
