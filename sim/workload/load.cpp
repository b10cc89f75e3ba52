#include "sim/workload/load.hpp"

#include <filesystem>
#include <iostream>

#include "models/core/file.hpp"
#include "sim/workload/swf.hpp"

namespace egret {
namespace {

/// "kth-sp2" for "logs/kth-sp2.swf.gz".
std::string workload_name(std::filesystem::path file) {
  if (file.extension() == ".gz" || file.extension() == ".bz2" || file.extension() == ".xz") file = file.stem();
  return file.stem().string();
}

}  // namespace

Workload read_workload(const std::string& file, const Settings& settings) {
  const bool is_piped = file == "-";
  std::ifstream opened = is_piped ? std::ifstream() : open_input(file);
  TextInput input(is_piped ? std::cin : opened, is_piped ? "standard input" : file);
  Workload workload = read_swf(input, settings);
  workload.name = is_piped ? "stdin" : workload_name(file);
  return workload;
}

}  // namespace egret
