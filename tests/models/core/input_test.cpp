#include <gtest/gtest.h>

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "tests/refusal.hpp"

namespace egret {
namespace {

const Parameter<double> kTestShare({.name = "test.share", .help = "A share.", .fallback = 0.5, .max = 1});
const Parameter<std::int64_t> kTestCount({.name = "test.count", .help = "A count."});

std::string refusal_of_json(const std::string& text) {
  return refusal_of([&] {
    const JsonField document = parse_json(text, "f.json");
    document.allow_keys({"format_version", "classes"});
    document.expect_format(1);
    for (const JsonField& item : document.at("classes").items()) item.at("count").integer(1, 9);
  });
}

TEST(Messages, ASuggestionIgnoresCase) {
  EXPECT_EQ(unknown_name("policy", "SAF", {"sjf", "saf"}),
            "unknown policy 'SAF'; did you mean 'saf'? (known: sjf, saf)");
}

TEST(Messages, ALongQuoteIsCutBetweenCharacters) {
  const std::string start(79, 'a');
  EXPECT_EQ(quote(start + "\xc3\xa9"), "'" + start + "...'");
}

TEST(Json, AcceptsAByteOrderMarkAndComments) {
  EXPECT_EQ(refusal_of_json("\xEF\xBB\xBF{\"classes\": [{\"count\": 2.0}] // two\r\n}"), "accepted");
}

TEST(Json, NamesThePathOfABadValue) {
  EXPECT_EQ(refusal_of_json(R"({"classes": [{"count": 1}, {"count": "2"}]})"),
            "f.json: classes[1].count: expected a number, found the text '2'");
  EXPECT_EQ(refusal_of_json(R"({"classes": [{"count": 10}]})"),
            "f.json: classes[0].count: expected at most 9, found 10");
}

TEST(Json, NamesTheNearestKey) {
  EXPECT_EQ(refusal_of_json(R"({"clases": []})"),
            "f.json: unknown key 'clases'; did you mean 'classes'? (known: format_version, classes)");
}

TEST(Json, NamesTheLineOfASyntaxError) {
  EXPECT_TRUE(refusal_of_json("{\n\"classes\": [1,]\n}").starts_with("f.json:2: not valid JSON"));
  EXPECT_TRUE(refusal_of_json("{\n\n\"classes\": 1e999}").starts_with("f.json:3: not valid JSON"));
}

TEST(Json, RefusesRepeatedKeysDeepNestingAndNewerVersions) {
  EXPECT_NE(refusal_of_json(R"({"classes": [], "classes": []})").find("stands twice"), std::string::npos);
  EXPECT_NE(refusal_of_json(std::string(100'000, '[')).find("levels deep"), std::string::npos);
  EXPECT_NE(refusal_of_json(R"({"format_version": 2})").find("up to version 1"), std::string::npos);
}

TEST(Settings, GiveTheValueElseTheDefaultElseNothing) {
  Settings settings;
  EXPECT_EQ(settings.get(kTestShare), 0.5);
  EXPECT_EQ(settings.find(kTestCount), std::nullopt);
  settings.assign("test.share = 0.25");
  settings.assign("test.count=1e3");
  EXPECT_EQ(settings.get(kTestShare), 0.25);
  EXPECT_EQ(settings.find(kTestCount), 1000);
}

TEST(Settings, RefuseWhatIsNotANumberInRange) {
  for (const std::string text : {"nan", "1.5", "-0.1", "0,5", "", "0.5x"}) {
    EXPECT_EQ(refusal_of([&] { Settings().set("test.share", text); }),
              "test.share: expected a number from 0 to 1, found '" + text + "'");
  }
}

}  // namespace
}  // namespace egret
