#include <roster/pmix.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "info_list.hpp"

namespace roster::pmix {
namespace {

using Ranks = std::vector<roster_rank>;

Ranks ranks_on(const roster_map* map, std::int64_t node) {
  std::int64_t count = 0;
  check(roster_map_ranks_on(map, node, nullptr, 0, &count));
  if (count > UINT16_MAX) throw Failure{PMIX_ERR_BAD_PARAM};
  Ranks ranks(count);
  check(roster_map_ranks_on(map, node, ranks.data(), count, &count));
  if (count > 0 && ranks.back().node_rank >= UINT16_MAX) throw Failure{PMIX_ERR_BAD_PARAM};
  return ranks;
}

// As "0,4,5".
std::string peers_of(const Ranks& ranks) {
  std::string peers;
  for (const roster_rank& rank : ranks)
    peers.append(peers.empty() ? "" : ",").append(std::to_string(rank.rank));
  return peers;
}

// Empty for an address, and for a name that has no domain.
std::string first_label(const std::string& name) {
  const bool is_address = name.find_first_not_of("0123456789.") == std::string::npos ||
                          name.find(':') != std::string::npos;
  const std::size_t dot = name.find('.');
  return is_address || dot == std::string::npos ? "" : name.substr(0, dot);
}

class Description {
 public:
  // With `only`, the ranks of other nodes are left out.
  Description(const roster_map* map, std::optional<std::int64_t> only, std::uint32_t offset)
      : map_(map),
        only_(only),
        offset_(offset),
        size_(roster_map_number(map, ROSTER_MAP_RANKS)),
        contexts_(roster_map_number(map, ROSTER_MAP_CONTEXTS)) {
    const std::int64_t count = roster_map_number(map, ROSTER_MAP_NODES);
    if (size_ == 0 || size_ + offset > PMIX_RANK_VALID || (only && (only < 0 || only >= count)))
      throw Failure{PMIX_ERR_BAD_PARAM};
    for (std::int64_t index = 0; index < count; ++index) take_in(index);
  }

  pmix_data_array_t to_array() const {
    InfoList data;
    add_job(data);
    for (std::size_t number = 0; number < contexts_.size(); ++number) add_context(data, number);
    for (std::size_t id = 0; id < nodes_.size(); ++id) add_node(data, id);
    for (std::size_t id = 0; id < nodes_.size(); ++id) add_ranks(data, id);
    if (only_) add_last_rank(data);
    return data.to_array();
  }

 private:
  struct Node {
    std::string name;
    std::int64_t slots;
    std::int64_t size;
    std::int64_t first_rank;
    std::int64_t size_of_all_jobs;
    Ranks ranks;  // empty where they are left out
  };

  struct Context {
    std::int64_t first_rank = INT64_MAX;
    std::int64_t size = 0;
  };

  void take_in(std::int64_t index) {
    roster_map_node listed{};
    check(roster_map_get_node(map_, index, &listed));
    slots_ += listed.slots;
    const Ranks ranks = ranks_on(map_, index);
    // PMIx's process map cannot spell a node with no rank.
    if (ranks.empty()) return;
    for (const roster_rank& rank : ranks) {
      Context& context = contexts_.at(rank.context);
      context.first_rank = std::min(context.first_rank, rank.rank);
      ++context.size;
    }
    const Node& node = nodes_.emplace_back(Node{listed.name, listed.slots, std::ssize(ranks),
                                                ranks.front().rank, ranks.back().node_rank + 1,
                                                only_.value_or(index) == index ? ranks : Ranks()});
    const std::string label = first_label(node.name);
    ++uses_of_label_[label.empty() ? node.name : label];
  }

  std::string joined(char separator, const auto& spell) const {
    std::string text;
    for (const Node& node : nodes_) text.append(spell(node)).push_back(separator);
    text.pop_back();
    return text;
  }

  std::int64_t universe() const { return std::clamp<std::int64_t>(slots_, size_, UINT32_MAX); }

  void add_job(InfoList& data) const {
    data.add_number(PMIX_JOB_SIZE, size_);
    data.add_number(PMIX_UNIV_SIZE, universe());
    data.add_number(PMIX_MAX_PROCS, universe());
    data.add_number(PMIX_NUM_NODES, nodes_.size());
    data.add_number(PMIX_JOB_NUM_APPS, contexts_.size());
    data.add_rank(PMIX_NPROC_OFFSET, offset_);
    const std::string names = joined(',', [](const Node& node) { return node.name; });
    // From the two maps, libpmix would make an entry for every rank.
    if (only_) {
      data.add_text(PMIX_NODE_LIST, names);
      return;
    }
    // PMIx_generate_regex() of PMIx 4.2 sorts "a1,login,a2" into "a1,a2,login", which gives ranks
    // the wrong hosts. The raw form is the one that keeps every list as it is.
    data.add_text(PMIX_NODE_MAP, "raw:" + names);
    data.add_text(PMIX_PROC_MAP,
                  "raw:" + joined(';', [](const Node& node) { return peers_of(node.ranks); }));
  }

