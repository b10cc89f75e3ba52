#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace egret {

/// For a list with an entry per job. Faulting a long one in 4 KB at a time costs as much as filling it.
template <class Item>
void reserve_in_huge_pages(std::vector<Item>& items, std::size_t count) {
  items.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  void* room = items.data();
  std::size_t bytes = items.capacity() * sizeof(Item);
  if (std::align(kHugePage, kHugePage, room, bytes) != nullptr) madvise(room, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace egret
