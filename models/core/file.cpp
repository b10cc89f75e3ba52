#include "models/core/file.hpp"

#include <array>
#include <cerrno>
#include <cstring>

namespace egret {

std::ifstream open_input(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw InputError("{}: cannot open it ({}); check the path", file.string(), std::strerror(errno));
  if (std::filesystem::is_directory(file)) throw InputError("{}: this is a folder; name a file", file.string());
  return stream;
}

std::string read_file(const std::filesystem::path& file, std::size_t max_bytes) {
  std::ifstream stream = open_input(file);
  const std::size_t known_size = std::filesystem::is_regular_file(file) ? std::filesystem::file_size(file) : 0;
  std::string bytes;
  std::array<char, 1 << 14> block{};
  do {
    if (std::max(known_size, bytes.size()) > max_bytes) {
      throw InputError("{}: larger than the limit of {} bytes; use a smaller file", file.string(), max_bytes);
    }
    stream.read(block.data(), block.size());
    bytes.append(block.data(), stream.gcount());
  } while (stream.gcount() > 0);
  if (stream.bad()) throw InputError("{}: cannot read it ({})", file.string(), std::strerror(errno));
  return bytes;
}

OutputFile::OutputFile(std::filesystem::path file) : file_(std::move(file)), stream_(file_, std::ios::binary) {
  check();
}

void OutputFile::write(std::string_view bytes) {
  stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  check();
}

void OutputFile::close() {
  stream_.close();
  check();
}

void OutputFile::check() const {
  if (!stream_) throw WriteError(file_, {errno, std::generic_category()});
}

void make_folders(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw WriteError(folder, error);
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
  OutputFile output(file);
  output.write(bytes);
  output.close();
}

}  // namespace egret
