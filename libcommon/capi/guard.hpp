// What every function of the C API shares: no exception gets past it.
#pragma once

#include <roster/roster.h>

#include <memory>

#include "handoff/variables.hpp"
#include "job/job.hpp"

struct roster_job {
  explicit roster_job(const roster::JobOptions& options) : job(options) {}

  roster::Job job;
  // Read when the handle is made, so that the getters cannot fail.
  const roster::Allocation* allocation = nullptr;
  const roster::Task* task = nullptr;
  const roster::Rendezvous* rendezvous = nullptr;
  const roster::Warnings* warnings = nullptr;
  roster::Launch launch;
};

namespace roster::capi {

// Called in a catch block. Allocates nothing.
roster_status note_failure() noexcept;

template <typename Work>
roster_status guarded(const Work& work) noexcept {
  try {
    work();
    return ROSTER_OK;
  } catch (...) {
    return note_failure();
  }
}

template <typename... Pointers>
void require(Pointers... pointers) {
  if (((pointers == nullptr) || ...)) fail<UsageError>("an argument that is needed is NULL");
}

void check_index(std::int64_t index, std::int64_t count, const char* what);
void copy_name(std::string_view name, char* out);
// For roster_free(); a NUL follows the bytes.
char* duplicate(std::string_view bytes);

}  // namespace roster::capi
