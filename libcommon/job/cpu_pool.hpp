// The CPUs of the job, and of its part, on this host. None is taken on a guess.
#pragma once

#include "job/gpus.hpp"
#include "seats/cores.hpp"

namespace roster {

struct CpuPool {
  CpuSet cpus;                   // the part's, or the whole job's outside a part
  std::optional<CpuSet> of_job;  // what a part's share was taken of
  Text doubt;                    // why they cannot be learned
};

// The one rule for a part's CPUs, bound or not: its share of the job's cores, in an order that
// keeps each GPU's nearest cores at that GPU's place.
CpuPool find_pool(Job& job, const Layout& layout);

// Nothing unless the part shares this host, and the job's CPUs here are known.
std::optional<Ids> part_cpus(Job& job);

}  // namespace roster
