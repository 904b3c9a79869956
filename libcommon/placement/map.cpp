#include "placement/map.hpp"

#include <algorithm>
#include <map>

#include "text/error.hpp"

namespace roster {
namespace {

class ListedNames final : public NodeNames {
 public:
  explicit ListedNames(NameSet names) : names_(std::move(names)) {}
  std::size_t size() const override { return names_.size(); }
  std::string at(std::size_t node) const override { return std::string(names_[node]); }
  Position find(std::string_view name) const override { return names_.find(name); }
  const HostList& list() const override { return names_.list(); }

 private:
  NameSet names_;
};

// The `k`-th rank that round `round` of a block puts on its `column`-th node.
Rank rank_in(const Map& map, const Block& block, std::int64_t round, std::int64_t column,
             std::int64_t k, std::int64_t others) {
  const std::int64_t on_node = round * block.per_node + k;
  const std::int64_t local = block.first_local_rank + on_node;
  return {
      block.first_rank + (round * block.nodes + column) * block.per_node + k,
      static_cast<std::uint32_t>(block.first_node + column * block.node_step),
      local,
      local + others + block.among_jobs_shift,
      block.context,
      block.first_binding == unbound
          ? unbound
          : static_cast<std::int32_t>((block.first_binding + on_node) % std::ssize(map.cpu_lists))};
}

void visit_cell(const Map& map, const Block& block, std::int64_t round, std::int64_t column,
                const Map::RankVisitor& visit) {
  const std::int64_t others = map.other_ranks[block.first_node + column * block.node_step];
  for (std::int64_t k = 0; k < block.per_node; ++k)
    visit(rank_in(map, block, round, column, k, others));
}

}  // namespace

std::unique_ptr<NodeNames> listed_names(NameSet names) {
  return std::make_unique<ListedNames>(std::move(names));
}

void Map::set_nodes(NameSet node_names, Sequence node_slots) {
  names = listed_names(std::move(node_names));
  slots = std::move(node_slots);
  daemons = repeated(no_daemon, slots.size());
  architecture_ids = repeated(no_architecture, slots.size());
  other_ranks = repeated(0, slots.size());
}

void Map::set_head(std::string_view name) {
  if (const Position known = find_node(name)) {
    head = known;
    return;
  }
  // Built aside, so that a failure leaves the map as it was.
  NameSet more;
  for (const std::string_view node : names->list()) more.intern(node);
  const std::uint32_t added = more.intern(name);
  const auto with = [](Sequence column, std::int64_t value) {
    column.push(value);
    return column;
  };
  std::tuple grown(listed_names(std::move(more)), with(slots, 0), with(daemons, no_daemon),
                   with(architecture_ids, no_architecture), with(other_ranks, 0));
  std::tie(names, slots, daemons, architecture_ids, other_ranks) = std::move(grown);
  head = added;
}

void Map::set_architectures(const std::vector<std::optional<std::string>>& of_each_node) {
  std::map<std::string, std::int64_t> known;
  std::vector<std::string> texts;
  Sequence ids;
  for (const auto& text : of_each_node) {
    if (text && known.try_emplace(*text, texts.size()).second) texts.push_back(*text);
    ids.push(text ? known[*text] : no_architecture);
  }
  if (std::ssize(texts) > max_texts) fail("more architectures than the limit of ", max_texts);
  architectures = std::move(texts);
  architecture_ids = std::move(ids);
}

Position Map::find_node(std::string_view name) const {
  if (const Position exact = names->find(name)) return exact;
  return find_by_label(names->list(), name);
}

Rank Map::rank(std::int64_t rank) const {
  const Block& block =
      *(std::partition_point(blocks.begin(), blocks.end(),
                             [&](const Block& b) { return b.first_rank <= rank; }) -
        1);
  const std::int64_t offset = rank - block.first_rank;
  const std::int64_t cell = offset / block.per_node;
  const std::int64_t column = cell % block.nodes;
  return rank_in(*this, block, cell / block.nodes, column, offset % block.per_node,
                 other_ranks[block.first_node + column * block.node_step]);
}

void Map::for_each_rank(const RankVisitor& visit) const {
  for (const Block& block : blocks) {
    for (std::int64_t round = 0; round < block.rounds; ++round) {
      for (std::int64_t column = 0; column < block.nodes; ++column)
        visit_cell(*this, block, round, column, visit);
    }
  }
}

void Map::for_each_rank_on(std::uint32_t node, const RankVisitor& visit) const {
  for (const Block& block : blocks) {
    const std::int64_t distance = std::int64_t{node} - block.first_node;
    const std::int64_t column = block.node_step == 0 ? 0 : distance / block.node_step;
    if (column < 0 || column >= block.nodes || column * block.node_step != distance) continue;
    for (std::int64_t round = 0; round < block.rounds; ++round)
      visit_cell(*this, block, round, column, visit);
  }
}

}  // namespace roster
