// How many processes a tool should start on a node.
#pragma once

#include "job/cores.hpp"
#include "job/gpus.hpp"

namespace roster {

struct CountRule {
  enum class Kind : std::uint8_t { slots, cores, gpus, fixed };
  Kind kind = Kind::slots;
  std::int64_t fixed = 0;
  const char* advice = "give --count N or --count slots";  // where the counts are unknown or 0

  // "slots", "cores", "gpus" or a number.
  static CountRule parse(std::string_view text);
};

class NodeCounts {
 public:
  // Settles here what nodes of unknown cores or GPUs get, with a warning or an Error.
  // With `only`, the other nodes are of no concern.
  NodeCounts(Job& job, CountRule rule, Position only = std::nullopt);

  std::int64_t operator[](std::size_t node) const { return known(node).value_or(assumed_); }

  // Only GPUs can be 0.
  bool may_be_zero() const { return rule_.kind == CountRule::Kind::gpus; }

 private:
  Count known(std::size_t node) const;
  Count of_this_host(Job& job) const;

  const NodeTable& nodes_;
  CountRule rule_;
  std::optional<NodeCores> cores_;
  std::optional<NodeGpus> gpus_;
  Position here_;
  Count here_count_;
  std::int64_t assumed_ = 0;
};

}  // namespace roster
