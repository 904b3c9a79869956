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

NodeGpus::NodeGpus(Job& job)
    : job_(job),
      allocation_(job.allocation()),
      told_here_(job.number(ROSTER_FACT_GPUS_HERE)),
      told_(job.scheduler().reading.gpus) {}

Count NodeGpus::granted(std::size_t node) const {
  return told_here_ && allocation_.is_readers_node(node) ? told_here_
                                                         : told_[allocation_.in_reading(node)];
}

Count NodeGpus::operator[](std::size_t node) const {
  if (node == allocation_.here()) return find_gpus(job_).count;
  const Count all = granted(node);
  return all ? Count(allocation_.share(node).of(*all)) : all;
}

Gpus find_gpus(Job& job) {
  const Allocation& allocation = job.allocation();
  const Share share = allocation.share_here();
  bool hidden = false;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const char* list = job.environment()[name];
    if (list == nullptr) continue;
    const auto devices = visible_devices(list);
    if (!devices.empty()) return share_devices(name, devices, share);
    hidden = true;  // but a site may blank one vendor's variable on the other's nodes
  }
  if (hidden) return {0};

  const Count granted = allocation.here() ? NodeGpus(job).granted(*allocation.here()) : Count();
  const std::int64_t on_node = granted ? *granted : job.world().gpu_count();
  // hwloc cannot prove that a machine has none.
  if (on_node == 0) return {granted};
  if (share.whole() || on_node > most_devices) return {share.of(on_node)};
  std::vector<std::string> devices(on_node);
  for (std::int64_t id = 0; id < on_node; ++id) devices[id] = cat(id);
  return share_devices("CUDA_VISIBLE_DEVICES", devices, share);
}

}  // namespace roster
