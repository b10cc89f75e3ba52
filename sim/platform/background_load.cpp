#include "sim/platform/background_load.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/core/file.hpp"

namespace egret {
namespace {

/// Goes through a profile from some time on.
class LoadCursor {
 public:
  LoadCursor(const BackgroundLoad& profile, Seconds time)
      : profile_(&profile), round_start_(profile.period ? std::floor(time / *profile.period) * *profile.period : 0) {
    const auto& steps = profile.steps;
    next_ = std::ranges::upper_bound(steps, time - round_start_, {}, &BackgroundLoad::Step::time) - steps.begin();
    load_ = next_ > 0 ? steps[next_ - 1].load : round_start_ > 0 ? steps.back().load : 0;
    wrap();
  }

  double load() const { return load_; }
  Seconds next_change() const {
    return next_ < profile_->steps.size() ? round_start_ + profile_->steps[next_].time : kNever;
  }
  void advance() {
    load_ = profile_->steps[next_++].load;
    wrap();
  }

 private:
  void wrap() {
    if (next_ < profile_->steps.size() || !profile_->period) return;
    next_ = 0;
    round_start_ += *profile_->period;
  }

  const BackgroundLoad* profile_;
  Seconds round_start_;
  std::size_t next_ = 0;
  double load_ = 0;
};

}  // namespace

bool is_ever_full(const BackgroundLoad& load, Seconds from, Seconds to) {
  LoadCursor cursor(load, from);
  while (cursor.load() < 1 && cursor.next_change() < to) cursor.advance();
  return cursor.load() == 1;
}

std::optional<Seconds> time_under_load(const std::vector<LoadedSpeed>& nodes, Seconds start, Seconds time) {
  constexpr int kMostChanges = 100'000'000;
  auto cursors = map_to_vector(nodes, [&](const LoadedSpeed& node) { return LoadCursor(*node.load, start); });
  Seconds now = start;
  Seconds left = time;
  Seconds lost = 0;
  for (int changes = 0; left > 0 && changes < kMostChanges; ++changes) {
    double pace = 1;
    for (std::size_t node = 0; node < nodes.size(); ++node)
      pace = std::min(pace, nodes[node].speed * (1 - cursors[node].load()));
    LoadCursor& first = *std::ranges::min_element(cursors, {}, &LoadCursor::next_change);
    const Seconds span = first.next_change() - now;
    if (pace > 0 && span * pace >= left) return time + lost + (left / pace - left);
    if (span == kNever) return std::nullopt;
    left -= span * pace;
    lost += span * (1 - pace);
    now = first.next_change();
    first.advance();
  }
  return left > 0 ? std::nullopt : std::optional(time + lost);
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
