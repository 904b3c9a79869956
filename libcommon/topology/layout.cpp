#include "topology/layout.hpp"

#include "text/error.hpp"

namespace roster {

CpuSet set_of(const Ids& cpus) {
  CpuSet set;
  for (const std::uint32_t cpu : cpus) {
    if (cpu >= set.size()) fail("CPU ", cpu, " is past the limit of ", set.size(), " for binding");
    set[cpu] = true;
  }
  return set;
}

Ids ids_in(const CpuSet& cpus) {
  Ids ids;
  const std::size_t count = cpus.count();
  for (std::uint32_t cpu = 0; ids.size() < count; ++cpu) {
    if (cpus[cpu]) ids.push_back(cpu);
  }
  return ids;
}

Layout flat_layout(const Cpus& cpus) {
  Layout layout{.cores = cpus.cores, .bound = set_of(cpus.bound)};
  for (const Ids& core : cpus.cores) layout.allowed |= set_of(core);
  return layout;
}

}  // namespace roster
