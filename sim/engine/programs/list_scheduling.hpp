#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "models/program/shape.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

/// One way to run a job.
struct ShapeOption {
  program::Shape shape;
  Seconds time;  ///< Expected, on that class.
};

/// What makes list scheduling one policy or another.
class ListRules {
 public:
  /// Lowest first.
  using Rank = std::pair<double, double>;

  virtual ~ListRules() = default;

  virtual Rank on_arrival(const JobRequest& job) = 0;
  virtual void on_finish(const JobRequest& /*job*/, const Ending& /*ending*/) {}
  /// `asked` is the user's width on each class that holds it.
  virtual std::vector<ShapeOption> options(const JobRequest& /*job*/, std::vector<ShapeOption> asked) { return asked; }
  /// How bad it is to take this option after `wait`. The least wins.
  virtual double penalty(const ShapeOption& option, Seconds wait) const = 0;
};

/// At each pass, takes the waiting jobs by rank. Each reserves its best option in the gaps that those before it left,
/// and starts if that is now.
std::unique_ptr<Policy> make_list_scheduling(Scheduler& scheduler, std::unique_ptr<ListRules> rules);

}  // namespace egret
