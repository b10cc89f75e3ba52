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
