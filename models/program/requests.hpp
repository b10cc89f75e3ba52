#pragma once

#include "models/core/parameter.hpp"
#include "models/program/shape.hpp"

namespace egret {

inline const Parameter<bool> kProgramsNetwork(
    {.name = "programs.network",
     .help = "Send the data of programs through SimGrid's network. With false, it moves in no time.",
     .fallback = true,
     .used_by = "on a workload of programs"});

/// Turns a subprogram and a width into the request of a job.
class SubprogramRequests {
 public:
  SubprogramRequests(const Cluster& cluster, const Settings& settings);

  /// What its user asks for. `logged_cores` is the width of the logged job that its program stands for.
  program::Request asked(const program::Subprogram& subprogram, std::optional<int> logged_cores) const;
  /// How long it should hold its cores, if every input comes from another node.
  Seconds expected_time(const program::Subprogram& subprogram, program::Shape shape) const;
  /// Sets the job's width, classes, memory and limit. Returns its longest expected time, at the reference speed.
  Seconds apply(const program::Subprogram& subprogram, program::Request request, JobRequest& job) const;

 private:
  const Cluster& cluster_;
  double efficiency_;
  double limit_factor_;
  bool uses_network_;
};

}  // namespace egret
