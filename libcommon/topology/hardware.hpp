// A machine as hwloc describes it. Each part is looked at once, when it is first wanted.
#pragma once

#include "text/values.hpp"
#include "topology/cpus.hpp"

namespace roster {

class Hardware {
 public:
  // This machine, as far as this process may use it.
  Hardware() = default;
  // All of the machine in hwloc's XML; `label` names that in an Error.
  Hardware(std::string xml, std::string label) : xml_(std::move(xml)), label_(std::move(label)) {}

  const Cpus& cpus();
  // NVIDIA, AMD and Intel accelerators.
  std::int64_t gpu_count();

 private:
  Text xml_;
  std::string label_;
  std::optional<Cpus> cpus_;
  Count gpu_count_;
};

}  // namespace roster
