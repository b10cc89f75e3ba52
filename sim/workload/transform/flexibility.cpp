#include <boost/random/uniform_01.hpp>

#include "models/core/error.hpp"
#include "models/core/random.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<double> kMoldable(
    {.name = "workload.moldable",
     .help = "The share of the jobs of two cores or more whose size the policy may choose as they start.",
     .fallback = 0,
     .max = 1,
     .used_by = "on a log"});
const Parameter<double> kMalleable({.name = "workload.malleable",
                                    .help = "The further share of them whose size may also change as they run.",
                                    .fallback = 0,
                                    .max = 1,
                                    .used_by = "on a log"});
const Parameter<double> kEfficiency({.name = "workload.efficiency",
                                     .help = "The parallel efficiency of such a job at its logged size.",
                                     .fallback = 0.8,
                                     .min = 0.001,
                                     .max = 1,
                                     .used_by = "with workload.moldable or workload.malleable"});
const Parameter<double> kSizeRange({.name = "workload.size_range",
                                    .help = "The factor by which its size may be smaller or larger than logged.",
                                    .fallback = 4,
                                    .min = 1,
                                    .max = 1000,
                                    .used_by = "with workload.moldable or workload.malleable"});

}  // namespace

// Each job has one draw, so a larger share has all the flexible jobs of a smaller one.
void draw_flexible_jobs(Workload& workload, const Settings& settings, std::uint64_t seed) {
  constexpr double kRounding = 1e-9;
  const double malleable = settings.get(kMalleable);
  const double flexible = malleable + settings.get(kMoldable);
  if (flexible > 1 + kRounding)
    throw InputError(
        "workload.moldable and workload.malleable add up to {:g}; each job is one or the other, so give at most 1",
        flexible);
  if (flexible == 0) return;
  workload.efficiency = settings.get(kEfficiency);
  workload.size_range = settings.get(kSizeRange);
  Random random = make_random(seed, "workload.flexibility");
  workload.flexibility = map_to_vector(workload.jobs, [&](const Job& job) {
    const double draw = boost::random::uniform_01<double>()(random);
    if (job.request.cores < 2 || draw >= flexible) return Flexibility::kRigid;
    return draw < malleable ? Flexibility::kMalleable : Flexibility::kMoldable;
  });
  for (const std::vector<JobId>& parts : workload.joint_jobs) {
    for (const JobId part : parts) workload.flexibility[part] = Flexibility::kRigid;
  }
}

}  // namespace egret
