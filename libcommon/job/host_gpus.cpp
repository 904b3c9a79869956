#include "job/host_gpus.hpp"

namespace roster {
namespace {

// Unless it is told COMPOSITE, Intel's runtime makes a device of each tile.
HostGpus number_devices(World& world, const DriverGpus& listed) {
  const char* hierarchy = listed.tiles > 1 ? world.variable(tiles_variable) : nullptr;
  const bool keeps_cards =
      hierarchy != nullptr && equal_ignoring_case(trim(hierarchy), "COMPOSITE");
  HostGpus host{.vendor = listed.vendor, .devices_per_card = keeps_cards ? 1 : listed.tiles};
  for (std::int64_t card = 0; card < std::min(std::ssize(listed.gpus), most_gpus); ++card) {
    const DriverGpus::Gpu& gpu = listed.gpus[card];
    host.hides_some |= gpu.hidden && !gpu.is_display;
    for (std::int64_t tile = 0; tile < host.devices_per_card && !gpu.hidden; ++tile)
      host.devices.push_back(
          {cat(card * host.devices_per_card + tile), cat(card), gpu.uuid, gpu.is_display});
  }
  return host;
}

}  // namespace

std::int64_t HostGpus::cards() const {
  return std::ranges::count(devices, false, &Device::is_display) / devices_per_card;
}

// A runtime takes the start of a UUID too. No file tells of MIG instances.
Text HostGpus::id_of(const std::string& entry) const {
  const std::size_t mark = std::min(entry.find_first_of(".:"), entry.size());
  if (const Count number = to_integer(entry.substr(0, mark)))
    return *number < std::ssize(devices) ? devices[*number].id + entry.substr(mark) : Text();
  const bool may_be = std::ranges::any_of(devices, [&](const Device& device) {
    return entry.starts_with("MIG-") || device.uuid.empty() ||
           lowered(device.uuid).starts_with(lowered(entry));
  });
  return may_be ? entry : Text();
}

HostGpus gpus_by_drivers(World& world, Uuids uuids) {
  HostGpus host = number_devices(world, world.drivers(uuids));
  host.is_checked = host.vendor.has_value();
  return host;
}

HostGpus host_gpus(World& world) {
  if (HostGpus host = gpus_by_drivers(world); host.is_checked || !world.may_have_gpus())
    return host;
  const Machine machine = world.machine();
  return number_devices(
      world, {machine.gpu_vendor, std::vector<DriverGpus::Gpu>(std::min(machine.gpus, most_gpus)),
              machine.gpu_tiles});
}

}  // namespace roster
