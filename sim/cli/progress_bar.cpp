#include "sim/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace egret {

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 24;
  const auto now = Clock::now();
  if (!on_terminal_ || total == 0 || now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  const std::string left = done == 0 ? "" : fmt::format(", {:.0f} s left", elapsed * (total - done) / done);
  fmt::print(stderr, "\r{} [{:<{}}] {}/{}{}\033[K", label_, std::string(kWidth * done / total, '#'), kWidth, done,
             total, left);
}

}  // namespace egret
