#include <fmt/format.h>

#include <algorithm>

#include "models/core/error.hpp"
#include "models/policies/carbon_shift.hpp"
#include "models/policies/policy_context.hpp"
#include "models/power/meter.hpp"
#include "sim/text/series_file.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/workload/transform/selection.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

// The `grid.*` files, on the replay's clock.

constexpr const char* kWithWatts = "on a platform whose nodes have watts";
constexpr const char* kWithGridFile = "with grid.carbon, grid.forecast or grid.price";

const Parameter<double> kCap({.name = "power.cap",
                              .help = "The most that the cluster may draw. For one that changes, see power.cap_file.",
                              .unit = "W",
                              .max = 1e12});
const Parameter<std::string> kCapFile(
    {.name = "power.cap_file",
     .help = "A CSV of times on the log's clock, or dates, and the cap in watts from then on.",
     .is_file = true});
const Parameter<std::string> kCarbonFile({.name = "grid.carbon",
                                          .help = "A CSV of times and the carbon intensity in g/kWh.",
                                          .is_file = true,
                                          .used_by = kWithWatts});
const Parameter<std::string> kPriceFile({.name = "grid.price",
                                         .help = "A CSV of times and the price of a MWh, or of a kWh if it says so.",
                                         .is_file = true,
                                         .used_by = kWithWatts});
const Parameter<std::string> kForecastFile(
    {.name = "grid.forecast",
     .help = "The carbon intensity that a policy may expect. Unset: each day is expected to be like the last.",
     .is_file = true,
     .used_by = "with policy.strategy=carbon"});
const Parameter<std::string> kCarbonColumn({.name = "grid.carbon_column",
                                            .help = "The column of grid.carbon to read.",
                                            .used_by = "with grid.carbon"});
const Parameter<std::string> kPriceColumn({.name = "grid.price_column",
                                           .help = "The column of grid.price to read.",
                                           .used_by = "with grid.price"});
const Parameter<std::string> kForecastColumn({.name = "grid.forecast_column",
                                              .help = "The column of grid.forecast to read.",
                                              .used_by = "with grid.forecast"});
const Parameter<std::string> kGridStart(
    {.name = "grid.start",
     .help = "The date or time in those files at which the first job is submitted. Unset: the log's own.",
     .used_by = kWithGridFile});
const Parameter<bool> kGridRepeat({.name = "grid.repeat",
                                   .help = "Repeat those files before and after their own times.",
                                   .fallback = false,
                                   .used_by = kWithGridFile});

/// The file's time at which the replay's clock reads 0, by the log's own clock or dates.
std::optional<Seconds> own_zero(const SeriesFile& file, const Workload& workload) {
  const auto zero = file.has_dates ? LogDates::of(workload).zero : 0;
  return zero ? std::optional(*zero + workload.origin) : std::nullopt;
}

Series read_series(World& world, const Parameter<std::string>& parameter, const Parameter<std::string>& column,
                   std::vector<std::string> words, double (*per_joule)(const std::string& heading)) {
  const Settings& settings = world.settings;
  const std::string name = *settings.find(parameter);
  SeriesFile file =
      SeriesFile::read(name, {settings.find(column), std::move(words), column.name()}, world.workload().notices);
  std::vector<Series::Step>& steps = file.steps;
  const Seconds first = steps.front().time;
  const Seconds end = steps.size() > 1 ? 2 * steps.back().time - steps[steps.size() - 2].time : kNever;
  const bool repeats = settings.get(kGridRepeat);

  std::optional<Seconds> zero = own_zero(file, world.workload());
  if (const auto start = settings.find(kGridStart))
    zero = blaming(kGridStart.name(), [&] { return LogDates().on_clock(*start); }) - world.now();
  if (!zero && repeats) zero = first + world.workload().origin;
  if (!zero || (!repeats && (*zero + world.now() < first || *zero + world.now() >= end))) {
    throw InputError("{}: it begins at {}, and {}; give one of its times as {}, or set {}=true", name,
                     file.has_dates ? sacct::time_text(first) : fmt::to_string(first),
                     zero ? "does not cover the first submission" : "the log has no dates", kGridStart.name(),
                     kGridRepeat.name());
  }
  for (Series::Step& step : steps) step = {step.time - *zero, step.value * per_joule(file.heading)};
  world.notice_at_end([&, repeats, last = end - *zero] {
    if (repeats || world.now() <= last) return std::string();
    return fmt::format("{}: the run lasts {:.0f} s longer, and the last value holds; see {}", parameter.name(),
                       world.now() - last, kGridRepeat.name());
  });
  return Series(std::move(steps), repeats ? end - first : kNever);
}

bool mentions(const std::string& heading, std::string_view unit) { return heading.find(unit) != std::string::npos; }

double grams_per_joule(const std::string& heading) {
  constexpr double kGramsPerPound = 453.59237;
  const double grams = mentions(heading, "lb") ? kGramsPerPound : mentions(heading, "kg") ? 1000 : 1;
  const bool is_per_mwh = mentions(heading, "mwh") || (mentions(heading, "lb") && !mentions(heading, "kwh"));
  return grams / (is_per_mwh ? 1000 : 1) / power::kJoulesPerKwh;
}

double price_per_joule(const std::string& heading) {
  return (mentions(heading, "kwh") ? 1 : 1e-3) / power::kJoulesPerKwh;
}

