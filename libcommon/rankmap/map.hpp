// Where every rank of a launch runs, and what a daemon must know of the nodes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hostlist/index.hpp"
#include "rankmap/blocks.hpp"
#include "rankmap/sequence.hpp"

namespace roster {

// A decoded map spells a name only when it is asked for one.
class NodeNames {
 public:
  NodeNames() = default;
  NodeNames(const NodeNames&) = delete;
  NodeNames& operator=(const NodeNames&) = delete;
  virtual ~NodeNames() = default;

  virtual std::size_t size() const = 0;
  virtual std::string at(std::size_t node) const = 0;
  virtual Position find(std::string_view name) const = 0;
  // All of them, kept from the first call on.
  virtual const HostList& list() const = 0;
};

std::unique_ptr<NodeNames> listed_names(NameSet names);

struct Rank {
  std::int64_t rank;
  std::uint32_t node;
  std::int64_t local_rank;
  std::int64_t among_jobs;  // its place among the ranks of all jobs on the node
  std::int32_t context;
  std::int32_t binding;  // an index into cpu_lists, or unbound
};

inline constexpr std::int64_t no_daemon = -1;
inline constexpr std::int64_t max_daemon = UINT32_MAX;
inline constexpr std::int64_t no_architecture = -1;

// Of contexts, of architectures and of distinct CPU lists.
inline constexpr std::int64_t max_texts = std::int64_t{1} << 20;

// Such as "0-3,8", by its characters alone.
inline bool is_cpu_list(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789,-") == std::string::npos;
}

struct Map {
  std::unique_ptr<NodeNames> names;
  // One value for each node.
  Sequence slots;
  Sequence daemons;
  Sequence architecture_ids;
  Sequence other_ranks;
  Position head;

  std::vector<std::string> architectures;
  std::vector<std::string> labels;  // one for each context
  std::vector<std::string> cpu_lists;
  std::vector<Block> blocks;

  // Gives the map its nodes, with no daemons, architectures or other jobs.
  void set_nodes(NameSet node_names, Sequence node_slots);
  // A name that is no node yet becomes one, with no slots.
  void set_head(std::string_view name);
  void set_architectures(const std::vector<std::optional<std::string>>& of_each_node);

  // By exact name, else by unique first label.
  Position find_node(std::string_view name) const;

  std::int64_t size() const;
  Rank rank(std::int64_t rank) const;

  // In rank order.
  using RankVisitor = std::function<void(const Rank&)>;
  void for_each_rank(const RankVisitor& visit) const;
  // Visits the ranks that lie together on one node, in order.
  void for_each_turn(
      const std::function<void(std::uint32_t node, std::int64_t ranks)>& visit) const;
  void for_each_rank_on(std::uint32_t node, const RankVisitor& visit) const;

 private:
  // A daemon asks about one node, and a scan answers that soonest. A launcher asks about every
  // node, and gets tables after its first few questions.
  struct Tables {
    int searches = 0;
    std::optional<NameSet> names;
    HostMatcher matcher;
    int visits = 0;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> blocks_of_nodes;  // node and block, sorted
  };
  mutable Tables tables_;
};

}  // namespace roster
