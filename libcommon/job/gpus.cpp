#include "job/gpus.hpp"

#include <span>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr std::int64_t most_devices = 4096;

// As CUDA does, stops at the first entry that names no device, such as -1 or NoDevFiles.
std::vector<std::string> visible_devices(std::string_view list) {
  std::vector<std::string> devices;
  for (const std::string_view id : split(list, ",")) {
    if (!all_digits(id) && !id.starts_with("GPU-") && !id.starts_with("MIG-")) break;
    devices.emplace_back(id);
  }
  return devices;
}

Gpus share_devices(const char* variable, const std::vector<std::string>& devices,
                   const Share& share) {
  const std::int64_t count = std::ssize(devices);
  if (share.whole()) return {count};
  return {share.of(count),
          {{variable, join(std::span(devices).subspan(share.start(count), share.of(count)), ",")}}};
}

}  // namespace

Gpus find_gpus(const Allocation& allocation,
               const std::function<const char*(const char*)>& variable,
               const std::function<std::int64_t()>& count_on_machine) {
  bool hidden = false;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const char* list = variable(name);
    if (list == nullptr) continue;
    const auto devices = visible_devices(list);
    if (!devices.empty()) return share_devices(name, devices, allocation.share);
    hidden = true;  // but a site may blank one vendor's variable on the other's nodes
  }
  if (hidden) return {0};

  const Count granted =
      allocation.node_rank ? allocation.nodes.gpus[*allocation.node_rank] : std::nullopt;
  const std::int64_t on_node =
      granted ? allocation.gpus_before_share.value_or(*granted) : count_on_machine();
  // hwloc cannot prove that a machine has none.
  if (on_node == 0) return {granted};
  if (allocation.share.whole() || on_node > most_devices) return {allocation.share.of(on_node)};
  std::vector<std::string> devices(on_node);
  for (std::int64_t id = 0; id < on_node; ++id) devices[id] = cat(id);
  return share_devices("CUDA_VISIBLE_DEVICES", devices, allocation.share);
}

}  // namespace roster
