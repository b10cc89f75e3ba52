#pragma once

#include <optional>
#include <span>
#include <string>

#include "models/core/time_zone.hpp"

namespace egret {

struct RecordTimes {
  std::optional<Seconds> submit{};
  std::optional<Seconds> eligible{};
  std::optional<Seconds> start{};
  std::optional<Seconds> end{};
  std::optional<Seconds> length{};  ///< From start to end, as the record gives it outright.
};

/// The same in half the room, since a log keeps them for millions of jobs.
class KeptTimes {
 public:
  explicit KeptTimes(const RecordTimes& times)
      : values_{times.submit.value_or(kNever), times.eligible.value_or(kNever), times.start.value_or(kNever),
                times.end.value_or(kNever), times.length.value_or(kNever)} {}

  Seconds submit() const { return values_[0]; }
  RecordTimes all() const {
    const auto at = [&](std::size_t place) {
      return values_[place] < kNever ? std::optional(values_[place]) : std::nullopt;
    };
    return {at(0), at(1), at(2), at(3), at(4)};
  }

 private:
  std::array<Seconds, 5> values_;
};

/// Whether its length is half an hour or an hour more or less than its dates say.
bool shows_jump(const RecordTimes& record);

/// One of the IANA's, such as "Europe/Oslo". An unknown one is an InputError.
TimeZone zone_named(const std::string& name);

/// The changes of the clocks that show in records whose length is an hour more or less than their dates say. Its first
/// period is UTC.
TimeZone zone_shown_by(std::span<const RecordTimes> records);

/// Turns the local dates of a log's records into instants. They must come in the file's order, which tells the two
/// passes of an hour apart.
class LocalTimes {
 public:
  explicit LocalTimes(TimeZone own = {}) : zone(std::move(own)) {}

  void convert(RecordTimes& times);

  TimeZone zone;

 private:
  Seconds last_submit_ = -kNever;
};

}  // namespace egret
