#pragma once

#include "models/replay/workload.hpp"
#include "sim/workload/mapping.hpp"
#include "sim/workload/table_rows.hpp"

namespace egret {

/// Reads any table with one job a row.
Workload read_mapped_table(TextInput& input, const Mapping& mapping, const Settings& settings);

/// The text of a mapping for the user to confirm, from the header and the first rows. Each guess has a note.
std::string propose_mapping(TextInput& input, const TableRows::Header& header);

}  // namespace egret
