// The nodes that this process sees: the plugin's, after the parameters that reshape them, and
// which of them this host is.
#pragma once

#include "job/part.hpp"
#include "job/reading.hpp"

namespace roster {

// These count the nodes of the whole job.
struct Whereabouts {
  Position here;
  // The node whose facts the reader reported as its own host's, and whether that is this host.
  Position readers_node;
  bool is_readers_host = true;
};

class Allocation {
 public:
  // The reading must outlive it.
  Allocation(const Reading& reading, const Whereabouts& whereabouts, bool short_names);

  void take_part(const std::string& parts_text, const NodeCapacity& capacity);
  // Shows the nodes of a step in the place of the part's. This host's share stays the part's.
  void show_step(const Reading& step, Position here_in_step);

  // Empty where the scheduler does not tell them.
  const NodeTable& nodes() const { return shown_ ? *shown_ : whole(); }
  Position here() const;
  const Text& launch_node() const { return launch_node_; }
  // As the parameter takes it, the outermost first; empty outside a part.
  const std::string& parts_text() const { return parts_text_; }
  const Span& span() const { return span_; }
  // Whether the part is less than the job.
  bool is_cut() const;
  // Null unless the nodes are a step's.
  const Reading* step() const { return step_; }

  // A node's index in the reading, and how much of it the part holds.
  std::uint32_t in_reading(std::size_t node) const {
    return step_ != nullptr ? step_nodes_[node] : span_.first_node + node;
  }
  Share share(std::size_t node) const { return span_.share(in_reading(node)); }
  // Empty on a node of the job that lies outside the part.
  Share share_here() const;
  std::vector<Cut> cuts_here() const;
  const Whereabouts& whereabouts() const { return whereabouts_; }

  // Whether the reader's facts about its own host are about this node.
  bool is_readers_node(std::size_t node) const {
    return in_reading(node) == whereabouts_.readers_node;
  }
  // Whether they are about this host, though it is no node, as where the nodes are not known.
  bool is_readers_unlisted_host() const {
    return whereabouts_.is_readers_host && !whereabouts_.readers_node &&
           (nodes().empty() || reading_->has(ROSTER_TRAIT_HERE_GRANTED));
  }

  // Whether this host is the job's, and whether the reader's facts about its own are about it.
  bool has_this_host() const { return here() || is_readers_unlisted_host(); }
  bool was_read_here() const { return whereabouts_.is_readers_host && has_this_host(); }

  // A name from the reading, as nodes() has it.
  std::string spelling(const std::string& name) const;

 private:
  const NodeTable& whole() const { return renamed_ ? *renamed_ : reading_->nodes; }
  void shorten_names();

  const Reading* reading_;
  Whereabouts whereabouts_;
  // On the heap, since a part's table refers to it.
  std::unique_ptr<NodeTable> renamed_;
  std::optional<NodeTable> shown_;
  Span span_;
  Share unlisted_share_;
  std::vector<Cut> unlisted_cuts_;
  std::string parts_text_;
  const Reading* step_ = nullptr;
  std::vector<std::uint32_t> step_nodes_;
  Position here_in_step_;
  Text launch_node_;
};

}  // namespace roster
