#include "sim/cli/program.hpp"

int main(int argc, char** argv) { return egret::run_command_line(argc, argv); }
