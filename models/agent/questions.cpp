#include "models/agent/questions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/core/error.hpp"
#include "models/policies/fuzzy/indicators.hpp"

namespace egret::agent {
namespace {

constexpr std::size_t kValuesPerOption = 6;
constexpr std::size_t kValuesOfMachine = 6;

/// A job as an option. Null stands for none.
struct Option {
  const JobRequest* job;
  Seconds age;  ///< Since its submission, or if it runs since its start.
};

class Questions final : public SizeRule {
 public:
  Questions(Role role, Chooser choose) : role_(std::move(role)), choose_(std::move(choose)) {}

  std::size_t pick_job(std::span<const JobRequest* const> jobs, std::size_t waiting, const Dispatcher& dispatcher) {
    waiting_ = waiting;
    const auto option_of = [&](const JobRequest* job) { return Option{job, dispatcher.now() - job->submit}; };
    return ask(Question::kJob, map_to_vector(jobs, option_of), dispatcher);
  }

  /// It is asked once, and the job then waits for that size.
  SizeRange choose(const SizeQuestion& asked) override {
    const auto [size, is_new] = sizes_.try_emplace(asked.job.id);
    if (is_new) size->second = pick_size(asked.job, asked.sizes.least, asked.sizes.logged, asked.dispatcher);
    return {size->second, size->second};
  }

  void on_start(const RunningJob& job, const Estimate& /*estimate*/, const Dispatcher& /*dispatcher*/) override {
    sizes_.erase(job.request->id);
  }

  /// Each question comes again until the agent picks no job, and offers no job twice.
  void before_pass(const JobRequest* oldest, std::size_t waiting, Dispatcher& dispatcher) {
    waiting_ = waiting;
    std::erase_if(leaving_, [&](const auto& entry) { return entry.second <= dispatcher.now(); });
    auto jobs = running(dispatcher, [&](const RunningJob& /*job*/) { return role_.decides.contains(Question::kSave); });
    while (oldest != nullptr && !jobs.empty() && !dispatcher.machine().place(*oldest)) {
      const RunningJob* const job = take_one(Question::kSave, jobs, dispatcher);
      if (job == nullptr) break;
      const JobId id = job->request->id;
      if (const Seconds until = dispatcher.save(*job); until > dispatcher.now()) leaving_[id] = until;
    }
    jobs = running(dispatcher, [&](const RunningJob& job) {
      const Sizes* const sizes = dispatcher.sizes_of(*job.asked);
      return role_.decides.contains(Question::kResize) && sizes != nullptr && sizes->is_malleable;
    });
    while (const RunningJob* const job = take_one(Question::kResize, jobs, dispatcher)) {
      const int size = pick_size(*job->asked, job->request->cores, job->request->cores, dispatcher);
      dispatcher.let_grow(*job, {1.0 * size, size});
    }
  }

 private:
  /// The last to start comes first.
  template <class Test>
  std::vector<const RunningJob*> running(const Dispatcher& dispatcher, Test test) const {
    std::vector<const RunningJob*> jobs;
    for (const RunningJob* job : dispatcher.running()) {
      if (!job->cores.empty() && !leaving_.contains(job->request->id) && test(*job)) jobs.push_back(job);
    }
    std::ranges::sort(jobs, std::greater(),
                      [](const RunningJob* job) { return std::pair(job->start, job->request->id); });
    return jobs;
  }

  const RunningJob* take_one(Question question, std::vector<const RunningJob*>& jobs, const Dispatcher& dispatcher) {
    std::vector<Option> options{{nullptr, 0}};
    for (const RunningJob* job : std::span(jobs).first(std::min(jobs.size(), role_.window - 1)))
      options.push_back({job->request, dispatcher.now() - job->start});
    const auto position = static_cast<std::ptrdiff_t>(ask(question, options, dispatcher));
    if (position == 0) return nullptr;
    const RunningJob* const job = jobs[position - 1];
    jobs.erase(jobs.begin() + position - 1);
    return job;
  }

