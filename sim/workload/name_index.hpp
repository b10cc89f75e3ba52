#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "models/replay/workload.hpp"

namespace egret {

/// Gives each distinct name one entry in a NameTable.
class NameIndex {
 public:
  /// `table` is the same at every call, and only this adds to it.
  NameId intern(std::string_view name, NameTable& table) {
    NameId& recent = recent_[slot_of(name)];
    if (recent >= table.size() || table[recent] != name) {
      const auto [entry, is_new] = ids_.try_emplace(std::string(name));
      if (is_new) entry->second = table.add(name);
      recent = entry->second;
    }
    return recent;
  }

 private:
  static constexpr std::size_t kSlots = 4096;

  /// Numbers up to kSlots, which is how SWF names things, get a slot each.
  static std::size_t slot_of(std::string_view name) {
    std::size_t slot = 0;
    for (const unsigned char letter : name) slot = 10 * slot + letter - '0';
    return slot % kSlots;
  }

  std::unordered_map<std::string, NameId> ids_;
  std::array<NameId, kSlots> recent_{};  ///< Spares nearly every look-up in `ids_`.
};

}  // namespace egret
