#pragma once

namespace egret {

/// The whole `egret` program. Returns its exit status. A program that does not lie in Egret's prefix passes
/// EGRET_DATA_DIR, which find_package(egret) defines, so that it finds the bundled files.
int run_command_line(int argc, char** argv, const char* data_directory = nullptr);

}  // namespace egret
