#include "sim/output/csv.hpp"

#include <gtest/gtest.h>

#include "models/core/file.hpp"

namespace egret {
namespace {

TEST(Csv, NumbersHaveAtMostSixDecimals) {
  EXPECT_EQ(csv_number(1356996147), "1356996147");
  EXPECT_EQ(csv_number(1356996147.25), "1356996147.25");
  EXPECT_EQ(csv_number(0.0000504), "0.00005");
  EXPECT_EQ(csv_number(-0.5), "-0.5");
  EXPECT_EQ(csv_number(9.9999999), "10");
  EXPECT_EQ(csv_number(-1e-9), "0");
}

TEST(Csv, NumbersOfEveryLengthAgreeWithTheLibrary) {
  for (std::int64_t number = 0; number < 2'000'000'000; number += 1 + number / 997) {
    ASSERT_EQ(csv_number(static_cast<double>(number)), std::to_string(number));
    const double fraction = static_cast<double>(10 * (number % 100'000) + 1) / 1e6;
    ASSERT_EQ(csv_number(fraction), std::to_string(fraction));
  }
}

TEST(Csv, CountsAgreeWithTheLibrary) {
  RowWriter row;
  for (int count = -2; count < 10'002; ++count) {
    row.integer(count);
    ASSERT_EQ(row.take(), std::to_string(count) + ',');
  }
}

TEST(Csv, TextIsNoFormulaAndReadsBack) {
  EXPECT_EQ(csv_text("=SUM(A1)"), "'=SUM(A1)");
  EXPECT_EQ(csv_text("a,\"b\""), "\"a,\"\"b\"\"\"");
  const std::vector<std::string> names{"plain", "=1+1", "'quoted'", "a,b", "\"", "two\nlines", "", "@x;y"};
  std::string text = "name,number\n";
  for (const std::string& name : names) text += csv_text(name) + ",1.5\n";
  const std::string file = testing::TempDir() + "egret-csv-test.csv";
  write_file(file, text);
  const CsvTable table(file);
  std::filesystem::remove(file);
  ASSERT_EQ(table.row_count(), names.size());
  for (std::size_t row = 0; row < names.size(); ++row) {
    EXPECT_EQ(table.text(row, table.column("name")), names[row]);
    EXPECT_EQ(table.number(row, table.column("number")), 1.5);
  }
}

}  // namespace
}  // namespace egret
