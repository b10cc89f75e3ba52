#pragma once

namespace egret {

/// The whole `egret` program. Returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace egret
