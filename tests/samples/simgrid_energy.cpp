// Has SimGrid's energy plugin count what some nodes did, and prints the joules. It shares no code with Egret.
//
// Each line of the input is a node: CORES IDLE_WATTS BUSY_WATTS SLEEP_WATTS, then pairs of SECONDS and how many cores
// compute, where -1 means asleep.

#include <simgrid/plugins/energy.h>

#include <iostream>
#include <simgrid/s4u.hpp>
#include <sstream>

// It needs macros of the headers above.
#include <simgrid/version.h>

namespace s4u = simgrid::s4u;

int main(int argc, char** argv) {
  const s4u::Engine engine(&argc, argv);
  sg_host_energy_plugin_init();
#if SIMGRID_VERSION_MAJOR >= 4
  s4u::NetZone* const zone = engine.get_netzone_root();
#else
  s4u::NetZone* const zone = s4u::create_full_zone("cluster");
#endif
  std::vector<std::pair<s4u::Host*, std::string>> nodes;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    int cores = 0;
    double idle = 0, busy = 0, asleep = 0;
    words >> cores >> idle >> busy >> asleep;
    std::ostringstream watts;
    watts << idle << ':' << idle << ':' << busy << ',' << asleep << ':' << asleep << ':' << asleep;
    s4u::Host* const host = zone->create_host(std::to_string(nodes.size()), std::vector{1.0, 1.0});
    host->set_core_count(cores)->set_property("wattage_per_state", watts.str())->seal();
    nodes.emplace_back(host, line.substr(words.tellg()));
  }
  zone->seal();
  for (const auto& [host, course] : nodes) {
    s4u::Actor::create("node", host, [words = std::make_shared<std::istringstream>(course)] {
      double seconds = 0;
      for (int cores = 0; *words >> seconds >> cores;) {
        s4u::this_actor::get_host()->set_pstate(cores < 0 ? 1 : 0);
        std::vector<s4u::ExecPtr> work(std::max(cores, 0));
        for (s4u::ExecPtr& core : work) core = s4u::this_actor::exec_async(seconds);
        for (const s4u::ExecPtr& core : work) core->wait();
        if (work.empty()) s4u::this_actor::sleep_for(seconds);
      }
    });
  }
  engine.run();
  double joules = 0;
  for (const auto& [host, course] : nodes) joules += sg_host_get_consumed_energy(host);
  std::cout << std::fixed << joules << '\n';
}
