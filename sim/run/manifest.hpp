#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/json.hpp"
#include "sim/output/result_files.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

inline constexpr int kManifestFormatVersion = 1;

std::string sha256_hex(std::string_view bytes);

/// The SHA-256 of a file, in hex; nothing for standard input or a pipe. It is remembered, also by forked children.
std::optional<std::string> input_hash(const std::string& file);

/// The files that a run reads, by role: "workload", "platform", or the name of a parameter.
std::map<std::string, std::string> input_files(const RunSpec& spec);

/// The files that an input names in turn: speed profiles and program descriptions.
std::vector<std::filesystem::path> referenced_files(const std::string& role, const std::filesystem::path& file);

/// The files of input_files(), and those that they name.
std::vector<std::filesystem::path> with_referenced(const std::map<std::string, std::string>& files_by_role);

/// The contents of manifest.json, less the list of files and the wall-clock figures.
Json describe_run(const RunSpec& spec);

struct RepeatedRun {
  RunSpec spec;
  std::vector<std::string> changes;  ///< One line for each input that is not the one that the manifest records.
  std::string version;               ///< Of the program that wrote the manifest.
};

struct RepeatOptions {
  bool needs_program = true;  ///< Otherwise `external.program` is left out.
};

/// Reads a manifest.json, or the one in a folder. An input that has moved is looked for by name beside the manifest, in
/// the working folder and among the bundled files; one that is not found is an InputError.
RepeatedRun read_manifest(const std::filesystem::path& manifest, RepeatOptions options = {});

/// The result files that a manifest lists. None if it is missing or not Egret's.
std::vector<std::string> files_in_manifest(const std::filesystem::path& manifest);

}  // namespace egret
