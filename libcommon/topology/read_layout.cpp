// A Layout from hwloc's tree, and from what the GPUs' drivers say.
#include <algorithm>
#include <map>
#include <tuple>

#include "text/strings.hpp"
#include "topology/hwloc.hpp"

namespace roster {
namespace {

constexpr unsigned slingshot_vendor = 0x17db;

std::vector<CpuSet> sets_of(hwloc_topology* topology, hwloc_obj_type_t type) {
  std::vector<CpuSet> sets;
  for (const hwloc_obj* object : objects_at(topology, hwloc_get_type_depth(topology, type)))
    sets.push_back(set_of(ids_of(object->cpuset)));
  return sets;
}

CpuSet cpus_near(hwloc_topology* topology, hwloc_obj* device) {
  return set_of(ids_of(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset));
}

// Of several NUMA nodes over one CPU, as with fast or expansion memory, the smallest counts.
std::vector<Layout::Domain> find_domains(hwloc_topology* topology, std::vector<CpuSet> packages) {
  std::vector<Layout::Domain> nodes;
  for (const hwloc_obj* node : objects_at(topology, HWLOC_TYPE_DEPTH_NUMANODE))
    nodes.push_back({node->os_index, set_of(ids_of(node->cpuset))});
  std::ranges::sort(nodes, {},
                    [](const auto& node) { return std::pair(node.cpus.count(), node.numa); });
  if (packages.empty()) packages.push_back(CpuSet().set());
  std::vector<Layout::Domain> domains;
  for (CpuSet& left : packages) {
    for (const auto& [numa, cpus] : nodes) {
      if (meet(cpus, left)) domains.push_back({numa, cpus & left});
      left &= ~cpus;
    }
  }
  return domains;
}

bool is_open_fabrics(const hwloc_obj& device) {
#if HWLOC_API_VERSION >= 0x00030000
  return (device.attr->osdev.types & HWLOC_OBJ_OSDEV_OPENFABRICS) != 0;
#else
  return device.attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS;
#endif
}

// InfiniBand, Omni-Path and EFA are OpenFabrics devices. A Slingshot card goes by its interface,
// such as hsn0, though newer versions of hwloc also list it as cxi0.
std::vector<Layout::Nic> find_nics(hwloc_topology* topology) {
  std::map<std::tuple<unsigned, unsigned, unsigned, unsigned>, Layout::Nic> by_address;
  for (hwloc_obj* device : objects_at(topology, HWLOC_TYPE_DEPTH_OS_DEVICE)) {
    if (device->name == nullptr || device->parent->type != HWLOC_OBJ_PCI_DEVICE) continue;
    const auto& pci = device->parent->attr->pcidev;
    if (!is_open_fabrics(*device) && pci.vendor_id != slingshot_vendor) continue;
    Layout::Nic& nic = by_address[{pci.domain, pci.bus, pci.dev, pci.func}];
    if (nic.name.empty() || nic.name.starts_with("cxi"))
      nic = {device->name, cpus_near(topology, device)};
  }
  std::vector<Layout::Nic> nics;
  nics.reserve(by_address.size());
  for (const auto& [address, nic] : by_address) nics.push_back(nic);
  return nics;
}

// The partitions of one card differ in the function, which the bus does not show.
void add_drivers_gpus(hwloc_topology* topology, const DriverGpus& drivers, Layout& layout) {
  for (const auto& [address, uuid, hidden, is_display] : drivers.gpus) {
    hwloc_obj* card = address ? hwloc_get_pcidev_by_busid(topology, address->domain, address->bus,
                                                          address->device, 0)
                              : nullptr;
    layout.gpus.push_back({card != nullptr ? cpus_near(topology, card) : CpuSet(), uuid, hidden});
  }
}

// A record that was made with hwloc's ROCm plugin has each card's number, as in "rsmi2".
Count recorded_number(const hwloc_obj* card) {
  for (const hwloc_obj* child = card->io_first_child; child != nullptr;
       child = child->next_sibling) {
    const std::string_view name = child->name != nullptr ? child->name : "";
    if (name.starts_with("rsmi")) return to_integer(name.substr(4));
  }
  return std::nullopt;
}

void find_gpus(hwloc_topology* topology, const DriverGpus& drivers, Layout& layout) {
  BusGpus found = gpus_on_bus(topology);
  if (found.devices.empty()) return;
  if (drivers.vendor == "amd") {
    add_drivers_gpus(topology, drivers, layout);
    return;
  }
  std::ranges::stable_sort(found.devices, {}, recorded_number);
  for (hwloc_obj* device : found.devices) {
    Layout::Gpu& gpu = layout.gpus.emplace_back(Layout::Gpu{cpus_near(topology, device)});
    if (drivers.vendor != found.vendor) continue;
    const auto& pci = device->attr->pcidev;
    const auto listed = std::ranges::find(drivers.gpus, PciAddress{pci.domain, pci.bus, pci.dev},
                                          &DriverGpus::Gpu::address);
    // Older container runtimes also take the other GPUs out of the driver's list.
    gpu.hidden = listed == drivers.gpus.end() || listed->hidden;
    if (listed != drivers.gpus.end()) gpu.uuid = listed->uuid;
    layout.gpus_differ |=
        found.vendor == "nvidia" && pci.device_id != found.devices[0]->attr->pcidev.device_id;
  }
}

}  // namespace

Layout read_layout(hwloc_topology* topology, const DriverGpus& drivers) {
  Layout layout{.cores = cores_of(topology),
                .caches = sets_of(topology, HWLOC_OBJ_L3CACHE),
                .packages = sets_of(topology, HWLOC_OBJ_PACKAGE),
                .nics = find_nics(topology),
                .allowed = set_of(ids_of(hwloc_topology_get_allowed_cpuset(topology))),
                .bound = set_of(bound_threads(topology)),
                .is_described = hwloc_topology_is_thissystem(topology) == 0};
  layout.domains = find_domains(topology, layout.packages);
  find_gpus(topology, drivers, layout);
  return layout;
}

}  // namespace roster
