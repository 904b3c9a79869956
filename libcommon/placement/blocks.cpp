#include "placement/blocks.hpp"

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

void BlockBuilder::add(Block piece) {
  if (piece.size() == 0) return;
  if (piece.size() > max_ranks - ranks_) fail("more ranks than the limit of ", max_ranks);
  piece.first_rank = static_cast<std::int32_t>(ranks_);
  ranks_ += piece.size();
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
  Block* last = blocks_.empty() ? nullptr : &blocks_.back();
  if (last != nullptr && last->first_node == row_.first_node && last->nodes == row_.nodes &&
      last->node_step == row_.node_step && last->per_node == row_.per_node &&
      numbers_on(*last, row_, std::int64_t{last->per_node} * last->rounds)) {
    last->rounds += row_.rounds;
  } else if (std::ssize(blocks_) < max_blocks) {
    blocks_.push_back(row_);
  } else {
    fail("the placement has more irregular pieces than the limit of ", max_blocks);
  }
  row_.per_node = 0;
}

std::vector<Block> BlockBuilder::finish() && {
  close_cell();
  close_row();
  return std::move(blocks_);
}

}  // namespace roster
