// Where in the machine the GPUs of a job are.
#pragma once

#include "job/gpus.hpp"

namespace roster {

struct Devices {
  List ids;                  // "" for one that only another task can see
  std::vector<CpuSet> near;  // of each
  Text doubt;                // why they could not be found; each is then near every CPU
};

Devices locate_gpus(Job& job, const Layout& layout, const List& ids);

// Those that the `tasks` of this host share, also where each task sees only its own.
Devices locate_tasks_gpus(Job& job, const Layout& layout, const Gpus& gpus, std::int64_t tasks);

}  // namespace roster
