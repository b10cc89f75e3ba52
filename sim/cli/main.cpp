#include <cstdio>
#include <cstdlib>

#include "sim/cli/program.hpp"

int main(int argc, char** argv) {
  const int status = egret::run_command_line(argc, argv);
#ifdef EGRET_SANITIZE
  return status;  // Leaks are looked for at a usual exit.
#else
  std::fflush(nullptr);
  std::quick_exit(status);  // SimGrid's libraries take a twentieth of a short run to free their tables.
#endif
}
