#include "sim/study/sweep/sweep_folder.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "models/core/json.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/run.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr std::size_t kIdentityDigits = 16;
constexpr int kFailureFormatVersion = 1;

std::filesystem::path prepared_sweep_folder(const std::filesystem::path& path) {
  SweepFolder::check(path);
  std::error_code error;
  for (const auto& part : {path / kSweepWorkFolder / "partial", path / "runs", path / "failures"}) {
    std::filesystem::create_directories(part, error);
    if (error) throw SimulationError("{}: cannot create it ({}); choose another --out", path.string(), error.message());
  }
  return path;
}

std::FILE* open_for_locking(const std::filesystem::path& file) {
  if (std::FILE* const stream = std::fopen(file.c_str(), "a+e")) return stream;  // "e" closes it on exec.
  throw WriteError(file, {errno, std::generic_category()});
}

/// An input as it was when the sweep was planned, together with the files that it names.
struct PlannedInput {
  std::string hashes;
  std::map<std::filesystem::path, std::filesystem::file_time_type> written;

  void add(const std::filesystem::path& file) {
    hashes += input_hash(file).value_or("");
    written[file] = std::filesystem::last_write_time(file);
  }
};

const PlannedInput& planned_input(const std::string& role, const std::string& file) {
  static std::map<std::string, PlannedInput> known;
  const auto [entry, is_new] = known.try_emplace(file);
  PlannedInput& input = entry->second;
  if (!is_new) return input;
  input.add(file);
  try {
    for (const auto& other : referenced_files(role, file)) input.add(other);
  } catch (const InputError& error) {
    input.hashes += error.what();  // Whoever reads the file in earnest reports it.
  }
  return input;
}

/// A run of an edited file must not be kept under the identity of its old contents.
void check_inputs_unchanged(const RunSpec& spec) {
  for (const auto& [role, name] : input_files(spec)) {
    for (const auto& [file, written] : planned_input(role, name).written) {
      if (std::filesystem::last_write_time(file) == written) continue;
      throw SimulationError("{}: it changed during the sweep; sweep again", file.string());
    }
  }
}

std::string failure_file(const std::string& identity) { return "failures/" + identity + ".json"; }

}  // namespace

std::string run_identity(const RunSpec& spec) {
  // The executable counts, since a policy may be edited and built again under one version number.
  static const std::string program = fmt::format("{} {}", egret_version(), input_hash(program_path()).value());
  std::string text = fmt::format("{}\n{}\n{}\n{}\n", program, spec.policy, spec.placement, spec.seed);
  for (const auto& [role, file] : input_files(spec))
    text += fmt::format("{} {}\n", role, planned_input(role, file).hashes);
  for (const auto& [name, value] : spec.settings.given()) {
    const ParameterInfo& parameter = find_parameter(name);
    if (parameter.names_file(to_text(value)) || parameter.fallback == value) continue;
    text += fmt::format("{} {} {}\n", name, to_text(value).size(), to_text(value));
  }
  return sha256_hex(text).substr(0, kIdentityDigits);
}

void SweepFolder::check(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  if (path.empty()) throw InputError("--out is empty; name a folder");
  const fs::path folder = fs::weakly_canonical(fs::absolute(path));
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  if (result_kind(folder) == ResultKind::kSweep) return;
  throw InputError("{}: it exists and is not a sweep's folder; choose another --out", path.string());
}

bool SweepFolder::has_run(const std::filesystem::path& path, const std::string& identity) {
  return std::filesystem::exists(path / run_folder(identity) / kManifestName);
}

SweepFolder::SweepFolder(const std::filesystem::path& path)
    : path_(prepared_sweep_folder(path)),
      turn_(open_for_locking(path / kSweepWorkFolder / "turn"), std::fclose),
      scratch_(path / kSweepWorkFolder / "partial") {}

void SweepFolder::take_turn(const std::function<void()>& on_wait) {
  if (flock(fileno(turn_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;  // Some disks have no locks.
  on_wait();
  flock(fileno(turn_.get()), LOCK_EX);
}

std::string SweepFolder::execute(const RunSpec& spec, const std::string& identity) const {
  const auto made = scratch() / identity;
  const auto home = path_ / run_folder(identity);
  const std::vector<std::string> notices =
      run(spec, made, {}, InputStore{path_ / kInputsFolder, std::filesystem::path("../..") / kInputsFolder});
  check_inputs_unchanged(spec);
  std::error_code error;
  std::filesystem::rename(made, home, error);
  if (error && !has_run(path_, identity)) {  // If it has, another process made the same run first.
    if (!std::filesystem::exists(home)) throw WriteError(home, error);
    throw SimulationError("{}: cannot create it ({}); remove what is there", home.string(), error.message());
  }
  return fmt::format("{}", fmt::join(notices, "\n"));
}

void SweepFolder::record(const std::string& identity, const TaskEnd& end) const {
  if (end.kind == TaskEnd::Kind::kDone) {
    std::filesystem::remove(path_ / failure_file(identity));
    return;
  }
  const auto draft = scratch() / (identity + ".json");
  write_file(draft, to_text(Json{{"format_version", kFailureFormatVersion},
                                 {"timed_out", end.kind == TaskEnd::Kind::kTimedOut},
                                 {"reason", end.text}}));
  std::filesystem::rename(draft, path_ / failure_file(identity));
}

std::optional<TaskEnd> SweepFolder::failure(const std::string& identity) const {
  const auto file = path_ / failure_file(identity);
  if (!std::filesystem::exists(file)) return std::nullopt;
  const JsonField record = load_json(file, kFailureFormatVersion);
  return TaskEnd{record.at("timed_out").boolean() ? TaskEnd::Kind::kTimedOut : TaskEnd::Kind::kFailed,
                 record.at("reason").text()};
}

}  // namespace egret
