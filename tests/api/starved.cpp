// Fails each allocation of a tour of the API in turn: every operator new, and every realloc of
// roster's or libyaml's. The tour is C: an exception that reached it would end the program.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "tour.h"

namespace {

struct Budget {
  long left = -1;  // allocations before the one that fails
  bool stays_empty = false;
  bool failed = false;
  long failed_reallocs = 0;
  long recoveries = 0;
  long live = 0;
};
Budget budget;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

bool refuse() {
  const bool refused = budget.left-- == 0 || (budget.failed && budget.stays_empty);
  budget.failed |= refused;
  return refused;
}

int recover() {
  budget.stays_empty = false;
  return budget.recoveries++ == 0 ? 1 : 0;
}

bool is_ours(const void* code) {
  Dl_info info{};
  const char* name = dladdr(code, &info) != 0 ? std::strrchr(info.dli_fname, '/') : nullptr;
  return name != nullptr &&
         (std::strstr(name, "roster") != nullptr || std::strstr(name, "yaml") != nullptr);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" [[gnu::visibility("default"), gnu::noinline]] void* realloc(void* memory,
                                                                       std::size_t size) noexcept {
  static const auto next = reinterpret_cast<decltype(&realloc)>(dlsym(RTLD_NEXT, "realloc"));
  if (budget.left < 0 && !budget.stays_empty) return next(memory, size);
  if (!is_ours(__builtin_return_address(0)) || !refuse()) return next(memory, size);
  ++budget.failed_reallocs;
  return nullptr;
}

[[gnu::visibility("default"), gnu::noinline]] void* operator new(std::size_t size) {
  if (refuse()) throw std::bad_alloc();
  ++budget.live;
  return std::malloc(size);
}

// std::stable_sort asks this way, and makes do with no memory, so no failure would show.
[[gnu::visibility("default")]] void* operator new(std::size_t size,
                                                  const std::nothrow_t& /*tag*/) noexcept {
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

// starved PLUGINS STRIDE: with a stride above 1, only so many-th allocations fail.
int main(int count, char** words) {
  if (count != 3 || tour(words[1], nullptr) != ROSTER_OK) return 1;
  const long stride = std::strtol(words[2], nullptr, 10);
  long tried = 0;
  long reallocs = 0;
  for (bool reached = true; reached; ++tried) {
    budget = {.left = tried * stride, .stays_empty = tried % 2 == 0};
    const roster_status status = tour(words[1], recover);
    reached = budget.failed;
    reallocs += budget.failed_reallocs;
    if (status != ROSTER_OK || budget.recoveries != (reached ? 1 : 0) || budget.live != 0) {
      std::printf("allocation %ld: status %d after %ld failures, %ld blocks leaked: %s\n",
                  tried * stride, status, budget.recoveries, budget.live, roster_last_error());
      return 1;
    }
  }
  std::printf("%ld allocations failed in turn, %ld in realloc\n", tried - 1, reallocs);
  return 0;
}
