// The nodes that this process sees: the plugin's, after the parameters that reshape them, and
// which of them this host is.
#pragma once

#include "job/part.hpp"
#include "job/setup.hpp"

namespace roster {

// Set beside the parameter `part` for what runs inside one, so that a further part divides it.
inline constexpr const char* enclosing_part_variable = "ROSTER_PART";

class Allocation {
 public:
  // The reading must outlive it.
  Allocation(const Reading& reading, Setup& setup);

  // Empty where the scheduler does not tell them.
  const NodeTable& nodes() const { return reshaped_ ? *reshaped_ : reading_->nodes; }
  Position here() const { return here_; }
  const Text& launch_node() const { return launch_node_; }
  // The outermost first; none outside a part. The text is as the parameter takes it.
  const std::vector<Part>& parts() const { return parts_; }
  const std::string& parts_text() const { return parts_text_; }
  // Whether the part is less than what the reader told.
  bool is_cut() const { return nodes().total_slots() < whole().total_slots(); }

  // A node's index in the reading, and how much of it the part holds.
  std::uint32_t in_reading(std::size_t node) const { return span_.first_node + node; }
  Share share(std::size_t node) const { return span_.share(whole(), in_reading(node)); }
  Share share_here() const {
    if (here_) return share(*here_);
    return is_readers_unlisted_host() ? unlisted_share_ : Share();
  }

  // Whether the reader's facts about its own host are about this node.
  bool is_readers_node(std::size_t node) const { return in_reading(node) == readers_node_; }
  // Whether they are about this host, though it is no node, as where the nodes are not known.
  bool is_readers_unlisted_host() const {
    return readers_host_ && !readers_node_ &&
           (nodes().empty() || reading_->has(ROSTER_TRAIT_HERE_GRANTED));
  }

  // Whether this host is the job's, and whether the reader's facts about its own are about it.
  bool has_this_host() const { return here_ || is_readers_unlisted_host(); }
  bool was_read_here() const { return readers_host_ && has_this_host(); }

  // A name from the reading, as nodes() has it.
  std::string spelling(const std::string& name) const;

 private:
  const NodeTable& whole() const { return widened_ ? *widened_ : reading_->nodes; }
  void find_this_host(Setup& setup);
  void take_part(const Assignment& given, Setup& setup);
  void widen_to(std::int64_t slots);
  void shorten_names();

  const Reading* reading_;
  std::optional<NodeTable> widened_;
  std::optional<NodeTable> reshaped_;
  Span span_;
  Share unlisted_share_;
  std::vector<Part> parts_;
  std::string parts_text_;
  Position readers_node_;
  bool readers_host_ = true;
  Position here_;
  Text launch_node_;
};

}  // namespace roster
