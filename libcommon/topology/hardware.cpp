#include "topology/hardware.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "text/error.hpp"
#include "topology/cgroup.hpp"
#include "topology/hwloc.hpp"

namespace roster {
namespace {

bool has_any(std::initializer_list<const char*> paths) {
  return std::any_of(paths.begin(), paths.end(), [root = system_root()](const char* path) {
    return access((root + path).c_str(), F_OK) == 0;
  });
}

Machine machine_in(hwloc_topology* topology) {
  const BusGpus gpus = gpus_on_bus(topology);
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  return {.cores = hwloc_get_nbobjs_by_depth(topology, depth),
          .threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
          .gpus = std::ssize(gpus.devices),
          .gpu_vendor = gpus.vendor,
          .gpu_tiles = gpus.vendor == "intel"
                           ? tiles_of_intel_card(gpus.devices.front()->attr->pcidev.device_id)
                           : 1};
}

}  // namespace

const Cpus& Hardware::cpus() {
  if (cpus_) return *cpus_;
  const Topology topology = load_topology(xml_, label_, {});
  return cpus_.emplace(Cpus{cores_of(topology.get()), bound_threads(topology.get()),
                            xml_ ? std::nullopt : cgroup_quota()});
}

// By a file or a text, which hwloc reads in the place of the system.
bool Hardware::is_described() const {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): as hwloc does
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  return xml_ || is_set("HWLOC_XMLFILE") || is_set("HWLOC_SYNTHETIC");
}

CpuLimits Hardware::cpu_limits() {
  if (cpus_ || is_described()) return cpus().limits();
  // The kernel keeps an affinity within the allowed CPUs, so a bare row of threads is enough.
  return {std::ssize(bound_threads(row_of_threads().get())), cgroup_quota()};
}

// A GPU is of no use without its driver. A sandbox may show that only in /dev.
bool Hardware::may_have_gpus() {
  if (!may_have_gpus_) {
    may_have_gpus_ = is_described() || !drivers(Uuids::if_free).gpus.empty() ||
                     has_any({"/dev/nvidiactl", "/dev/kfd"});
  }
  return *may_have_gpus_;
}

const DriverGpus& Hardware::drivers(Uuids uuids) {
  if (!drivers_ || (uuids > uuids_read_ && drivers_->vendor == "nvidia")) {
    drivers_ = xml_ ? DriverGpus() : read_drivers(uuids);
    uuids_read_ = uuids;
  }
  return *drivers_;
}

const Machine& Hardware::machine() {
  if (machine_) return *machine_;
  return machine_.emplace(
      machine_in(load_topology(xml_, label_, {.other_jobs_cpus = true, .bus = true}).get()));
}

const Layout& Hardware::layout() {
  if (layout_) return *layout_;
  const bool bus = may_have_gpus() || has_any({"/sys/class/infiniband", "/sys/class/cxi"});
  const Topology topology =
      load_topology(xml_, label_, {.other_jobs_cpus = true, .bus = bus, .nearness = true});
  if (bus && !machine_) machine_ = machine_in(topology.get());
  return layout_.emplace(read_layout(topology.get(), drivers(Uuids::wanted)));
}

Memory Hardware::memory() const {
  if (!xml_) return {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_memory()};
  const Topology topology = load_topology(xml_, label_, {.other_jobs_cpus = true});
  const auto bytes = static_cast<std::int64_t>(hwloc_get_root_obj(topology.get())->total_memory);
  return {bytes > 0 ? Count(bytes) : std::nullopt};
}

void set_affinity(const Ids& cpus, bool may_widen) {
  const Topology topology = row_of_threads();
  const auto refuse = [&](const auto&... reason) {
    fail("cannot bind this process to the CPUs ", printable(format_ids(cpus)), ": ", reason...);
  };
  const Ids before = bound_threads(topology.get());
  if (!may_widen && !std::ranges::includes(before, cpus))
    refuse("they were planned for another machine, and here it has ", format_ids(before));
  const Bitmap wanted = new_bitmap();
  const Bitmap got = new_bitmap();
  for (const std::uint32_t cpu : cpus) {
    if (hwloc_bitmap_set(wanted.get(), cpu) != 0) throw std::bad_alloc();
  }
  if (hwloc_set_cpubind(topology.get(), wanted.get(), HWLOC_CPUBIND_PROCESS) != 0)
    refuse(std::generic_category().message(errno));
  // The kernel silently leaves out the CPUs that a cgroup forbids.
  hwloc_get_cpubind(topology.get(), got.get(), HWLOC_CPUBIND_THREAD);
  if (ids_of(got.get()) != cpus) refuse("the system gave it ", format_ids(ids_of(got.get())));
}

}  // namespace roster
