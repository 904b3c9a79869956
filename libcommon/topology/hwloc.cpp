#include "topology/hwloc.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <new>
#include <tuple>

#include "text/error.hpp"

namespace roster {
namespace {

Topology new_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw std::bad_alloc();
  return {raw, hwloc_topology_destroy};
}

void choose_objects(hwloc_topology* topology, Detail detail, bool is_recorded) {
  const auto keep = [&](hwloc_obj_type_t type) {
    hwloc_topology_set_type_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  };
  // A record's NUMA nodes and devices take the CPUs of whichever ancestor is kept.
  if (!detail.nearness || !is_recorded)
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  // Packages set the logical order of the cores.
  keep(HWLOC_OBJ_PACKAGE);
  keep(HWLOC_OBJ_CORE);
  if (detail.bus) keep(HWLOC_OBJ_PCI_DEVICE);
  if (!detail.nearness) return;
  keep(HWLOC_OBJ_L3CACHE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  if (detail.bus)
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_OS_DEVICE, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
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

Topology load_topology(const Text& xml, const std::string& label, Detail detail) {
  Topology topology = new_topology();
  hwloc_topology* raw = topology.get();
  // These rebind the calling thread, leak, contact an X server or start a GPU runtime. The Linux
  // component reads the PCI bus without them.
  for (const char* slow : {"x86", "pci", "gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"}) {
    hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, slow);
  }
  unsigned long flags = 0;
#if HWLOC_API_VERSION >= 0x00020800
  flags = HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
          HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  if (detail.other_jobs_cpus) flags |= HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
  // That variable holds a site's record of this very machine, so affinity and cgroup count there.
  // hwloc believes so only of a file that its caller names.
  const char* record =
      xml ? nullptr : std::getenv("HWLOC_XMLFILE");  // NOLINT(concurrency-mt-unsafe)
  if (record != nullptr && hwloc_topology_set_xml(raw, record) == 0) {
    flags |= HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM;
    if (detail.nearness) flags |= HWLOC_TOPOLOGY_FLAG_THISSYSTEM_ALLOWED_RESOURCES;
  }
  hwloc_topology_set_flags(raw, flags);
  choose_objects(raw, detail, xml || record != nullptr);
  const bool given = !xml || (xml->size() < INT_MAX &&
                              hwloc_topology_set_xmlbuffer(raw, xml->c_str(),
                                                           static_cast<int>(xml->size() + 1)) == 0);
  if (!given || hwloc_topology_load(raw) != 0)
    fail(xml ? label + " is no topology; make one with `lstopo FILE.xml`"
             : "hwloc cannot read this machine's topology");
  return topology;
}

Topology row_of_threads() {
  Topology topology = new_topology();
  hwloc_topology_set_flags(topology.get(), HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  if (hwloc_topology_set_synthetic(topology.get(), cat("pu:", get_nprocs_conf()).c_str()) != 0 ||
      hwloc_topology_load(topology.get()) != 0)
    return load_topology(std::nullopt, "", {});
  return topology;
}

Bitmap new_bitmap() {
  Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!bitmap) throw std::bad_alloc();
  return bitmap;
}

Ids ids_of(hwloc_const_bitmap_t set) {
  Ids ids;
  const int last = hwloc_bitmap_last(set);  // negative for the endless set of a damaged record
  for (int id = hwloc_bitmap_first(set); id >= 0 && id <= last; id = hwloc_bitmap_next(set, id))
    ids.push_back(id);
  return ids;
}

std::vector<hwloc_obj*> objects_at(hwloc_topology* topology, int depth) {
  std::vector<hwloc_obj*> objects;
  for (hwloc_obj* next = hwloc_get_obj_by_depth(topology, depth, 0); next != nullptr;
       next = next->next_cousin)
    objects.push_back(next);
  return objects;
}

std::vector<Ids> cores_of(hwloc_topology* topology) {
  std::vector<Ids> cores;
  for (const hwloc_obj* core :
       objects_at(topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE)))
    cores.push_back(ids_of(core->cpuset));
  return cores;
}

Ids bound_threads(hwloc_topology* topology) {
  const Bitmap bound = new_bitmap();
  const hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  const bool known = hwloc_topology_is_thissystem(topology) != 0 &&
                     hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) == 0 &&
                     hwloc_bitmap_and(bound.get(), bound.get(), allowed) == 0 &&
                     hwloc_bitmap_iszero(bound.get()) == 0;
  return ids_of(known ? bound.get() : allowed);
}

BusGpus gpus_on_bus(hwloc_topology* topology) {
  std::array<std::vector<hwloc_obj*>, vendors.size()> found;
  for (hwloc_obj* device : objects_at(topology, HWLOC_TYPE_DEPTH_PCI_DEVICE)) {
    if (const auto vendor = accelerator_vendor(topology, *device)) found[*vendor].push_back(device);
  }
  auto* most = std::ranges::max_element(found, {}, [](const auto& list) { return list.size(); });
  if (most->empty()) return {};
  std::ranges::sort(*most, {}, [](const hwloc_obj* device) {
    const auto& pci = device->attr->pcidev;
    return std::tuple(pci.domain, pci.bus, pci.dev, pci.func);
  });
  return {*most, vendors[most - found.begin()]};
}

}  // namespace roster
