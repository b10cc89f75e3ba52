#include "sim/text/notices.hpp"

#include <fmt/core.h>

#include <regex>

namespace egret {
namespace {

constexpr std::string_view kDetail = "(a detail) ";

/// A list comes after the last colon. It keeps four names if it has more than five.
std::string with_short_list(const std::string& notice) {
  constexpr std::size_t kShown = 4;
  const std::size_t colon = notice.rfind(": ");
  if (colon == std::string::npos) return notice;
  std::vector<std::size_t> commas;
  for (std::size_t at = colon; (at = notice.find(", ", at + 1)) != std::string::npos;) commas.push_back(at);
  if (commas.size() <= kShown) return notice;
  const std::string last = notice.substr(commas.back());
  std::smatch hidden;
  const bool is_cut = std::regex_search(last, hidden, std::regex(R"( and (\d+) more$)"));
  return fmt::format("{} and {} more", notice.substr(0, commas[kShown - 1]),
                     commas.size() + 1 - kShown + (is_cut ? std::stoul(hidden[1]) : 0));
}

}  // namespace

std::string as_detail(std::string_view notice) { return fmt::format("{}{}", kDetail, notice); }

std::vector<std::string> in_brief(std::span<const std::string> notices) {
  std::vector<std::string> lines;
  for (const std::string& notice : notices) {
    if (notice.find(kDetail) == std::string::npos) lines.push_back(with_short_list(notice));
  }
  if (lines.size() < notices.size()) lines.emplace_back("'egret inspect' says more about the log and the platform");
  return lines;
}

}  // namespace egret
