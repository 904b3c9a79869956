// Rows of cores, and the cutting of one among tasks.
#pragma once

#include "text/values.hpp"
#include "topology/layout.hpp"

namespace roster {

struct Core {
  Ids threads;
  // Indexes into the layout's lists; past their end where it has none for this core.
  std::size_t cache = 0;
  std::size_t domain = 0;
  std::size_t package = 0;
};
using Cores = std::vector<Core>;
using Level = std::size_t Core::*;

// Those that have any of `cpus`, each with just these threads.
Cores cores_within(const Layout& layout, const CpuSet& cpus);
// Ascending.
Ids threads_of(const Cores& cores);
std::vector<Cores> split_by(const Cores& cores, Level level);

// A run for each task: of `size` cores, or else all cores shared evenly. They must fit. As many
// runs as can end where a cache or a domain does.
std::vector<Cores> cut_into_runs(const Cores& cores, std::int64_t tasks, Count size);

// Makes `tasks` cores out of fewer, by dividing their threads. Past those, threads are shared too.
Cores divide_cores(const Cores& cores, std::int64_t tasks);

// A scheduler's CPUs are cores where so many fit, and otherwise hardware threads.
std::int64_t cores_for_cpus(std::int64_t cpus_per_task, std::int64_t tasks, const Cores& cores);

}  // namespace roster
