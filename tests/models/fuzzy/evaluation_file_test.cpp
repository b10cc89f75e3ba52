#include <gtest/gtest.h>

#include "models/fuzzy/coherence.hpp"
#include "tests/models/fuzzy/models.hpp"
#include "tests/refusal.hpp"

namespace egret::fuzzy {
namespace {

TEST(EvaluationFile, ReadsBackToTheSameModel) {
  const EvaluationModel model = parse_evaluation(R"({"strategy": "most-coherent-first", "levels": "exact",
      "characteristics": ["a", {"name": "q\"uoted", "description": "two\nlines", "recalculation": "max", "coherence": 0.1,
        "parts": [{"name": "a", "weight": 0.3}, "b", {"name": "inner", "strategy": "least-coherent-first",
                  "levels": [0.2, "HC"], "parts": ["b", "c", "d"], "pairs": [["d", "c", "NC"]]}],
        "pairs": [["inner", "a", 0.7123456789012345]]}]})");
  const EvaluationModel again = parse_evaluation(to_json_text(model));
  EXPECT_EQ(describe(again), describe(model));
  EXPECT_EQ(again.characteristics()[1].coherence[0][2], 0.7123456789012345);
  EXPECT_EQ(again.characteristics()[1].description, "two\nlines");
  EXPECT_EQ(again.characteristics()[1].parts[2].procedure,
            (Procedure{Strategy::kLeastCoherentFirst, Recalculation::kMax, {0.2, 0.75}}));
}

TEST(EvaluationFile, NamesThePlaceAndTheCureOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"("parts": [])", "characteristics[0].parts: list from 1 to 64"},
      {R"("parts": ["last", "last"])", "parts[1]: 'last' stands twice"},
      {R"("parts": ["lest"])", "did you mean 'last'"},
      {R"("parts": [{"name": "last", "weight": -1}])", "parts[0].weight: expected at least 0"},
      {R"("parts": [{"name": "last", "weight": 0}])", "every weight is 0"},
      {R"("parts": [{"name": "last", "coherence": "HC"}])", "belongs beside a list of \"parts\""},
      {R"("parts": ["last"], "coherence": "high")", "write NC, LC, MC, HC, FC"},
      {R"("parts": ["last"], "coherence": 75)", "expected at most 1"},
      {R"("parts": ["last"], "stratgy": "x")", "did you mean 'strategy'"},
      {R"("parts": ["last", "width"], "pairs": [["last", "width"]])", "two parts and their coherence"},
      {R"("parts": ["last", "width"], "pairs": [["last", "last", 1]])", "no coherence with itself"},
      {R"("parts": ["last", "width"], "pairs": [["last", "width", 1], ["width", "last", 0]])", "pair stands twice"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(is_refused([&] { subset_model(mistake.first, {"last", "width"}); }, mistake.second));
  }
}

}  // namespace
}  // namespace egret::fuzzy
