#include <unistd.h>

#include <boost/algorithm/string/predicate.hpp>
#include <fstream>

#include "sim/slurm/configuration.hpp"
#include "tests/fuzz/fuzz_support.hpp"

namespace egret::slurm {
namespace {

void require_sound_site(Site& site) {
  std::vector<std::string> notices;
  apply_enforcement(site, notices);
  configure_scheduler(site, Settings(), notices);
  const SchedulerConfig& config = site.scheduler;
  require(std::min({config.main.interval, config.backfill.interval, config.backfill.resolution,
                    config.priority.period}) >= 1);
  for (const auto& [name, account] : site.accounts)
    require(std::ssize(site.associations("", name)) <= Account::kMaxDepth + 1 && account.usage >= 0);
}

void read_as_configuration(const std::string& text, const std::filesystem::path& file) {
  // An Include could name any file of this machine.
  if (boost::icontains(text, "include") || !is_configuration(text)) return;
  Configuration configuration = read_configuration(text, file);
  for (const NodeClass& nodes : configuration.classes) {
    require(nodes.cores > 0 && nodes.accelerators >= 0 && nodes.memory.value_or(1) > 0);
    require(nodes.count > 0 && std::ssize(nodes.node_names) == nodes.count);
  }
  require_sound_site(configuration.site);
}

}  // namespace
}  // namespace egret::slurm

/// The input is tried as each of a site's files.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace egret;
  static const auto file = std::filesystem::temp_directory_path() / fmt::format("egret-site-fuzzer-{}", getpid());
  const std::string text(data, data + size);
  std::ofstream(file, std::ios::binary) << text;
  std::vector<std::string> notices;
  require_clean_end([&] { slurm::read_as_configuration(text, file); });
  require_clean_end([&] { slurm::read_configuration("NodeName=n[01-06],g[01-02]", file, file); });
  for (const auto read : {slurm::read_associations, slurm::read_qos, slurm::read_usage}) {
    require_clean_end([&] {
      Site site;
      site.scheduler_keys = {{"preempttype", {"PreemptType", "qos"}}};
      site.accounts["a2"].members.emplace("u2", Member());
      read(file, site, notices);
      slurm::require_sound_site(site);
    });
  }
  require_clean_end([&] {
    const Cluster cluster(slurm::read_configuration("NodeName=n01,n13 CPUs=4", file).classes);
    for (const AdvanceReservation& reservation : slurm::read_reservations(file, cluster, notices))
      require(reservation.from < reservation.until && reservation.nodes.back().second <= 2);
  });
  std::filesystem::remove(file);
  return 0;
}
