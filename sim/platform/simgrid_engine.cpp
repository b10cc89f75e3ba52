#include "sim/platform/simgrid_engine.hpp"

#include <xbt/log.h>

#include <csignal>

#include "sim/platform/simgrid_version.hpp"

namespace egret {

std::unique_ptr<simgrid::s4u::Engine> make_simgrid_engine(bool runs_tasks) {
  using simgrid::s4u::Engine;
  xbt_log_control_set("root.thresh:error");
  struct sigaction on_interrupt{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  auto engine = std::make_unique<Engine>("egret");
  sigaction(SIGINT, &on_interrupt, nullptr);  // SimGrid's handler would turn Ctrl-C into exit status 1.

  // The default model multiplies latencies by 13.
  Engine::set_config(runs_tasks ? "host/model:ptask_L07" : "network/model:CM02");
  Engine::set_config("network/crosstraffic", false);
  Engine::set_config("network/TCP-gamma", 1e30);  // No window limits a transfer.
  Engine::set_config(simgrid_version::kTimingPrecision, kSimgridPrecision);
  // What is set here wins over a file's <config>. Every policy runs on the one actor's stack.
  Engine::set_config("contexts/stack-size", 8192);  // KiB, SimGrid's default.
  Engine::set_config("contexts/nthreads", 1);
  return engine;
}

}  // namespace egret
