#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Writes JSON for people to edit: keys stay in the given order, and what is short stands on one line.
namespace egret::fuzzy::json_text {

/// Keys, each with the JSON text of its value.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string text(std::string_view value);
/// The shortest form that reads back bit for bit.
std::string number(double value);
std::string list(const std::vector<std::string>& items);
std::string object(const Members& members);

}  // namespace egret::fuzzy::json_text
