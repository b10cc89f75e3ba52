#include "sim/workload/accounting/dependencies.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "sim/text/cells.hpp"

namespace egret {
namespace {

using After = Dependency::After;

/// "7" for "7_3" and "7+1", and for "7".
std::string_view whole_of(std::string_view id) { return id.substr(0, id.find_first_of("_+")); }

/// Goes through the jobs by submission, so that each can name only earlier ones and no circle arises.
class Linker {
 public:
  Linker(Workload& workload, std::span<const Seconds> submits) : workload_(workload), submits_(submits) {
    for (const Dependency& link : workload.dependencies) next_attempt_[link.predecessor] = link.job;
    for (const auto& [earlier, later] : next_attempt_) is_later_attempt_.insert(later);
  }

  void add(JobId job, const AskedDependencies* asked) {
    if (is_later_attempt_.contains(job)) return;
    const std::string_view name = workload_.job_names[job];
    if (asked != nullptr) link(job, *asked);
    std::vector<JobId>& whole = by_name_[whole_of(name)];
    if (whole_of(name) == name) whole.clear();  // The id has come round again.
    whole.push_back(job);
    if (whole_of(name) != name) by_name_[name] = {job};
    namesakes_of(job).push_back(job);
  }

 private:
  std::vector<JobId>& namesakes_of(JobId job) {
    const JobRequest& request = workload_.jobs[job].request;
    return namesakes_[{request.user, request.executable}];
  }

  void link(JobId job, const AskedDependencies& asked) {
    const std::string_view name = workload_.job_names[job];
    // The tasks of an array mostly wait for the same, and so for the first of them.
    const bool is_own =
        name.find('+') == std::string_view::npos &&
        (asked.text.find("aftercorr") != std::string::npos || asked.text.find("singleton") != std::string::npos);
    const auto first = whole_of(name) != name && !is_own ? firsts_.find(whole_of(name)) : firsts_.end();
    links_.clear();
    bool is_complete = true;
    if (first != firsts_.end()) {
      links_.push_back({job, first->second.first, 0, After::kArrival});
      is_complete = first->second.second;
    } else {
      const bool suffices = asked.text.find('?') != std::string::npos;
      for (const std::string_view term : split_words(asked.text, ",?"))
        is_complete = add_term(job, term, suffices) && is_complete;
      if (suffices && !is_complete) links_.clear();
      firsts_[whole_of(name)] = {job, is_complete};
    }
    workload_.dependencies.insert(workload_.dependencies.end(), links_.begin(), links_.end());
    if (is_complete) {
      if (!asked.is_put_off) workload_.jobs[job].request.submit = submits_[job];
    } else {
      ++workload_.repairs["depends on a job that is not in the log, held until it was eligible there"];
    }
  }

  /// False if the log lacks a job that it names.
  bool add_term(JobId job, std::string_view term, bool suffices) {
    if (term == "singleton") {
      const std::vector<JobId> earlier = std::exchange(namesakes_of(job), {});  // This job stands for them from now on.
      wait_for(earlier, {.job = job, .predecessor = job, .suffices = suffices});
      return true;
    }
    const std::vector<std::string_view> words = split_words(term, ":");
    const bool has_kind = !words.empty() && !is_digit(words[0].front());
    const std::string_view kind = has_kind ? words[0] : "afterany";
    if (words.size() == (has_kind ? 1 : 0) || !kind.starts_with("after")) return false;
    bool is_complete = true;
    for (const std::string_view word : std::span(words).subspan(has_kind ? 1 : 0)) {
      const std::size_t plus = std::min(word.find('+'), word.size());
      std::string_view id = word.substr(0, plus);
      if (id.ends_with("_*")) id.remove_suffix(2);
      const std::string_view name = workload_.job_names[job];
      const std::string task = std::string(id).append(name.substr(whole_of(name).size()));
      auto found = kind == "aftercorr" ? by_name_.find(task) : by_name_.end();
      if (found == by_name_.end()) found = by_name_.find(id);
      is_complete = is_complete && found != by_name_.end() && id != whole_of(name);
      if (found == by_name_.end() || id == whole_of(name)) continue;
      const Seconds delay =
          plus < word.size() ? 60 * std::clamp(parse_number(word.substr(plus + 1)).value_or(0), 0.0, 1e9) : 0;
      wait_for(found->second, {job, job, delay, kind == "after" ? After::kStart : After::kEnd, suffices});
    }
    return is_complete;
  }

  /// Where any one predecessor is enough, an array's last task stands for all.
  void wait_for(std::span<const JobId> others, Dependency link) {
    for (JobId other : link.suffices && !others.empty() ? others.last(1) : others) {
      while (link.after == After::kEnd && next_attempt_.contains(other)) other = next_attempt_[other];
      link.predecessor = other;
      links_.push_back(link);
    }
  }

  Workload& workload_;
  std::span<const Seconds> submits_;
  std::unordered_map<JobId, JobId> next_attempt_;
  std::set<JobId> is_later_attempt_;
  std::unordered_map<std::string_view, std::vector<JobId>> by_name_;
  std::map<std::pair<std::optional<NameId>, std::optional<NameId>>, std::vector<JobId>> namesakes_;
  std::unordered_map<std::string_view, std::pair<JobId, bool>> firsts_;  ///< With whether all that it names is there.
  std::vector<Dependency> links_;
};

}  // namespace

void link_dependencies(Workload& workload, std::span<const AskedDependencies> asked, std::span<const Seconds> submits) {
  if (asked.empty()) return;
  std::vector<JobId> order(workload.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](JobId job) {
    const std::string_view id = whole_of(workload.job_names[job]);
    return std::tuple(submits[job], id.size(), id);
  });
  Linker linker(workload, submits);
  for (const JobId job : order) {
    const auto own = std::ranges::lower_bound(asked, workload.jobs[job].line, {}, &AskedDependencies::line);
    linker.add(job, own != asked.end() && own->line == workload.jobs[job].line ? &*own : nullptr);
  }
}

}  // namespace egret
