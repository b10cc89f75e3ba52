// What a record's job needs: its memory, GPUs, nodes and other resources.

#include <algorithm>
#include <limits>

#include "sim/workload/accounting/accounting.hpp"

namespace egret {
namespace {

/// Those that the record counts, and those that only the command names because the site does not track them.
std::vector<Counted> other_resources(const AccountingRecord& record, const SubmitOptions& options,
                                     bool prefers_allocated, int nodes) {
  const bool is_allocated = !record.allocated.others.empty() && (prefers_allocated || record.requested.others.empty());
  std::vector<Counted> all = (is_allocated ? record.allocated : record.requested).others;
  const auto is_asked = [&](const Counted& own) {
    return std::ranges::count(record.requested.others, own.name, &Counted::name) > 0;
  };
  // A type that it did not ask for was the scheduler's choice.
  if (is_allocated)
    std::erase_if(all, [&](const Counted& own) { return own.name.find(':') != std::string::npos && !is_asked(own); });
  const auto add = [&](const Counted& own, int times) {
    if (std::ranges::count(all, own.name, &Counted::name) == 0)
      all.push_back(
          {own.name, std::min<std::int64_t>(own.count, std::numeric_limits<std::int64_t>::max() / times) * times});
  };
  for (const Counted& own : options.licences) add(own, 1);
  for (const Counted& own : options.per_node) {
    if (own.name != "gres/gpu" && !own.name.starts_with("gres/gpu:")) add(own, nodes);
  }
  std::ranges::sort(all);
  return all;
}

/// Per node.
AccountingRecord::Gpus gpus_in(const SubmitOptions& options) {
  constexpr std::string_view kTyped = "gres/gpu:";
  AccountingRecord::Gpus gpus;
  for (const auto& [name, count] : options.per_node) {
    if (name == "gres/gpu") gpus.count = static_cast<int>(std::min<std::int64_t>(count, kMaxJobCores));
    if (name.starts_with(kTyped) && count == gpus.count) gpus.type = std::string_view(name).substr(kTyped.size());
  }
  return gpus;
}

}  // namespace

void AccountingLog::give_resources(const AccountingRecord& record, const SubmitOptions& options, LogRecord& job) {
  const AccountingRecord::Resources& first = builder_.prefers_allocated() ? record.allocated : record.requested;
  const AccountingRecord::Resources& second = builder_.prefers_allocated() ? record.requested : record.allocated;
  const std::optional<int> nodes = first.nodes ? first.nodes : second.nodes;
  int cores = *builder_.cores_of(job);

  if (const auto memory = first.memory ? first.memory : second.memory; memory && builder_.memory_unit() != "ignore") {
    using enum sacct::Memory::Per;
    if (memory->per == kNode && memory->bytes > 0 && !nodes && cores > 1)
      builder_.count_repair("memory per node but no NNodes column, one node assumed");
    job.memory_per_core =
        memory->bytes * (memory->per == kNode ? nodes.value_or(1) : 1) / (memory->per == kCore ? 1 : cores);
  }
  if (nodes > cores) {
    builder_.count_repair("fewer processors than nodes, one for each node used");
    job.memory_per_core *= static_cast<double>(cores) / *nodes;
    job.requested_cores = job.allocated_cores = cores = *nodes;
  }
  job.used_memory_per_core = record.used_memory / cores;

  const auto has_gpus = [](const AccountingRecord::Resources& held) { return held.gpus && held.gpus->count > 0; };
  const AccountingRecord::Resources& counted = has_gpus(first) ? first : second;
  // Which type it got, and over how many more nodes than it asked for, was the scheduler's choice and not its need.
  AccountingRecord::Gpus asked =
      (has_gpus(record.requested) ? record.requested : counted).gpus.value_or(AccountingRecord::Gpus{});
  double gpus = 1.0 * (counted.gpus ? counted.gpus->count : 0) * (counted.gpus_are_per_node ? nodes.value_or(1) : 1);
  if (const AccountingRecord::Gpus typed = gpus_in(options); typed.count > 0) {
    if (gpus == 0) gpus = 1.0 * typed.count * nodes.value_or(1);
    if (asked.type.empty()) asked.type = typed.type;
  }
  std::vector<Counted> others = other_resources(record, options, builder_.prefers_allocated(), nodes.value_or(1));
  const bool is_exclusive = record.exclusive || options.is_exclusive;
  const bool has_node_resources = std::ranges::any_of(others, &Counted::is_on_nodes);
  const bool is_loose = record.requested.nodes && record.allocated.nodes > record.requested.nodes && gpus == 0 &&
                        !is_exclusive && !has_node_resources;

  auto features = parse_constraints(record.constraints);
  if (features && has_any(record.constraints, "["))
    builder_.count_repair("constraint in brackets, whose alternatives may be mixed");
  if (options.names_nodes) builder_.count_repair("asks for or against named nodes, any used");
  if (!features) builder_.count_repair("constraint with counts, or that cannot be read, left out");
  JobShape shape{.nodes = is_loose ? 0 : nodes.value_or(has_node_resources ? 1 : 0),
                 .gpus = static_cast<int>(std::min<double>(gpus, kMaxJobCores)),
                 .gpu_type = std::string(asked.type),
                 .exclusive = is_exclusive,
                 .features = std::move(features).value_or(std::vector<std::string>()),
                 .partition = std::string(job.partition),
                 .account = std::string(record.account),
                 .qos = std::string(record.qos),
                 .reservation = std::string(record.reservation),
                 .counted = std::move(others),
                 .owns_nodes = options.owns_nodes,
                 .offers_cores = options.offers_cores,
                 .is_unlimited = record.is_unlimited,
                 .nice = options.nice};
  std::pair<std::int64_t, std::int64_t> in_slices;
  for (const Slices& own : record.slices)
    in_slices = {in_slices.first + own.nodes, in_slices.second + std::int64_t{own.nodes} * own.cores};
  if (in_slices.first == shape.nodes && in_slices.second == cores) shape.slices = record.slices;
  for (Slices& own : shape.slices) own.memory = job.memory_per_core > 0 ? own.memory : 0;
  job.shape = builder_.so_far().shapes.add(shape);
}

}  // namespace egret
