// Ranks as regular blocks: so many on each of a row of nodes, for so many rounds.
#pragma once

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
  std::int32_t first_rank = 0;

  std::int64_t size() const { return std::int64_t{per_node} * nodes * rounds; }
  bool operator==(const Block&) const = default;
};

// Takes ranks in order, in pieces of any size, and joins the pieces that continue a pattern.
class BlockBuilder {
 public:
  // A piece's first_rank is set here.
  void add(Block piece);
  std::vector<Block> finish() &&;

 private:
  void close_cell();
  void close_row();

  // Ranks on one node, then such cells on a row of nodes, then rounds of such rows.
  Block cell_{.per_node = 0};
  Block row_{.per_node = 0};
  std::vector<Block> blocks_;
  std::int64_t ranks_ = 0;
};

}  // namespace roster
