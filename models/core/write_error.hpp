#pragma once

#include <filesystem>
#include <system_error>

#include "models/core/error.hpp"

namespace egret {

/// Output could not be written. Unlike other failures, it says nothing about the run that met it.
class WriteError : public SimulationError {
 public:
  WriteError(const std::filesystem::path& file, std::error_code cause)
      : SimulationError("{}: cannot write it ({}){}", file.string(), cause.message(),
                        cause == std::errc::file_too_large ? "; raise the limit on a file's size (ulimit -f)" : "") {}
};

/// The same in another program, which has told the user.
class ReportedWriteError : public SimulationError {
 public:
  ReportedWriteError() : SimulationError("the output could not be written") {}
};

}  // namespace egret
