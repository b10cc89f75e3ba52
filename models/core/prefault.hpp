#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace egret {

/// Has Linux map the reserved room for the next `count` items in one call, which is cheaper than a fault for each page.
/// It is only a hint: a kernel that refuses changes nothing.
template <class Item>
void prefault(std::vector<Item>& items, std::size_t count) {
  constexpr std::size_t kPage = 4096;
  char* const end = reinterpret_cast<char*>(items.data() + items.size());
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(end) % kPage;
  madvise(end - into_page, into_page + std::min(count, items.capacity() - items.size()) * sizeof(Item),
          MADV_POPULATE_WRITE);
}

}  // namespace egret
