#include "job/part.hpp"

#include <algorithm>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// The first of `total` things that goes to piece `index`; earlier pieces get the odd ones.
std::int64_t piece_start(std::int64_t total, std::int64_t pieces, std::int64_t index) {
  return index * (total / pieces) + std::min(index, total % pieces);
}

void keep_nodes(Allocation& allocation, std::uint32_t first, std::uint32_t end) {
  const NodeTable& all = allocation.nodes;
  NodeTable kept;
  for (std::uint32_t node = first; node < end; ++node) kept.add_like(all, node, all.name(node));
  kept.turns = {};
  all.turns.for_each([&](std::uint32_t node, std::int64_t slots) {
    if (node >= first && node < end) kept.turns.add(node - first, slots);
    return true;
  });
  allocation.nodes = std::move(kept);
  const Position here = allocation.node_rank;
  allocation.node_rank =
      here && *here >= first && *here < end ? Position(*here - first) : std::nullopt;
}

// How many parts a node is cut into if none may have more than `most` slots.
std::int64_t pieces_of(std::int64_t slots, std::int64_t most) { return (slots + most - 1) / most; }

std::int64_t count_pieces(const NodeTable& nodes, std::int64_t most) {
  std::int64_t pieces = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node)
    pieces += pieces_of(nodes.slots(node), most);
  return pieces;
}

// Cuts the nodes so that the largest part is as small as it can be.
std::vector<std::int64_t> parts_on_each_node(const NodeTable& nodes, std::int64_t parts) {
  std::int64_t most = 1;
  for (std::int64_t high = nodes.total_slots(); most < high;) {
    const std::int64_t middle = (most + high) / 2;
    if (count_pieces(nodes, middle) <= parts) {
      high = middle;
    } else {
      most = middle + 1;
    }
  }
  std::vector<std::int64_t> pieces(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    pieces[node] = pieces_of(nodes.slots(node), most);
  }
  // The parts left over go, one at a time, to nodes that still have a largest part.
  for (std::int64_t spare = parts - count_pieces(nodes, most); spare > 0;) {
    for (std::size_t node = 0; node < nodes.size() && spare > 0; ++node) {
      if (pieces[node] == pieces_of(nodes.slots(node), most - 1)) continue;
      ++pieces[node];
      --spare;
    }
  }
  return pieces;
}

void keep_slots(Allocation& allocation, Part part) {
  const auto pieces = parts_on_each_node(allocation.nodes, part.count);
  std::uint32_t node = 0;
  std::int64_t index = part.index;
  for (; index >= pieces[node]; ++node) index -= pieces[node];

  const std::int64_t slots = allocation.nodes.slots(node);
  const Share share{piece_start(slots, pieces[node], index),
                    piece_start(slots, pieces[node], index + 1), slots};
  keep_nodes(allocation, node, node + 1);
  allocation.share = share;
  NodeTable& kept = allocation.nodes;
  allocation.gpus_before_share = kept.gpus[0];
  kept.set_slots(0, share.of(slots));
  if (const Count cores = kept.cores[0])
    kept.cores.set(0, std::max<std::int64_t>(share.of(*cores), 1));
  if (const Count gpus = kept.gpus[0]) kept.gpus.set(0, share.of(*gpus));
  if (const Count most = kept.max_slots[0]) kept.max_slots.set(0, share.of(*most));
}

}  // namespace

Part parse_part(std::string_view text) {
  const auto [before, after] = cut(text, '/');
  const auto index = to_integer(before);
  const auto count = to_integer(after);
  if (!index || !count || *index < 0 || *index >= *count) {
    fail("expected I/N with I from 0 to N-1, found ", excerpt(text));
  }
  return {*index, *count};
}

void keep_part(Allocation& allocation, Part part) {
  const auto nodes = static_cast<std::int64_t>(allocation.nodes.size());
  if (part.count > allocation.nodes.total_slots()) {
    fail("cannot split ", allocation.nodes.total_slots(), " slots into ", part.count, " parts");
  }
  if (part.count <= nodes) {
    keep_nodes(allocation, piece_start(nodes, part.count, part.index),
               piece_start(nodes, part.count, part.index + 1));
  } else {
    keep_slots(allocation, part);
  }
  if (part.count > 1) allocation.main_host.reset();
}

}  // namespace roster
