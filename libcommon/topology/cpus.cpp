#include "topology/cpus.hpp"

#include <algorithm>

#include "text/error.hpp"

namespace roster {

std::int64_t Cpus::allowed_count(bool physical) const {
  std::int64_t count = 0;
  for (const Ids& core : cores) count += physical ? 1 : std::ssize(core);
  return count;
}

std::int64_t Cpus::bound_count(bool physical) const {
  return physical ? std::ssize(bound_cores()) : std::ssize(bound);
}

std::int64_t CpuLimits::usable() const {
  return std::max<std::int64_t>(std::min(bound, quota.value_or(INT64_MAX)), 1);
}

std::vector<Ids> Cpus::bound_cores() const {
  std::vector<Ids> found;
  for (Ids core : cores) {
    std::erase_if(core,
                  [&](auto id) { return !std::binary_search(bound.begin(), bound.end(), id); });
    if (!core.empty()) found.push_back(std::move(core));
  }
  return found;
}

Ids Cpus::cores_of(const Ids& threads) const {
  Ids found;
  for (const std::uint32_t id : threads) {
    const auto core = std::find_if(cores.begin(), cores.end(), [&](const Ids& held) {
      return std::find(held.begin(), held.end(), id) != held.end();
    });
    if (core == cores.end()) fail("CPU ", id, " is not one of this machine's");
    found.push_back(core - cores.begin());
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace roster
