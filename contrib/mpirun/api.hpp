// roster's C API in C++ terms, for code that runs inside mpirun.
#pragma once

#include <roster/roster.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace roster::mpirun {

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
using Job = std::unique_ptr<roster_job, Destroy<roster_job_destroy>>;

// Throws roster's message.
void check(roster_status status);

// Its names are spelt as Open MPI spells those of a host file. With `only`, it is the whole job as
// that scheduler tells it.
Job open_job(bool keeps_domains, const char* only = nullptr);
std::int64_t number_of(roster_job* job, const char* fact);
std::string_view text_of(roster_job* job, const char* fact);

void report_warnings(const roster_job* job, std::int64_t first = 0);

// Keeps exceptions out of Open MPI: one is reported, and the result is `failure`.
template <typename Result>
Result guarded(Result failure, const auto& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "roster: %s\n", error.what());
    return failure;
  }
}

}  // namespace roster::mpirun
