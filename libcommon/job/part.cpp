#include "job/part.hpp"

#include <algorithm>
#include <numeric>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// The first of `total` things that goes to piece `index`; earlier pieces get the odd ones.
std::int64_t piece_start(std::int64_t total, std::int64_t pieces, std::int64_t index) {
  return index * (total / pieces) + std::min(index, total % pieces);
}

// How many parts a node is cut into if none may have more than `most` slots.
std::int64_t pieces_of(std::int64_t slots, std::int64_t most) { return (slots + most - 1) / most; }

using Slots = std::vector<std::int64_t>;  // of each node

std::int64_t count_pieces(const Slots& nodes, std::int64_t most) {
  std::int64_t pieces = 0;
  for (const std::int64_t slots : nodes) pieces += pieces_of(slots, most);
  return pieces;
}

// Cuts the nodes so that the largest part is as small as it can be.
std::vector<std::int64_t> parts_on_each_node(const Slots& nodes, std::int64_t parts) {
  std::int64_t most = 1;
  for (std::int64_t high = std::ranges::max(nodes); most < high;) {
    const std::int64_t middle = (most + high) / 2;
    if (count_pieces(nodes, middle) <= parts) {
      high = middle;
    } else {
      most = middle + 1;
    }
  }
  std::vector<std::int64_t> pieces(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node)
    pieces[node] = pieces_of(nodes[node], most);
  // The parts left over go, one at a time, to nodes that still have a largest part.
  for (std::int64_t spare = parts - count_pieces(nodes, most); spare > 0;) {
    for (std::size_t node = 0; node < nodes.size() && spare > 0; ++node) {
      if (pieces[node] == pieces_of(nodes[node], most - 1)) continue;
      ++pieces[node];
      --spare;
    }
  }
  return pieces;
}

// Counts nodes and slots from the start of `nodes`.
Span piece_of(const Slots& nodes, std::int64_t index, std::int64_t count) {
  if (count <= std::ssize(nodes)) {
    const auto first = static_cast<std::uint32_t>(piece_start(std::ssize(nodes), count, index));
    const auto end = static_cast<std::uint32_t>(piece_start(std::ssize(nodes), count, index + 1));
    return {first, end, 0, nodes[end - 1]};
  }
  const auto pieces = parts_on_each_node(nodes, count);
  std::uint32_t node = 0;
  for (; index >= pieces[node]; ++node) index -= pieces[node];
  return {node, node + 1, piece_start(nodes[node], pieces[node], index),
          piece_start(nodes[node], pieces[node], index + 1)};
}

}  // namespace

std::vector<Part> parse_parts(std::string_view text) {
  std::vector<Part> parts;
  std::int64_t pieces = 1;
  for (const std::string_view item : split(text, ",")) {
    const auto [range, after] = cut(item, '/');
    const auto first = to_integer(cut(range, '-').first);
    const auto last =
        range.find('-') != std::string_view::npos ? to_integer(cut(range, '-').second) : first;
    const auto count = to_integer(after);
    if (!first || !last || !count || *first < 0 || first > last || last >= count ||
        *count > max_ranks / pieces)
      fail("expected I/N or I-J/N with I and J from 0 to N-1, found ", excerpt(item));
    pieces *= *count;
    parts.push_back({*first, *last, *count});
  }
  if (parts.empty()) fail("expected I/N, found ", excerpt(text));
  return parts;
}

Span Span::all_of(const NodeTable& job) {
  const auto nodes = static_cast<std::uint32_t>(job.size());
  return {0, nodes, 0, job.empty() ? 0 : job.slots(nodes - 1)};
}

Share Span::share(const NodeTable& job, std::uint32_t node) const {
  const std::int64_t slots = job.slots(node);
  return {node == first_node ? first_slot : 0, node + 1 == end_node ? end_slot : slots, slots};
}

Span cut_part(const NodeTable& job, const Span& within, Part part) {
  Slots nodes;
  for (std::uint32_t node = within.first_node; node < within.end_node; ++node)
    nodes.push_back(within.share(job, node).of(job.slots(node)));
  const std::int64_t total = std::accumulate(nodes.begin(), nodes.end(), std::int64_t{});
  if (part.count > total) fail("cannot split ", total, " slots into ", part.count, " parts");

  const Span first = piece_of(nodes, part.first, part.count);
  const Span last = piece_of(nodes, part.last, part.count);
  const Span piece{first.first_node, last.end_node, first.first_slot, last.end_slot};
  return {within.first_node + piece.first_node, within.first_node + piece.end_node,
          piece.first_slot + (piece.first_node == 0 ? within.first_slot : 0),
          piece.end_slot + (piece.end_node == 1 ? within.first_slot : 0)};
}

NodeTable nodes_in(const NodeTable& job, const Span& span) {
  NodeTable kept;
  for (std::uint32_t node = span.first_node; node < span.end_node; ++node) {
    const Share share = span.share(job, node);
    const std::uint32_t copy = kept.add(job.name(node), share.end - share.first);
    if (const Count most = job.max_slots[node]) kept.max_slots.set(copy, share.of(*most));
  }
  kept.turns = {};
  job.turns.for_each([&](std::uint32_t node, std::int64_t slots) {
    if (node >= span.first_node && node < span.end_node)
      kept.turns.add(node - span.first_node, slots);
    return true;
  });
  return kept;
}

}  // namespace roster
