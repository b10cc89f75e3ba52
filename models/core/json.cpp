#include "models/core/json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "models/core/error.hpp"
#include "models/core/file.hpp"

namespace egret {
namespace {

/// Finds what the parser would let through (repeated keys, deep nesting), and puts a line on its errors.
class SyntaxCheck final : public Json::json_sax_t {
 public:
  SyntaxCheck(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (keys_.back().insert(name).second) return true;
    throw InputError("{}: the key {} stands twice in one object; keep one", file_, quote(name));
  }

  bool parse_error(std::size_t position, const std::string& token, const Json::exception& error) override {
    const auto line = 1 + std::ranges::count(text_.substr(0, std::max<std::size_t>(position, 1) - 1), '\n');
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    reason.remove_prefix(reason.find(reason.find(" - ") == std::string_view::npos ? "] " : "- ") + 2);
    throw InputError("{}:{}: not valid JSON near {}: {:.120}; correct it and save the file as UTF-8", file_, line,
                     quote(token.substr(token.size() - std::min<std::size_t>(token.size(), 30))), reason);
  }

 private:
  bool open() {
    keys_.emplace_back();
    if (keys_.size() <= kMaxJsonDepth) return true;
    throw InputError("{}: nested more than {} levels deep; flatten it", file_, kMaxJsonDepth);
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  std::string_view text_;
  std::string_view file_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

JsonField parse_json(std::string_view text, std::string file_name) {
  SyntaxCheck check(text, file_name);
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  const auto document = std::make_shared<std::pair<Json, std::string>>(
      Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true), std::move(file_name));
  return {document->first, document->second, "", document};
}

JsonField load_json(const std::filesystem::path& file) { return parse_json(read_file(file, kMaxJsonBytes), file); }

JsonField load_json(const std::filesystem::path& file, int newest_format, std::vector<std::string> keys) {
  JsonField root = load_json(file);
  root.expect_format(newest_format, std::move(keys));
  return root;
}

std::string to_text(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

bool JsonField::is_object() const { return value_->is_object(); }
bool JsonField::is_array() const { return value_->is_array(); }
bool JsonField::is_number() const { return value_->is_number(); }
bool JsonField::is_text() const { return value_->is_string(); }
bool JsonField::is_null() const { return value_->is_null(); }

void JsonField::fail(std::string_view problem) const {
  throw InputError("{}: {}{}{}", file_, path_, path_.empty() ? "" : ": ", problem);
}

void JsonField::expect(bool holds, std::string_view wanted) const {
  if (holds) return;
  std::string found = is_object() ? "an object" : "a list";
  if (is_text()) found = "the text " + quote(text());
  if (value_->is_primitive() && !is_text()) found = value_->dump();
  fail(fmt::format("expected {}, found {}", wanted, found));
}

JsonField JsonField::member(const Json& value, std::string_view key) const {
  return {value, file_, path_ + (path_.empty() ? "" : ".") + std::string(key), owner_};
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  expect(is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return member(*found, key);
}

JsonField JsonField::at(std::string_view key) const {
  if (auto found = find(key)) return *std::move(found);
  fail(fmt::format("the key {} is missing; add it", quote(key)));
}

std::vector<JsonField> JsonField::items() const {
  expect(is_array(), "a list");
  std::vector<JsonField> fields;
  fields.reserve(value_->size());
  for (const Json& item : *value_)
    fields.emplace_back(item, file_, fmt::format("{}[{}]", path_, fields.size()), owner_);
  return fields;
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  expect(is_object(), "an object");
  std::vector<std::pair<std::string, JsonField>> fields;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>())
    fields.emplace_back(key, member(value, key));
  return fields;
}

void JsonField::allow_keys(const std::vector<std::string>& keys) const {
  expect(is_object(), "an object");
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    if (std::ranges::find(keys, key) == keys.end()) fail(unknown_name("key", key, keys));
  }
}

void JsonField::expect_format(int newest, std::vector<std::string> keys) const {
  if (const int version = integer_or("format_version", 1, 1); version > newest)
    at("format_version").fail(fmt::format("this Egret reads up to version {}, not {}; upgrade it", newest, version));
  keys.insert(keys.begin(), "format_version");
  if (keys.size() > 1) allow_keys(keys);
}

std::vector<JsonField> JsonField::items(std::string_view key) const {
  return find(key) ? at(key).items() : std::vector<JsonField>();
}

std::vector<std::pair<std::string, JsonField>> JsonField::members(std::string_view key) const {
  return find(key) ? at(key).members() : decltype(members())();
}

std::string JsonField::text_or(std::string_view key, const std::string& otherwise) const {
  return find(key) ? at(key).text() : otherwise;
}

double JsonField::number_or(std::string_view key, double otherwise, double min, double max) const {
  return find(key) ? at(key).number(min, max) : otherwise;
}

int JsonField::integer_or(std::string_view key, int otherwise, int min, int max) const {
  return find(key) ? static_cast<int>(at(key).integer(min, max)) : otherwise;
}

double JsonField::number(double min, double max) const {
  expect(is_number(), "a number");
  const auto value = value_->get<double>();
  if (value < min) expect(false, fmt::format("at least {}", min));
  if (value > max) expect(false, fmt::format("at most {}", max));
  return value;
}

double JsonField::positive_number(double max) const {
  expect(number() > 0, "a number above 0");
  return number(0, max);
}

std::int64_t JsonField::integer(std::int64_t min, std::int64_t max) const {
  constexpr double kLargestExact = 0x1p53;
  const double value =
      number(std::max(static_cast<double>(min), -kLargestExact), std::min(static_cast<double>(max), kLargestExact));
  expect(value == std::floor(value), "a whole number");
  return static_cast<std::int64_t>(value);
}

bool JsonField::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

const std::string& JsonField::text() const {
  expect(is_text(), "text in double quotes");
  return value_->get_ref<const std::string&>();
}

std::size_t JsonField::choice(const std::vector<std::string>& choices) const {
  const std::string& name = text();
  return blaming(*this, [&] { return index_of_name("value", name, choices); });
}

}  // namespace egret
