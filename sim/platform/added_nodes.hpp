#pragma once

#include "sim/platform/description.hpp"

namespace egret {

/// Applies `platform.add_nodes`. A class that loses all of its nodes goes, also from the partitions of the platform's
/// site.
void add_nodes(PlatformDescription& platform, const Settings& settings);

}  // namespace egret
