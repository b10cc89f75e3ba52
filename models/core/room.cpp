#include "models/core/room.hpp"

#include <bit>

namespace egret {
namespace {

/// Half of an amount's range, so that a request for too much still shows.
constexpr int kBitsOfCount = 14;

std::int64_t unit_of(const NodeResource& resource) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(resource.count)));
  return std::int64_t{1} << std::max(0, bits - kBitsOfCount);
}

std::int64_t divide_rounding_up(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

std::int64_t amount_taken(const NodeResource& resource, const Room& share, const JobShape& shape,
                          const NodeClass& nodes, int job_nodes) {
  if (resource.name == NodeResource::kCoreParts)
    return share.cores * divide_rounding_up(resource.count / nodes.real_cores(), shape.sharing);
  if (resource.goes_with_cores()) return resource.name == shape.core_limit ? share.cores : 0;
  if (job_nodes == 0) return 0;
  const std::int64_t asked = divide_rounding_up(shape.amount_of(resource.name), job_nodes);
  if (resource.name.starts_with("gres/gpu:"))
    return asked > 0 && !shape.gpu_type.empty() ? share.gpus : std::min<std::int64_t>(asked, share.gpus);
  // These are parts of the GPUs, so a whole GPU takes its own.
  if (share.gpus > 0 && nodes.accelerators > 0 && (resource.name == "gres/shard" || resource.name == "gres/mps"))
    return asked + resource.count * share.gpus / nodes.accelerators;
  return resource.is_consumed || asked > resource.count ? asked : 0;
}

}  // namespace

Room::Amounts Room::amounts_of(const NodeClass& nodes) {
  Amounts amounts{};
  for (std::size_t slot = 0; slot < nodes.resources.size(); ++slot)
    amounts[slot] =
        static_cast<std::int16_t>(divide_rounding_up(nodes.resources[slot].count, unit_of(nodes.resources[slot])));
  return amounts;
}

void Room::complete(const JobShape* shape, const NodeClass& nodes, int job_nodes) {
  static const JobShape plain;
  const JobShape& own = shape != nullptr ? *shape : plain;
  for (std::size_t slot = 0; slot < nodes.resources.size(); ++slot) {
    const NodeResource& resource = nodes.resources[slot];
    const std::int64_t units =
        divide_rounding_up(amount_taken(resource, *this, own, nodes, job_nodes), unit_of(resource));
    resources[slot] = static_cast<std::int16_t>(std::min<std::int64_t>(units, (1 << kBitsOfCount) + 1));
  }
  const auto one_if = [](bool holds) { return static_cast<std::int16_t>(holds ? 1 : 0); };
  tenancy =
      Tenancy().plus(cores, {one_if(own.side == JobShape::Side::kOutside), one_if(own.side == JobShape::Side::kInside),
                             one_if(own.owns_nodes && own.tenant != 0), one_if(own.tenant != 0), own.tenant});
}

Room Room::kept_in_suspension(const NodeClass& nodes) const {
  Room kept{0, memory, gpus, resources};
  for (std::size_t slot = 0; slot < nodes.resources.size(); ++slot) {
    if (nodes.resources[slot].goes_with_cores()) kept.resources[slot] = 0;
  }
  return kept;
}

int Room::cores_like(const Room& core) const {
  int most = cores_with(core.memory);
  for (std::size_t slot = 0; slot < resources.size(); ++slot) {
    if (core.resources[slot] > 0) most = std::min(most, resources[slot] / core.resources[slot]);
  }
  return std::max(most, 0);
}

Room Room::at_most(const Room& other) const {
  Room least{std::min(cores, other.cores),
             std::min(memory, other.memory),
             std::min(gpus, other.gpus),
             {},
             tenancy.plus(1, other.tenancy)};
  for (std::size_t slot = 0; slot < resources.size(); ++slot)
    least.resources[slot] = std::min(resources[slot], other.resources[slot]);
  least.tenancy.outside = std::min(tenancy.outside, other.tenancy.outside);
  least.tenancy.inside = std::min(tenancy.inside, other.tenancy.inside);
  return least;
}

}  // namespace egret
