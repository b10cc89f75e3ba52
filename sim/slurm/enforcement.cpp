#include <algorithm>
#include <utility>

#include "models/core/error.hpp"
#include "sim/slurm/accounting.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {
namespace {

/// True if there was any.
bool lift_limits(Site& site) {
  bool had_limits = false;
  const auto lift = [&](UserRule& rule) { had_limits = std::exchange(rule, {}) != UserRule() || had_limits; };
  const auto lift_association = [&](Association& association) {
    lift(association);
    had_limits = std::exchange(association.max_jobs_per_user, std::nullopt) || had_limits;
  };
  for (auto& [name, account] : site.accounts) {
    lift_association(account);
    for (auto& [user, member] : account.members) lift_association(member);
  }
  for (auto& [name, qos] : site.qos) {
    lift(qos);
    lift(qos.per_user);
    lift(qos.per_account);
  }
  return had_limits;
}

}  // namespace

void apply_enforcement(Site& site, std::vector<std::string>& notices) {
  const auto key = site.scheduler_keys.find("accountingstorageenforce");
  const std::vector<std::string> options =
      Field{"", key != site.scheduler_keys.end() ? key->second.value : "", ""}.list();
  const auto has_any = [&](std::string_view names) {
    return std::ranges::any_of(options, [&](const std::string& option) { return is_among(option, names); });
  };
  for (const std::string& option : options) {
    if (is_among(option, "0 1 2 no none associations limits nojobs nosteps qos safe wckeys all")) continue;
    throw InputError("AccountingStorageEnforce in the slurm.conf: {}",
                     unknown_name("option", option,
                                  {"associations", "limits", "nojobs", "nosteps", "qos", "safe", "wckeys", "all"}));
  }
  site.requires_association = !site.accounts.empty() && has_any("1 2 associations limits qos safe wckeys all");
  site.requires_qos = has_any("qos all");
  if (has_any("2 limits safe all")) {
    constexpr auto kMissing = "the slurm.conf enforces limits, but those of {} are unknown without {}";
    if (site.accounts.empty()) notices.push_back(fmt::format(kMissing, "accounts and users", "site.associations"));
    if (site.qos.empty()) notices.push_back(fmt::format(kMissing, "each QOS", "site.qos"));
  } else if (lift_limits(site)) {
    notices.emplace_back(
        "the limits in site.associations and site.qos are not enforced, as in Slurm, since AccountingStorageEnforce in "
        "the slurm.conf lacks 'limits'");
  }
}

}  // namespace egret::slurm
