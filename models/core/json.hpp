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
/// the value's path.
class JsonField {
 public:
  static constexpr double kLargest = std::numeric_limits<double>::max();

  /// `value` and `file` must live as long as `owner`, or else as the field.
  JsonField(const Json& value, std::string_view file, std::string path, std::shared_ptr<const void> owner = {})
      : value_(&value), file_(file), path_(std::move(path)), owner_(std::move(owner)) {}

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
  /// Refuses a `format_version` above `newest`, and with `keys`, any key but that and these.
  void expect_format(int newest, std::vector<std::string> keys = {}) const;

  // Of a key that may be absent.
  std::vector<JsonField> items(std::string_view key) const;
  std::vector<std::pair<std::string, JsonField>> members(std::string_view key) const;
  bool flag(std::string_view key) const { return find(key) && at(key).boolean(); }
  std::string text_or(std::string_view key, const std::string& otherwise = {}) const;
  double number_or(std::string_view key, double otherwise, double min, double max) const;
  int integer_or(std::string_view key, int otherwise, int min, int max = std::numeric_limits<int>::max()) const;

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
  std::shared_ptr<const void> owner_;
};

inline constexpr std::size_t kMaxJsonBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxJsonDepth = 200;

/// Comments and a byte-order mark are accepted; repeated keys and deep nesting are refused.
JsonField parse_json(std::string_view text, std::string file_name);
JsonField load_json(const std::filesystem::path& file);
/// The same, with JsonField::expect_format().
JsonField load_json(const std::filesystem::path& file, int newest_format, std::vector<std::string> keys = {});

/// Indented text with a final newline. Numbers read back bit for bit.
std::string to_text(const Json& value);

}  // namespace egret
