#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "models/core/machine.hpp"

namespace egret {

/// A job that holds cores, or has been granted cores that are still being looked for.
struct RunningJob {
  const JobRequest* request = nullptr;
  std::size_t slot = 0;  ///< Small, and unique among running jobs: an index for a policy's own tables.
  Seconds start = 0;     ///< Until its cores are found, the time of the decision.
  Seconds deadline = 0;  ///< When it reaches its limit.
  Grant grant;
  ClassId slowest_class = 0;
  CoreSet cores;  ///< Empty until they are found.
};

/// What becomes known when a job leaves its cores.
struct Ending {
  Seconds run_time = 0;  ///< At the reference speed.
  std::optional<Bytes> used_memory_per_core{};
  bool interrupted = false;  ///< By a failure, so the run time says nothing of the job. It may arrive again.
};

/// What a policy may see and do.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  virtual Seconds now() const = 0;
  virtual const Machine& machine() const = 0;
  /// In no particular order. Starting a job invalidates the span, but not the jobs.
  virtual std::span<const RunningJob* const> running() const = 0;

  /// Starts a waiting job on a grant that fits; anything else is a SimulationError. `estimate` is the policy's run-time
  /// estimate at the reference speed, kept for the metrics. The result is valid until on_finish() returns.
  virtual const RunningJob& start(const JobRequest& job, const Grant& grant, Seconds estimate) = 0;
  /// Asks for a pass at a later time even if nothing happens before. Each pass forgets earlier requests.
  virtual void wake_at(Seconds time) = 0;
};

/// Decides when jobs start, and on which node class. At each instant it hears of the finishes, then of the arrivals,
/// and then makes one pass.
class Policy {
 public:
  virtual ~Policy() = default;

  /// `job` stays valid for the whole run.
  virtual void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) = 0;
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) {}
  /// The job's cores were found some time after start(), so its start and deadline have moved.
  virtual void on_delayed_start(const RunningJob& /*job*/) {}
  /// A node went down or came back.
  virtual void on_machine_change() {}
  virtual void schedule(Dispatcher& dispatcher) = 0;

  /// Adds to `facts` what the policy thinks of a job that it is starting, for `egret explain`.
  virtual void explain(const JobRequest& /*job*/, const Dispatcher& /*dispatcher*/, nlohmann::json& /*facts*/) {}
};

}  // namespace egret
