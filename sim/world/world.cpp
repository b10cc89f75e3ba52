#include "sim/world/world.hpp"

#include "models/core/containers.hpp"
#include "models/policies/policy_context.hpp"
#include "models/policies/site/under_site.hpp"

namespace egret {
namespace {

class NoticeAtEnd final : public Extension {
 public:
  explicit NoticeAtEnd(std::function<std::string()> text) : text_(std::move(text)) {}

  void report(Outcome& outcome) override {
    if (std::string text = text_(); !text.empty()) outcome.notices.push_back(std::move(text));
  }
  bool amends_jobs() const override { return false; }

 private:
  std::function<std::string()> text_;
};

std::optional<Formula> formula_in(const Settings& settings) {
  const auto text = settings.peek(kScore.name());
  return text ? std::optional(read_formula(to_text(*text))) : std::nullopt;
}

}  // namespace

void RunSpec::find_inputs(const std::function<std::string(const std::string&)>& find) {
  workload = find(workload);
  if (platform) platform = find(*platform);
  for (const auto& [name, value] : settings.given()) {
    if (find_parameter(name).names_file(to_text(value))) settings.set(name, find(std::get<std::string>(value)));
  }
}

void validate(const RunSpec& spec) {
  known_policy(spec.policy);
  formula_in(spec.settings);
  index_of_name("placement", spec.placement, keys_of(kPlacements));
}

World::World(const RunSpec& run, Inputs& inputs, const PolicyTraits& policy_traits)
    : Replay(inputs.workload, inputs.platform->cluster(),
             {run.policy, std::get<double>(*run.settings.peek(kHiddenShare.name())), run.seed}),
      spec(run),
      settings(run.settings),
      platform(*inputs.platform),
      cluster(platform.cluster()),
      traits(policy_traits),
      faults(read_fault_plan(settings, platform, inputs.workload)),
      network(platform, !faults.nodes.empty() || !faults.links.empty()) {
  if (traits.reads_requests) settings.get(kHiddenShare);  // The replay hides them from any policy.
  const auto formula = formula_in(settings);
  if (traits.reads_priorities || (formula && formula->reads_priority)) apply_priorities(workload(), settings);
  ranks_by_site = formula && formula->reads_site;
  const auto has_watts = [](const NodeClass& nodes) { return nodes.busy_watts + nodes.accelerator_watts > 0; };
  if (std::ranges::any_of(cluster.classes(), has_watts)) meter = &emplace<power::Meter>();
}

void World::assemble(const ProtocolMaker& make_protocol) {
  add_site(*this);
  add_kept_work(*this);
  add_power(*this);
  add_failures(*this);
  add_placement(*this, make_protocol);
  add_feedback(*this);
}

void World::adopt(const PolicyEntry::Maker& make, PolicyHost* host) {
  const std::vector<Flexibility>& flexibility = workload().flexibility;
  const std::string resizes = resize_rule(*this);
  const bool has_moldable_jobs = std::ranges::any_of(flexibility, [&](Flexibility own) {
    return own == Flexibility::kMoldable || (own == Flexibility::kMalleable && resizes == "none");
  });
  const bool has_gpus = !workload().shapes.empty() &&
                        std::ranges::any_of(workload().jobs, [](const Job& job) { return job.request.gpus() > 0; });
  const auto predictors = given_predictors(*this);
  const auto context_for = [&](int cores, const SiteFactorsOf& factors) {
    return PolicyContext{cluster,
                         settings,
                         spec.seed,
                         now(),
                         predictors,
                         workload().programs.get(),
                         host,
                         site,
                         &machine(),
                         holds,
                         cores,
                         factors,
                         has_gpus,
                         has_moldable_jobs,
                         traits.classifies_sizes,
                         resizes == "classifier",
                         {},
                         checkpoint_rules.cost,
                         checkpoint_rules.restart};
  };
  const auto make_for = [&](int cores, const SiteFactorsOf& factors) {
    PolicyContext context = context_for(cores, factors);
    return make(context);
  };
  const bool is_alone = site == nullptr || traits.follows_slurm;
  set_policy(
      follow_strategy(*this, is_alone ? make_for(0, {}) : put_under_site(context_for(0, {}), ranks_by_site, make_for)));
  add_trials(*this);
}

void World::notice_at_end(std::function<std::string()> text) { add(std::make_unique<NoticeAtEnd>(std::move(text))); }

}  // namespace egret
