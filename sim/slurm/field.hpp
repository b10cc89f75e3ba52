#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/job.hpp"

namespace egret::slurm {

/// One KEY=VALUE of Slurm's. Each accessor checks what it reads, and throws an InputError that says where.
struct Field {
  std::string name;  ///< As written.
  std::string value;
  std::string where;  ///< "FILE:LINE".

  /// The name in lower case.
  std::string key() const;
  bool is(std::string_view word) const;
  /// Whether the value is empty, or one of Slurm's words for none or for no limit.
  bool is_unset() const;

  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  /// It may also be written as 2K.
  std::int64_t count(std::int64_t min, std::int64_t max) const;
  bool yes() const;
  // These give nothing for an unset value.
  std::optional<int> limit() const;
  /// A plain number is in megabytes.
  std::optional<Bytes> memory() const;
  /// A plain number is in minutes.
  std::optional<Seconds> duration() const;
  std::vector<std::string> list() const;
  std::vector<std::string> hosts() const;

  [[noreturn]] void fail(std::string_view problem) const;
};

/// The fields of one node, partition or the like.
struct Record {
  Field head;                                          ///< Such as NodeName=n[1-4].
  std::map<std::string, Field, std::less<>> fields{};  ///< By Field::key().

  /// Null if there is none.
  const Field* find(std::string_view key) const;
  /// `name` is spelt as Slurm does, for the message if there is none.
  const Field& at(const std::string& name) const;
};

}  // namespace egret::slurm
