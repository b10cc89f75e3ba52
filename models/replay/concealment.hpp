#pragma once

#include <cstdint>
#include <memory>

#include "models/core/job.hpp"
#include "models/core/parameter.hpp"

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
  Concealment(double share, std::uint64_t seed);
  Concealment(const Settings& settings, std::uint64_t seed) : Concealment(settings.get(kHiddenShare), seed) {}
  ~Concealment();

  /// The request as the policy sees it. Valid for the whole run, and the same at each call for one job.
  const JobRequest& show(const JobRequest& job) { return state_ ? conceal(job) : job; }

 private:
  struct State;
  const JobRequest& conceal(const JobRequest& job);

  std::unique_ptr<State> state_;
};

}  // namespace egret
