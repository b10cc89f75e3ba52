#include "sim/run/unread_settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/run/manifest.hpp"

namespace egret {
namespace {

constexpr const char* kReadsKey = "parameters_read";

}  // namespace

void record_reads(const Settings& settings, Json& manifest) {
  Json& reads = manifest[kReadsKey] = Json::object();
  for (const auto& [name, value] : settings.given()) reads[name] = true;
  for (const std::string& name : settings.unread()) reads[name] = false;
}

void UnreadSettings::add(const std::vector<std::string>& names, const std::filesystem::path& run_folder) {
  const auto is_settled = [&](const std::string& name) { return was_read_.contains(name) && was_read_.at(name); };
  if (std::ranges::all_of(names, is_settled)) return;  // Most sweeps thus open one manifest.
  const JsonDocument manifest = JsonDocument::load(run_folder / kManifestName);
  const auto reads = manifest.root().find(kReadsKey);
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
