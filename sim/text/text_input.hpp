#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include "models/core/error.hpp"

namespace egret {

/// What is wrong with one line of a text, and the cure. Whoever reads the lines adds the place.
class BadLine : public InputError {
 public:
  using InputError::InputError;
};

/// The text of a stream that is plain or compressed (gzip, bzip2, xz), a block at a time.
class TextInput {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;
  static constexpr std::uint32_t kMaxLines = 500'000'000;

  /// `name` is for messages. `bytes` must outlive the object.
  TextInput(std::istream& bytes, std::string name);
  ~TextInput();

  const std::string& name() const { return name_; }
  /// The start of what has not been read yet.
  std::string_view peek() const { return std::string_view(buffer_).substr(position_); }

  /// Without its line end or a byte-order mark, and valid until the next call.
  std::optional<std::string_view> next_line();
  std::uint32_t line_number() const { return line_number_; }

  /// All that has not been read yet.
  std::string rest(std::size_t max_bytes);

 private:
  class Decoder;

  bool read_block();
  void convert_from_utf16();

  std::string name_;
  std::unique_ptr<Decoder> decoder_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::uint32_t line_number_ = 0;
  char line_end_ = '\n';
};

}  // namespace egret
