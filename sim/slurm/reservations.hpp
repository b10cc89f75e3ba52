#pragma once

#include <filesystem>
#include <unordered_map>

#include "models/site/site.hpp"

namespace egret::slurm {

inline constexpr std::size_t kMaxReservations = 10'000;

using NodesByName = std::unordered_map<std::string, NodeId>;

/// As few half-open ranges as hold these nodes.
std::vector<std::pair<NodeId, NodeId>> node_ranges(std::vector<NodeId> nodes);

/// The output of `scontrol show reservation`, for a platform with these nodes. Dates are read as UTC.
std::vector<AdvanceReservation> read_reservations(const std::filesystem::path& file, const NodesByName& nodes,
                                                  std::vector<std::string>& notices);

}  // namespace egret::slurm
