#include "sim/run/transaction.hpp"

#include <gtest/gtest.h>

#include "models/core/file.hpp"
#include "sim/run/result_folder.hpp"
#include "tests/refusal.hpp"

namespace egret {
namespace {

class Files : public testing::Test {
 protected:
  Files() {
    for (const char* name : {"old", "stale", "new"}) write_file(folder_ / name, name);
  }

  std::string text_of(const char* name) const { return read_file(folder_ / name, 100); }

  ScratchFolder scratch_{std::filesystem::temp_directory_path()};
  std::filesystem::path folder_ = scratch_.path();
};

TEST_F(Files, ComeBackUnlessTheChangesAreKept) {
  {
    Transaction changes;
    changes.remove(folder_, "stale");
    changes.put(folder_ / "new", folder_, "old");
    EXPECT_EQ(text_of("old"), "new");
  }
  EXPECT_EQ(text_of("old") + text_of("stale"), "oldstale");
  EXPECT_EQ(files_below(folder_), (FileNames{"old", "stale"}));
}

TEST_F(Files, ComeBackIfALaterStepFails) {
  {
    const Transaction whole;
    Transaction step;
    step.remove(folder_, "stale");
    step.keep();
  }
  EXPECT_EQ(text_of("stale"), "stale");
}

TEST_F(Files, OfOthersAreNotReplaced) {
  ResultFolder result(folder_);
  write_file(result.path() / "old", "ours");
  EXPECT_TRUE(is_refused([&] { result.commit(); }, "it is in the way"));
  EXPECT_EQ(text_of("old"), "old");
}

}  // namespace
}  // namespace egret
