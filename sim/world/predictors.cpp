// The predictors that a policy cannot make for itself: the oracle, a table, and the user's class in Python.

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/system/installation.hpp"
#include "sim/system/line_channel.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/table_rows.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

/// Gives run times at the reference speed and the logged size. All islands' policies share one.
class Source {
 public:
  virtual ~Source() = default;

  /// kNever: the job's request.
  virtual Seconds predict(const JobRequest& job) = 0;
  virtual void learn(const JobRequest& /*job*/, Seconds /*run_time*/) {}
};

class GivenPredictor final : public Predictor {
 public:
  GivenPredictor(World& world, std::shared_ptr<Source> source) : world_(world), source_(std::move(source)) {}

  Estimate predict(const JobRequest& job, Seconds /*now*/) override {
    return Estimate::of(job, source_->predict(as_logged(job)) * world_.time_factor(job));
  }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds /*now*/) override {
    if (!ending.interrupted) source_->learn(as_logged(*job.asked), ending.run_time / world_.time_factor(*job.asked));
  }

 private:
  JobRequest as_logged(const JobRequest& job) const {
    const Sizes* const sizes = world_.sizes_of(job);
    return sizes != nullptr ? world_.in_size(job, sizes->logged) : job;
  }

  World& world_;
  std::shared_ptr<Source> source_;
};

/// The one that sees the future.
class Oracle final : public Source {
 public:
  explicit Oracle(const Workload& workload) : workload_(workload) {}

  Seconds predict(const JobRequest& job) override {
    const Job& truth = workload_.jobs[job.id];
    return std::min(truth.run_time, truth.request.limit);
  }

 private:
  const Workload& workload_;
};

class PredictionTable final : public Source {
 public:
  PredictionTable(const std::string& file, Workload& workload) : estimates_(workload.jobs.size(), kNever) {
    read(file);
    for (JobId job = 0; job < estimates_.size(); ++job) {
      const std::string_view name = workload.job_names[job];
      Row* row = find(name);
      if (row == nullptr && workload.is_selection) row = find(name.substr(0, name.rfind('@')));  // A resampled copy.
      if (row != nullptr) estimates_[job] = row->estimate;
    }
    for (const DroppedJob& job : workload.skipped) find(job.job_name);
    report_unknown(file, workload);
  }

  Seconds predict(const JobRequest& job) override { return estimates_[job.id]; }

 private:
  struct Row {
    Seconds estimate;
    std::uint32_t line;
    bool is_used = false;
  };

  void read(const std::string& file) {
    std::ifstream bytes = open_input(file);
    TextInput input(bytes, file);
    const auto header = TableRows::find_header(input.peek(), {}, "job_id");
    if (!header) throw InputError("{}:1: expected a header with the columns job_id and estimate", file);
    TableRows rows(input, *header);
    const auto column = [&](const std::string& name) {
      if (std::ranges::count(rows.names(), name) == 1)
        return std::ranges::find(rows.names(), name) - rows.names().begin();
      throw InputError("{}:{}: the header must have the column {} once", file, header->lines_above + 1, name);
    };
    const auto ids = column("job_id");
    const auto estimates = column("estimate");
    try {
      while (rows.next()) {
        rows.check_width();
        add(rows[ids].substr(rows[ids].starts_with('\'') ? 1 : 0), rows[estimates], rows.line());  // See csv_text().
      }
    } catch (const BadLine& error) {
      throw InputError("{}:{}: {}", file, rows.line(), error.what());
    }
  }

  void add(std::string_view id, std::string_view estimate, std::uint32_t line) {
    if (id.empty()) throw BadLine("the job_id is missing; add it, or remove the row");
    const auto seconds = parse_number(estimate);
    if (!seconds || *seconds < 0)
      throw BadLine("the estimate of job {} is {}; write seconds, 0 or more, such as 1234.5", quote(id),
                    quote(estimate));
    const auto [row, is_new] = rows_.try_emplace(std::string(id), Row{*seconds, line});
    if (!is_new) throw BadLine("job {} stands on line {} too; keep one", quote(id), row->second.line);
  }

  Row* find(std::string_view name) {
    const auto row = rows_.find(std::string(name));
    if (row == rows_.end()) return nullptr;
    row->second.is_used = true;
    return &row->second;
  }

