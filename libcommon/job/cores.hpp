// How many CPUs this process may use.
#pragma once

#include "job/model.hpp"
#include "topology/cpus.hpp"

namespace roster {

struct CoreQuery {
  bool job = false;       // the job's grant on this host, even inside a task
  bool physical = false;  // cores rather than hardware threads
};

struct CoreLimits {
  Count grant;
  std::int64_t allowed = 1;
  std::int64_t bound = 1;
  Count quota;

  std::int64_t usable() const;
};

CoreLimits core_limits(const Allocation& allocation, const Task& task, const Cpus& cpus,
                       CoreQuery query);

}  // namespace roster
