#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "models/site/site.hpp"

namespace egret::slurm {

/// Slurm's fair-share factors. Fair Tree ranks the users by their shares over their decayed usage, level by level from
/// the root. The classic factor halves with each multiple of its shares that a user has used.
class FairShare {
 public:
  /// A user in an account.
  using Id = std::size_t;

  /// Starts from the site's usage at `now`. The site must outlive it.
  FairShare(const Site& site, Seconds half_life, Seconds now);

  /// A user or account that the site does not list is added with one share.
  Id association(std::string_view user, std::string_view account, std::string_view partition = {});
  /// From now on the association uses this much more in each second.
  void add_rate(Id id, double rate, Seconds now);
  /// Brings the factors up to `now`, which is not before any change of a rate.
  void recalculate(Seconds now);
  /// In [0, 1], as of the last calculation.
  double factor(Id id) {
    if (!is_ranked_) compute_factors();
    return factors_[id];
  }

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
    double share = 1;  ///< These two are classic, and parts of the whole: Slurm's NormShares and EffectvUsage.
    double effective_usage = 1;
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
  void compute_factors();
  void compute_levels(const Place& account);
  void rank(std::vector<Id> siblings, bool starts_tied, Ranking& ranking);

  const Site& site_;
  const SchedulerConfig::Priority& config_;
  Seconds half_life_;
  Seconds start_;
  std::vector<Place> places_;  ///< A parent comes before its children.
  std::map<std::string, Id, std::less<>> accounts_;
  std::map<std::tuple<std::string, std::string, std::string>, Id, std::less<>> members_;
  int users_ = 0;
  std::vector<double> factors_;  ///< By place, while it is ranked.
  bool is_ranked_ = false;
};

}  // namespace egret::slurm
