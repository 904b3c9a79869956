// What every function of the C API shares: no exception gets past it.
#pragma once

#include <cxxabi.h>
#include <roster/launch.h>
#include <roster/roster.h>

#include <vector>

#include "text/values.hpp"
#include "text/writer.hpp"
#include "world/fork_barrier.hpp"

namespace roster::capi {

// Called in a catch block. Allocates nothing.
roster_status note_failure() noexcept;

template <typename Work>
roster_status guarded(const Work& work) {
  const DelayForks at_work;
  try {
    work();
    return ROSTER_OK;
  } catch (const abi::__forced_unwind&) {
    // A callback ended its thread, as Python does at exit. Stopping that would abort the process.
    throw;
  } catch (...) {
    return note_failure();
  }
}

// The caller's function may fork, or wait for a thread that does.
auto call_back(auto function, auto... arguments) {
  const AllowForks meanwhile;
  return function(arguments...);
}

template <typename... Pointers>
void require(Pointers... pointers) {
  if (((pointers == nullptr) || ...)) fail<UsageError>("an argument that is needed is NULL");
}

void check_index(std::int64_t index, std::int64_t count, const char* what);
void copy_name(std::string_view name, char* out);
// For roster_free(); a NUL follows the bytes.
char* duplicate(std::string_view bytes);
std::vector<std::string_view> listed(const char* const* null_ended);

// Gives the sink all that `write` writes.
void write_to(roster_sink sink, void* data, const std::function<void(Writer&)>& write);

}  // namespace roster::capi
