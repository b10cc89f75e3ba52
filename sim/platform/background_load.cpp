#include "sim/platform/background_load.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"

namespace egret {

bool is_ever_full(const BackgroundLoad& load, Seconds from, Seconds to) {
  const auto& steps = load.steps;
  Seconds round_start = load.period ? std::floor(from / *load.period) * *load.period : 0;
  auto next = std::ranges::upper_bound(steps, from - round_start, {}, &BackgroundLoad::Step::time);
  if (next != steps.begin() ? std::prev(next)->load == 1 : round_start > 0 && steps.back().load == 1) return true;
  for (;; ++next) {
    if (next == steps.end()) {
      if (!load.period) return false;
      next = steps.begin();
      round_start += *load.period;
    }
    if (round_start + next->time >= to) return false;
    if (next->load == 1) return true;
  }
}

BackgroundLoad parse_speed_profile(const std::string& text, std::string_view file_name) {
  std::istringstream lines(text);
  BackgroundLoad profile;
  std::optional<Seconds> pause;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    std::istringstream words(line);
    std::string first;
    if (!(words >> first) || first.starts_with('#') || first.starts_with('%')) continue;
    double value = 0;
    const bool has_value = words >> value && value >= 0 && (words >> std::ws).eof();
    std::istringstream date(first);
    Seconds time = 0;
    if (has_value && first == "PERIODICITY") {
      profile.period = value;
    } else if (has_value && first == "LOOPAFTER") {
      pause = value;
    } else if (has_value && value <= 1 && date >> time && date.eof() &&
               time >= (profile.steps.empty() ? 0 : profile.steps.back().time)) {
      profile.steps.push_back({time, 1 - value});
    } else {
      throw InputError("{}:{}: cannot read {}; write 'TIME SHARE', with rising times and a share from 0 to 1",
                       file_name, number, quote(line));
    }
  }
  if (profile.steps.empty()) throw InputError("{}: the profile is empty; add lines of 'TIME SHARE'", file_name);
  if (profile.period && pause) throw InputError("{}: keep only one of PERIODICITY and LOOPAFTER", file_name);
  if (pause) profile.period = profile.steps.back().time + *pause;
  if (profile.period && (*profile.period <= 0 || *profile.period < profile.steps.back().time)) {
    throw InputError("{}: the period is 0 or ends before the last step; make it longer", file_name);
  }
  return profile;
}

BackgroundLoad read_speed_profile(const std::filesystem::path& file) {
  constexpr std::size_t kMaxProfileBytes = std::size_t{1} << 28;
  return parse_speed_profile(read_file(file, kMaxProfileBytes), file.string());
}

}  // namespace egret