  /// The usual size, and then others from `least` upwards, spread evenly.
  int pick_size(const JobRequest& job, int least, int usual, const Dispatcher& dispatcher) {
    const Sizes& sizes = *dispatcher.sizes_of(job);
    const int steps = (sizes.most - least) / sizes.step;
    const int count = std::min(steps + 1, static_cast<int>(role_.window) - 1);
    std::vector<JobRequest> sized{dispatcher.in_size(job, usual)};
    for (std::int64_t index = 0; index < count; ++index) {
      const int cores = least + static_cast<int>(index * steps / std::max(count - 1, 1)) * sizes.step;
      if (cores != usual) sized.push_back(dispatcher.in_size(job, cores));
    }
    const auto option_of = [&](const JobRequest& one) { return Option{&one, dispatcher.now() - job.submit}; };
    return sized[ask(Question::kSize, map_to_vector(sized, option_of), dispatcher)].cores;
  }

  std::size_t ask(Question question, const std::vector<Option>& options, const Dispatcher& dispatcher) const {
    if (options.size() < 2 && question != Question::kJob) return 0;
    return choose_({options.size(), observe(question, options, dispatcher), question});
  }

  std::vector<float> observe(Question question, const std::vector<Option>& options,
                             const Dispatcher& dispatcher) const {
    constexpr std::array<Seconds, 4> kHorizons{60, 600, 3600, 36'000};
    const double cores = dispatcher.machine().cluster().core_count();
    const int free = dispatcher.machine().free_cores();
    std::vector<float> values;
    values.reserve(role_.observation_size());
    const auto add = [&](double value) { values.push_back(static_cast<float>(std::clamp(value, 0.0, 1.0))); };
    for (const auto [job, age] : options) {
      add(1);
      if (job == nullptr) {
        values.resize(values.size() + kValuesPerOption - 1);
        continue;
      }
      for (const double value :
           {to_time_scale(age), to_time_scale(job->limit), std::log1p(job->cores) / std::log1p(cores),
            job->gpus() / (job->gpus() + 1.0), job->cores <= free ? 1.0 : 0.0})
        add(value);
    }
    values.resize(role_.window * kValuesPerOption);
    add(static_cast<double>(waiting_) / static_cast<double>(waiting_ + role_.window));
    add(free / cores);
    for (const Seconds horizon : kHorizons) {
      double free_then = free;
      for (const RunningJob* job : dispatcher.running())
        free_then += job->deadline <= dispatcher.now() + horizon ? job->request->cores : 0;
      add(free_then / cores);
    }
    for (std::size_t kind = 0; values.size() < role_.observation_size(); ++kind)
      add(kind == static_cast<std::size_t>(question) ? 1 : 0);
    return values;
  }

  Role role_;
  Chooser choose_;
  std::size_t waiting_ = 0;
  std::map<JobId, int> sizes_;        ///< That waiting jobs have been given.
  std::map<JobId, Seconds> leaving_;  ///< Until when each is being saved.
};

}  // namespace

Role Role::of(std::size_t window, const std::vector<std::string>& decides) {
  Role role{window};
  for (const std::string& name : decides)
    role.decides.insert(static_cast<Question>(index_of_name("decision", name, kQuestionNames)));
  role.decides.erase(Question::kJob);
  return role;
}

std::size_t Role::observation_size() const {
  return window * kValuesPerOption + kValuesOfMachine + (decides.empty() ? 0 : kQuestionNames.size());
}

std::unique_ptr<Policy> make_policy(PolicyContext& context, const Role& role, Chooser choose) {
  if (role.decides.contains(Question::kSave) && !context.settings.get(kPreempt))
    throw InputError("an agent that saves jobs needs policy.preempt=true");
  const auto questions = std::make_shared<Questions>(role, std::move(choose));
  BackfillingRules rules{.head_choice = {role.window, std::bind_front(&Questions::pick_job, questions)}};
  if (!role.decides.empty()) rules.head_choice.before_pass = std::bind_front(&Questions::before_pass, questions);
  if (role.decides.contains(Question::kSize)) rules.sizing.emplace(questions, nullptr);
  return configure_backfilling(context, std::move(rules));
}

}  // namespace egret::agent
