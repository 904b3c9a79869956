// The GPUs that the kernel's drivers list, and which of them this process may open. No device is
// opened, and each costs two or three file calls.
#pragma once

#include <compare>

#include "text/values.hpp"

namespace roster {

struct PciAddress {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;

  auto operator<=>(const PciAddress&) const = default;
};

struct DriverGpus {
  struct Gpu {
    std::optional<PciAddress> address;
    std::string uuid;         // empty if it was not read, or the driver does not tell
    bool hidden = false;      // from this process, by a cgroup, a container or a file's mode
    bool is_display = false;  // built into the CPU: the runtime numbers it, but no job wants it
  };

  Text vendor;             // the one with the most GPUs
  std::vector<Gpu> gpus;   // as its runtime numbers them when none is hidden
  std::int64_t tiles = 1;  // of each card
};

// NVIDIA's driver wakes a sleeping GPU to tell its UUID.
enum class Uuids : std::uint8_t { if_free, wanted };

DriverGpus read_drivers(Uuids uuids);

// How many tiles an Intel card has, by its PCI device id.
std::int64_t tiles_of_intel_card(unsigned model);

// Where hwloc finds /sys, /proc and /dev: "" unless it is told otherwise.
std::string system_root();

}  // namespace roster
