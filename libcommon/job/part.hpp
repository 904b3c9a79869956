// Splits a job into disjoint parts, so that several launches can share it.
#pragma once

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

// Some of one node's slots.
struct Share {
  std::int64_t first = 0;
  std::int64_t end = 1;
  std::int64_t total = 1;

  bool whole() const { return end - first == total; }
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
  // In two steps, since bytes times slots can pass 64 bits.
  std::int64_t scaled(std::int64_t count, std::int64_t slots) const {
    return count / total * slots + count % total * slots / total;
  }
};

// Neighbouring slots of a job: from a slot of one node to a slot of the same or a later one.
struct Span {
  std::uint32_t first_node = 0;
  std::uint32_t end_node = 0;
  std::int64_t first_slot = 0;  // on the first node
  std::int64_t end_slot = 0;    // on the last

  static Span all_of(const NodeTable& job);
  Share share(const NodeTable& job, std::uint32_t node) const;
};

// Whole nodes while there are enough, else some of one node's slots.
Span cut_part(const NodeTable& job, const Span& within, Part part);

// Its nodes, with the slots and the turns that it holds.
NodeTable nodes_in(const NodeTable& job, const Span& span);

}  // namespace roster
