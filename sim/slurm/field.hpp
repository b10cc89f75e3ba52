#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/job.hpp"
#include "sim/text/notices.hpp"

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
  /// An unset one if there is none.
  const Field& operator[](std::string_view key) const;
  /// `name` is spelt as Slurm does, for the message if there is none.
  const Field& at(const std::string& name) const;
};

/// What Egret makes of the keys in one kind of record. Both are names parted by blanks; a final * stands for any end.
struct KeyTable {
  std::string_view settled;     ///< Read, or with no effect on scheduling.
  std::string_view unmodelled;  ///< These would have an effect, unless their value is a neutral one.
  bool is_zero_neutral = true;
};

/// In any case of letters. `names` are written as those of a KeyTable.
bool is_among(std::string_view name, std::string_view names);

/// Gathers what the user should know of one file: a notice for each topic, which lists its items.
class Remarks {
 public:
  explicit Remarks(std::string file) : file_(std::move(file)) {}

  void add(std::string_view topic, const std::string& item);
  /// For what Slurm does too. See as_detail().
  void add_detail(std::string_view topic, const std::string& item) { add(as_detail(topic), item); }
  void add_unmodelled(const std::string& item);
  /// Notes the field if it is not modelled, or not known.
  void sort_out(const Field& field, const KeyTable& keys);
  void sort_out(const Record& record, const KeyTable& keys);
  void append_to(std::vector<std::string>& notices) const;

 private:
  struct Topic {
    std::string words;
    std::vector<std::string> first_items{};
    std::set<std::string> items{};  ///< In lower case.
  };

  std::string file_;
  std::vector<Topic> topics_;
};

}  // namespace egret::slurm

namespace egret {

/// The names in Slurm's "n[01-03,07],rack[1-2]-gpu[1-4]", in order; the last bracket runs fastest. Commas or blanks
/// part its entries. A malformed list, or one past the limits, is an InputError that names no file.
std::vector<std::string> expand_hostlist(std::string_view hostlist);

}  // namespace egret
