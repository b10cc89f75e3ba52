#include "models/replay/concealment.hpp"

#include <algorithm>
#include <boost/random/bernoulli_distribution.hpp>
#include <unordered_map>

#include "models/core/random.hpp"

namespace egret {

struct Concealment::State {
  boost::random::bernoulli_distribution<> is_hidden;
  Random random;
  Seconds longest_limit = 0;
  std::unordered_map<JobId, JobRequest> shown{};
};

Concealment::Concealment(double share, std::uint64_t seed) {
  if (share > 0) {
    state_ =
        std::make_unique<State>(State{boost::random::bernoulli_distribution<>(share), make_random(seed, "hidden")});
  }
}

Concealment::~Concealment() = default;

const JobRequest& Concealment::conceal(const JobRequest& job) {
  const auto [entry, is_new] = state_->shown.try_emplace(job.id, job);
  JobRequest& shown = entry->second;
  if (!is_new) return shown;
  state_->longest_limit = std::max(state_->longest_limit, job.limit);
  if (state_->is_hidden(state_->random)) shown.user.reset();
  if (state_->is_hidden(state_->random)) {
    shown.limit = state_->longest_limit;
    shown.limit_known = false;
  }
  return shown;
}

}  // namespace egret
