#include <muParser.h>

#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <regex>

#include "models/core/containers.hpp"
#include "models/policies/backfill/formula_bounds.hpp"
#include "models/policies/policy_context.hpp"

namespace egret {
namespace {

/// The parser, and the variables whose addresses it holds.
struct Evaluator {
  mu::Parser parser;
  double wait = 1, estimate = 1, request = 1, cores = 1, nodes = 1, gpus = 1, memory = 1, submit = 1, priority = 1;
  double site_priority = 1, fair_share = 1;

  void set_size(const JobRequest& job, const Cluster* counts_nodes_in) {
    cores = job.cores;
    nodes = counts_nodes_in != nullptr ? fewest_nodes(job, *counts_nodes_in) : 0;
    gpus = job.gpus();
    memory = static_cast<double>(job.memory_per_core) * job.cores;
  }
};

const std::vector<std::pair<std::string, double Evaluator::*>> kFormulaVariables{
    {"wait", &Evaluator::wait},
    {"estimate", &Evaluator::estimate},
    {"request", &Evaluator::request},
    {"cores", &Evaluator::cores},
    {"nodes", &Evaluator::nodes},
    {"gpus", &Evaluator::gpus},
    {"memory", &Evaluator::memory},
    {"submit", &Evaluator::submit},
    {"priority", &Evaluator::priority},
    {"site_priority", &Evaluator::site_priority},
    {"fair_share", &Evaluator::fair_share}};

[[noreturn]] void refuse_formula(const std::string& text, std::size_t position, const std::string& problem) {
  throw InputError("policy.score: at position {} of {}: {}", std::min(position, text.size()) + 1, quote(text), problem);
}

std::string problem_in(const mu::ParserError& error, const mu::Parser& parser) {
  const std::string token = boost::trim_copy(error.GetToken());
  if (error.GetCode() == mu::ecUNASSIGNABLE_TOKEN && std::regex_match(token, std::regex(R"(\w+)"))) {
    std::vector<std::string> names = keys_of(parser.GetVar());
    for (const auto& [name, function] : parser.GetFunDef()) names.push_back(name);
    return unknown_name("name", token, names);
  }
  return std::regex_replace(error.GetMsg(), std::regex(R"(( found)? at (expression )?position -?\d+|\.$)"), "");
}

void compile(const std::string& text, Evaluator& evaluator) {
  if (std::smatch found; std::regex_search(text, found, std::regex("(^|[^<>=!])(=)(?!=)")))
    refuse_formula(text, found.position(2), "write == to compare");
  try {
    for (const auto& [name, member] : kFormulaVariables) evaluator.parser.DefineVar(name, &(evaluator.*member));
    evaluator.parser.SetExpr(text);
    evaluator.parser.Eval();
  } catch (const mu::ParserError& error) {
    refuse_formula(text, error.GetPos(), problem_in(error, evaluator.parser));
  }
  if (evaluator.parser.GetNumResults() > 1) refuse_formula(text, text.rfind(','), "write decimals with a point");
}

OrderBound bound_of(const std::shared_ptr<Evaluator>& evaluator, const Cluster* counts_nodes_in, Seconds log_start) {
  evaluator->parser.Eval();  // Asking for its variables has thrown its code away.
  return [=, bounds = FormulaBounds(evaluator->parser)](const CohortRange& range, Seconds now) mutable {
    const Evaluator& values = *evaluator;
    evaluator->set_size(*range.any, counts_nodes_in);
    const auto range_of = [&](const double* variable) -> Between {
      if (variable == &values.wait) return {now - range.submit.most, now - range.submit.least};
      if (variable == &values.submit) return {range.submit.least - log_start, range.submit.most - log_start};
      if (variable == &values.estimate) return range.estimate;
      if (variable == &values.request) return range.limit;
      return variable == &values.priority ? range.priority : Between::only(*variable);
    };
    return bounds.most(std::cref(range_of));
  };
}

}  // namespace

Formula read_formula(const std::string& text, const PolicyContext* context) {
  const auto evaluator = std::make_shared<Evaluator>();
  compile(text, *evaluator);
  const mu::varmap_type used = evaluator->parser.GetUsedVar();
  const bool reads_site = used.contains("site_priority") || used.contains("fair_share");
  if (context == nullptr) return {{}, {}, used.contains("priority"), reads_site};
  const Cluster* const counts_nodes_in = used.contains("nodes") ? &context->cluster : nullptr;
  const auto order = [=, log_start = context->log_start, factors_of = context->site_factors](
                         const JobRequest& job, const Estimate& estimate, Seconds now) {
    Evaluator& values = *evaluator;
    values.wait = now - job.submit;
    values.estimate = estimate.run_time;
    values.request = job.limit;
    values.set_size(job, counts_nodes_in);
    values.submit = job.submit - log_start;
    values.priority = job.priority;
    if (reads_site) {
      const SiteFactors factors = factors_of(job);
      values.site_priority = factors.priority;
      values.fair_share = factors.fair_share;
    }
    const double score = values.parser.Eval();
    if (!std::isnan(score)) return score;
    throw InputError(
        "policy.score: {} has no value for a job with wait={}, estimate={}, cores={}, gpus={}, memory={} and "
        "submit={}; avoid 0/0 and the logarithm of a negative number",
        quote(text), values.wait, values.estimate, values.cores, values.gpus, values.memory, values.submit);
  };
  const bool reads_age = used.contains("wait") || used.contains("submit");
  return {order, reads_age || reads_site ? OrderBasis::kAnything : OrderBasis::kRequest, used.contains("priority"),
          reads_site, reads_site ? nullptr : bound_of(evaluator, counts_nodes_in, context->log_start)};
}

}  // namespace egret
