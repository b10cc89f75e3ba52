#pragma once

#include "models/replay/replay.hpp"
#include "models/site/quotas.hpp"

namespace egret {

/// Keeps a job outside the queue while its user, account or QOS has as many waiting and running as it may submit.
/// It follows the SiteGate. Null if the site has no such limit.
std::unique_ptr<Extension> make_submit_limits(Replay& replay, const Site& site);

}  // namespace egret
