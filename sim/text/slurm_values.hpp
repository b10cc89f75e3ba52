#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/core/job.hpp"

/// Slurm's spellings of values. Each function gives nothing for text that it cannot read.
namespace egret::sacct {

/// Whether the text is one of the words that stand for no value, such as "Unknown" and "UNLIMITED".
bool is_unset(std::string_view text);

/// "2024-03-01T08:30:00", read as UTC unless it has an offset, or seconds since 1970.
std::optional<Seconds> parse_time(std::string_view text);

/// The same, or "2024-03-01" for that day's beginning.
std::optional<Seconds> parse_time_or_date(std::string_view text);

/// "2024-03-01T08:30:00", in UTC.
std::string time_text(Seconds time);

/// "[D-]HH:MM:SS", "MM:SS", "D-HH" or "D-HH:MM".
std::optional<Seconds> parse_duration(std::string_view text);

/// "12", or "2K" for 2,048.
std::optional<double> parse_count(std::string_view text);

struct Memory {
  enum class Per { kJob, kNode, kCore };

  double bytes;
  Per per;
};

/// "4000M" for the job, "4Gn" per node or "500Mc" per core. Without a unit, megabytes. Slurm's ways to
/// print no request give 0.
std::optional<Memory> parse_memory(std::string_view text);

/// The name of a generic resource or a licence in lower case, but for a type after its colon.
std::string resource_name(std::string_view name);

/// Whether a time is a date with no offset from UTC.
bool is_local_date(std::string_view text);

/// The value of `key` in trackable resources such as "cpu=8,mem=16G,node=1", or no text.
std::string_view resource(std::string_view resources, std::string_view key);

}  // namespace egret::sacct
