#include "sim/run/manifest.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <boost/iostreams/device/mapped_file.hpp>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/platform/platform.hpp"
#include "sim/system/installation.hpp"
#include "sim/system/interruption.hpp"
#include "sim/workload/programs/library.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

std::string hash_of_contents(const std::string& file) {
  open_input(file);
  boost::iostreams::mapped_file_source contents;
  if (fs::file_size(file) > 0) contents.open(file);
  return sha256_hex({contents.data(), contents.size()});
}

/// The hashes of the files that an input names, by their path from it.
Json hashes_of_referenced(const std::string& role, const fs::path& file) {
  Json hashes = Json::object();
  try {
    for (const auto& other : referenced_files(role, file)) {
      hashes[other.lexically_proximate(file.parent_path()).string()] = input_hash(other).value_or("");
    }
  } catch (const InputError&) {
    return {};  // Whoever reads the input in earnest reports it.
  }
  return hashes;
}

/// What has changed in the input at `path`, or nothing. A manifest may record fewer files than it names today.
std::optional<std::string> change_in(const std::string& path, const std::string& role, const JsonField& input) {
  const JsonField hash = input.at("sha256");
  if (hash.is_null()) return std::nullopt;
  if (hash.text() != input_hash(path)) return "the " + role;
  const Json hashes = hashes_of_referenced(role, path);
  Json overlaid = hashes;
  overlaid.merge_patch(input.at("referenced").raw());
  return overlaid == hashes ? std::nullopt : std::optional("a file that it names");
}

std::string locate_input(const std::string& role, const JsonField& input, const fs::path& folder, bool takes_changed) {
  const fs::path recorded = input.at("path").text();
  if (recorded == "-") return recorded;
  std::vector<fs::path> places{recorded, folder / recorded.filename(), find_input(recorded.filename())};
  if (const auto copy = input.find("copy")) places.push_back(folder / copy->text());
  std::error_code absent;
  for (const auto& release : fs::directory_iterator(data_directory() / "platforms/earlier", absent))
    places.push_back(release.path() / recorded.filename());
  std::erase_if(places, [](const fs::path& place) { return !exists(place) || is_directory(place); });
  if (places.empty()) input.fail(fmt::format("{} is gone; put it beside the manifest", recorded.string()));
  const auto same = std::ranges::find_if(places, [&](const fs::path& one) { return !change_in(one, role, input); });
  return same == places.end() || takes_changed ? places.front() : *same;
}

/// An input's own file, then those that it names, by their path from its folder.
std::vector<fs::path> files_of_input(const JsonField& input) {
  std::vector<fs::path> names{fs::path(input.at("path").text()).filename()};
  if (const JsonField named = input.at("referenced"); named.is_object()) {
    for (const auto& [name, hash] : named.members()) names.emplace_back(name);
  }
  return names;
}

bool may_be_copied(const std::string& role, const fs::path& file, const Workload& workload) {
  if (role == "workload") return workload.format == "programs" && !is_source(file);
  if (role == "platform") return PlatformFile::read(file).format != PlatformFile::Format::kSlurm;
  return !role.starts_with("site.") && !role.starts_with("external.") && !role.starts_with("policy.predict");
}

/// Sets what differs from today's defaults, so that a run is repeated even after a default has changed.
void read_parameters(const JsonField& parameters, Settings& settings) {
  for (const auto& [name, field] : parameters.members()) {
    if (field.is_null()) continue;
    if (field.is_object() || field.is_array()) field.fail("expected a number, text, true or false");
    const std::string text = field.is_text() ? field.text() : field.raw().dump();
    try {
      const ParameterInfo& parameter = find_parameter(name);
      if (!parameter.names_file(text) && parameter.parse(text) != parameter.fallback) settings.set(name, text);
    } catch (const InputError& error) {
      parameters.fail(error.what());
    }
  }
}

constexpr const char* kReadsKey = "parameters_read";

}  // namespace

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;  // The single call, SHA256(), first reads OpenSSL's configuration and loads its providers.
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::optional<std::string> input_hash(const std::string& file) {
  static std::map<std::string, std::optional<std::string>> known;
  if (const auto found = known.find(file); found != known.end()) return found->second;
  const bool is_stream = file == "-" || fs::is_other(file);
  return known[file] = is_stream ? std::nullopt : std::optional(hash_of_contents(file));
}

std::map<std::string, std::string> input_files(const RunSpec& spec) {
  std::map<std::string, std::string> files{{"workload", spec.workload}};
  if (spec.platform) files["platform"] = *spec.platform;
  for (const auto& [name, value] : spec.settings.given()) {
    if (find_parameter(name).names_file(to_text(value))) files[name] = std::get<std::string>(value);
  }
  return files;
}

std::vector<fs::path> referenced_files(const std::string& role, const fs::path& file) {
  if (role == "platform") return PlatformFile::read(file).referenced_files();
  return role.starts_with("workload") ? referenced_descriptions(file) : std::vector<fs::path>();
}

std::vector<fs::path> with_referenced(const std::map<std::string, std::string>& files_by_role) {
  std::vector<fs::path> files;
  for (const auto& [role, file] : files_by_role) {
    files.emplace_back(file);
    try {
      if (input_hash(file)) std::ranges::move(referenced_files(role, file), std::back_inserter(files));
    } catch (const InputError&) {
      continue;  // Whoever reads the input in earnest reports it.
    }
  }
  return files;
}

