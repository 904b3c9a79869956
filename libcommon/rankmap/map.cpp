#include "rankmap/map.hpp"

#include <algorithm>
#include <map>

#include "text/error.hpp"

namespace roster {
namespace {

constexpr int questions_before_tables = 4;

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
      block.first_rank + round * block.round_step + column * block.per_node + k,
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

void for_each_cell(const std::vector<Block>& blocks, const auto& visit) {
  for (auto first = blocks.begin(), end = first; first != blocks.end(); first = end) {
    end = end_of_weave(first, blocks.end());
    for (std::int64_t round = 0; round < first->rounds; ++round) {
      for (auto block = first; block != end; ++block) {
        for (std::int64_t column = 0; column < block->nodes; ++column) visit(*block, round, column);
      }
    }
  }
}

void visit_on_node(const Map& map, const Block& block, std::uint32_t node,
                   const Map::RankVisitor& visit) {
  const std::int64_t distance = std::int64_t{node} - block.first_node;
  const std::int64_t column = block.node_step == 0 ? 0 : distance / block.node_step;
  if (column < 0 || column >= block.nodes || column * block.node_step != distance) return;
  for (std::int64_t round = 0; round < block.rounds; ++round)
    visit_cell(map, block, round, column, visit);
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
  if (const Position known = find_node(name); known && same_host(names->at(*known), name)) {
    head = known;
    return;
  }
  // Built aside, so that a failure leaves the map as it was.
  NameSet more = set_of(names->list());
  const std::uint32_t added = more.intern(name);
  const auto with = [](Sequence column, std::int64_t value) {
    column.push(value);
    return column;
  };
  std::tuple grown(listed_names(std::move(more)), with(slots, 0), with(daemons, no_daemon),
                   with(architecture_ids, no_architecture), with(other_ranks, 0));
  std::tie(names, slots, daemons, architecture_ids, other_ranks) = std::move(grown);
  tables_ = {};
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
  if (tables_.searches < questions_before_tables) {
    ++tables_.searches;
    const Position exact = names->find(name);
    return exact ? exact : find_by_label(names->list(), name);
  }
  if (!tables_.names) tables_.names = set_of(names->list());
  return tables_.matcher.find(*tables_.names, name);
}

std::int64_t Map::size() const {
  if (blocks.empty()) return 0;
  const Block& last = blocks.back();
  return last.first_rank + std::int64_t{last.round_step} * (last.rounds - 1) + last.round_size();
}

Rank Map::rank(std::int64_t rank) const {
  const auto last_before = [&](std::int64_t limit) {
    return std::partition_point(blocks.begin(), blocks.end(),
                                [&](const Block& b) { return b.first_rank <= limit; }) -
           1;
  };
  auto block = last_before(rank);
  const Block& leader = *(block - block->woven_after);
  const std::int64_t round = (rank - leader.first_rank) / leader.round_step;
  const std::int64_t in_first_round = rank - round * leader.round_step;
  if (block->woven_after > 0) block = last_before(in_first_round);
  const std::int64_t offset = in_first_round - block->first_rank;
  const std::int64_t column = offset / block->per_node;
  return rank_in(*this, *block, round, column, offset % block->per_node,
                 other_ranks[block->first_node + column * block->node_step]);
}

void Map::for_each_rank(const RankVisitor& visit) const {
  for_each_cell(blocks, [&](const Block& block, std::int64_t round, std::int64_t column) {
    visit_cell(*this, block, round, column, visit);
  });
}

void Map::for_each_turn(const std::function<void(std::uint32_t, std::int64_t)>& visit) const {
  for_each_cell(blocks, [&](const Block& block, std::int64_t /*round*/, std::int64_t column) {
    visit(block.first_node + column * block.node_step, block.per_node);
  });
}

void Map::for_each_rank_on(std::uint32_t node, const RankVisitor& visit) const {
  constexpr std::size_t few_blocks = 64;
  if (blocks.size() <= few_blocks || tables_.visits < questions_before_tables) {
    tables_.visits = std::min(tables_.visits + 1, questions_before_tables);
    for (const Block& block : blocks) visit_on_node(*this, block, node, visit);
    return;
  }
  auto& table = tables_.blocks_of_nodes;
  if (table.empty()) {
    decltype(tables_.blocks_of_nodes) pairs;
    for (std::uint32_t b = 0; b < blocks.size(); ++b) {
      for (std::int32_t column = 0; column < blocks[b].nodes; ++column)
        pairs.emplace_back(blocks[b].first_node + column * blocks[b].node_step, b);
    }
    std::sort(pairs.begin(), pairs.end());
    table = std::move(pairs);
  }
  for (auto entry = std::lower_bound(table.begin(), table.end(), std::pair(node, 0U));
       entry != table.end() && entry->first == node; ++entry) {
    visit_on_node(*this, blocks[entry->second], node, visit);
  }
}

}  // namespace roster
