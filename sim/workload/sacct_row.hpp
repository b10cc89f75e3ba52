#pragma once

#include "sim/workload/accounting.hpp"
#include "sim/workload/sacct_table.hpp"

namespace egret::sacct {

/// What the table's present row says of a job. A cell that cannot be read is a BadLine.
AccountingRecord to_record(const Table& row, std::uint32_t line);

/// From trackable resources such as "cpu=8,mem=16G,node=1,gres/gpu=2". `column` is for the BadLine.
AccountingRecord::Resources read_resources(std::string_view column, std::string_view text);

}  // namespace egret::sacct
