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
#include "sim/workload/programs/library.hpp"

namespace egret {
namespace {

std::string hash_of_contents(const std::string& file) {
  open_input(file);
  boost::iostreams::mapped_file_source contents;
  if (std::filesystem::file_size(file) > 0) contents.open(file);
  return sha256_hex({contents.data(), contents.size()});
}

/// The hashes of the files that an input names, by their path from it.
Json hashes_of_referenced(const std::string& role, const std::filesystem::path& file) {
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

/// An older manifest may record fewer of the files.
bool is_as_recorded(const Json& hashes, const Json& recorded) {
  Json overlaid = hashes;
  overlaid.merge_patch(recorded);
  return overlaid == hashes;
}

std::string locate_input(const JsonField& input, const std::filesystem::path& manifest) {
  const std::filesystem::path recorded = input.at("path").text();
  if (recorded == "-") return recorded;
  for (const auto& place : {recorded, manifest.parent_path() / recorded.filename(),
                            std::filesystem::path(find_input(recorded.filename()))}) {
    if (std::filesystem::exists(place)) return place;
  }
  input.fail(fmt::format("{} is gone; put it beside the manifest", recorded.string()));
}

/// Sets what differs from today's defaults, so that a run is repeated even after a default has changed.
void read_parameters(const JsonField& parameters, Settings& settings) {
  for (const auto& [name, field] : parameters.members()) {
    if (field.is_null()) continue;
    if (field.is_object() || field.is_array()) field.fail("expected a number, text, true or false");
    const std::string text = field.is_text() ? field.text() : field.raw().dump();
    try {
      const ParameterInfo& parameter = find_parameter(name);
      if (!parameter.is_file && parameter.parse(text) != parameter.fallback) settings.set(name, text);
    } catch (const InputError& error) {
      parameters.fail(error.what());
    }
  }
}

}  // namespace

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::optional<std::string> input_hash(const std::string& file) {
  static std::map<std::string, std::optional<std::string>> known;
  if (const auto found = known.find(file); found != known.end()) return found->second;
  const bool is_stream = file == "-" || std::filesystem::is_other(file);
  return known[file] = is_stream ? std::nullopt : std::optional(hash_of_contents(file));
}

std::map<std::string, std::string> input_files(const RunSpec& spec) {
  std::map<std::string, std::string> files{{"workload", spec.workload}};
  if (spec.platform) files["platform"] = *spec.platform;
  for (const auto& [name, value] : spec.settings.given()) {
    if (find_parameter(name).is_file) files[name] = std::get<std::string>(value);
  }
  return files;
}

std::vector<std::filesystem::path> referenced_files(const std::string& role, const std::filesystem::path& file) {
  if (role == "platform") return PlatformFile::read(file).referenced_files();
  return role.starts_with("workload") ? referenced_descriptions(file) : std::vector<std::filesystem::path>();
}

std::vector<std::filesystem::path> with_referenced(const std::map<std::string, std::string>& files_by_role) {
  std::vector<std::filesystem::path> files;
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
    manifest["inputs"][role] = {{"path", hash ? std::filesystem::absolute(file).lexically_normal().string() : file},
                                {"sha256", hash ? Json(*hash) : Json()},
                                {"referenced", hash ? hashes_of_referenced(role, file) : Json()}};
  }
  return manifest;
}

RepeatedRun read_manifest(const std::filesystem::path& manifest, RepeatOptions options) {
  const auto file = std::filesystem::is_directory(manifest) ? manifest / kManifestName : manifest;
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  root.format_version(kManifestFormatVersion);
  RepeatedRun run{.spec = {}, .changes = {}, .version = root.at("version").text()};
  run.spec.policy = root.at("policy").text();
  run.spec.placement = root.at("placement").text();
  run.spec.seed = root.at("seed").integer(0, std::numeric_limits<std::int64_t>::max());
  read_parameters(root.at("parameters"), run.spec.settings);
  root.at("inputs").at("workload");  // Refuses a manifest that has none.
  for (const auto& [role, input] : root.at("inputs").members()) {
    if (role == "external.program" && !options.needs_program) continue;
    const std::string path = locate_input(input, file);
    if (role == "workload") {
      run.spec.workload = path;
    } else if (role == "platform") {
      run.spec.platform = path;
    } else {
      run.spec.settings.set(role, path);
    }
    const JsonField hash = input.at("sha256");
    if (hash.is_null()) continue;
    if (hash.text() == input_hash(path) &&
        !is_as_recorded(hashes_of_referenced(role, path), input.at("referenced").raw())) {
      run.changes.push_back(
          fmt::format("{}: a file that it names has changed since {} was written", path, file.string()));
    } else if (hash.text() != input_hash(path)) {
      run.changes.push_back(fmt::format("{}: the {} has changed since {} was written", path, role, file.string()));
    }
  }
  return run;
}

std::vector<std::string> files_in_manifest(const std::filesystem::path& manifest) {
  std::vector<std::string> files;
  try {
    const JsonDocument document = JsonDocument::load(manifest);
    for (const JsonField& file : document.root().at("result_files").items()) files.push_back(file.text());
  } catch (const InputError&) {
    return {};
  }
  return files;
}

}  // namespace egret
