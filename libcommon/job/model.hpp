// What the scheduler gave the job, and which task of it this process is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/nodes.hpp"

namespace roster {

using Text = std::optional<std::string>;
using Warnings = std::vector<std::string>;

// The slots of one node that a part holds, where parts outnumber nodes.
struct Share {
  std::int64_t first = 0;
  std::int64_t end = 1;
  std::int64_t total = 1;

  bool whole() const { return end - first == total; }
  // Of `count` things on the node, the index of this share's first, and how many it has.
  std::int64_t start(std::int64_t count) const { return count * first / total; }
  std::int64_t of(std::int64_t count) const { return count * end / total - start(count); }
};

struct Part {
  std::int64_t index;
  std::int64_t count;
};

struct Allocation {
  std::string scheduler;
  Text job_id;
  NodeTable nodes;  // empty where the scheduler does not tell
  Text launch_node;
  Position node_rank;
  Count task_cores;  // for nodes that have none of their own

  Text main_host;
  Count main_port;
  std::int64_t array_index = 0;
  Count enclosing_nodes;  // set inside a step

  bool no_scheduler = false;
  bool declared = false;
  bool cores_at_least = false;

  std::optional<Part> part;
  Share share;
  Count gpus_before_share;

  Count cores_here() const { return node_rank ? nodes.cores[*node_rank] : std::nullopt; }
  Count task_cores_here() const {
    const Count own = node_rank ? nodes.task_cores[*node_rank] : std::nullopt;
    return own ? own : task_cores;
  }
};

// All unknown outside a launched task.
struct Task {
  Text launcher;
  Count rank;
  Count size;
  Count local_rank;
  Count local_size;
  Count node_rank;  // among the hosts of this launch
  Text main_host;
  Count main_port;
};

}  // namespace roster
