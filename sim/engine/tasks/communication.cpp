#include "sim/engine/tasks/communication.hpp"

#include <algorithm>
#include <cmath>

#include "models/core/json.hpp"
#include "models/planner/compact.hpp"
#include "models/planner/rearrange.hpp"
#include "sim/engine/tasks/ranks.hpp"
#include "sim/platform/description.hpp"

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

/// How a logged job communicates.
struct Communication {
  enum class Pattern { kRing, kStencil, kAllToAll };

  double share = 0;  ///< Of its logged time.
  Pattern pattern = Pattern::kAllToAll;
};

/// The `execution.*` parameters that say so, for each job.
class CommunicationRules {
 public:
  /// Adds a notice to the workload for each rule that no job has.
  CommunicationRules(const Settings& settings, Workload& workload);

  Communication of(const JobRequest& job) const;

 private:
  struct Rule {
    std::optional<std::string> user;
    std::optional<std::string> executable;
    int min_cores;
    int max_cores;
    Communication communication;
  };

  bool matches(const Rule& rule, const JobRequest& job) const;

  const Workload& workload_;
  Communication usual_;
  std::vector<Rule> rules_;
};

CommunicationRules::CommunicationRules(const Settings& settings, Workload& workload)
    : workload_(workload), usual_{settings.get(kCommunicationShare)} {
  usual_.pattern = static_cast<Communication::Pattern>(std::ranges::find(kPatternNames, settings.get(kPattern)) -
                                                       kPatternNames.begin());
  const auto file = settings.find(kCommunicationRules);
  if (!file) return;
  const JsonDocument document = JsonDocument::load(*file);
  document.root().format_version(kRulesVersion);
  document.root().allow_keys({"format_version", "description", "rules"});
  for (const JsonField& field : document.root().at("rules").items()) {
    field.allow_keys({"user", "executable", "min_cores", "max_cores", "communication", "pattern"});
    const auto name = [&](std::string_view key) -> std::optional<std::string> {
      const auto given = field.find(key);
      if (!given) return std::nullopt;
      return given->is_number() ? std::to_string(given->integer(0, INT32_MAX)) : given->text();
    };
    const auto cores = [&](std::string_view key, int otherwise) {
      return field.find(key) ? static_cast<int>(field.at(key).integer(1, INT32_MAX)) : otherwise;
    };
    Rule& rule = rules_.emplace_back(
        Rule{name("user"), name("executable"), cores("min_cores", 1), cores("max_cores", INT32_MAX), usual_});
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

/// Adds one byte for each message of the pattern that passes between two nodes.
void add_pattern(Communication::Pattern pattern, const std::vector<RanksOnNode>& nodes, const Platform& platform,
                 Traffic& traffic) {
  const auto send = [&](NodeId from, NodeId to, double bytes) {
    if (from != to) traffic.add(platform.host(from), platform.host(to), bytes);
  };
  if (pattern == Communication::Pattern::kRing) {
    for (std::size_t index = 0; index < nodes.size(); ++index)
      send(nodes[index].node, nodes[(index + 1) % nodes.size()].node, 1);
  } else if (pattern == Communication::Pattern::kAllToAll) {
    for (const auto [from, senders] : nodes) {
      for (const auto [to, receivers] : nodes) send(from, to, 1.0 * senders * receivers);
    }
  } else {
    const std::vector<NodeId> ranks = node_of_each_rank(nodes);
    const auto width = static_cast<std::size_t>(std::ceil(std::sqrt(ranks.size())));
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      for (const std::size_t next : {(rank + 1) % width > 0 ? rank + 1 : ranks.size(), rank + width}) {
        if (next >= ranks.size()) continue;
        send(ranks[rank], ranks[next], 1);
        send(ranks[next], ranks[rank], 1);
      }
    }
  }
}

class Messages {
 public:
  Messages(Scheduler& scheduler, Activities& activities)
      : scheduler_(scheduler),
        platform_(scheduler.platform()),
        activities_(activities),
        rules_(scheduler.spec().settings, scheduler.workload()),
        idle_(platform_.cluster()),
        compact_(platform_.layout()) {}

  Exchange exchange_of(const JobRequest& job, const Allocation& place, Seconds time) {
    const Communication communication = rules_.of(job);
    ParallelTask task = task_of(job, place, communication.pattern, communication.share * time);
    if (task.empty()) return {time};
    return {(1 - communication.share) * time, activities_.task(std::move(task))};
  }

 private:
  ParallelTask pattern_on(const JobRequest& job, std::span<const NodeShare> shares, Communication::Pattern pattern) {
    if (pattern == Communication::Pattern::kAllToAll && shares.size() > kMostNodesAllToAll) {
      throw InputError("job {} has more than the limit of {} nodes for all-to-all; choose another execution.pattern",
                       quote(scheduler_.workload().job_names[job.id]), kMostNodesAllToAll);
    }
    add_pattern(pattern, ranks_on(shares, job.cores), platform_, traffic_);
    return traffic_.take();
  }

  /// Its messages are as large as takes `time` on the most compact nodes of an idle machine. Where those would be one
  /// node, it is that which takes `time` where the job is. It is never quicker than that.
  ParallelTask task_of(const JobRequest& job, const Allocation& place, Communication::Pattern pattern, Seconds time) {
    if (time == 0) return {};
    ParallelTask task = pattern_on(job, place.nodes, pattern);
    if (task.empty()) return {};
    const auto [latency, transfer] =
        compact_times(job, place, pattern).value_or(std::pair(task.latency, task.transfer_time()));
    if (time <= latency) return {};
    task.scale((time - latency) / transfer);
    task.least_time = std::max(0.0, time - std::min(latency, task.latency));
    return task;
  }

  /// The latency and the transfer time of the pattern with one byte a message.
  std::optional<std::pair<Seconds, Seconds>> compact_times(const JobRequest& job, const Allocation& place,
                                                           Communication::Pattern pattern) {
    std::vector<int> cores;
    for (const auto [id, count] : place.grant) cores.insert(cores.end(), {id, count});
    const auto [known, is_new] =
        compact_times_.try_emplace({cores, job.cores, job.memory_per_core, job.shape, pattern});
    if (!is_new) return known->second;
    const ParallelTask task =
        pattern_on(job, rearrange(idle_, job, place, 0, std::cref(compact_)).value_or(place).nodes, pattern);
    if (!task.empty()) known->second = {task.latency, task.transfer_time()};
    return known->second;
  }

  using CompactKey = std::tuple<std::vector<int>, int, Bytes, const JobShape*, Communication::Pattern>;

  Scheduler& scheduler_;
  Platform& platform_;
  Activities& activities_;
  CommunicationRules rules_;
  Traffic traffic_;
  const Machine idle_;
  CompactChoice compact_;
  std::map<CompactKey, std::optional<std::pair<Seconds, Seconds>>> compact_times_;
};

}  // namespace

bool jobs_communicate(const Settings& settings) {
  return settings.peek(kCommunicationShare.name()) != ParameterValue(0.0) || settings.peek(kCommunicationRules.name());
}

Communicator make_communication(Scheduler& scheduler, Activities& activities) {
  const Settings& settings = scheduler.spec().settings;
  if (settings.get(kCommunicationShare) == 0 && !settings.find(kCommunicationRules)) return {};
  use_network_settings(settings);
  scheduler.platform().build_network();
  return std::bind_front(&Messages::exchange_of, std::make_shared<Messages>(scheduler, activities));
}

}  // namespace egret
