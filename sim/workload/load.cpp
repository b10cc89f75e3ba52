#include "sim/workload/load.hpp"

#include <filesystem>
#include <iostream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/workload/batsim.hpp"
#include "sim/workload/programs/load.hpp"
#include "sim/workload/sacct.hpp"
#include "sim/workload/swf.hpp"

namespace egret {
namespace {

/// "kth-sp2" for "logs/kth-sp2.swf.gz".
std::string workload_name(std::filesystem::path file) {
  if (file.extension() == ".gz" || file.extension() == ".bz2" || file.extension() == ".xz") file = file.stem();
  return file.stem().string();
}

Workload read_json_workload(TextInput& input, const Settings& settings) {
  const JsonDocument document = JsonDocument::parse(input.rest(JsonDocument::kMaxBytes), input.name());
  const JsonField root = document.root();
  if (describes_programs(root)) {
    Workload workload = read_programs(root, input.name());
    workload.format = "programs";
    return workload;
  }
  if (root.find("classes")) root.fail("this is a platform, not a workload; give it to --platform");
  if (root.find("jobs") && !root.find("profiles") && root.find("meta")) {
    root.fail("this is the output of sacct --json; run sacct with --parsable2");
  }
  if (!root.find("jobs"))
    root.fail("expected Batsim's 'jobs' and 'profiles', or 'programs', 'subprograms' or 'workflow'");
  return read_batsim(root, input.name(), settings);
}

Workload read_any_format(TextInput& input, const Settings& settings) {
  const std::size_t first = input.peek().find_first_not_of(" \t\r\n");
  const std::string_view start = input.peek().substr(first == std::string_view::npos ? 0 : first);
  if (start.starts_with('<')) throw InputError("{}: this is XML or HTML, not a workload; check the file", input.name());
  if (start.starts_with('{') || start.starts_with("//") || start.starts_with("/*"))
    return read_json_workload(input, settings);
  return looks_like_sacct(start) ? read_sacct(input, settings) : read_swf(input, settings);
}

}  // namespace

Workload read_workload(const std::string& file, const Settings& settings) {
  const bool is_piped = file == "-";
  std::ifstream opened = is_piped ? std::ifstream() : open_input(file);
  TextInput input(is_piped ? std::cin : opened, is_piped ? "standard input" : file);
  Workload workload = read_any_format(input, settings);
  workload.name = is_piped ? "stdin" : workload_name(file);
  return workload;
}

}  // namespace egret
