#include "job/nodes.hpp"

#include "text/error.hpp"
#include "text/limits.hpp"

namespace roster {

void Column::set_anywhere(std::size_t node, Count value) {
  if (value && (*value < 0 || *value > max_ranks)) {
    fail("a count of ", *value, " is past the limit of ", max_ranks);
  }
  const auto stored = static_cast<std::int32_t>(value.value_or(-1));
  if (node < values_.size()) {
    values_[node] = stored;
  } else if (value) {
    while (values_.size() < node) values_.push(-1);
    values_.push(stored);
  }
}

void Turns::add(std::uint32_t node, std::int64_t slots) {
  if (!runs_.empty()) {
    Run& last = runs_.back();
    const std::uint32_t next = last.first_node + last.nodes;
    if (node == next && slots == last.slots) {
      ++last.nodes;
      return;
    }
    if (node + 1 == next && last.slots + slots <= max_ranks) {
      // The last turn goes on: take it back, and add it again at its new length.
      slots += last.slots;
      if (--last.nodes == 0) runs_.pop_back();
      Run* before = runs_.empty() ? nullptr : &runs_.back();
      if (before != nullptr && before->first_node + before->nodes == node &&
          before->slots == slots) {
        ++before->nodes;
        return;
      }
    }
  }
  runs_.push_back({node, 1, static_cast<std::uint32_t>(slots)});
}

std::uint32_t NodeTable::add(std::string_view name, std::int64_t slots) {
  if (slots < 1) fail(excerpt(name), " has no slots");
  if (slots > max_ranks - total_slots_) fail("more slots than the limit of ", max_ranks);
  const std::uint32_t node = names_.intern(name);
  if (node == slots_.size()) {
    slots_.push(0);
    check_no_count(name);
  }
  slots_[node] += slots;
  total_slots_ += slots;
  turns.add(node, slots);
  return node;
}

void NodeTable::add_unnamed(std::int64_t slots) {
  if (slots < 1 || slots > max_ranks - total_slots_) fail("a node's slots are out of range");
  slots_.push(slots);
  total_slots_ += slots;
}

void NodeTable::spell() const {
  names_ = spell_names_();
  spell_names_ = nullptr;
}

void NodeTable::set_slots(std::uint32_t node, std::int64_t slots) {
  total_slots_ += slots - slots_[node];
  slots_[node] = slots;
}

}  // namespace roster
