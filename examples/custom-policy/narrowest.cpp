// The egret program with one more policy, built outside Egret's tree.

#include "models/policies/registry.hpp"
#include "sim/cli/program.hpp"

namespace {

const egret::Parameter<double> kAging({.name = "narrowest.aging",
                                       .help = "The wait that makes up for one core.",
                                       .unit = "s",
                                       .fallback = 3600,
                                       .min = 1});

std::unique_ptr<egret::Policy> make_narrowest(egret::PolicyContext& context) {
  const double aging = context.settings.get(kAging);
  const auto score = [aging](const egret::JobRequest& job, const egret::Estimate& /*estimate*/, egret::Seconds now) {
    return (now - job.submit) / aging - job.cores;
  };
  return egret::configure_backfilling(context, {.queue_order = score, .backfill_order = score});
}

}  // namespace

int main(int argc, char** argv) {
  egret::register_policy({"narrowest", "Fewest cores first, with aging and backfilling.", make_narrowest});
  return egret::run_command_line(argc, argv, EGRET_DATA_DIR);
}
