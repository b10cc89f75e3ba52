#include "sim/workload/programs/library.hpp"

#include <set>

#include "models/core/error.hpp"
#include "models/program/description.hpp"
#include "sim/workload/programs/wfformat.hpp"

namespace egret {

program::Program read_any_program(const JsonField& root, const std::string& default_name) {
  return is_wfformat(root) ? read_wfformat(root, default_name) : program::read_program(root, default_name);
}

std::size_t DescriptionLibrary::add(const JsonField& reference) {
  if (!reference.is_text()) {
    descriptions_.push_back(read_any_program(reference, "program"));
    return descriptions_.size() - 1;
  }
  const auto [entry, is_new] = by_path_.emplace(reference.text(), descriptions_.size());
  if (is_new) {
    const std::filesystem::path file = folder_ / reference.text();
    if (std::error_code error; !std::filesystem::exists(file, error)) {
      reference.fail(fmt::format("there is no file {}; paths start at this file's folder", quote(reference.text())));
    }
    const JsonDocument document = JsonDocument::load(file);
    descriptions_.push_back(read_any_program(document.root(), file.stem().string()));
  }
  return entry->second;
}

std::vector<std::filesystem::path> referenced_descriptions(const std::filesystem::path& file) {
  if (file.extension() != ".json") return {};
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  if (!root.is_object()) return {};
  std::set<std::filesystem::path> files;
  const auto note = [&](const JsonField& reference) {
    if (reference.is_text()) files.insert(file.parent_path() / reference.text());
  };
  if (const auto programs = root.find("programs")) {
    for (const JsonField& entry : programs->items()) note(entry.at("description"));
  }
  for (const char* key : {"executables", "users"}) {
    if (const auto map = root.find(key); map && map->is_object()) {
      for (const auto& [name, reference] : map->members()) note(reference);
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace egret
