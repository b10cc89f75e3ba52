#pragma once

#include "sim/analyzer/description/describe.hpp"

namespace egret::analyzer {

/// The program description, with the verdict on each loop under `loops`.
std::string json_report(const Module& module, const Analysis& analysis, const Description& description);

/// The same for people.
std::string text_report(const Module& module, const Analysis& analysis, const Description& description);

}  // namespace egret::analyzer
