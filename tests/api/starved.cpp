// Fails each C++ allocation of a tour of the API in turn, in the library and in its plugins.
// The tour is C: an exception that reached it would end the program.
#include <cstdio>
#include <cstdlib>
#include <new>

#include "tour.h"

namespace {

struct Budget {
  long left = -1;  // allocations before the one that fails
  bool stays_empty = false;
  bool failed = false;
  long live = 0;
};
Budget budget;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

[[gnu::visibility("default"), gnu::noinline]] void* operator new(std::size_t size) {
  if (budget.left-- == 0 || (budget.failed && budget.stays_empty)) {
    budget.failed = true;
    throw std::bad_alloc();
  }
  ++budget.live;
  return std::malloc(size);
}

[[gnu::visibility("default"), gnu::noinline]] void operator delete(void* memory) noexcept {
  budget.live -= memory != nullptr ? 1 : 0;
  std::free(memory);
}

[[gnu::visibility("default")]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}

int main(int count, char** words) {
  const char* plugins = count > 1 ? words[1] : nullptr;
  if (tour(plugins) != ROSTER_OK) return 1;
  long tried = 0;
  for (bool reached = true; reached; ++tried) {
    budget = {.left = tried, .stays_empty = tried % 2 == 0};
    const roster_status status = tour(plugins);
    reached = budget.failed;
    const bool told = status == ROSTER_ERROR_MEMORY;
    if (told != reached || budget.live != 0) {
      std::printf("allocation %ld: status %d, %ld blocks leaked: %s\n", tried, status, budget.live,
                  roster_last_error());
      return 1;
    }
  }
  std::printf("%ld allocations failed in turn\n", tried - 1);
  return 0;
}
