#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/gradient/gradient.hpp"

namespace egret {
namespace {

constexpr double kShortestProtocolTime = 1e-3;
constexpr double kLongestProtocolTime = 1e6;
constexpr int kPatienceInCrossings = 4;
constexpr int kHorizon = 2;
constexpr int kTimeoutsPerLease = 4;
constexpr double kMostGradientValues = 2e7;
constexpr const char* kByTheProtocol =
    "by the protocol: under --placement gradient, or a policy such as extended-gradient";

const Parameter<std::string> kGradientVariant(
    {.name = "gradient.variant",
     .help = "paper: as published, with only the fixes that it needs to end. tuned: fewer messages, shorter hunts.",
     .fallback = "tuned",
     .choices = {"tuned", "paper"},
     .used_by = kByTheProtocol});
const Parameter<std::string> kGradientTransport(
    {.name = "gradient.transport",
     .help = "network: through SimGrid's network model. latency: after the route's latency, without contention.",
     .fallback = "network",
     .choices = {"network", "latency"},
     .used_by = kByTheProtocol});
const Parameter<std::string> kGradientNeighbourhood(
    {.name = "gradient.neighbourhood",
     .help = "Who hears a node's adverts. auto: the physical links of a direct network, else a torus overlay.",
     .fallback = "auto",
     .choices = {"auto", "physical", "ring", "torus", "hypercube"},
     .used_by = kByTheProtocol});
const Parameter<double> kGradientTick({.name = "gradient.tick",
                                       .help = "Period at which gm samples its node's load.",
                                       .unit = "s",
                                       .fallback = 1,
                                       .min = kShortestProtocolTime,
                                       .max = kLongestProtocolTime,
                                       .used_by = kByTheProtocol});
const Parameter<std::int64_t> kGradientHorizon(
    {.name = "gradient.horizon",
     .help = "How far news of a light node spreads. Unset: 2, but no limit where jobs choose their class by it.",
     .unit = "hops",
     .min = 1,
     .max = 1e6,
     .used_by = "by tuned Extended Gradient: under --placement gradient, or the policy extended-gradient"});
const Parameter<bool> kGradientMemory(
    {.name = "gradient.memory",
     .help = "A hunter remembers which nodes its own jobs have freed, and asks the closest of them first.",
     .fallback = true,
     .used_by = "by tuned Extended Gradient under --placement gradient"});
const Parameter<double> kGradientQuietTime(
    {.name = "gradient.quiet_time",
     .help = "How long a node that a job has left waits before it advertises that. The hunter remembers it meanwhile.",
     .unit = "s",
     .fallback = kDay,
     .max = kLongestProtocolTime,
     .used_by = "by tuned Extended Gradient under --placement gradient, with gradient.memory"});
const Parameter<std::int64_t> kGradientMostAlike(
    {.name = "gradient.most_alike",
     .help = "A hunt that queues behind this many hunts of its size and limit claims no more nodes until it moves up.",
     .fallback = 16,
     .min = 1,
     .max = 1e9,
     .used_by = "by the policy extended-gradient in its tuned variant"});
const Parameter<bool> kGradientLending(
    {.name = "gradient.lending",
     .help = "A node that waits for a wide job runs others that will have ended before that can start.",
     .fallback = true,
     .used_by = "by the policy extended-gradient in its tuned variant"});
const Parameter<double> kGradientThreshold(
    {.name = "gradient.threshold",
     .help = "A node with a free core is light while its reserved share plus its background load is below this.",
     .fallback = 1,
     .min = 0.001,
     .max = 2,
     .used_by = kByTheProtocol});
const Parameter<bool> kGradientAdaptive(
    {.name = "gradient.adaptive_threshold",
     .help = "Lowers each node's threshold to the mean load of its neighbourhood, so that it follows the cluster's.",
     .fallback = false,
     .used_by = kByTheProtocol});
const Parameter<std::int64_t> kGradientMessageSize({.name = "gradient.message_size",
                                                    .help = "Size of a protocol message.",
                                                    .unit = "bytes",
                                                    .fallback = 128,
                                                    .min = 1,
                                                    .max = 1e9,
                                                    .used_by = kByTheProtocol});
const Parameter<double> kGradientPatience(
    {.name = "gradient.patience",
     .help = "How long the paper's h_nodes, or plain-gradient work, may bring nothing. Unset: 4 (diameter + 1) ticks.",
     .unit = "s",
     .min = kShortestProtocolTime,
     .max = kLongestProtocolTime,
     .used_by = "by the protocol with gradient.variant=paper, or by plain-gradient in a run with failures"});
const Parameter<double> kGradientTimeout({.name = "gradient.timeout",
                                          .help = "In a run with failures: when an unanswered message is sent again.",
                                          .unit = "s",
                                          .fallback = 1,
                                          .min = kShortestProtocolTime,
                                          .max = kLongestProtocolTime,
                                          .used_by = "by the protocol in a run with failures"});
const Parameter<double> kGradientLease(
    {.name = "gradient.lease",
     .help = "In a run with failures: how long a reservation lasts if its hunter does not renew it.",
     .unit = "s",
     .fallback = 300,
     .min = kShortestProtocolTime,
     .max = kLongestProtocolTime,
     .used_by = "by the protocol in a run with failures"});
const Parameter<std::string> kGradientTraceJob(
    {.name = "gradient.trace_job",
     .help = "The id of the job whose hunt the report draws. Unset: the first that needs 3 to 8 nodes.",
     .used_by = kByTheProtocol});

gradient::Neighbourhood choose_neighbourhood(const std::string& name, const Platform& platform) {
  const int nodes = platform.cluster().node_count();
  if (name == "auto" || name == "physical") {
    if (auto physical = platform.physical_neighbours()) return std::move(*physical);
  }
  if (name == "physical") {
    throw InputError("{}: no two nodes of a switched network are one link apart; choose ring, torus or hypercube",
                     kGradientNeighbourhood.name());
  }
  if (name == "ring") return gradient::ring(nodes);
  return name == "hypercube" ? gradient::hypercube(nodes) : gradient::torus(nodes);
}

/// To the farthest node from the first, and back.
Seconds round_trip(const Platform& platform, const ProtocolOptions& options) {
  constexpr Seconds kLeast = 1e-6;  // Time must pass, on a clock that has run for years.
  Seconds longest = kLeast;
  for (NodeId node = 1; node < platform.cluster().node_count(); ++node) {
    const Route route = platform.route(0, node);
    const double bytes = options.uses_network ? static_cast<double>(options.message_bytes) : 0;
    longest = std::max(longest, 2 * (route.latency + bytes / route.bandwidth));
  }
  return longest;
}

JobId find_traced_job(const Workload& workload, const std::string& name) {
  if (const auto job = workload.job_names.find(name)) return *job;
  throw InputError("{}: the workload has no job {}; give a job_id of jobs.csv", kGradientTraceJob.name(), quote(name));
}

}  // namespace

ProtocolOptions read_protocol_options(World& world, Hosts& hosts, gradient::Search search) {
  const Settings& settings = world.settings;
  Platform& platform = world.platform;
  if (const Cluster& cluster = platform.cluster();
      cluster.class_count() > 1 && 1.0 * cluster.node_count() * cluster.class_count() > kMostGradientValues) {
    throw InputError(
        "each of {} nodes would keep a gradient for each of {} classes, past the limit of {} in all; merge similar "
        "classes",
        cluster.node_count(), cluster.class_count(), kMostGradientValues);
  }
  use_network_settings(settings);
  ProtocolOptions options;
  options.uses_network = settings.get(kGradientTransport) == "network";
  options.uses_network ? hosts.build_with_routes() : platform.prepare_routes();
  options.neighbours = choose_neighbourhood(settings.get(kGradientNeighbourhood), platform);
  options.faults = world.faults;
  options.message_bytes = settings.get(kGradientMessageSize);
  if (const auto job = settings.find(kGradientTraceJob)) options.traced_job = find_traced_job(world.workload(), *job);

  gradient::Config& config = options.config;
  config.variant = settings.get(kGradientVariant) == "tuned" ? gradient::Variant::kTuned : gradient::Variant::kPaper;
  config.search = search;
  config.tick = settings.get(kGradientTick);
  config.threshold = settings.get(kGradientThreshold);
  config.adaptive = settings.get(kGradientAdaptive);
  config.diameter = gradient::diameter(options.neighbours);
  if (search == gradient::Search::kExtendedGradient && config.tuned()) {
    const bool has_queue = !world.traits.places_jobs;
    const bool chooses_class = !has_queue && platform.cluster().class_count() > 1;
    config.remembers = has_queue && settings.get(kGradientMemory);
    if (config.remembers) config.quiet_time = settings.get(kGradientQuietTime);
    if (!has_queue) config.most_alike = static_cast<int>(settings.get(kGradientMostAlike));
    options.hunts_for_arrays = !has_queue;
    config.lends = !has_queue && settings.get(kGradientLending);
    if (config.lends) config.round_trip = round_trip(platform, options);
    config.horizon =
        static_cast<int>(settings.find(kGradientHorizon).value_or(chooses_class ? gradient::kNoLightNode : kHorizon));
  }
  // To the others, a node that falls asleep is one that fails.
  config.faulty = !options.faults.empty() || (world.control != nullptr && world.control->sleep() != nullptr);
  config.patience = kPatienceInCrossings * (config.diameter + 1) * config.tick;
  if (search == gradient::Search::kPlainGradient ? config.faulty
                                                 : search == gradient::Search::kExtendedGradient && !config.tuned()) {
    config.patience = settings.find(kGradientPatience).value_or(config.patience);
  }
  const auto when_faulty = [&](const Parameter<double>& time) {
    return config.faulty ? settings.get(time) : std::get<double>(*settings.peek(time.name()));
  };
  config.timeout = when_faulty(kGradientTimeout);
  config.lease = when_faulty(kGradientLease);
  if (config.lease < kTimeoutsPerLease * config.timeout) {
    throw InputError("{} must be at least {} times {}, or reservations expire before they can be renewed",
                     kGradientLease.name(), kTimeoutsPerLease, kGradientTimeout.name());
  }
  return options;
}

}  // namespace egret
