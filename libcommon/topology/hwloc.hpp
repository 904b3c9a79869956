// hwloc's topologies, loaded no deeper than each question needs. For this folder alone.
#pragma once

#include <hwloc.h>

#include <memory>

#include "text/values.hpp"
#include "topology/drivers.hpp"
#include "topology/layout.hpp"

namespace roster {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

// What to load besides the allowed cores and their threads.
struct Detail {
  bool other_jobs_cpus = false;
  bool bus = false;
  bool nearness = false;  // caches, NUMA nodes and, with the bus, network cards
};

// This machine, or that of `xml`, which `label` names in an Error.
Topology load_topology(const Text& xml, const std::string& label, Detail detail);
// This machine's threads and nothing else, at the cost of a few calls.
Topology row_of_threads();

Bitmap new_bitmap();
Ids ids_of(hwloc_const_bitmap_t set);
std::vector<hwloc_obj*> objects_at(hwloc_topology* topology, int depth);
std::vector<Ids> cores_of(hwloc_topology* topology);
// The allowed threads that this process is bound to; all of them if that cannot be told.
Ids bound_threads(hwloc_topology* topology);

// The GPUs of the vendor that has most, in the order of the bus.
struct BusGpus {
  std::vector<hwloc_obj*> devices;
  Text vendor;
};
BusGpus gpus_on_bus(hwloc_topology* topology);

Layout read_layout(hwloc_topology* topology, const DriverGpus& drivers);

}  // namespace roster
