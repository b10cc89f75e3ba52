#pragma once

#include <boost/random/bernoulli_distribution.hpp>
#include <unordered_map>
#include "models/core/job.hpp"
#include "models/core/parameter.hpp"
#include "models/core/random.hpp"

namespace egret {

inline const Parameter<double> kHiddenShare(
    {.name = "policy.hidden_share",
     .help = "Share of user ids, and independently of requests, that the policy does not see. A hidden request reads "
             "as the longest one so far.",
     .fallback = 0,
     .max = 1,
     .used_by = "by a policy that looks at requests, such as easy or neuro-fuzzy"});

/// Hides a share of the user ids and requests from the policy. Limits and metrics still use the true ones.
class Concealment {
 public:
  Concealment(double share, std::uint64_t seed) : is_hidden_(share), random_(make_random(seed, "hidden")) {}

  /// The request as the policy sees it. Valid for the whole run, and the same at each call for one job.
  const JobRequest& show(const JobRequest& job) { return is_hidden_.p() > 0 ? conceal(job) : job; }

  /// The same for a job that it has shown.
  const JobRequest& as_shown(const JobRequest& job) const { return is_hidden_.p() > 0 ? shown_.at(job.id) : job; }

 private:
  [[gnu::noinline]] const JobRequest& conceal(const JobRequest& job) {
    const auto [entry, is_new] = shown_.try_emplace(job.id, job);
    JobRequest& shown = entry->second;
    if (!is_new) return shown;
    longest_limit_ = std::max(longest_limit_, job.limit);
    if (is_hidden_(random_)) shown.user.reset();
    if (is_hidden_(random_)) {
      shown.limit = longest_limit_;
      shown.limit_known = false;
    }
    return shown;
  }

  boost::random::bernoulli_distribution<> is_hidden_;
  Random random_;
  Seconds longest_limit_ = 0;
  std::unordered_map<JobId, JobRequest> shown_;
};

}  // namespace egret
