// Splits a job into disjoint parts, so that several launches can share it.
#pragma once

#include <functional>

#include "job/nodes.hpp"

namespace roster {

// The neighbouring parts from `first` to `last`, of `count`.
struct Part {
  std::int64_t first;
  std::int64_t last;
  std::int64_t count;
};

// "I/N" or "I-J/N", counting from 0. After a comma comes a part of that part.
std::vector<Part> parse_parts(std::string_view text);

// A stretch of one node, from first/total of it to end/total. Shares that do not overlap never get
// the same GPU or port, however they were cut.
struct Share {
  std::int64_t first = 0;
  std::int64_t end = 1;
  std::int64_t total = 1;

  bool whole() const { return end - first == total; }
  bool empty() const { return end == first; }
  // The pieces from `from` to before `to`, if this share is cut into so many.
  Share slice(std::int64_t from, std::int64_t to, std::int64_t pieces) const;

  // Of `count` things on the node, the index of this share's first, and how many it has.
  std::int64_t start(std::int64_t count) const { return scaled(count, first); }
  std::int64_t of(std::int64_t count) const { return scaled(count, end) - start(count); }
  // The same, but the odd ones go to the earlier shares.
  std::int64_t start_rounding_up(std::int64_t count) const {
    return count - scaled(count, total - first);
  }
  std::int64_t of_rounding_up(std::int64_t count) const {
    return scaled(count, total - first) - scaled(count, total - end);
  }

 private:
  std::int64_t scaled(std::int64_t count, std::int64_t position) const {
    return static_cast<std::int64_t>(static_cast<__int128_t>(count) * position / total);
  }
};

// How one level of a part divides what the level above it has of one node: so many slots into so
// many pieces, of which the part takes those from `first` to before `end`.
struct Cut {
  std::int64_t slots = 1;
  std::int64_t pieces = 1;
  std::int64_t first = 0;
  std::int64_t end = 1;

  Share of(const Share& outer) const;
  // Whether each piece of `outer`, also the other parts', gets one of the node's `count` things.
  bool leaves_none_empty(const Share& outer, std::int64_t count) const;
};

// Neighbouring nodes of a job, of which the first and the last may be shared.
struct Span {
  std::uint32_t first_node = 0;
  std::uint32_t end_node = 0;
  Share first_share;
  Share last_share;
  // The cuts that made those two shares, the outermost first.
  std::vector<Cut> first_cuts;
  std::vector<Cut> last_cuts;

  static Span all_of(const NodeTable& job);
  bool has(std::uint32_t node) const { return node >= first_node && node < end_node; }
  // Empty for a node outside the span.
  Share share(std::uint32_t node) const;
  std::vector<Cut> cuts(std::uint32_t node) const;
  std::int64_t slots(const NodeTable& job, std::uint32_t node) const;
};

// How many parts a whole node can hold: its CPUs or its GPUs. Nothing if there is no limit.
using NodeCapacity = std::function<Count(std::uint32_t node)>;

// Whole nodes while there are enough, else some of one node's slots, else a share of a slot.
Span cut_part(const NodeTable& job, const Span& within, Part part, const NodeCapacity& capacity);

// Its nodes, with the slots and the turns that it holds. `job` must outlive the result.
NodeTable nodes_in(const NodeTable& job, const Span& span);

}  // namespace roster