  void add_context(InfoList& data, std::size_t number) const {
    const Context& context = contexts_[number];
    InfoList list;
    list.add_number(PMIX_APPNUM, number);
    list.add_number(PMIX_APP_SIZE, context.size);
    list.add_number(PMIX_MAX_PROCS, universe());
    if (context.size > 0) list.add_rank(PMIX_APPLDR, context.first_rank);
    data.add_list(PMIX_APP_INFO_ARRAY, list);
  }

  void add_node(InfoList& data, std::size_t id) const {
    const Node& node = nodes_[id];
    InfoList list;
    list.add_text(PMIX_HOSTNAME, node.name);
    list.add_number(PMIX_NODEID, id);
    // A label that two nodes have would make them one.
    const std::string label = first_label(node.name);
    const bool has_alias = !label.empty() && uses_of_label_.at(label) == 1;
    list.add_text(PMIX_HOSTNAME_ALIASES, has_alias ? node.name + ',' + label : node.name);
    if (!node.ranks.empty()) list.add_text(PMIX_LOCAL_PEERS, peers_of(node.ranks));
    list.add_number(PMIX_LOCAL_SIZE, node.size);
    list.add_rank(PMIX_LOCALLDR, node.first_rank);
    list.add_number(PMIX_NODE_SIZE, node.size_of_all_jobs);
    list.add_flag(PMIX_NODE_OVERSUBSCRIBED, node.size_of_all_jobs > node.slots);
    data.add_list(PMIX_NODE_INFO_ARRAY, list);
  }

  void add_ranks(InfoList& data, std::size_t node_id) const {
    for (const roster_rank& rank : nodes_[node_id].ranks) {
      InfoList list;
      list.add_rank(PMIX_RANK, rank.rank);  // PMIx wants this first
      list.add_rank(PMIX_GLOBAL_RANK, offset_ + rank.rank);
      list.add_number(PMIX_APPNUM, rank.context);
      list.add_rank(PMIX_APP_RANK, rank.rank - contexts_[rank.context].first_rank);
      list.add_short(PMIX_LOCAL_RANK, rank.local_rank);
      list.add_short(PMIX_NODE_RANK, rank.node_rank);
      list.add_number(PMIX_NODEID, node_id);
      list.add_text(PMIX_HOSTNAME, nodes_[node_id].name);
      data.add_list(PMIX_PROC_DATA, list);
    }
  }

  // PMIx 4.2.2 refuses every client unless it knows something of that one.
  void add_last_rank(InfoList& data) const {
    roster_rank last{};
    check(roster_map_get_rank(map_, size_ - 1, &last));
    if (last.node == only_) return;
    InfoList list;
    list.add_rank(PMIX_RANK, last.rank);
    list.add_number(PMIX_APPNUM, last.context);
    data.add_list(PMIX_PROC_DATA, list);
  }

  const roster_map* map_;
  std::optional<std::int64_t> only_;
  std::uint32_t offset_;
  std::int64_t size_;
  std::int64_t slots_ = 0;
  std::vector<Context> contexts_;
  std::vector<Node> nodes_;
  std::map<std::string, int> uses_of_label_;
};

pmix_status_t describe(const roster_map* map, std::optional<std::int64_t> only,
                       std::uint32_t offset, pmix_info_t** info, size_t* count) noexcept {
  if (map == nullptr || info == nullptr || count == nullptr) return PMIX_ERR_BAD_PARAM;
  try {
    const pmix_data_array_t array = Description(map, only, offset).to_array();
    *info = static_cast<pmix_info_t*>(array.array);
    *count = array.size;
    return PMIX_SUCCESS;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return PMIX_ERR_NOMEM;
  } catch (...) {
    return PMIX_ERROR;
  }
}

}  // namespace
}  // namespace roster::pmix

pmix_status_t roster_pmix_job_data(const roster_map* map, pmix_info_t** info, size_t* count) {
  return roster::pmix::describe(map, std::nullopt, 0, info, count);
}

pmix_status_t roster_pmix_node_data(const roster_map* map, int64_t node, uint32_t first_global_rank,
                                    pmix_info_t** info, size_t* count) {
  return roster::pmix::describe(map, node, first_global_rank, info, count);
}