/// The run gets a notice if it outlasts one of them.
power::Grid read_grid(World& world) {
  const Settings& settings = world.settings;
  power::Grid grid;
  if (settings.find(kCarbonFile))
    grid.carbon = read_series(world, kCarbonFile, kCarbonColumn, {"intensity", "co2", "actual"}, grams_per_joule);
  if (settings.find(kPriceFile)) grid.price = read_series(world, kPriceFile, kPriceColumn, {"price"}, price_per_joule);
  return grid;
}

/// From the forecast, or else from the past of the carbon intensity, which read_grid() has read.
CarbonOutlook read_carbon_outlook(World& world, const std::optional<Series>& actual) {
  if (world.settings.find(kForecastFile)) {
    return CarbonOutlook::from_forecast(
        read_series(world, kForecastFile, kForecastColumn, {"forecast", "intensity"}, grams_per_joule));
  }
  if (actual) return CarbonOutlook::from_past(*actual);
  throw InputError("policy.strategy=carbon needs {}, or {} and a platform with watts", kForecastFile.name(),
                   kCarbonFile.name());
}

/// The lower of `power.cap` and `power.cap_file`.
std::optional<Series> read_cap(World& world) {
  const auto constant = world.settings.find(kCap);
  const auto name = world.settings.find(kCapFile);
  if (!name) return constant ? std::optional(Series({{world.now(), *constant}})) : std::nullopt;
  const SeriesFile file = SeriesFile::read(*name, {std::nullopt, {"cap", "watt"}}, world.workload().notices);
  const auto zero = own_zero(file, world.workload());
  if (!zero) throw InputError("{}: it has dates, and the log has none; write seconds on the log's clock", *name);
  const Seconds first = file.steps.front().time - *zero;
  const bool is_past = file.steps.back().time - *zero < world.now();
  world.notice_at_end([&, first, is_past, begin = world.now(), origin = world.workload().origin] {
    if (!is_past && first <= world.now()) return std::string();
    return fmt::format(
        "{}: all of its rows lie {} the run, which lasts from {:.0f} to {:.0f} s on the log's clock, so {}",
        kCapFile.name(), is_past ? "before" : "after", origin + begin, origin + world.now(),
        is_past ? "its last cap holds throughout" : "it sets no cap");
  });
  const double unit = mentions(file.heading, "mw") ? 1e6 : mentions(file.heading, "kw") ? 1e3 : 1;
  std::vector<Series::Step> steps{{world.now(), constant.value_or(kNever)}};
  for (const auto [time, value] : file.steps) {
    if (time - *zero > world.now()) steps.push_back({time - *zero, 0});
    steps.back().value = std::min(value * unit, constant.value_or(kNever));
  }
  return Series(std::move(steps));
}

const Parameter<double> kSleepAfter(
    {.name = "power.sleep_after",
     .help = "A node sleeps when it has been idle this long. Unset: never, or as a slurm.conf's SuspendTime says.",
     .unit = "s",
     .max = 1e12});
const Parameter<std::string> kOverCap({.name = "power.over_cap",
                                       .help = "Whether jobs that would pass the cap are held, or all jobs are slowed.",
                                       .fallback = "hold",
                                       .choices = {"hold", "slow"},
                                       .used_by = "with power.cap or power.cap_file"});

void note_what_sleep_lacks(const Cluster& cluster, const power::Rules& rules, std::vector<std::string>& notices) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    if (rules.sleep_after[id] == kNever || nodes.idle_watts == 0 || nodes.sleep_watts) continue;
    return notices.push_back(
        fmt::format("class {} has no sleep_watts, so sleeping saves it nothing", quote(nodes.name)));
  }
}

}  // namespace

bool has_power_cap(const Settings& settings) { return settings.peek(kCap.name()) || settings.peek(kCapFile.name()); }

void add_power(World& world) {
  const Settings& settings = world.settings;
  const Cluster& cluster = world.cluster;
  power::Meter* const meter = world.meter;
  if (meter != nullptr) meter->set_grid(read_grid(world));

  power::Rules rules{.cap = read_cap(world),
                     .is_switched = world.traits.switches_nodes,
                     .are_nodes_whole = world.site != nullptr && world.site->node_use.exclusive == true,
                     .are_idle_nodes_needed = world.runs_protocol()};
  const auto sleep_after = settings.find(kSleepAfter);
  for (const NodeClass& nodes : cluster.classes()) rules.sleep_after.push_back(sleep_after.value_or(nodes.sleep_after));
  if (!rules.cap && !rules.has_sleep() && !rules.is_switched) return;
  if (rules.cap && meter == nullptr)
    throw InputError("power.cap needs nodes with watts; give them busy_watts, or set platform.busy_watts");
  rules.slows_jobs = rules.cap && settings.get(kOverCap) == "slow";
  note_what_sleep_lacks(cluster, rules, world.workload().notices);
  auto control = std::make_unique<power::Control>(world, meter, rules);
  world.control = control.get();
  world.set_launcher(std::move(control));
}

std::unique_ptr<Policy> follow_strategy(World& world, std::unique_ptr<Policy> policy) {
  const Settings& settings = world.settings;
  if (settings.peek(kStrategy.name()) != ParameterValue(std::string("carbon"))) return policy;
  settings.get(kStrategy);
  const power::Meter* const meter = world.meter;
  return shift_for_carbon(std::move(policy),
                          read_carbon_outlook(world, meter != nullptr ? meter->grid().carbon : std::nullopt), settings);
}

}  // namespace egret
