// Divides the cores among groups of tasks, each of which wants to be near its GPUs.
#pragma once

#include "seats/cores.hpp"

namespace roster {

// 0 if the core is one of `cpus`; else 1 in a domain of theirs, 2 in a package, and 3 elsewhere.
int distance(const Layout& layout, const Core& core, const CpuSet& cpus);

struct Group {
  CpuSet near;
  std::int64_t tasks = 0;
};

// The cores of each group: enough for its tasks, and as near as can be. The cores must suffice.
std::vector<Cores> divide_by_nearness(const Layout& layout, const Cores& cores,
                                      const std::vector<Group>& groups, Count cores_per_task);

}  // namespace roster
