#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace egret {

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

void write_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace egret
