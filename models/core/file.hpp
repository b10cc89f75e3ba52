#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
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

/// Opens a user's file for reading. A missing or unreadable file, or a folder, is an InputError.
std::ifstream open_input(const std::filesystem::path& file);

/// The whole file. One of more than `max_bytes` is an InputError.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes);

/// A file being written. Any failure, a full disk included, is a SimulationError by the time that close() returns.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path file);
  void write(std::string_view bytes);
  void close();

 private:
  void check() const;

  std::filesystem::path file_;
  std::ofstream stream_;
};

/// With those above it.
void make_folders(const std::filesystem::path& folder);

void write_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace egret
