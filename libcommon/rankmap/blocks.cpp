#include "rankmap/blocks.hpp"

#include "text/error.hpp"
#include "text/limits.hpp"

namespace roster {
namespace {

// Whether `next` numbers its ranks as `block` would, `taken` ranks further on on a node.
bool numbers_on(const Block& block, const Block& next, std::int64_t taken) {
  const std::int64_t binding =
      block.first_binding == unbound ? unbound : block.first_binding + taken;
  return next.context == block.context && next.among_jobs_shift == block.among_jobs_shift &&
         next.first_local_rank == block.first_local_rank + taken && next.first_binding == binding;
}

}  // namespace

void number_ranks(std::vector<Block>& blocks) {
  std::int64_t next = 0;
  for (auto first = blocks.begin(); first != blocks.end();) {
    const auto end = end_of_weave(first, blocks.end());
    std::int64_t step = 0;
    for (auto block = first; block != end; step += block++->round_size())
      block->first_rank = static_cast<std::int32_t>(next + step);
    next += step * first->rounds;
    for (; first != end; ++first) first->round_step = static_cast<std::int32_t>(step);
  }
}

void BlockBuilder::count_ranks(std::int64_t more) {
  if (more > max_ranks - ranks_) fail("more ranks than the limit of ", max_ranks);
  ranks_ += more;
}

void BlockBuilder::keep(const Block& block) {
  if (std::ssize(blocks_) == max_blocks)
    fail("the placement has more irregular pieces than the limit of ", max_blocks);
  blocks_.push_back(block);
}

void BlockBuilder::add_woven(std::vector<Block> rows, std::int32_t rounds) {
  close_cell();
  close_row();
  for (std::int32_t before = 0; Block & row : rows) {
    row.rounds = rounds;
    row.woven_after = before++;
    count_ranks(row.size());
    keep(row);
  }
  settled_ = blocks_.size();
}

void BlockBuilder::add(Block piece) {
  if (piece.size() == 0) return;
  count_ranks(piece.size());
  if (piece.nodes > 1) {
    close_cell();
    close_row();
    row_ = piece;
    return;
  }
  piece.per_node *= piece.rounds;
  piece.rounds = 1;
  piece.node_step = 0;
  if (cell_.per_node > 0 && piece.first_node == cell_.first_node &&
      numbers_on(cell_, piece, cell_.per_node)) {
    cell_.per_node += piece.per_node;
  } else {
    close_cell();
    cell_ = piece;
  }
}

void BlockBuilder::close_cell() {
  if (cell_.per_node == 0) return;
  const std::int32_t step = row_.nodes == 1 ? cell_.first_node - row_.first_node : row_.node_step;
  if (cell_.per_node == row_.per_node && row_.rounds == 1 && step != 0 &&
      cell_.first_node == row_.first_node + step * row_.nodes && numbers_on(row_, cell_, 0)) {
    row_.node_step = step;
    ++row_.nodes;
  } else {
    close_row();
    row_ = cell_;
  }
  cell_.per_node = 0;
}

void BlockBuilder::close_row() {
  if (row_.per_node == 0) return;
  Block* last = blocks_.size() == settled_ ? nullptr : &blocks_.back();
  if (last != nullptr && last->first_node == row_.first_node && last->nodes == row_.nodes &&
      last->node_step == row_.node_step && last->per_node == row_.per_node &&
      numbers_on(*last, row_, std::int64_t{last->per_node} * last->rounds)) {
    last->rounds += row_.rounds;
  } else {
    keep(row_);
  }
  row_.per_node = 0;
}

std::vector<Block> BlockBuilder::finish() && {
  close_cell();
  close_row();
  number_ranks(blocks_);
  return std::move(blocks_);
}

}  // namespace roster
