// Reading and changing a map.
#include "capi/map.hpp"

#include <array>

#include "capi/guard.hpp"
#include "text/limits.hpp"
#include "text/suggest.hpp"

using namespace roster;
using namespace roster::capi;

namespace {

roster_rank to_c(const Map& map, const Rank& rank) {
  return {rank.rank,       rank.node,
          rank.local_rank, rank.among_jobs,
          rank.context,    rank.binding == unbound ? nullptr : map.cpu_lists[rank.binding].c_str()};
}

const char* architecture_of(const Map& map, std::int64_t node) {
  const std::int64_t id = map.architecture_ids[node];
  return id == no_architecture ? nullptr : map.architectures[id].c_str();
}

roster_rank rank_of(const roster_map* map, std::int64_t rank) {
  require(map);
  check_index(rank, map->map.size(), "rank");
  return to_c(map->map, map->map.rank(rank));
}

const Map& with_node(const roster_map* map, std::int64_t index) {
  require(map);
  check_index(index, map->map.slots.size(), "node");
  return map->map;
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
    require(node);
    const Map& from = with_node(map, index);
    copy_name(from.names->at(index), node->name);
    node->slots = from.slots[index];
    node->daemon = from.daemons[index];
    node->architecture = architecture_of(from, index);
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
    require(result);
    *result = rank_of(map, rank);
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

roster_status roster_map_rank_number(const roster_map* map, int64_t rank, const char* name,
                                     int64_t* number) {
  return guarded([&] {
    require(name, number);
    const roster_rank found = rank_of(map, rank);
    const std::array values{found.rank, found.node, found.local_rank, found.node_rank,
                            found.context};
    *number = values.at(
        choose("number of a rank", name, {"rank", "node", "local_rank", "node_rank", "context"}));
  });
}

roster_status roster_map_rank_text(const roster_map* map, int64_t rank, const char* name,
                                   const char** text) {
  return guarded([&] {
    require(name, text);
    choose("text of a rank", name, {"cpus"});
    *text = rank_of(map, rank).cpus;
  });
}

roster_status roster_map_node_number(const roster_map* map, int64_t index, const char* name,
                                     int64_t* number) {
  return guarded([&] {
    require(name, number);
    const Map& from = with_node(map, index);
    const std::array values{from.slots[index], from.daemons[index]};
    *number = values.at(choose("number of a node", name, {"slots", "daemon"}));
  });
}

roster_status roster_map_node_text(const roster_map* map, int64_t index, const char* name,
                                   const char** text) {
  return guarded([&] {
    require(name, text);
    const Map& from = with_node(map, index);
    const bool is_name = choose("text of a node", name, {"name", "architecture"}) == 0;
    *text = is_name ? map->names.insert(from.names->at(index)).first->c_str()
                    : architecture_of(from, index);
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
