// Which cores, GPUs and network card each task of a host gets. It is a pure function, so that every
// task reaches the same plan alone. docs/binding.md has the rules.
#pragma once

#include "seats/cores.hpp"

namespace roster {

inline constexpr std::int64_t most_bound_tasks = 1 << 16;

struct Demand {
  std::int64_t tasks = 1;
  Count cores_per_task;
  CpuSet cpus;
  std::vector<CpuSet> gpus;     // the CPUs near each that is usable
  bool counts_threads = false;  // as cores, since whole ones would not fit
};

struct Seat {
  Cores cores;
  // Indexes into the demand's GPUs.
  std::int64_t first_gpu = 0;
  std::int64_t end_gpu = 0;
  Text nic;

  CpuSet near_its_gpus(const Demand& demand) const;
};

void check_task_count(std::int64_t tasks);

// Seats with their GPUs and nothing else.
std::vector<Seat> deal_gpus(std::int64_t tasks, std::int64_t gpus);

// All cores of `cpus`: first those that the first GPU's task would get, and so on.
Cores order_by_gpus(const Layout& layout, const CpuSet& cpus, const std::vector<CpuSet>& gpus);

// In order of local rank.
std::vector<Seat> plan_seats(const Layout& layout, const Demand& demand);

}  // namespace roster
