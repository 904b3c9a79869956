// Ranks as regular blocks: so many on each of a row of nodes, for so many rounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace roster {

// Only a placement with no pattern at all comes near this.
inline constexpr std::int64_t max_blocks = std::int64_t{1} << 26;
inline constexpr std::int32_t unbound = -1;

struct Block {
  std::int32_t first_node = 0;
  std::int32_t per_node = 1;
  std::int32_t context = 0;
  std::int32_t first_local_rank = 0;
  // Added to the local rank and the node's other ranks, this gives the rank among all jobs.
  std::int32_t among_jobs_shift = 0;
  // The CPU list of a node's first rank; each further rank has the next, going round.
  std::int32_t first_binding = unbound;
  std::int32_t nodes = 1;
  std::int32_t node_step = 0;
  std::int32_t rounds = 1;
  // A weave is blocks whose rounds take turns. This counts the blocks before this one in its weave.
  std::int32_t woven_after = 0;

  // These two follow from the blocks before, and from the others of a weave.
  std::int32_t first_rank = 0;
  std::int32_t round_step = 0;  // ranks from one of its rounds to the next

  std::int64_t round_size() const { return std::int64_t{per_node} * nodes; }
  std::int64_t size() const { return round_size() * rounds; }
  bool operator==(const Block&) const = default;
};

// The end of the weave that starts at `first`. Most blocks are a weave of one.
template <typename Iterator>
Iterator end_of_weave(Iterator first, Iterator end) {
  return std::find_if(first + 1, end, [](const Block& block) { return block.woven_after == 0; });
}

// Sets first_rank and round_step. The blocks must hold no more ranks than the limit.
void number_ranks(std::vector<Block>& blocks);

// Takes ranks in order, in pieces of any size, and joins the pieces that continue a pattern.
class BlockBuilder {
 public:
  void add(Block piece);
  // One round of each row in turn, so many times.
  void add_woven(std::vector<Block> rows, std::int32_t rounds);
  std::vector<Block> finish() &&;

 private:
  void count_ranks(std::int64_t more);
  void keep(const Block& block);
  void close_cell();
  void close_row();

  // Ranks on one node, then such cells on a row of nodes, then rounds of such rows.
  Block cell_{.per_node = 0};
  Block row_{.per_node = 0};
  std::vector<Block> blocks_;
  std::size_t settled_ = 0;  // so many blocks may not grow
  std::int64_t ranks_ = 0;
};

}  // namespace roster
