// A Layout from hwloc's tree, and from what the GPUs' drivers say in /sys and /proc.
#include <unistd.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "text/lines.hpp"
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

// InfiniBand, Omni-Path and EFA are OpenFabrics devices. Slingshot shows only an interface.
std::vector<Layout::Nic> find_nics(hwloc_topology* topology) {
  std::multimap<std::tuple<unsigned, unsigned, unsigned, unsigned>, Layout::Nic> by_address;
  for (hwloc_obj* device : objects_at(topology, HWLOC_TYPE_DEPTH_OS_DEVICE)) {
    if (device->name == nullptr || device->parent->type != HWLOC_OBJ_PCI_DEVICE) continue;
    const auto& pci = device->parent->attr->pcidev;
    if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS ||
        pci.vendor_id == slingshot_vendor)
      by_address.insert(
          {{pci.domain, pci.bus, pci.dev, pci.func}, {device->name, cpus_near(topology, device)}});
  }
  std::vector<Layout::Nic> nics;
  nics.reserve(by_address.size());
  for (const auto& [address, nic] : by_address) nics.push_back(nic);
  return nics;
}

using Fields = std::map<std::string, std::string>;

// Lines of a key, `separator` and a value. Empty if the file cannot be read.
Fields read_fields(const std::string& path, char separator) {
  Fields fields;
  try {
    const std::string text = read_text(*open_file(path), path);
    for (const std::string_view line : split(text, "\n"))
      fields.emplace(cut(line, separator).first, trim(cut(line, separator).second));
  } catch (const FileError&) {
    return {};
  }
  return fields;
}

// ROCm numbers the kernel's nodes that are GPUs. One that a cgroup forbids cannot be read.
std::vector<Layout::Gpu> amd_gpus_by_kernel(hwloc_topology* topology) {
  std::vector<Layout::Gpu> gpus;
  for (int node = 0;; ++node) {
    const std::string folder = cat(system_root(), "/sys/class/kfd/kfd/topology/nodes/", node);
    if (access(folder.c_str(), F_OK) != 0) return gpus;
    Fields fields = read_fields(folder + "/properties", ' ');
    if (fields["simd_count"] == "0") continue;
    Layout::Gpu& gpu = gpus.emplace_back();
    const Count location = to_integer(fields["location_id"]);
    gpu.hidden = !location;
    if (!location) continue;
    // The partitions of one card differ in the function, which the bus does not show.
    if (hwloc_obj* device =
            hwloc_get_pcidev_by_busid(topology, to_integer(fields["domain"]).value_or(0),
                                      *location >> 8 & 0xff, *location >> 3 & 0x1f, 0))
      gpu.near = cpus_near(topology, device);
    if (const auto id = std::strtoull(fields["unique_id"].c_str(), nullptr, 10); id != 0)
      append_number(gpu.uuid = "GPU-", id, 16, 16);
  }
}

void ask_nvidias_driver(const hwloc_obj& device, Layout::Gpu& gpu) {
  const auto& pci = device.attr->pcidev;
  std::string path = system_root() + "/proc/driver/nvidia/gpus/";
  append_number(path, pci.domain, 4, 16);
  append_number(path += ':', pci.bus, 2, 16);
  append_number(path += ':', pci.dev, 2, 16);
  Fields fields = read_fields(cat(path, '.', int{pci.func}, "/information"), ':');
  gpu.uuid = fields["GPU UUID"];
  if (const Count minor = to_integer(fields["Device Minor"]))
    gpu.hidden = access(cat(system_root(), "/dev/nvidia", *minor).c_str(), R_OK) != 0;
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

void find_gpus(hwloc_topology* topology, bool ask_drivers, Layout& layout) {
  BusGpus found = gpus_on_bus(topology);
  if (found.vendor == "amd" && ask_drivers) layout.gpus = amd_gpus_by_kernel(topology);
  if (!layout.gpus.empty()) return;
  std::ranges::stable_sort(found.devices, {}, recorded_number);
  for (hwloc_obj* device : found.devices) {
    layout.gpus.push_back({cpus_near(topology, device)});
    if (found.vendor != "nvidia" || !ask_drivers) continue;
    ask_nvidias_driver(*device, layout.gpus.back());
    layout.gpus_differ |=
        device->attr->pcidev.device_id != found.devices[0]->attr->pcidev.device_id;
  }
}

}  // namespace

Layout read_layout(hwloc_topology* topology, bool ask_drivers) {
  Layout layout{.cores = cores_of(topology),
                .caches = sets_of(topology, HWLOC_OBJ_L3CACHE),
                .packages = sets_of(topology, HWLOC_OBJ_PACKAGE),
                .nics = find_nics(topology),
                .allowed = set_of(ids_of(hwloc_topology_get_allowed_cpuset(topology))),
                .bound = set_of(bound_threads(topology)),
                .is_described = hwloc_topology_is_thissystem(topology) == 0};
  layout.domains = find_domains(topology, layout.packages);
  find_gpus(topology, ask_drivers, layout);
  return layout;
}

}  // namespace roster
