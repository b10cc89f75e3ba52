#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/world/run_spec.hpp"

namespace egret {

/// A policy with settings of its own, such as "saf:policy.starvation=200000". A tuned.json may stand for the policy.
struct Variant {
  /// `find_file` gives the path of a file that a setting names.
  static Variant parse(const std::string& text,
                       const std::function<std::string(const std::string&)>& find_file = std::identity());
  /// Cuts a list at its commas, but for those in brackets.
  static std::vector<std::string> split_list(const std::string& text);

  /// Its settings override the spec's.
  void apply_to(RunSpec& spec) const;
  std::string text() const;

  std::string policy;
  Settings settings{};
};

}  // namespace egret
