#include "sim/workload/formats.hpp"
#include "tests/fuzz/fuzz_support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  egret::Settings settings;  // The input's length picks the options.
  if (size % 2 == 0) settings.assign("workload.skip_bad_lines=true");
  if (size % 3 != 0) settings.assign("workload.dependencies=true");
  if (size % 5 == 0) settings.assign("workload.memory=bytes-per-job");
  if (size % 7 == 0) settings.assign("workload.kill_overruns=false");
  egret::fuzz_log_reader(data, size, [&](egret::TextInput& input) { return egret::read_swf(input, settings); });
  return 0;
}
