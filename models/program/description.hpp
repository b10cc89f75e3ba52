#pragma once

#include <map>
#include <string>

#include "models/core/json.hpp"
#include "models/program/program.hpp"

namespace egret::program {

inline constexpr int kDescriptionVersion = 1;
inline constexpr double kMaxWork = 1e24;  ///< Flop.
inline constexpr double kMaxBytes = 1e18;
inline constexpr Seconds kMaxTime = 1e12;

/// Reads a program description. The keys `tiered_form`, `loops` and `analysis` are for people, and are passed over.
Program read_program(const JsonField& description, const std::string& default_name = "program");

/// The description, with its `tiered_form`. Values that equal their defaults are left out.
Json to_json(const Program& program);

/// Finds a file's subprograms by name, and refuses names that are repeated or missing.
class SubprogramNames {
 public:
  const std::string& add(const JsonField& name);
  /// `asker` is the subprogram that refers to it, if any.
  std::size_t find(const std::string& name, const JsonField& where, std::string_view asker = {}) const;

 private:
  std::map<std::string, std::size_t> indices_;
};

/// Refuses a program with no subprograms, or with a cycle, which the message spells out.
void check_graph(const Program& program, const JsonField& where);

}  // namespace egret::program
