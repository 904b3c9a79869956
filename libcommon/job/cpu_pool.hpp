// The CPUs that a host's tasks divide among themselves. None is taken on a guess.
#pragma once

#include "job/job.hpp"

namespace roster {

struct CpuPool {
  CpuSet cpus;  // the whole job's, unless `is_parts_own`
  bool is_parts_own = false;
  Text doubt;  // why they cannot be learned
};

CpuPool find_pool(Job& job, const Layout& layout);

}  // namespace roster
