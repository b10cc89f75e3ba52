#include "sim/world/communication_rules.hpp"

#include "models/core/json.hpp"

namespace egret {
namespace {

constexpr int kRulesVersion = 1;
const std::vector<std::string> kPatternNames{"ring", "stencil", "all-to-all"};

const Parameter<double> kCommunicationShare({.name = "execution.communication",
                                             .help = "The share of a logged run time that is communication.",
                                             .fallback = 0,
                                             .max = 1,
                                             .used_by = "on a log"});
const Parameter<std::string> kPattern({.name = "execution.pattern",
                                       .help = "Which of a job's cores send to which.",
                                       .fallback = "all-to-all",
                                       .choices = kPatternNames,
                                       .used_by = "on a log whose jobs communicate"});
const Parameter<std::string> kCommunicationRules(
    {.name = "execution.rules",
     .help = "JSON list of shares and patterns by user, executable or size.",
     .is_file = true,
     .used_by = "on a log"});

}  // namespace

bool CommunicationRules::are_given(const Settings& settings) {
  return settings.peek(kCommunicationShare.name()) != ParameterValue(0.0) || settings.peek(kCommunicationRules.name());
}

CommunicationRules::CommunicationRules(const Settings& settings, Workload& workload)
    : workload_(workload), usual_{settings.get(kCommunicationShare)} {
  if (!are_given(settings)) return;
  usual_.pattern = static_cast<Communication::Pattern>(std::ranges::find(kPatternNames, settings.get(kPattern)) -
                                                       kPatternNames.begin());
  const auto file = settings.find(kCommunicationRules);
  if (!file) return;
  for (const JsonField& field : load_json(*file, kRulesVersion, {"description", "rules"}).at("rules").items()) {
    field.allow_keys({"user", "executable", "min_cores", "max_cores", "communication", "pattern"});
    const auto name = [&](std::string_view key) -> std::optional<std::string> {
      const auto given = field.find(key);
      if (!given) return std::nullopt;
      return given->is_number() ? std::to_string(given->integer(0, INT32_MAX)) : given->text();
    };
    Rule& rule = rules_.emplace_back(Rule{name("user"), name("executable"), field.integer_or("min_cores", 1, 1),
                                          field.integer_or("max_cores", INT32_MAX, 1), usual_});
    if (const auto share = field.find("communication")) rule.communication.share = share->number(0, 1);
    if (const auto pattern = field.find("pattern"))
      rule.communication.pattern = static_cast<Communication::Pattern>(pattern->choice(kPatternNames));
    if (std::ranges::none_of(workload.jobs, [&](const Job& job) { return matches(rule, job.request); }))
      workload.notices.push_back(
          fmt::format("rule {} of {} matches no job", rules_.size(), kCommunicationRules.name()));
  }
}

bool CommunicationRules::matches(const Rule& rule, const JobRequest& job) const {
  const auto has = [](const std::optional<std::string>& wanted, std::optional<NameId> own, const NameTable& names) {
    return !wanted || (own && names[*own] == *wanted);
  };
  return job.cores >= rule.min_cores && job.cores <= rule.max_cores && has(rule.user, job.user, workload_.users) &&
         has(rule.executable, job.executable, workload_.executables);
}

Communication CommunicationRules::of(const JobRequest& job) const {
  const auto rule = std::ranges::find_if(rules_, [&](const Rule& one) { return matches(one, job); });
  return rule != rules_.end() ? rule->communication : usual_;
}

}  // namespace egret
