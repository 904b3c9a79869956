// Nodes in first-seen order, with their counts and the order of the entries that named them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "hostlist/index.hpp"
#include "text/values.hpp"

namespace roster {

// A count for each node, which costs nothing while all are unknown.
class Column {
 public:
  Count operator[](std::size_t node) const {
    return node < values_.size() && values_[node] >= 0 ? Count(values_[node]) : std::nullopt;
  }
  std::size_t size() const { return values_.size(); }
  bool empty() const { return size() == 0; }
  void set(std::size_t node, Count value) {
    if (value && node == values_.size() && *value >= 0 && *value <= max_ranks) {
      values_.push(static_cast<std::int32_t>(*value));
    } else {
      set_anywhere(node, value);
    }
  }

 private:
  void set_anywhere(std::size_t node, Count value);

  Buffer<std::int32_t> values_;
};

// Whose slots come next, as in "a a b a". Neighbouring nodes with equal turns share a run.
class Turns {
 public:
  struct Run {
    std::uint32_t first_node;
    std::uint32_t nodes;
    std::uint32_t slots;
  };

  void add(std::uint32_t node, std::int64_t slots);
  void add_run(const Run& run) { runs_.push_back(run); }
  bool empty() const { return runs_.empty(); }
  const std::vector<Run>& runs() const { return runs_; }

  // Calls `visit(node, slots)` for each turn until it returns false.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const Run& run : runs_) {
      for (std::uint32_t i = 0; i < run.nodes; ++i) {
        if (!visit(run.first_node + i, std::int64_t{run.slots})) return;
      }
    }
  }

 private:
  std::vector<Run> runs_;
};

class NodeTable {
 public:
  NodeTable() = default;
  // For nodes that are added with no names, since a task of a large job seldom needs those.
  explicit NodeTable(std::function<NameSet()> spell_names) : spell_names_(std::move(spell_names)) {}
  void add_unnamed(std::int64_t slots);

  // Adds an entry and returns its node. Slots of a repeated name add up.
  std::uint32_t add(std::string_view name, std::int64_t slots);
  void set_slots(std::uint32_t node, std::int64_t slots);

  std::size_t size() const { return slots_.size(); }
  bool empty() const { return size() == 0; }
  const NameSet& names() const {
    if (spell_names_) spell();
    return names_;
  }
  NameSet take_names() {
    names();
    return std::move(names_);
  }
  std::string_view name(std::size_t node) const { return names()[node]; }
  std::int64_t slots(std::size_t node) const { return slots_[node]; }
  std::int64_t total_slots() const { return total_slots_; }

  Column max_slots;
  Turns turns;

 private:
  void spell() const;

  mutable std::function<NameSet()> spell_names_;
  mutable NameSet names_;
  Buffer<std::uint32_t> slots_;
  std::int64_t total_slots_ = 0;
};

}  // namespace roster