  /// Where jobs of the log were left out, nothing tells their rows from mistakes.
  void report_unknown(const std::string& file, Workload& workload) const {
    if (!rows_.empty() && std::ranges::none_of(rows_, [](const auto& row) { return row.second.is_used; })) {
      throw InputError("{}: none of its ids is that of a job of the workload, such as {}; write them as jobs.csv does",
                       file, quote(workload.job_names[0]));
    }
    const auto first = std::ranges::min_element(
        rows_, {}, [](const auto& row) { return std::pair(row.second.is_used, row.second.line); });
    if (first != rows_.end() && !first->second.is_used && !workload.is_selection)
      throw InputError("{}:{}: the workload has no job {}; remove the row", file, first->second.line,
                       quote(first->first));
    if (const auto lacking = std::ranges::count(estimates_, kNever); lacking > 0)
      workload.notices.push_back(
          fmt::format("policy.predictions lacks {} of {} jobs, which have their requests", lacking, estimates_.size()));
  }

  std::unordered_map<std::string, Row> rows_;
  std::vector<Seconds> estimates_;  ///< By job.
};

/// Asks the user's class once for each job. scripts/egret/serve_predictor.py is the other side.
class PythonPredictor final : public Source {
 public:
  PythonPredictor(const std::string& file, World& world)
      : workload_(world.workload()),
        channel_(file, command_for(file), world.settings.get(kExternalTimeout)),
        answers_(workload_.jobs.size()) {}

  Seconds predict(const JobRequest& job) override {
    std::optional<Seconds>& known = answers_[job.id];
    if (known) return *known;
    const auto name_in = [](const NameTable& names, std::optional<NameId> id) {
      return id ? Json(names[*id]) : Json();
    };
    const JobShape& shape = job.shape_or_plain();
    const Json question{std::exchange(lessons_, Json::array()),
                        job.id,
                        {workload_.job_names[job.id], name_in(workload_.executables, job.executable),
                         name_in(workload_.users, job.user), shape.account, shape.partition, shape.qos,
                         name_in(workload_.queues, job.queue), workload_.origin + job.submit, job.limit, job.cores,
                         shape.nodes, shape.gpus, job.memory_per_core}};
    const std::string answer = channel_.ask(question.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
    known = answer.empty() ? kNever : parse_number(answer);
    if (!known) throw InputError("{}", printable(answer));
    return *known;
  }

  void learn(const JobRequest& job, Seconds run_time) override {
    if (answers_[job.id]) lessons_.push_back({job.id, run_time});
  }

  std::string table() const {
    std::string text = "job_id,estimate\n";
    for (JobId job = 0; job < answers_.size(); ++job) {
      if (answers_[job].value_or(kNever) < kNever)
        text += fmt::format("{},{}\n", csv_text(workload_.job_names[job]), *answers_[job]);
    }
    return text;
  }

 private:
  static std::vector<std::string> command_for(const std::string& file) {
    std::vector<std::string> command = python_command();
    command.insert(command.end(), {"-P", "-m", "egret.serve_predictor", file});
    return command;
  }

  const Workload& workload_;
  LineChannel channel_;
  std::vector<std::optional<Seconds>> answers_;  ///< By job.
  Json lessons_ = Json::array();                 ///< They go with the next question.
};

class PredictionRecord final : public Extension {
 public:
  explicit PredictionRecord(std::shared_ptr<PythonPredictor> predictor) : predictor_(std::move(predictor)) {}

  void report(Outcome& outcome) override { outcome.files[kPredictionsName] = predictor_->table(); }
  bool amends_jobs() const override { return false; }

 private:
  std::shared_ptr<PythonPredictor> predictor_;
};

std::shared_ptr<Source> make_source(World& world) {
  if (const auto table = world.settings.find(kPredictions))
    return std::make_shared<PredictionTable>(*table, world.workload());
  const std::string name = world.settings.get(kPredictor);
  if (name == "oracle") return std::make_shared<Oracle>(world.workload());
  const auto predictor = std::make_shared<PythonPredictor>(name, world);
  world.add(std::make_unique<PredictionRecord>(predictor));
  return predictor;
}

}  // namespace

std::function<std::unique_ptr<Predictor>()> given_predictors(World& world) {
  return [&world, source = std::make_shared<std::shared_ptr<Source>>()] {
    if (*source == nullptr) *source = make_source(world);
    return std::make_unique<GivenPredictor>(world, *source);
  };
}

}  // namespace egret
