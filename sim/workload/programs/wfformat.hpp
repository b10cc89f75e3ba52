#pragma once

#include <string>

#include "models/core/json.hpp"
#include "models/program/program.hpp"

namespace egret {

bool is_wfformat(const JsonField& root);

/// Reads a WfFormat 1.5 workflow. Each task is a rigid subprogram, and an edge carries the files that the parent writes
/// and the child reads.
program::Program read_wfformat(const JsonField& root, const std::string& name);

/// The cores of the machines on which the workflow was recorded. 0 when it does not say.
int wfformat_cores(const JsonField& root);

}  // namespace egret
