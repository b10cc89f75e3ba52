#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <functional>

#include "models/core/containers.hpp"
#include "models/core/file.hpp"
#include "sim/simgrid/hosts.hpp"
#include "tests/refusal.hpp"

namespace egret {

inline std::shared_ptr<Platform> platform_in(const std::filesystem::path& file, const Settings& settings = {}) {
  return load_platform(PlatformFile::read(file), settings);
}

inline std::vector<std::string> usual_links(const Platform& platform, NodeId from, NodeId to) {
  const Wiring wiring = platform.wiring();
  std::vector<int> links;
  if (from != to) platform.add_usual_route(wiring, from, to, links);
  return map_to_vector(links, [&](int link) { return platform.link_names().at(wiring.links.at(link).name); });
}

/// Gives a test a folder of its own for platform files.
class PlatformFiles : public testing::Test {
 protected:
  PlatformFiles() { std::filesystem::create_directories(folder_); }
  ~PlatformFiles() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path write(const std::string& name, std::string_view text) const {
    write_file(folder_ / name, text);
    return folder_ / name;
  }

  std::shared_ptr<Platform> json(std::string_view text, const Settings& settings = {}) const {
    return platform_in(write("p.json", text), settings);
  }

  /// `body` goes inside <platform>, on line 3.
  std::shared_ptr<Platform> xml(const std::string& body) const {
    return platform_in(write("p.xml",
                             "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
                             "<platform version='4.1'>" +
                                 body + "</platform>\n"));
  }

  /// A process holds one SimGrid engine, so whatever makes one runs in a child.
  static void in_child(const std::function<void()>& checks) {
    EXPECT_EXIT((checks(), _exit(report_failures())), testing::ExitedWithCode(0), "");
  }

 private:
  static int report_failures() {
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    return result.Failed() ? 1 : 0;
  }

  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("egret-platform-{}", getpid());
};

}  // namespace egret
