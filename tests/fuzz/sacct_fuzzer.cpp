#include "sim/workload/formats.hpp"
#include "tests/fuzz/fuzz_support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  egret::Settings settings;  // The input's length picks the options.
  if (size % 2 == 0) settings.assign("workload.skip_bad_lines=true");
  if (size % 3 == 0) settings.assign("workload.processors=requested");
  if (size % 5 == 0) settings.assign("workload.columns=JobID,JobName,Submit,Start,ElapsedRaw,AllocTRES,State");
  egret::fuzz_log_reader(data, size, [&](egret::TextInput& input) {
    if (input.peek().starts_with('{')) {
      const auto document = egret::parse_json(input.peek(), "input");
      return egret::read_sacct_json(document, "input", settings);
    }
    egret::looks_like_sacct(input.peek());
    return egret::read_sacct(input, settings);
  });
  return 0;
}
