#include "sim/workload/formats.hpp"
#include "tests/fuzz/fuzz_support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  egret::Settings settings;  // The input's length picks the options.
  if (size % 2 == 0) settings.assign("workload.skip_bad_lines=true");
  if (size % 3 == 0) settings.assign("workload.processors=requested");
  egret::fuzz_log_reader(data, size, [&](egret::TextInput& input) {
    egret::looks_like_pbs(input.peek());
    return egret::read_pbs(input, settings);
  });
  return 0;
}