Json describe_run(const RunSpec& spec) {
  Json manifest{{"format_version", kManifestFormatVersion},
                {"version", egret_version()},
                {"policy", spec.policy},
                {"placement", spec.placement},
                {"seed", spec.seed}};
  for (const auto& [name, info] : all_parameters()) {
    const auto value = spec.settings.peek(name);
    manifest["parameters"][name] = value ? std::visit([](const auto& held) { return Json(held); }, *value) : Json();
  }
  for (const auto& [role, file] : input_files(spec)) {
    const auto hash = input_hash(file);
    manifest["inputs"][role] = {{"path", hash ? fs::absolute(file).lexically_normal().string() : file},
                                {"sha256", hash ? Json(*hash) : Json()},
                                {"referenced", hash ? hashes_of_referenced(role, file) : Json()}};
  }
  return manifest;
}

RepeatedRun read_manifest(const fs::path& manifest, RepeatOptions options) {
  const auto file = fs::is_directory(manifest) ? manifest / kManifestName : manifest;
  const JsonField root = load_json(file, kManifestFormatVersion);
  RepeatedRun run{.spec = {}, .changes = {}, .version = root.at("version").text()};
  run.spec.policy = root.at("policy").text();
  run.spec.placement = root.at("placement").text();
  run.spec.seed = root.at("seed").integer(0, std::numeric_limits<std::int64_t>::max());
  read_parameters(root.at("parameters"), run.spec.settings);
  root.at("inputs").at("workload");  // Refuses a manifest that has none.
  for (const auto& [role, input] : root.at("inputs").members()) {
    if ((role == "external.program" || role == "policy.predictor") && !options.needs_program) continue;
    const std::string path = locate_input(role, input, file.parent_path(), options.takes_changed);
    if (role == "workload") {
      run.spec.workload = path;
    } else if (role == "platform") {
      run.spec.platform = path;
    } else {
      run.spec.settings.set(role, path);
    }
    if (const auto changed = change_in(path, role, input))
      run.changes.push_back(fmt::format("{}: {} has changed since {} was written", path, *changed, file.string()));
  }
  return run;
}

void keep_inputs(Json& manifest, const Workload& workload, const InputStore& store, const fs::path& scratch) {
  constexpr std::uintmax_t kLargestCopy = 8 << 20;  // Bytes.
  constexpr std::size_t kNameDigits = 12;
  for (const auto& [role, input] : manifest["inputs"].items()) {
    const fs::path file = input["path"].get<std::string>();
    if (input["sha256"].is_null()) continue;
    const std::vector<fs::path> names = files_of_input({input, kManifestName, role});
    const std::string place =
        sha256_hex(fmt::format("{} {} {}", input["sha256"].dump(), names[0].string(), input["referenced"].dump()))
            .substr(0, kNameDigits);
    const auto is_small_and_near = [&](const fs::path& name) {
      std::error_code absent;
      return *name.begin() != ".." && file_size(file.parent_path() / name, absent) <= kLargestCopy;
    };
    if (!exists(store.folder / place)) {
      if (!std::ranges::all_of(names, is_small_and_near) || !may_be_copied(role, file, workload)) continue;
      const ScratchFolder draft(scratch);
      for (const fs::path& name : names) {
        make_folders((draft.path() / name).parent_path());
        write_file(draft.path() / name, read_file(file.parent_path() / name, kLargestCopy));
      }
      make_folders(store.folder);
      std::error_code error;
      rename(draft.path(), store.folder / place, error);
      if (!exists(store.folder / place)) throw WriteError(store.folder, error);  // If it does, another run was first.
    }
    input["copy"] = (store.from_run / place / names[0]).string();
  }
}

std::vector<fs::path> copies_in_manifest(const fs::path& manifest) {
  const JsonField document = load_json(manifest);
  std::vector<fs::path> copies;
  for (const auto& [role, input] : document.at("inputs").members()) {
    const auto copy = input.find("copy");
    for (const fs::path& name : copy ? files_of_input(input) : std::vector<fs::path>())
      copies.push_back(fs::path(copy->text()).parent_path() / name);
  }
  return copies;
}

void record_reads(const Settings& settings, Json& manifest) {
  Json& reads = manifest[kReadsKey] = Json::object();
  for (const auto& [name, value] : settings.given()) reads[name] = true;
  for (const std::string& name : settings.unread()) reads[name] = false;
}

void UnreadSettings::add(const std::vector<std::string>& names, const fs::path& run_folder) {
  const auto is_settled = [&](const std::string& name) { return was_read_.contains(name) && was_read_.at(name); };
  if (std::ranges::all_of(names, is_settled)) return;  // Most sweeps thus open one manifest.
  const auto reads = load_json(run_folder / kManifestName).find(kReadsKey);
  for (const std::string& name : names) {
    // A reused run says nothing of a parameter that has since been set to its default.
    if (const auto read = reads ? reads->find(name) : std::nullopt) was_read_[name] |= read->boolean();
  }
}

void UnreadSettings::add_unfinished(const std::vector<std::string>& names) {
  for (const std::string& name : names) was_read_[name] = true;
}

std::vector<std::string> UnreadSettings::notices() const {
  std::vector<std::string> notices;
  for (const auto& [name, was_read] : was_read_) {
    if (!was_read) notices.push_back(unread_notice(name));
  }
  return notices;
}

}  // namespace egret
