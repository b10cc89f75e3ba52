#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "models/policies/slurm/candidate.hpp"
#include "models/site/site.hpp"

namespace egret::slurm {

/// Slurm's Fair Tree: it ranks the users by their shares over their decayed usage, level by level from the root.
class FairTree {
 public:
  /// A user in an account.
  using Id = std::size_t;

  /// Starts from the site's usage at `now`. The site must outlive it.
  FairTree(const Site& site, Seconds half_life, Seconds now);

  /// A user or account that the site does not list is added with one share.
  Id association(std::string_view user, std::string_view account, std::string_view partition = {});
  /// From now on the association uses this much more in each second.
  void add_rate(Id id, double rate, Seconds now);
  /// Brings the factors up to `now`, which is not before any change of a rate.
  void recalculate(Seconds now);
  /// In (0, 1], as of the last calculation.
  double factor(Id id);

 private:
  struct Place {
    Id parent = 0;
    std::optional<std::int64_t> shares{};  ///< Nothing: a user who comes first in the account.
    bool is_user = false;
    double usage = 0;  ///< Its own, as of `since`.
    double rate = 0;
    Seconds since = 0;
    double total = 0;  ///< With those below it, at the last calculation.
    double level = 0;  ///< Slurm's LevelFS.
    int rank = 0;
    std::vector<Id> children{};
  };
  /// The rank that the last user got, and how many users are still without one.
  struct Ranking {
    int last;
    int left;
  };

  Id add(Id parent, std::optional<std::int64_t> shares, bool is_user, double usage);
  Id account_id(std::string_view name);
  void decay(Place& place, Seconds now) const;
  void compute_levels(const Place& account);
  void rank(std::vector<Id> siblings, bool starts_tied, Ranking& ranking);

  const Site& site_;
  Seconds half_life_;
  Seconds start_;
  std::vector<Place> places_;  ///< A parent comes before its children.
  std::map<std::string, Id, std::less<>> accounts_;
  std::map<std::tuple<std::string, std::string, std::string>, Id, std::less<>> members_;
  int users_ = 0;
  bool is_ranked_ = false;
};

/// Slurm's priority/multifactor. Under priority/basic all jobs are equal, so their submissions order them.
class Priorities {
 public:
  /// Each is already multiplied by its weight, as sprio shows it.
  struct Factors {
    double age = 0;
    double association = 0;
    double fair_share = 0;
    double size = 0;
    double partition = 0;
    double qos = 0;
    double tres = 0;
  };

  Priorities(const Site& site, const Cluster& cluster, Seconds now);

  bool change_with_time() const;
  /// Gives a job that has arrived its association and its first priority.
  void admit(Candidate& job, Seconds now);
  /// A periodic calculation is this, and then update() for each waiting job.
  void recalculate(Seconds now);
  void update(Candidate& job, Seconds now);
  /// Of its present priority.
  Factors factors(const Candidate& job);
  /// Starts (1) or stops (-1) charging a job's association for what it holds.
  void bill(const Candidate& job, const RunningJob& running, int sign, Seconds now);

 private:
  Factors fixed_factors(const Candidate& job) const;
  double age_factor(const Candidate& job) const;
  double size_factor(const Candidate& job) const;
  double association_priority(const Candidate& job) const;
  double weighted_tres(const Candidate& job) const;

  const Site& site_;
  const Cluster& cluster_;
  const SchedulerConfig::Priority& config_;
  FairTree tree_;
  // What the priorities of each kind are divided by.
  double top_association_ = 1;
  double top_partition_ = 1;
  double top_qos_ = 1;
};

}  // namespace egret::slurm
