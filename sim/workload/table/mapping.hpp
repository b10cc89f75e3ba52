#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/text/table_rows.hpp"

namespace egret {

/// Says where a table with one job a row has each of Egret's fields, and how it spells them.
struct Mapping {
  static constexpr int kFormatVersion = 1;

  enum Field : std::uint8_t {
    kId,
    kSubmit,
    kEligible,
    kStart,
    kEnd,
    kWait,
    kRunTime,
    kLimit,
    kCores,
    kRequestedCores,
    kNodes,
    kGpus,
    kMemory,
    kResources,
    kState,
    kUser,
    kName,
    kPartition,
    kAccount,
    kQos,
    kReservation,
    kConstraints,
    kCluster,
    kFieldCount
  };
  enum class Kind : std::uint8_t { kText, kInstant, kDuration, kCount, kSize };

  struct Source {
    std::string column;
    std::optional<double> unit{};  ///< Of a plain number, in seconds or bytes. Nothing: a cell spells out its own.
    std::string format{};          ///< Of an instant, for strptime. Empty: ISO 8601.
    sacct::Memory::Per per = sacct::Memory::Per::kJob;
  };

  static constexpr std::array<std::string_view, kFieldCount> kNames{
      "id",    "submit",          "eligible", "start", "end",         "wait",        "run_time", "limit",
      "cores", "requested_cores", "nodes",    "gpus",  "memory",      "resources",   "state",    "user",
      "name",  "partition",       "account",  "qos",   "reservation", "constraints", "cluster"};

  static Kind kind_of(Field field);

  std::array<std::optional<Source>, kFieldCount> sources{};
  std::string delimiter{};  ///< Empty: a comma, semicolon, tab or bar.
  bool has_decimal_comma = false;
};

Mapping read_mapping(const JsonField& root);

/// Whether it is what pandas, R or SQL write for no value.
inline bool is_null_cell(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kWords{"NaN", "nan", "NaT", "NA", "<NA>", "NULL", "\\N"};
  return std::ranges::count(kWords, cell) > 0;
}

/// An instant or a duration in seconds, or a size in bytes. Nothing for text that the source does not describe.
std::optional<double> parse_mapped(std::string_view text, Mapping::Kind kind, const Mapping::Source& source);

/// Reads any table with one job a row.
Workload read_mapped_table(TextInput& input, const Mapping& mapping, const Settings& settings,
                           std::string_view cluster = {});

/// The text of a mapping for the user to confirm, from the header and the first rows. Each guess has a note.
std::string propose_mapping(TextInput& input, const TableRows::Header& header);

}  // namespace egret
