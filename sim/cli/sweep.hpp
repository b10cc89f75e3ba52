#pragma once

#include <string>
#include <vector>

#include "sim/cli/command.hpp"
#include "sim/sweep/sweep.hpp"

// What the commands that make many runs share.
namespace egret {

void add_workers_option(CLI::App& command, int& workers);

/// Runs what the folder lacks of a sweep, with a progress bar. Returns the exit status.
int sweep_here(const Sweep& sweep, const std::string& out, const SweepLimits& limits);

/// Says which runs did not finish. Returns the exit status.
int report_failures(const SummaryTable& table, std::string_view sequel = "summary.csv has each reason");

/// Refuses a folder in which another's file has the report's name, before the runs are made.
void claim_report(const std::string& folder);

/// Writes report.html and says where it is, or why there is none. Returns the exit status.
int write_report(const std::string& folder, std::vector<std::string> options);

}  // namespace egret
