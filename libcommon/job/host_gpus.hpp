// This host's GPUs as a runtime finds them, before any visible-devices variable chooses among them.
#pragma once

#include "inherit/environment.hpp"

namespace roster {

inline constexpr std::int64_t most_gpus = 4096;
inline constexpr const char* tiles_variable = "ZE_FLAT_DEVICE_HIERARCHY";

struct HostGpus {
  struct Device {
    std::string id;    // its number where none is hidden
    std::string card;  // the number that a scheduler gives to all the tiles of its card
    std::string uuid;
    bool is_display = false;
  };

  Text vendor;
  std::vector<Device> devices;  // those that can be opened; the runtime numbers them from 0
  std::int64_t devices_per_card = 1;
  bool is_checked = false;  // against the device files, and not only seen on the bus
  bool hides_some = false;

  std::int64_t cards() const;
  // What the machine calls the device that an entry of a list names. Nothing if it names none.
  Text id_of(const std::string& entry) const;
};

// Not checked, and empty, where no driver lists a GPU.
HostGpus gpus_by_drivers(World& world, Uuids uuids = Uuids::if_free);
// Those, or else the ones on the bus.
HostGpus host_gpus(World& world);

}  // namespace roster
