#pragma once

#include <functional>
#include <optional>
#include <string>

namespace egret {

/// SimGrid aborts the process on many mistakes in a platform file. This tries `work` in a forked copy of the process,
/// and returns what it threw or SimGrid's last words, as one line. Nothing means that `work` is safe to do here.
std::optional<std::string> rehearse(const std::function<void()>& work);

}  // namespace egret
