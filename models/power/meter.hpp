#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/series.hpp"
#include "models/replay/replay.hpp"

namespace egret::power {

inline constexpr double kJoulesPerKwh = 3.6e6;

/// What the electricity emits and costs over time.
struct Grid {
  std::optional<Series> carbon{};  ///< Grams a joule.
  std::optional<Series> price{};   ///< Of a joule.
};

/// What some power amounts to over some time.
struct Bill {
  double joules = 0;
  double carbon = 0;
  double price = 0;

  void add(double watts, Seconds from, Seconds until, const Grid& grid) {
    joules += watts * (until - from);
    if (grid.carbon) carbon += watts * grid.carbon->integral(from, until);
    if (grid.price) price += watts * grid.price->integral(from, until);
  }
};

/// The cluster's power from instant to instant. What lasts no time does not count.
class Timeline {
 public:
  Timeline(Seconds start, const Grid& grid) : grid_(grid), now_(start) {}

  /// By ascending time.
  void change(Seconds time, double watts, int asleep) {
    if (time > now_) advance(time);
    watts_ += watts;
    asleep_ += asleep;
  }

  const Bill& bill() const { return bill_; }
  double peak() const { return peak_; }
  double sleep_time() const { return sleep_time_; }
  /// power.csv. `cap` may be null.
  std::string csv(Seconds origin, const Series* cap) const;

 private:
  /// Past so many, neighbours are merged, so the file of a long run stays small.
  static constexpr std::size_t kMostRows = 1024;

  struct Row {
    Seconds from;
    double joules = 0;
    double peak = 0;
    double sleep_time = 0;
  };

  void advance(Seconds time);

  const Grid& grid_;
  Seconds now_;
  double watts_ = 0;
  int asleep_ = 0;
  Bill bill_;
  double peak_ = 0;
  double sleep_time_ = 0;  ///< Node-seconds.
  std::vector<Row> rows_;
  std::size_t steps_per_row_ = 1;
  std::size_t steps_left_ = 0;  ///< In the last row.
};

/// What a job draws.
struct JobWatts {
  double active = 0;  ///< On top of its nodes' idle power.
  double idle = 0;    ///< Its cores' share of that.
};

/// What the GPUs that it holds add.
double gpu_watts(const RunningJob& job, const Cluster& cluster);

/// What a job draws if its GPUs work at `rate`, and its cores in each class add active_watts(nodes, cores).
template <class ActiveWatts>
JobWatts watts_by_class(const RunningJob& job, const Cluster& cluster, double rate, ActiveWatts active_watts) {
  JobWatts watts{gpu_watts(job, cluster) * rate};
  for (const auto [id, cores] : job.grant) {
    const NodeClass& nodes = cluster.classes()[id];
    watts.active += active_watts(nodes, cores);
    watts.idle += cores * nodes.idle_watts / nodes.cores;
  }
  return watts;
}

/// Counts the power and energy of the cluster and of each job. A node that is up draws its idle power, and for each
/// core that computes, that core's share of the way to its busy power. A logged job computes on all of its cores for
/// all of its time. What a program or a parallel task drew is known only at its end, and is spread over its attempt.
class Meter final : public Extension {
 public:
  explicit Meter(Replay& replay);

  void set_grid(Grid grid);
  const Grid& grid() const { return grid_; }
  /// For power.csv.
  void set_cap(Series cap) { cap_ = std::move(cap); }

  /// The cluster's power now. A job whose power is not known yet counts with all of its cores.
  double watts() const { return base_watts_ + active_watts_; }
  /// The part of that which the nodes would draw with no job.
  double base_watts() const { return base_watts_; }
  /// Nodes have fallen asleep, woken or changed their speed.
  void add_base(double watts, int asleep = 0);
  /// A job that has started draws this from now on.
  void set_watts(const RunningJob& job, JobWatts watts);

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  void on_node_change(NodeId node, bool up) override;
  void report(Outcome& outcome) override;
  bool amends_jobs() const override { return false; }

 private:
  /// A job draws this until its next stretch, if all of its cores compute.
  struct Stretch {
    Seconds since = 0;
    JobWatts watts;
    double rate = 1;
    std::size_t change = 0;  ///< Of changes_: the one with which it begins.
  };
  struct Account {
    Stretch last;
    Bill bill;
    double full_watts = 0;         ///< Active, at full speed.
    std::vector<Stretch> earlier;  ///< Kept only where power is known late.
  };
  struct Change {
    Seconds time;
    double watts;
    int asleep;
  };

  void note(double watts, int asleep);
  void close(JobId job, bool goes_on);
  void spread(double joules, Account& account);
  void report_bill(Outcome& outcome, const std::string& name, std::span<double> by_job, double total) const;

  Replay& replay_;
  const Cluster& cluster_;
  bool is_batsim_;
  bool is_known_late_;
  Grid grid_;
  std::optional<Series> cap_;
  Timeline timeline_;
  std::vector<Change> changes_;  ///< Held back from the timeline, if jobs' power is known late.
  double base_watts_ = 0;
  double active_watts_ = 0;
  std::vector<Account> accounts_;  ///< By slot.
  std::set<JobId> paused_;
  std::span<double> joules_;  ///< These three by job.
  std::span<double> carbon_;
  std::span<double> price_;
};

}  // namespace egret::power
