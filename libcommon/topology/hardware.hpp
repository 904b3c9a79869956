// A machine as hwloc describes it. Each part is looked at once, when it is first wanted.
#pragma once

#include "text/values.hpp"
#include "topology/drivers.hpp"
#include "topology/layout.hpp"

namespace roster {

// All of it, whatever this process may use.
struct Machine {
  std::int64_t cores = 0;
  std::int64_t threads = 0;
  std::int64_t gpus = 0;
  Text gpu_vendor;             // "nvidia", "amd" or "intel"
  std::int64_t gpu_tiles = 1;  // of each
};

// In bytes.
struct Memory {
  Count installed;
  Count cgroup;
};

class Hardware {
 public:
  // This machine, as far as this process may use it.
  Hardware() = default;
  // All of the machine in hwloc's XML; `label` names that in an Error.
  Hardware(std::string xml, std::string label) : xml_(std::move(xml)), label_(std::move(label)) {}

  const Cpus& cpus();
  const Machine& machine();
  const Layout& layout();
  // These cost a few calls, however large the machine is.
  CpuLimits cpu_limits();
  bool may_have_gpus();
  const DriverGpus& drivers(Uuids uuids);
  Memory memory() const;

 private:
  bool is_described() const;

  Text xml_;
  std::string label_;
  std::optional<Cpus> cpus_;
  std::optional<Machine> machine_;
  std::optional<Layout> layout_;
  std::optional<DriverGpus> drivers_;
  Uuids uuids_read_ = Uuids::if_free;
  std::optional<bool> may_have_gpus_;
};

// Binds all of this process's threads to `cpus`, which ascend. An Error unless it gets just those.
void set_affinity(const Ids& cpus, bool may_widen);

}  // namespace roster
