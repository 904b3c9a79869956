// What lies near what in a machine: all that a binding needs to know of it.
#pragma once

#include <bitset>

#include "topology/cpus.hpp"

namespace roster {

// The most that Linux can be built for.
inline constexpr std::size_t most_bound_cpus = 8192;
using CpuSet = std::bitset<most_bound_cpus>;

// Refuses an id past the limit.
CpuSet set_of(const Ids& cpus);
Ids ids_in(const CpuSet& cpus);
inline bool meet(const CpuSet& a, const CpuSet& b) { return (a & b).any(); }

// Of the whole machine, other jobs' CPUs too.
struct Layout {
  struct Domain {
    std::uint32_t numa = 0;
    CpuSet cpus;
  };
  struct Gpu {
    CpuSet near;
    std::string uuid;     // empty if the driver does not tell
    bool hidden = false;  // from this process, as by a cgroup
  };
  struct Nic {
    std::string name;
    CpuSet near;
  };

  std::vector<Ids> cores;      // in hwloc's logical order
  std::vector<CpuSet> caches;  // L3
  std::vector<CpuSet> packages;
  std::vector<Domain> domains;  // the CPUs of one NUMA node within one package
  std::vector<Gpu> gpus;        // as their driver numbers them
  std::vector<Nic> nics;        // in the order of the bus
  // NVIDIA's cards are of several models, and CUDA then numbers the fastest first.
  bool gpus_differ = false;

  CpuSet allowed;
  CpuSet bound;
  bool is_described = false;  // by a file that need not be of the job's node
};

// Cores and nothing else.
Layout flat_layout(const Cpus& cpus);

}  // namespace roster
