#include "topology/hardware.hpp"

#include <hwloc.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <memory>
#include <new>

#include "text/error.hpp"
#include "topology/cgroup.hpp"

namespace roster {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology new_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw std::bad_alloc();
  return {raw, hwloc_topology_destroy};
}

// Loads no more than cores and threads, and with `whole` also the PCI bus and other jobs' CPUs.
Topology load(const Text& xml, const std::string& label, bool whole) {
  Topology topology = new_topology();
  hwloc_topology* raw = topology.get();
  // These rebind the calling thread, leak, contact an X server or start a GPU runtime. The Linux
  // component reads the PCI bus without them.
  for (const char* slow : {"x86", "pci", "gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"}) {
    hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, slow);
  }
  hwloc_topology_set_all_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  // Packages set the logical order of the cores.
  hwloc_topology_set_type_filter(raw, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(raw, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (whole) hwloc_topology_set_type_filter(raw, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  unsigned long flags = 0;
#if HWLOC_API_VERSION >= 0x00020800
  flags = HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
          HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  if (whole) flags |= HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
  // That variable holds a site's record of this very machine, so affinity counts there. hwloc
  // believes so only of a file that its caller names.
  const char* record =
      xml ? nullptr : std::getenv("HWLOC_XMLFILE");  // NOLINT(concurrency-mt-unsafe)
  if (record != nullptr && hwloc_topology_set_xml(raw, record) == 0)
    flags |= HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM;
  hwloc_topology_set_flags(raw, flags);
  const bool given = !xml || (xml->size() < INT_MAX &&
                              hwloc_topology_set_xmlbuffer(raw, xml->c_str(),
                                                           static_cast<int>(xml->size() + 1)) == 0);
  if (!given || hwloc_topology_load(raw) != 0)
    fail(xml ? label + " is no topology; make one with `lstopo FILE.xml`"
             : "hwloc cannot read this machine's topology");
  return topology;
}

Ids ids_of(hwloc_const_bitmap_t set) {
  Ids ids;
  for (int id = hwloc_bitmap_first(set); id >= 0; id = hwloc_bitmap_next(set, id))
    ids.push_back(id);
  return ids;
}

// The allowed threads that this process is bound to; all of them if that cannot be told.
Ids bound_threads(hwloc_topology* topology) {
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!bound) throw std::bad_alloc();
  const hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  const bool known = hwloc_topology_is_thissystem(topology) != 0 &&
                     hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) == 0 &&
                     hwloc_bitmap_and(bound.get(), bound.get(), allowed) == 0 &&
                     hwloc_bitmap_iszero(bound.get()) == 0;
  return ids_of(known ? bound.get() : allowed);
}

// The display inside a Ryzen or EPYC 4000 is function 0 of a device whose function 2 is the chip's
// own security processor. A card has no such sibling.
bool is_built_into_cpu(hwloc_topology* topology, const hwloc_obj& display) {
  constexpr unsigned amd_processors = 0x1022;
  const auto& pci = display.attr->pcidev;
  const hwloc_obj* sibling = hwloc_get_pcidev_by_busid(topology, pci.domain, pci.bus, pci.dev, 2);
  return sibling != nullptr && sibling->attr->pcidev.vendor_id == amd_processors;
}

constexpr std::array vendors{"nvidia", "amd", "intel"};

// An index into `vendors`, by PCI vendor and class, which leaves out a server's display chip.
std::optional<std::size_t> accelerator_vendor(hwloc_topology* topology, const hwloc_obj& device) {
  const auto& pci = device.attr->pcidev;
  const bool display = pci.class_id >> 8 == 0x03;
  const bool processor = pci.class_id == 0x1200;
  if (pci.vendor_id == 0x10de && display) return 0;
  if (pci.vendor_id == 0x1002 && (processor || (display && !is_built_into_cpu(topology, device))))
    return 1;
  // Beside a card, Intel's built-in graphics takes this class too, but stays on bus 0.
  if (pci.vendor_id == 0x8086 && pci.class_id == 0x0380 && pci.bus != 0) return 2;
  return std::nullopt;
}

}  // namespace

const Cpus& Hardware::cpus() {
  if (cpus_) return *cpus_;
  const Topology topology = load(xml_, label_, false);
  Cpus cpus;
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_by_depth(topology.get(), depth, core)) != nullptr;) {
    cpus.cores.push_back(ids_of(core->cpuset));
  }

  cpus.bound = bound_threads(topology.get());
  if (!xml_) cpus.quota = cgroup_quota();
  return cpus_.emplace(std::move(cpus));
}

// By a file or a text, which hwloc reads in the place of the system.
bool Hardware::is_described() const {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): as hwloc does
  return xml_ || std::getenv("HWLOC_XMLFILE") != nullptr ||
         std::getenv("HWLOC_SYNTHETIC") != nullptr;
}

CpuLimits Hardware::cpu_limits() {
  if (cpus_ || is_described()) return cpus().limits();
  // The kernel keeps an affinity within the allowed CPUs, so a bare row of threads is enough.
  const Topology topology = new_topology();
  hwloc_topology_set_flags(topology.get(), HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  if (hwloc_topology_set_synthetic(topology.get(), cat("pu:", get_nprocs_conf()).c_str()) != 0 ||
      hwloc_topology_load(topology.get()) != 0)
    return cpus().limits();
  return {std::ssize(bound_threads(topology.get())), cgroup_quota()};
}

// A GPU is of no use without its driver.
bool Hardware::may_have_gpus() const {
  constexpr std::array drivers{"/sys/module/nvidia", "/dev/nvidiactl", "/dev/kfd",
                               "/sys/module/i915", "/sys/module/xe"};
  return is_described() || std::any_of(drivers.begin(), drivers.end(),
                                       [](const char* path) { return access(path, F_OK) == 0; });
}

const Machine& Hardware::machine() {
  if (machine_) return *machine_;
  const Topology topology = load(xml_, label_, true);
  std::array<std::int64_t, vendors.size()> counts{};
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_pcidev(topology.get(), device)) != nullptr;) {
    if (const auto vendor = accelerator_vendor(topology.get(), *device)) ++counts[*vendor];
  }
  const auto* most = std::max_element(counts.begin(), counts.end());
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  return machine_.emplace(
      Machine{.cores = hwloc_get_nbobjs_by_depth(topology.get(), depth),
              .threads = hwloc_get_nbobjs_by_type(topology.get(), HWLOC_OBJ_PU),
              .gpus = *most,
              .gpu_vendor = *most > 0 ? Text(vendors[most - counts.begin()]) : std::nullopt});
}

Memory Hardware::memory() const {
  if (!xml_) return {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_memory()};
  const Topology topology = load(xml_, label_, true);
  const auto bytes = static_cast<std::int64_t>(hwloc_get_root_obj(topology.get())->total_memory);
  return {bytes > 0 ? Count(bytes) : std::nullopt};
}

}  // namespace roster
