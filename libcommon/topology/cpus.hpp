// The CPUs that this process may use, by the machine's own account.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "text/idset.hpp"

namespace roster {

// What can be had without a walk over the machine.
struct CpuLimits {
  std::int64_t bound = 1;  // hardware threads
  std::optional<std::int64_t> quota;

  // The lesser, and at least 1.
  std::int64_t usable() const;
};

struct Cpus {
  // The allowed cores in hwloc's logical order, each as the system's ids of its threads.
  std::vector<Ids> cores;
  // The allowed threads that this process is bound to, ascending.
  Ids bound;
  std::optional<std::int64_t> quota;

  std::int64_t allowed_count(bool physical) const;
  std::int64_t bound_count(bool physical) const;
  CpuLimits limits() const { return {std::ssize(bound), quota}; }

  // The bound threads of each core that has any.
  std::vector<Ids> bound_cores() const;
  // The logical indexes of the cores that hold `threads`.
  Ids cores_of(const Ids& threads) const;
};

}  // namespace roster
