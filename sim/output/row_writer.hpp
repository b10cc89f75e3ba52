#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/decimal.hpp"

namespace egret {

/// Rows of a CSV file, printed straight into a buffer: printing is a large part of a fast run.
class alignas(64) RowWriter {  // Two threads each use one, and must not share a cache line.
 public:
  void cell(std::string_view text, char separator = ',') {
    end_cell(std::ranges::copy(text, room_for(text.size())).out, separator);
  }
  void job_name(std::string_view name) {
    if (std::ranges::all_of(name, [](char letter) { return letter >= '0' && letter <= '9'; })) return cell(name);
    cell(csv_text(name));
  }
  void number(double value) { end_cell(write_decimal(room_for(kLongestDecimal), value), ','); }
  void integer(std::int64_t value, char separator = ',') {
    end_cell(write_integer(room_for(kLongestDecimal), value), separator);
  }
  void replace_separator(char separator) { buffer_[size_ - 1] = separator; }

  void move_to(OutputFile& file) { file.write({buffer_.data(), std::exchange(size_, 0)}); }

 private:
  char* room_for(std::size_t letters) {
    if (size_ + letters >= buffer_.size()) [[unlikely]] {
      buffer_.resize(2 * (size_ + letters + 1));
    }
    return buffer_.data() + size_;
  }

  void end_cell(char* end, char separator) {
    *end = separator;
    size_ = end + 1 - buffer_.data();
  }

  std::vector<char> buffer_;
  std::size_t size_ = 0;
};

}  // namespace egret
