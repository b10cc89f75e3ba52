#pragma once

#include "models/replay/workload.hpp"
#include "sim/platform/platform.hpp"
#include "sim/workload/transform/selection.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// The inputs of a run, read and transformed. They are the same under every policy.
struct Inputs {
  Workload workload;
  std::shared_ptr<Platform> platform;
};

/// make_platform(), or load_platform() where SimGrid is at hand.
using PlatformMaker = std::unique_ptr<Platform> (*)(const PlatformFile&, const Settings&, PlatformUse);

/// The log alone, and of an export of several clusters only the platform's.
Workload read_workload_of(const RunSpec& spec);

/// With times counted from the log's first instant.
Inputs load_inputs(const RunSpec& spec, PlatformMaker make);

inline const Parameter<std::string> kAdministrationRules(
    {.name = "administration.rules",
     .help = "JSON file of the site: limits by queue, user, account and QOS, and reservations.",
     .is_file = true});

/// The platform's site with the `site.*` files, then the rules file, then the `site.*` changes. Nothing if there is
/// none of them.
std::optional<Site> assemble_site(const Platform& platform, const Settings& settings, std::vector<std::string>& notices,
                                  const LogDates& dates = {});

/// Whether jobs may be preempted there.
bool site_preempts(const Platform& platform, const Settings& settings);

}  // namespace egret
