#include "topology/drivers.hpp"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "text/lines.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

using Gpu = DriverGpus::Gpu;

// Sorted, and empty if the directory cannot be read.
List names_in(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir((system_root() + directory).c_str()),
                                                    closedir);
  List names;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

// Lines of a key, `separator` and a value. Empty if the file cannot be read.
TextMap read_fields(const std::string& path, char separator) {
  TextMap fields;
  try {
    const std::string text = read_text(*open_file(system_root() + path), path);
    for (const std::string_view line : split(text, "\n"))
      fields.emplace(cut(line, separator).first, trim(cut(line, separator).second));
  } catch (const Error&) {
    return {};
  }
  return fields;
}

// 0 or an errno value. The kernel applies a device cgroup to this call too.
int try_access(const std::string& path, int mode = R_OK | W_OK) {
  return access((system_root() + path).c_str(), mode) == 0 ? 0 : errno;
}

unsigned hexadecimal(std::string_view digits) {
  unsigned value = 0;
  std::from_chars(digits.begin(), digits.end(), value, 16);
  return value;
}

// Such as "0000:3b:00.0".
std::optional<PciAddress> parse_address(std::string_view name) {
  const auto parts = split(name, ":.");
  if (parts.size() != 4) return std::nullopt;
  return PciAddress{hexadecimal(parts[0]), hexadecimal(parts[1]), hexadecimal(parts[2])};
}

// A container's /proc shows all of the host's GPUs, but its /dev only its own. The number of a
// device file need not follow the bus, which matters only where some of them cannot be opened.
DriverGpus of_nvidia(Uuids uuids) {
  const std::string directory = "/proc/driver/nvidia/gpus/";
  const List cards = names_in(directory);
  if (cards.empty()) return {};
  const int control = try_access("/dev/nvidiactl");
  // On a host with no display, the runtime has this helper make the files when they are first used.
  const bool come_later = control == ENOENT && try_access("/usr/bin/nvidia-modprobe", X_OK) == 0;
  std::map<std::int64_t, bool> opens;
  const auto can_open = [&](std::int64_t minor) {
    if (come_later || (control != 0 && control != ENOENT)) return come_later;
    if (!opens.contains(minor)) opens[minor] = try_access(cat("/dev/nvidia", minor)) == 0;
    return opens[minor];
  };
  bool all_open = true;
  for (std::int64_t minor = 0; minor < std::ssize(cards); ++minor) all_open &= can_open(minor);

  DriverGpus found{"nvidia"};
  for (const std::string& card : cards) {
    Gpu& gpu = found.gpus.emplace_back(Gpu{parse_address(card)});
    if (all_open && uuids == Uuids::if_free) continue;
    TextMap fields = read_fields(cat(directory, card, "/information"), ':');
    // It prints question marks for a GPU that nothing has used yet.
    if (fields["GPU UUID"].find('?') == std::string::npos) gpu.uuid = fields["GPU UUID"];
    const Count minor = to_integer(fields["Device Minor"]);
    gpu.hidden = !all_open && !can_open(minor.value_or(std::ssize(found.gpus) - 1));
  }
  return found;
}

// The display inside a Ryzen or EPYC 4000 is function 0 of a device whose function 2 is the chip's
// own security processor.
bool is_built_into_cpu(const PciAddress& address) {
  std::string path = "/sys/bus/pci/devices/";
  append_number(path, address.domain, 4, 16);
  append_number(path += ':', address.bus, 2, 16);
  append_number(path += ':', address.device, 2, 16);
  return read_fields(path + ".2/vendor", ' ').contains("0x1022");
}

// ROCm numbers the kernel's nodes that are GPUs, and each partition of a card is one. A node that
// a cgroup forbids cannot be read.
DriverGpus of_amd() {
  const std::string directory = "/sys/class/kfd/kfd/topology/nodes/";
  const std::size_t nodes = names_in(directory).size();
  const bool has_driver = nodes > 0 && try_access("/dev/kfd") == 0;
  DriverGpus found{"amd"};
  List models;
  for (std::size_t node = 0; node < nodes; ++node) {
    TextMap fields = read_fields(cat(directory, node, "/properties"), ' ');
    if (fields["simd_count"] == "0") continue;
    models.push_back(fields["device_id"]);
    Gpu& gpu = found.gpus.emplace_back();
    const Count location = to_integer(fields["location_id"]);
    const Count render = to_integer(fields["drm_render_minor"]);
    gpu.hidden = !has_driver || !location ||
                 (render > 0 && try_access(cat("/dev/dri/renderD", *render)) != 0);
    if (!location) continue;
    gpu.address = {static_cast<unsigned>(to_integer(fields["domain"]).value_or(0)),
                   static_cast<unsigned>(*location >> 8 & 0xff),
                   static_cast<unsigned>(*location >> 3 & 0x1f)};
    if (const auto id = std::strtoull(fields["unique_id"].c_str(), nullptr, 10); id != 0)
      append_number(gpu.uuid = "GPU-", id, 16, 16);
  }
  // A machine has no two such displays.
  for (std::size_t i = 0; i < models.size(); ++i) {
    Gpu& gpu = found.gpus[i];
    gpu.is_display = gpu.address && std::ranges::count(models, models[i]) == 1 &&
                     is_built_into_cpu(*gpu.address);
  }
  return found;
}

// Graphics that is built into the CPU stays on bus 0.
DriverGpus of_intel(const char* driver) {
  const std::string directory = cat("/sys/bus/pci/drivers/", driver, '/');
  DriverGpus found{"intel"};
  for (const std::string& card : names_in(directory)) {
    const auto address = parse_address(card);
    if (!address || address->bus == 0) continue;
    TextMap fields = read_fields(cat(directory, card, "/uevent"), '=');
    if (hexadecimal(fields["PCI_CLASS"]) >> 8 != 0x0380) continue;
    found.tiles = tiles_of_intel_card(hexadecimal(cut(fields["PCI_ID"], ':').second));
    const List files = names_in(cat(directory, card, "/drm"));
    const bool opens = std::ranges::any_of(files, [](const std::string& file) {
      return file.starts_with("renderD") && try_access("/dev/dri/" + file) == 0;
    });
    found.gpus.push_back({.address = address, .hidden = !opens});
  }
  return found;
}

}  // namespace

DriverGpus read_drivers(Uuids uuids) {
  std::array all{of_nvidia(uuids), of_amd(), of_intel("i915"), of_intel("xe")};
  const auto count = [](const DriverGpus& each) {
    return std::ranges::count(each.gpus, false, &Gpu::is_display);
  };
  DriverGpus& most = *std::ranges::max_element(all, {}, count);
  return count(most) > 0 ? std::move(most) : DriverGpus();
}

std::int64_t tiles_of_intel_card(unsigned model) {
  // The Data Center GPU Max 1350, 1450 and 1550.
  constexpr std::array with_two{0x0b69U, 0x0bd0U, 0x0bd5U, 0x0bd6U, 0x0bd7U};
  return std::ranges::count(with_two, model) + 1;
}

std::string system_root() {
  const char* root = std::getenv("HWLOC_FSROOT");  // NOLINT(concurrency-mt-unsafe): as hwloc does
  return root != nullptr ? root : "";
}

}  // namespace roster
