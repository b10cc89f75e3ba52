// Models, program descriptions, workflows, site rules, result tables and the values of --set.

#include <sys/mman.h>

#include "models/core/file.hpp"
#include "models/core/parameter.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/site/rules.hpp"
#include "sim/output/csv.hpp"
#include "sim/workload/programs/library.hpp"
#include "tests/fuzz/fuzz_support.hpp"

namespace egret {
namespace {

void fuzz_evaluation(const JsonField& root) {
  const fuzzy::EvaluationModel model = fuzzy::read_evaluation_model(root);
  for (const fuzzy::Interval result : model.evaluate(std::vector<fuzzy::Interval>(model.indicators().size()))) {
    require(result.low <= result.high);
  }
}

void fuzz_classifier(const JsonField& root) {
  const neurofuzzy::Model model = neurofuzzy::read_model(root);
  const std::vector<fuzzy::Interval> indicators(model.evaluation.indicators().size(), fuzzy::crisp(0.3));
  for (const double output : model.predict(indicators)) require(output >= 0 && output <= 1);
}

void fuzz_documents(const std::string& file) {
  const JsonField document = load_json(file);
  require_clean_end([&] { fuzz_evaluation(document); });
  require_clean_end([&] { fuzz_classifier(document); });
  require_clean_end([&] { require(!read_any_program(document, "input").subprograms.empty()); });
  require_clean_end([&] {
    Site site;
    amend_site(site, load_json(file), {Cluster({NodeClass{.name = "standard"}, NodeClass{.name = "fast"}})});
  });
}

void fuzz_table(const std::string& file) {
  const CsvTable table(file);
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    require(std::isfinite(table.number(row, table.header().size() - 1)));
  }
}

}  // namespace
}  // namespace egret

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string file = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  const std::string text(data, data + size);
  egret::write_file(file, text);
  egret::require_clean_end([&] { egret::fuzz_documents(file); });
  egret::require_clean_end([&] { egret::fuzz_table(file); });
  egret::require_clean_end([&] { egret::fuzzy::FuzzyNumber::parse(text); });
  egret::require_clean_end([&] { egret::Settings().assign("workload.jobs=" + text); });
  return 0;
}
