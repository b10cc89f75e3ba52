#pragma once

#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/policies/policy_context.hpp"
#include "models/program/program_set.hpp"
#include "models/program/sizing.hpp"

namespace egret {

/// The subprograms behind the jobs, and what their users would ask for. On a plain log there are none.
class ProgramView {
 public:
  explicit ProgramView(const PolicyContext& context) : programs_(context.programs) {
    if (programs_ != nullptr) requests_.emplace(context.cluster, context.settings);
  }

  /// These two give null for a plain logged job.
  const ProgramRun* run_of(JobId job) const { return programs_ != nullptr ? programs_->find_run(job) : nullptr; }
  const program::Subprogram* subprogram_of(JobId job) const {
    return programs_ != nullptr ? programs_->find_subprogram(job) : nullptr;
  }
  const program::Program& program_of(const ProgramRun& run) const { return programs_->program_of(run); }
  const SubprogramRequests& requests() const { return *requests_; }

 private:
  const ProgramSet* programs_;
  std::optional<SubprogramRequests> requests_;
};

/// Such as "8 cores of 'gpu'".
std::string shape_text(program::Sizing shape, const Cluster& cluster);

/// One way to run a job.
struct SizingOption {
  program::Sizing shape;
  Seconds time;          ///< Expected, on that class.
  Seconds handover = 0;  ///< What its class adds to the time in which its successors get their data.
};

/// What makes list scheduling one policy or another.
class ListRules {
 public:
  /// Lowest first.
  using Rank = std::pair<double, double>;

  virtual ~ListRules() = default;

  virtual Rank on_arrival(const JobRequest& job) = 0;
  virtual void on_start(const JobRequest& /*job*/, const SizingOption& /*option*/) {}
  virtual void on_finish(const JobRequest& /*job*/, const Ending& /*ending*/) {}
  /// `asked` is the user's width on each class that holds it.
  virtual std::vector<SizingOption> options(const JobRequest& /*job*/, std::vector<SizingOption> asked) {
    return asked;
  }
  /// How bad it is to take this option after `wait`. The least wins.
  virtual double penalty(const SizingOption& option, Seconds wait) const = 0;
  /// As Policy::explain().
  virtual void explain(const JobRequest& /*job*/, nlohmann::json& /*facts*/) {}
};

/// At each pass, takes the waiting jobs by rank. Each reserves its best option in the gaps that those before it left,
/// and starts if that is now.
std::unique_ptr<Policy> make_list_scheduling(const PolicyContext& context, std::unique_ptr<ListRules> rules);

/// HEFT's upward rank: the longest way from a subprogram's start to its program's end, with the widths that the user
/// asks for, and with times and bandwidths averaged over the classes.
class ProgramRanks {
 public:
  explicit ProgramRanks(const PolicyContext& context);

  /// A plain logged job is a program of its own.
  Seconds of(const JobRequest& job);

 private:
  Seconds mean_time(const program::Subprogram& subprogram, const ProgramRun& run) const;

  ProgramView programs_;
  const Cluster& cluster_;
  Seconds time_per_byte_ = 0;
  std::unordered_map<const ProgramRun*, std::vector<Seconds>> by_run_;
};

/// Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and Wu, 2002), for programs that arrive over time: the oldest
/// program first, within it the highest upward rank, each on the class where it ends first.
std::unique_ptr<Policy> make_heft(const PolicyContext& context);

}  // namespace egret
