#include <algorithm>

#include "capi/guard.hpp"
#include "codec/codec.hpp"
#include "placement/in_job.hpp"
#include "text/limits.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_plan {
  struct Node {
    std::string name;
    std::int64_t slots;
    std::int64_t other_ranks;
    bool is_here;
  };
  std::vector<Context> contexts;
  std::vector<Node> nodes;
};

struct roster_map {
  Map map;
};

namespace {

Map place_on_own_nodes(const roster_plan& plan, Warnings& warnings) {
  NodeTable nodes;
  Pool pool{.nodes = [&]() -> const NodeTable& { return nodes; }, .is_job = true};
  for (const roster_plan::Node& node : plan.nodes) {
    const std::uint32_t index = nodes.add(node.name, node.slots);
    pool.taken.set(index, pool.taken[index].value_or(0) + node.other_ranks);
    if (node.is_here) pool.here = index;
  }
  return place(plan.contexts, pool, [] { return discover_cpus().bound_cores(); }, warnings);
}

roster_rank to_c(const Map& map, const Rank& rank) {
  return {rank.rank,       rank.node,
          rank.local_rank, rank.among_jobs,
          rank.context,    rank.binding == unbound ? nullptr : map.cpu_lists[rank.binding].c_str()};
}

template <typename Value>
std::span<const Value> one_for_each_node(const roster_map* map, const Value* values,
                                         std::int64_t count) {
  require(map, values);
  if (count != map->map.slots.size())
    fail<UsageError>("got ", count, " values for ", map->map.slots.size(), " nodes");
  return {values, static_cast<std::size_t>(count)};
}

Sequence bounded(std::span<const std::int64_t> values, std::int64_t least, std::int64_t most) {
  for (const std::int64_t value : values) {
    if (value < least || value > most)
      fail<UsageError>(value, " is not between ", least, " and ", most);
  }
  return Sequence(values);
}

}  // namespace

roster_status roster_plan_create(roster_plan** plan) {
  return guarded([&] {
    require(plan);
    *plan = new roster_plan;
  });
}

void roster_plan_destroy(roster_plan* plan) { delete plan; }

roster_status roster_plan_add_context(roster_plan* plan, const char* label) {
  return guarded([&] {
    require(plan);
    plan->contexts.push_back({.label = label != nullptr ? label : ""});
  });
}

roster_status roster_plan_set(roster_plan* plan, const char* option, const char* value) {
  return guarded([&] {
    require(plan, option, value);
    if (plan->contexts.empty()) fail<UsageError>("add a context before setting its options");
    plan->contexts.back().set(option, value);
  });
}

roster_status roster_plan_add_node(roster_plan* plan, const char* name, int64_t slots,
                                   int64_t other_ranks, unsigned flags) {
  return guarded([&] {
    require(plan, name);
    check_index(other_ranks, max_ranks, "count of other ranks");
    plan->nodes.push_back({name, slots, other_ranks, (flags & ROSTER_NODE_IS_HERE) != 0});
  });
}

roster_status roster_map_place(roster_job* job, const roster_plan* plan, roster_map** map) {
  return guarded([&] {
    require(plan, map);
    if (plan->nodes.empty()) require(job);
    Warnings unread;
    Map placed = plan->nodes.empty()
                     ? place_in_job(plan->contexts, job->job)
                     : place_on_own_nodes(*plan, job != nullptr ? job->job.warnings() : unread);
    if (job != nullptr) job->job.enforce_strict();
    *map = new roster_map{std::move(placed)};
  });
}

void roster_map_destroy(roster_map* map) { delete map; }

int64_t roster_map_number(const roster_map* map, roster_map_number_key key) {
  if (map == nullptr) return ROSTER_UNKNOWN;
  switch (key) {
    case ROSTER_MAP_RANKS: return map->map.size();
    case ROSTER_MAP_NODES: return map->map.slots.size();
    case ROSTER_MAP_CONTEXTS: return std::ssize(map->map.labels);
    case ROSTER_MAP_HEAD: return Count(map->map.head).value_or(ROSTER_UNKNOWN);
  }
  return ROSTER_UNKNOWN;
}

const char* roster_map_label(const roster_map* map, int64_t context) {
  const bool exists = map != nullptr && context >= 0 && context < std::ssize(map->map.labels);
  return exists ? map->map.labels[context].c_str() : nullptr;
}

roster_status roster_map_get_node(const roster_map* map, int64_t index, roster_map_node* node) {
  return guarded([&] {
    require(map, node);
    const Map& from = map->map;
    check_index(index, from.slots.size(), "node");
    copy_name(from.names->at(index), node->name);
    node->slots = from.slots[index];
    node->daemon = from.daemons[index];
    const std::int64_t architecture = from.architecture_ids[index];
    node->architecture =
        architecture == no_architecture ? nullptr : from.architectures[architecture].c_str();
  });
}

roster_status roster_map_find_node(const roster_map* map, const char* name, int64_t* index) {
  return guarded([&] {
    require(map, name, index);
    *index = Count(map->map.find_node(name)).value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_map_get_rank(const roster_map* map, int64_t rank, roster_rank* result) {
  return guarded([&] {
    require(map, result);
    check_index(rank, map->map.size(), "rank");
    *result = to_c(map->map, map->map.rank(rank));
  });
}

roster_status roster_map_ranks_on(const roster_map* map, int64_t node, roster_rank* ranks,
                                  int64_t capacity, int64_t* count) {
  return guarded([&] {
    require(map, count);
    if (capacity > 0) require(ranks);
    check_index(node, map->map.slots.size(), "node");
    *count = 0;
    map->map.for_each_rank_on(node, [&](const Rank& rank) {
      if (*count < capacity) ranks[*count] = to_c(map->map, rank);
      ++*count;
    });
  });
}

roster_status roster_map_set_head(roster_map* map, const char* name) {
  return guarded([&] {
    require(map, name);
    map->map.set_head(name);
  });
}

roster_status roster_map_set_daemons(roster_map* map, const int64_t* ids, int64_t count) {
  return guarded([&] {
    map->map.daemons = bounded(one_for_each_node(map, ids, count), no_daemon, max_daemon);
  });
}

roster_status roster_map_set_architectures(roster_map* map, const char* const* names,
                                           int64_t count) {
  return guarded([&] {
    std::vector<Text> texts;
    for (const char* name : one_for_each_node(map, names, count))
      texts.push_back(name != nullptr ? Text(name) : Text());
    map->map.set_architectures(texts);
  });
}

roster_status roster_map_set_other_ranks(roster_map* map, const int64_t* ranks, int64_t count) {
  return guarded(
      [&] { map->map.other_ranks = bounded(one_for_each_node(map, ranks, count), 0, max_ranks); });
}

roster_status roster_map_encode(const roster_map* map, void** bytes, size_t* size) {
  return guarded([&] {
    require(map, bytes, size);
    const std::string packed = encode(map->map);
    *bytes = duplicate(packed);
    *size = packed.size();
  });
}

roster_status roster_map_decode(const void* bytes, size_t size, roster_map** map) {
  return guarded([&] {
    require(bytes, map);
    *map = new roster_map{decode({static_cast<const char*>(bytes), size})};
  });
}
