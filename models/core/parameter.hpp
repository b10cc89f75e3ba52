#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace egret {

using ParameterValue = std::variant<bool, std::int64_t, double, std::string>;

/// What `--set`, `egret list`, the manifest and the reference page know of a parameter.
struct ParameterInfo {
  std::string name;
  std::string help;
  std::string unit;
  ParameterValue type;  ///< Only its alternative matters.
  std::optional<ParameterValue> fallback;
  double min = 0;
  double max = 0;
  std::vector<std::string> choices;
  bool is_file = false;
  std::string used_by{};
  bool takes_date = false;

  bool names_file(std::string_view value) const { return is_file && std::ranges::count(choices, value) == 0; }
  /// The values that it takes, in words.
  std::string range() const;
  ParameterValue parse(std::string_view text) const;
};

/// Every parameter in the program, by name.
const std::map<std::string, ParameterInfo, std::less<>>& all_parameters();
/// An unknown name is an InputError that gives the nearest one.
const ParameterInfo& find_parameter(std::string_view name);
const ParameterInfo& declare_parameter(ParameterInfo info);

/// Text that ParameterInfo::parse reads back to the same value.
std::string to_text(const ParameterValue& value);

template <class T>
struct ParameterDeclaration {
  std::string name;
  std::string help;
  std::string unit{};
  std::optional<T> fallback{};  ///< The default. Without one, `help` says what happens when the parameter is unset.
  double min = 0;               ///< Numbers only, inclusive.
  double max = 1e15;
  std::vector<std::string> choices{};  ///< Text only. Empty: any text.
  bool is_file = false;                ///< Its hash goes into the manifest. Beside choices, a FILE.py is one.
  std::string used_by{};               ///< Completes "it is used only ...", for a parameter that some runs do not read.
  bool takes_date = false;  ///< Numbers only. A date stays text, so read the parameter with Settings::value().
};

/// Declares a parameter. Define it as a constant at namespace scope, in the file that reads it:
///
///     const Parameter<double> kTick({.name = "gradient.tick", .help = "Period of gm.", .unit = "s", .fallback = 1});
///
/// T is bool, std::int64_t, double or std::string.
template <class T>
class Parameter {
 public:
  explicit Parameter(const ParameterDeclaration<T>& declared)
      : info_(&declare_parameter({declared.name, declared.help, declared.unit, T{}, declared.fallback, declared.min,
                                  declared.max, declared.choices, declared.is_file, declared.used_by,
                                  declared.takes_date})) {}

  const std::string& name() const { return info_->name; }

 private:
  const ParameterInfo* info_;
};

/// Tells the user that a parameter which they set had no effect, and what would use it.
std::string unread_notice(std::string_view name);

/// The parameter values of one run. It remembers which were read, so read a parameter only where it has an effect.
class Settings {
 public:
  /// Checks the name, the type and the range.
  void set(std::string_view name, std::string_view text);
  /// Takes "KEY=VALUE".
  void assign(std::string_view assignment);

  /// The given value, else the default, else nothing.
  std::optional<ParameterValue> value(std::string_view name) const;
  /// The same for a record or a label, which does not count as reading it.
  std::optional<ParameterValue> peek(std::string_view name) const;
  /// The parameters that were set, and that nothing has read.
  std::vector<std::string> unread() const;

  template <class T>
  std::optional<T> find(const Parameter<T>& parameter) const {
    const auto found = value(parameter.name());
    return found ? std::optional(std::get<T>(*found)) : std::nullopt;
  }

  /// For a parameter with a default. It looks the name up, so keep it out of loops.
  template <class T>
  T get(const Parameter<T>& parameter) const {
    return find(parameter).value();
  }

  /// Only what was set.
  const std::map<std::string, ParameterValue, std::less<>>& given() const { return given_; }

 private:
  std::map<std::string, ParameterValue, std::less<>> given_;
  mutable std::set<std::string, std::less<>> read_;
};

}  // namespace egret
