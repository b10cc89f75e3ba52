#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "sim/cli/program.hpp"

// Page faults in the tables of jobs take a tenth of a long run. Linux often gives huge pages only to those who ask.
void* operator new(std::size_t size) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kHugePage = 2 << 20;
  void* const memory = std::malloc(size + (size == 0 ? 1 : 0));
  if (memory == nullptr) throw std::bad_alloc();
  if (size < kHugePage) return memory;
  const std::size_t before_page = -reinterpret_cast<std::uintptr_t>(memory) % kPage;
  madvise(static_cast<char*>(memory) + before_page, size - kPage, MADV_HUGEPAGE);
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main(int argc, char** argv) { return egret::run_command_line(argc, argv); }
