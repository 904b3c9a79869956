// The memory that the job has on this host, and how much of it this process may use. In bytes.
#pragma once

#include "job/job.hpp"

namespace roster {

// Granted to the job, or to its part.
Count memory_here(Job& job);

struct MemoryLimits {
  Count grant;
  Memory machine;
  Count usable;
};

// In a task, `usable` is its share, unless the job's is wanted.
MemoryLimits memory_limits(Job& job, bool of_job);

}  // namespace roster
