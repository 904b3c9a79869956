#include "seats/near.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace roster {
namespace {

constexpr int farthest = 3;

// Cores of one domain that every group finds equally near.
struct Zone {
  std::vector<int> distances;  // from each group
  std::vector<std::size_t> cores;
  std::vector<std::int64_t> taken;  // by each group
  std::int64_t free = 0;

  std::int64_t claims() const { return std::ranges::count(distances, 0); }
};

class Division {
 public:
  Division(const Layout& layout, const Cores& cores, const std::vector<Group>& groups)
      : groups_(groups), held_(groups.size()), reach_(groups.size()) {
    std::map<std::pair<std::size_t, std::vector<int>>, std::size_t> zone_of;
    for (std::size_t core = 0; core < cores.size(); ++core) {
      std::vector<int> distances;
      distances.reserve(groups.size());
      for (const Group& group : groups)
        distances.push_back(distance(layout, cores[core], group.near));
      const auto [place, is_new] =
          zone_of.try_emplace({cores[core].domain, distances}, zones_.size());
      if (is_new) zones_.push_back({distances, {}, std::vector<std::int64_t>(groups.size())});
      zones_[place->second].cores.push_back(core);
      ++zones_[place->second].free;
    }
  }

  // Every group has its near cores before any reaches further; that with the fewest goes first.
  void meet_needs(std::int64_t cores_per_task) {
    std::vector<std::size_t> order(groups_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](auto group) { return groups_[group].near.count(); });
    for (int reach = 0; reach <= farthest; ++reach) {
      for (const std::size_t group : order) {
        const std::int64_t need = groups_[group].tasks * cores_per_task;
        if (held_[group] < need) reach_[group] = reach;
        while (held_[group] < need && take(group, need - held_[group])) {
        }
      }
    }
  }

  // One at a time, to the group whose tasks have the least.
  void share_the_rest(bool only_near) {
    std::vector<std::size_t> open;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (!only_near || reach_[group] == 0) open.push_back(group);
    }
    while (!open.empty()) {
      const auto poorest = std::ranges::min_element(open, [&](std::size_t a, std::size_t b) {
        return held_[a] * groups_[b].tasks < held_[b] * groups_[a].tasks;
      });
      if (!take(*poorest, 1)) open.erase(poorest);
    }
  }

  std::vector<Cores> hand_out(const Cores& cores) const {
    std::vector<std::size_t> owners(cores.size(), groups_.size());
    for (const Zone& zone : zones_) {
      auto next = zone.cores.begin();
      for (std::size_t group = 0; group < groups_.size(); ++group) {
        for (std::int64_t k = 0; k < zone.taken[group]; ++k) owners[*next++] = group;
      }
    }
    std::vector<Cores> shares(groups_.size());
    for (std::size_t core = 0; core < cores.size(); ++core) {
      if (owners[core] < shares.size()) shares[owners[core]].push_back(cores[core]);
    }
    return shares;
  }

 private:
  // From the nearest zone that the fewest others want. False if none in its reach has a core left.
  bool take(std::size_t group, std::int64_t most) {
    Zone* best = nullptr;
    const auto rank = [&](const Zone& zone) {
      return std::pair(zone.distances[group], zone.claims());
    };
    for (Zone& zone : zones_) {
      if (zone.free == 0 || zone.distances[group] > reach_[group]) continue;
      if (best == nullptr || rank(zone) < rank(*best)) best = &zone;
    }
    if (best == nullptr) return false;
    const std::int64_t count = std::min(most, best->free);
    best->free -= count;
    best->taken[group] += count;
    held_[group] += count;
    return true;
  }

  const std::vector<Group>& groups_;
  std::vector<Zone> zones_;
  std::vector<std::int64_t> held_;
  std::vector<int> reach_;  // the distance that a group had to go for its need
};

}  // namespace

int distance(const Layout& layout, const Core& core, const CpuSet& cpus) {
  if (cpus[core.threads.front()]) return 0;
  if (core.domain < layout.domains.size() && meet(layout.domains[core.domain].cpus, cpus)) return 1;
  if (core.package < layout.packages.size() && meet(layout.packages[core.package], cpus)) return 2;
  return farthest;
}

std::vector<Cores> divide_by_nearness(const Layout& layout, const Cores& cores,
                                      const std::vector<Group>& groups, Count cores_per_task) {
  Division division(layout, cores, groups);
  division.meet_needs(cores_per_task.value_or(1));
  // Tasks of a fixed size use the rest only to keep within caches, which is worth no distance.
  division.share_the_rest(cores_per_task.has_value());
  return division.hand_out(cores);
}

}  // namespace roster
