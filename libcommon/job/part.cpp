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

// Where parts outnumber slots, each node gets parts in proportion to its slots.
Slots finer_than_slots(Slots nodes, std::int64_t total, std::int64_t parts) {
  std::int64_t before = 0;
  for (std::int64_t& count : nodes) {
    const Share share{before, before + count, total};
    before += count;
    count = share.of_rounding_up(parts);
  }
  return nodes;
}

// Whole nodes, or the piece of one node that `cut` names. It counts from the start of `nodes`.
struct Piece {
  std::uint32_t first_node = 0;
  std::uint32_t end_node = 0;
  Cut cut;
};

Piece piece_of(const Slots& nodes, std::int64_t index, std::int64_t count) {
  if (count <= std::ssize(nodes)) {
    const auto first = static_cast<std::uint32_t>(piece_start(std::ssize(nodes), count, index));
    const auto end = static_cast<std::uint32_t>(piece_start(std::ssize(nodes), count, index + 1));
    return {first, end};
  }
  const auto pieces = parts_on_each_node(nodes, count);
  std::uint32_t node = 0;
  for (; index >= pieces[node]; ++node) index -= pieces[node];
  return {node, node + 1, {nodes[node], pieces[node], index, index + 1}};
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

Share Share::slice(std::int64_t from, std::int64_t to, std::int64_t pieces) const {
  std::int64_t finer = 0;
  if (__builtin_mul_overflow(total, pieces, &finer)) fail("the parts are nested too finely");
  const std::int64_t start = first * pieces + from * (end - first);
  const std::int64_t stop = first * pieces + to * (end - first);
  const std::int64_t common = std::gcd(std::gcd(start, stop), finer);
  return {start / common, stop / common, finer / common};
}

Share Cut::of(const Share& outer) const {
  return outer.slice(piece_start(slots, pieces, first), piece_start(slots, pieces, end), slots);
}

bool Cut::leaves_none_empty(const Share& outer, std::int64_t count) const {
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    if (Cut{slots, pieces, piece, piece + 1}.of(outer).of_rounding_up(count) == 0) return false;
  }
  return true;
}

Span Span::all_of(const NodeTable& job) { return {0, static_cast<std::uint32_t>(job.size())}; }

Share Span::share(std::uint32_t node) const {
  if (!has(node)) return {0, 0, 1};
  if (node == first_node) return first_share;
  return node + 1 == end_node ? last_share : Share();
}

std::vector<Cut> Span::cuts(std::uint32_t node) const {
  if (node == first_node) return first_cuts;
  return node + 1 == end_node ? last_cuts : std::vector<Cut>();
}

std::int64_t Span::slots(const NodeTable& job, std::uint32_t node) const {
  if (node != first_node && node + 1 != end_node) return job.slots(node);
  return std::max<std::int64_t>(share(node).of(job.slots(node)), 1);
}

Span cut_part(const NodeTable& job, const Span& within, Part part, const NodeCapacity& capacity) {
  Slots nodes;
  for (std::uint32_t node = within.first_node; node < within.end_node; ++node)
    nodes.push_back(within.slots(job, node));
  const std::int64_t total = std::accumulate(nodes.begin(), nodes.end(), std::int64_t{});
  if (part.count > total) {
    nodes = finer_than_slots(std::move(nodes), total, part.count);
    for (std::uint32_t node = within.first_node; node < within.end_node; ++node) {
      const std::int64_t parts = nodes[node - within.first_node];
      const Count most = parts > within.slots(job, node) ? capacity(node) : std::nullopt;
      if (most && within.share(node).of(*most) < parts) {
        fail("cannot split ", total, " slots into ", part.count, " parts, since ", job.name(node),
             " has too few CPUs and GPUs for ", parts, " of them");
      }
    }
  }

  Piece first = piece_of(nodes, part.first, part.count);
  Piece last = piece_of(nodes, part.last, part.count);
  const bool is_one_node = first.first_node + 1 == last.end_node;
  first.cut.end = is_one_node ? last.cut.end : first.cut.pieces;
  last.cut.first = is_one_node ? first.cut.first : 0;

  Span span{within.first_node + first.first_node, within.first_node + last.end_node};
  span.first_share = first.cut.of(within.share(span.first_node));
  span.last_share = last.cut.of(within.share(span.end_node - 1));
  (span.first_cuts = within.cuts(span.first_node)).push_back(first.cut);
  (span.last_cuts = within.cuts(span.end_node - 1)).push_back(last.cut);
  return span;
}

NodeTable nodes_in(const NodeTable& job, const Span& span) {
  NodeTable kept([&job, span] {
    NameSet names;
    for (std::uint32_t node = span.first_node; node < span.end_node; ++node)
      names.intern(job.name(node));
    return names;
  });
  for (std::uint32_t node = span.first_node; node < span.end_node; ++node) {
    kept.add_unnamed(span.slots(job, node));
    if (const Count most = job.max_slots[node])
      kept.max_slots.set(node - span.first_node,
                         std::max<std::int64_t>(span.share(node).of(*most), 1));
  }
  for (const Turns::Run& run : job.turns.runs()) {
    const std::uint32_t first = std::max(run.first_node, span.first_node);
    const std::uint32_t end = std::min(run.first_node + run.nodes, span.end_node);
    if (first < end) kept.turns.add_run({first - span.first_node, end - first, run.slots});
  }
  return kept;
}

}  // namespace roster
