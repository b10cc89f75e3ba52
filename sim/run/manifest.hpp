#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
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
  bool needs_program = true;   ///< Otherwise `external.program` is left out.
  bool takes_changed = false;  ///< An input that was changed in its place goes before the result's copy.
};

/// Reads a manifest.json, or the one in a folder. An input that has moved or changed is looked for beside the manifest,
/// in the working folder, among the bundled files and in the result's copies; one that is gone is an InputError.
RepeatedRun read_manifest(const std::filesystem::path& manifest, RepeatOptions options = {});

inline constexpr const char* kInputsFolder = "inputs";

/// Where a result keeps copies of its small inputs. The runs of a comparison or a sweep share one.
struct InputStore {
  std::filesystem::path folder;
  std::filesystem::path from_run;  ///< The way there from a run's folder, once that is in its place.
};

/// Copies the inputs that are small and in Egret's or SimGrid's formats, and notes each in the manifest. Logs, Slurm's
/// files and programs may hold private things. The copies are made in `scratch`, and appear whole.
void keep_inputs(Json& manifest, const Workload& workload, const InputStore& store,
                 const std::filesystem::path& scratch);

/// By their path from the manifest's folder.
std::vector<std::filesystem::path> copies_in_manifest(const std::filesystem::path& manifest);

/// Notes in a finished run's manifest which of its settings were read.
void record_reads(const Settings& settings, Json& manifest);

/// Finds the settings that none of several runs read, from their manifests.
class UnreadSettings {
 public:
  /// A finished run that was given the parameters `names`.
  void add(const std::vector<std::string>& names, const std::filesystem::path& run_folder);
  /// One that failed, and might have read them yet.
  void add_unfinished(const std::vector<std::string>& names);

  std::vector<std::string> notices() const;

 private:
  std::map<std::string, bool> was_read_;
};

}  // namespace egret
