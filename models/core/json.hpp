#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace egret {

using Json = nlohmann::json;

/// A value in a user's JSON file. Each accessor checks what it reads, and throws an InputError that names the file and
/// the value's path. Valid while its JsonDocument lives.
class JsonField {
 public:
  static constexpr double kLargest = std::numeric_limits<double>::max();

  JsonField(const Json& value, std::string_view file, std::string path)
      : value_(&value), file_(file), path_(std::move(path)) {}

  bool is_object() const;
  bool is_array() const;
  bool is_number() const;
  bool is_text() const;
  bool is_null() const;

  JsonField at(std::string_view key) const;
  std::optional<JsonField> find(std::string_view key) const;
  std::vector<JsonField> items() const;
  /// An object's members, sorted by key.
  std::vector<std::pair<std::string, JsonField>> members() const;
  /// Refuses any other key, naming the nearest allowed one.
  void allow_keys(const std::vector<std::string>& keys) const;
  /// The object's `format_version`, 1 when absent. Refuses one above `newest`.
  int format_version(int newest) const;

  double number(double min = -kLargest, double max = kLargest) const;
  double positive_number(double max = kLargest) const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  bool boolean() const;
  const std::string& text() const;
  /// The index in `choices` of this string.
  std::size_t choice(const std::vector<std::string>& choices) const;

  const Json& raw() const { return *value_; }
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void expect(bool holds, std::string_view wanted) const;
  JsonField member(const Json& value, std::string_view key) const;

  const Json* value_;
  std::string_view file_;
  std::string path_;
};

/// A parsed JSON file. Comments and a byte-order mark are accepted; repeated keys and deep nesting are refused.
class JsonDocument {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
  static constexpr std::size_t kMaxDepth = 200;

  static JsonDocument load(const std::filesystem::path& file);
  static JsonDocument parse(std::string_view text, std::string file_name);

  JsonField root() const&;
  JsonField root() const&& = delete;

 private:
  struct Content;
  std::shared_ptr<const Content> content_;
};

/// Indented text with a final newline. Numbers read back bit for bit.
std::string to_text(const Json& value);

}  // namespace egret
