#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "models/program/characteristics.hpp"
#include "models/program/program.hpp"
#include "tests/refusal.hpp"

namespace egret::program {
namespace {

Program parse_description(const std::string& text) {
  const JsonField document = parse_json(text, "p.json");
  return read_program(document);
}

std::string refusal_of_subprograms(const std::string& list) {
  return refusal_of([&] { parse_description("{\"subprograms\": [" + list + "]}"); });
}

const std::string kDiamondText = R"({"name": "diamond", "technologies": ["mpi"],
  "characteristics": {"parallelism": 0.5, "serial_code": [0.1, 0.3]},
  "subprograms": [
    {"name": "join", "work": 1, "after": {"left": 10, "right": 20, "split": 0}},
    {"name": "split", "work": 2, "cores": 4, "parallel_share": 1, "limit": 60},
    {"name": "left", "work": 3, "after": ["split"], "cores": 4, "min_cores": 1, "parallel_share": 0.9},
    {"name": "right", "work": 7, "after": ["split"], "distributed": true, "communication": 5, "memory": 6}]})";

TEST(Description, CoresAloneMakeASubprogramRigid) {
  const Program diamond = parse_description(kDiamondText);
  EXPECT_EQ(diamond.subprograms[1].min_cores, 4);
  EXPECT_EQ(diamond.subprograms[1].max_cores, 4);
  EXPECT_EQ(diamond.subprograms[2].min_cores, 1);
  EXPECT_EQ(diamond.subprograms[2].max_cores, kMaxCores);
}

TEST(Description, ACharacteristicThatIsLeftOutIsUnknown) {
  EXPECT_EQ(parse_description(kDiamondText).characteristics,
            (Characteristics{{{0.5, 0.5}, {0, 1}, {0.1, 0.3}, {0, 1}, {0, 1}}}));
}

TEST(Description, ReadsBackWhatItWrites) {
  const Json written = to_json(parse_description(kDiamondText));
  const Program again = parse_description(written.dump());
  EXPECT_EQ(to_json(again), written);
  EXPECT_EQ(again.subprograms[2].max_cores, kMaxCores);
  EXPECT_EQ(again.subprograms[1].limit, 60);
  EXPECT_EQ(again.subprograms[0].inputs[1].bytes, 20);
}

TEST(Description, NamesTheCycleAndNotWhatFollowsIt) {
  EXPECT_EQ(
      refusal_of_subprograms(R"({"name": "z", "work": 1, "after": ["a"]}, {"name": "a", "work": 1, "after": ["c"]},
                                      {"name": "b", "work": 1, "after": ["a"]}, {"name": "c", "work": 1, "after": ["b"]})"),
      "p.json: subprograms: the dependencies form a cycle, 'a' -> 'b' -> 'c' -> 'a'; remove one of them");
}

TEST(Description, RefusesWhatIsAmbiguous) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"name": "a", "work": 1, "after": ["a"]})", "'a' -> 'a'"},
      {R"({"name": "a", "work": 1, "after": ["b"]})", "'a' names 'b', but there is no such subprogram"},
      {R"({"name": "a", "work": 1}, {"name": "a", "work": 1})", "'a' names two subprograms"},
      {R"({"name": "a"})", "give its 'work'"},
      {R"({"name": "a", "work": 1, "cores": 8})", "give its 'parallel_share'"},
      {R"({"name": "a", "work": 1, "min_cores": 4, "max_cores": 2})", "at least 4"},
      {"", "at least one subprogram"}};
  for (const auto& [list, words] : cases)
    EXPECT_NE(refusal_of_subprograms(list).find(words), std::string::npos) << list;
}

TEST(TieredForm, PutsASubprogramBelowItsLowestPredecessor) {
  const TieredForm form = tiered_form(parse_description(kDiamondText));
  EXPECT_EQ(form.tiers, (std::vector<std::vector<std::size_t>>{{1}, {2, 3}, {0}}));
  EXPECT_EQ(form.height(), 3U);
  EXPECT_EQ(form.width(), 2U);
}

TEST(TieredForm, TheCriticalPathHasTheMostWork) {
  const Path path = critical_path(parse_description(kDiamondText));
  EXPECT_EQ(path.subprograms, (std::vector<std::size_t>{1, 3, 0}));
  EXPECT_EQ(path.length, 2 + 7 + 1);
}

TEST(TieredForm, UpwardRanksCountTransfers) {
  const std::vector<double> times{1, 2, 3, 7};
  EXPECT_EQ(upward_ranks(parse_description(kDiamondText), times, 0.5),
            (std::vector<double>{1, 2 + 18, 3 + 5 + 1, 7 + 10 + 1}));
}

}  // namespace
}  // namespace egret::program
