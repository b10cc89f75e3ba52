#include "models/policies/slurm/site_factor.hpp"

#include <map>

#include "models/core/containers.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"

namespace egret::slurm {
namespace {

constexpr double kLeastUsualWeight = 1e6;  // Priorities are whole numbers, and this tells any two ranks apart.

const Parameter<std::string> kSiteFactor(
    {.name = "slurm.site_factor",
     .help = "Adds to each job's priority a weight times its rank by this policy, from 0 to 1.",
     .choices = {"none", "neuro-fuzzy"},
     .used_by = "by the policy slurm"});
const Parameter<double> kSiteFactorWeight(
    {.name = "slurm.site_factor_weight",
     .help = "That weight. Unset: the sum of the site's weights for age, association, fair share, size and QOS.",
     .max = UINT32_MAX,
     .used_by = "with slurm.site_factor"});

}  // namespace

std::unique_ptr<SiteFactor> SiteFactor::from_settings(PolicyContext& context, const SchedulerConfig::Priority& site) {
  if (context.settings.find(kSiteFactor).value_or("none") == "none") return nullptr;
  const double others =
      site.age_weight + site.association_weight + site.fair_share_weight + site.size_weight + site.qos_weight;
  const double usual = site.is_multifactor && others > 0 ? others : kLeastUsualWeight;
  return std::make_unique<SiteFactor>(neuro_fuzzy_order(context),
                                      context.settings.find(kSiteFactorWeight).value_or(usual));
}

SiteFactor::SiteFactor(BackfillingRules rules, double weight) : rules_(std::move(rules)), weight_(weight) {
  if (!rules_.predictor) rules_.predictor = make_request_predictor();
}

Cohort SiteFactor::judge(const JobRequest& job, Seconds now) const {
  Cohort alone{.oldest = &job, .estimate = rules_.predictor->predict(job, now)};
  alone.weight = rules_.priority->weigh(job, alone.estimate);
  return alone;
}

/// Equal scores share the middle of their ranks.
double SiteFactor::points(double own_score) const {
  const auto [first, end] = std::ranges::equal_range(scores_, own_score);
  const auto twice_the_rank = (first - scores_.begin()) + (end - scores_.begin());
  return weight_ * static_cast<double>(twice_the_rank) / static_cast<double>(2 * scores_.size());
}

double SiteFactor::of_new(const JobRequest& job, const Dispatcher& dispatcher) {
  rules_.priority->begin_pass(no_queue_, dispatcher);
  const double own = rules_.priority->score(judge(job, dispatcher.now()), job);
  scores_.insert(std::ranges::upper_bound(scores_, own), own);
  return points(own);
}

void SiteFactor::update(std::span<Candidate* const> jobs, const Dispatcher& dispatcher) {
  rules_.priority->begin_pass(no_queue_, dispatcher);
  // Deep queues are mostly bursts of like jobs, and one estimate serves each.
  using Likeness = std::tuple<const Kind*, Seconds, std::optional<NameId>, std::optional<NameId>, bool>;
  std::map<Likeness, Cohort> judged;
  const auto own = map_to_vector(jobs, [&](const Candidate* candidate) {
    const JobRequest& job = *candidate->job;
    const auto [like, is_new] =
        judged.try_emplace({candidate->kind, job.limit, job.user, job.executable, job.limit_known});
    if (is_new) like->second = judge(job, dispatcher.now());
    return rules_.priority->score(like->second, job);
  });
  std::ranges::sort(scores_ = own);
  for (std::size_t index = 0; index < jobs.size(); ++index) jobs[index]->site_factor = points(own[index]);
}

void SiteFactor::on_start(const RunningJob& job) const {
  rules_.rule->on_start(job, rules_.predictor->predict(*job.request, job.start));
  rules_.predictor->on_start(job);
}

void SiteFactor::on_finish(const RunningJob& job, const Ending& ending, Seconds now) const {
  rules_.rule->on_finish(job, ending);
  rules_.predictor->on_finish(job, ending, now);
}

}  // namespace egret::slurm
