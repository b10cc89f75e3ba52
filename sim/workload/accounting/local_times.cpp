#include "sim/workload/accounting/local_times.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <map>
#include <ranges>

#include "models/core/error.hpp"

namespace egret {
namespace {

/// The C library knows only the zone of the environment.
class ZoneInUse {
 public:
  explicit ZoneInUse(const std::string& name) {
    if (const char* const own = std::getenv("TZ")) before_ = own;
    setenv("TZ", name.c_str(), 1);
    tzset();
  }
  ZoneInUse(const ZoneInUse&) = delete;
  ZoneInUse& operator=(const ZoneInUse&) = delete;
  ~ZoneInUse() {
    before_ ? setenv("TZ", before_->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

  static Seconds offset_at(std::time_t instant) {
    std::tm local{};
    localtime_r(&instant, &local);
    return static_cast<Seconds>(local.tm_gmtoff);
  }

 private:
  std::optional<std::string> before_;
};

/// By how much the clocks jumped while it ran: 0, or half an hour or an hour either way. Nothing if it does not tell.
std::optional<Seconds> jump_in(const RecordTimes& record) {
  constexpr Seconds kRounding = 2;
  if (!record.start || !record.end || !record.length) return std::nullopt;
  for (const Seconds jump : {0.0, kHour, -kHour, kHour / 2, -kHour / 2}) {
    if (std::abs(*record.end - *record.start - *record.length - jump) <= kRounding) return jump;
  }
  return std::nullopt;
}

/// What speaks against a jump of the clocks.
class Witnesses {
 public:
  explicit Witnesses(std::span<const RecordTimes> records) {
    for (const RecordTimes& record : records) {
      for (const auto& date : {record.submit, record.start, record.end}) {
        if (date) dates_.push_back(*date);
      }
      if (jump_in(record) == 0) steady_.emplace_back(*record.start, *record.end);
    }
    std::ranges::sort(dates_);
    std::ranges::sort(steady_);
    for (std::size_t next = 1; next < steady_.size(); ++next)
      steady_[next].second = std::max(steady_[next].second, steady_[next - 1].second);
  }

  /// Whether a date lies in the hour that it would skip, or a job ran right across it and saw none.
  bool deny(Seconds reading, Seconds jump) const {
    const auto [low, high] = std::minmax({reading, reading + jump});
    if (jump > 0 && std::ranges::lower_bound(dates_, low) != std::ranges::lower_bound(dates_, high)) return true;
    const auto later = std::ranges::lower_bound(steady_, std::pair(low, -kNever));
    return later != steady_.begin() && later[-1].second >= high;
  }

 private:
  std::vector<Seconds> dates_;
  std::vector<std::pair<Seconds, Seconds>> steady_;  ///< By start, each with the latest end so far.
};

/// The likeliest reading in (from, until] at which the clocks jumped: on a Sunday, and at the usual hours of the night.
std::optional<Seconds> find_jump(Seconds from, Seconds until, Seconds jump, const Witnesses& witnesses) {
  constexpr int kFirstSunday = 3;
  constexpr int kMostDays = 400;
  const auto first = static_cast<std::int64_t>(from / kDay);
  const auto last = std::min(static_cast<std::int64_t>(until / kDay), first + kMostDays);
  for (const bool needs_sunday : {true, false}) {
    for (const int hour : {2, 3, 1, 0, 4}) {
      for (std::int64_t day = first; day <= last; ++day) {
        const Seconds reading = static_cast<Seconds>(day) * kDay + hour * kHour;
        if ((day % 7 == kFirstSunday) == needs_sunday && reading > from && reading <= until &&
            !witnesses.deny(reading, jump))
          return reading;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool shows_jump(const RecordTimes& record) { return jump_in(record).value_or(0) != 0; }

TimeZone zone_named(const std::string& name) {
  constexpr std::time_t kYear2100 = 4'102'444'800;
  constexpr auto kStep = static_cast<std::time_t>(7 * kDay);
  const char* const folder = std::getenv("TZDIR");
  std::error_code ignored;
  if (name == "UTC") return {{{-kNever, 0}}};
  if (name.starts_with('/') || name.find('.') != std::string::npos ||
      !is_regular_file(std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name, ignored))
    throw InputError("this machine's tzdata has no zone {}; name one such as Europe/Oslo", quote(name));
  const ZoneInUse in_use(name);
  TimeZone zone{{{-kNever, ZoneInUse::offset_at(0)}}};
  for (std::time_t late = kStep; late < kYear2100; late += kStep) {
    const auto is_unchanged = [&](std::time_t time) {
      return ZoneInUse::offset_at(time) == zone.periods.back().offset;
    };
    if (is_unchanged(late)) continue;
    const std::time_t change = *std::ranges::partition_point(std::views::iota(late - kStep, late + 1), is_unchanged);
    zone.periods.push_back({static_cast<Seconds>(change), ZoneInUse::offset_at(change)});
  }
  return zone;
}

TimeZone zone_shown_by(std::span<const RecordTimes> records) {
  struct Evidence {
    Seconds from;  ///< The clocks jumped after they read this, and at the latest when they read `until`.
    Seconds until;
    Seconds jump;
  };
  std::vector<Evidence> all;
  for (const RecordTimes& record : records) {
    if (const Seconds jump = jump_in(record).value_or(0); jump != 0)
      all.push_back({*record.start, *record.end - jump, jump});
  }
  if (all.empty()) return {};
  std::ranges::sort(all, {}, [](const Evidence& own) { return std::pair(own.jump, own.until); });
  const Witnesses witnesses(records);
  std::map<Seconds, Seconds> jumps;  // By reading.
  for (auto next = all.begin(); next != all.end();) {
    Evidence shared = *next;
    for (; next != all.end() && next->jump == shared.jump && next->from < shared.until; ++next)
      shared.from = std::max(shared.from, next->from);
    if (const auto reading = find_jump(shared.from, shared.until, shared.jump, witnesses))
      jumps[*reading] = shared.jump;
  }
  if (jumps.empty()) return {};
  TimeZone zone{{{-kNever, 0}}};
  for (const auto& [reading, jump] : jumps) {
    const Seconds offset = zone.periods.back().offset;
    zone.periods.push_back({reading - offset, offset + jump});
  }
  return zone;
}

void LocalTimes::convert(RecordTimes& times) {
  constexpr Seconds kDisorder = 60;
  if (zone.periods.empty()) return;
  const auto first_from = [&](std::optional<Seconds>& date, Seconds earliest) {
    if (!date) return;
    const auto [early, late] = zone.instants(*date);
    date = early < earliest && earliest <= late ? late : early;
  };
  first_from(times.submit, last_submit_ - kDisorder);
  last_submit_ = times.submit.value_or(last_submit_);
  first_from(times.eligible, last_submit_);
  if (times.start && times.end && times.length) {
    const auto starts = zone.instants(*times.start);
    const auto ends = zone.instants(*times.end);
    const auto fault = [&](Seconds start, Seconds end) {
      return std::pair(start < last_submit_, std::abs(end - start - *times.length));
    };
    times.start = starts[0];
    times.end = ends[0];
    for (const Seconds start : starts) {
      for (const Seconds end : ends) {
        if (fault(start, end) < fault(*times.start, *times.end))
          std::tie(times.start, times.end) = std::pair(start, end);
      }
    }
    return;
  }
  first_from(times.start, last_submit_);
  first_from(times.end, times.start.value_or(last_submit_));
}

}  // namespace egret
