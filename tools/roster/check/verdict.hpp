// From what the probes said, or failed to say, to each node's problems.
#pragma once

#include <list>

#include "probe_launch.hpp"

namespace roster::command {

// The first launch has all nodes, and each later one some that were silent until then. `own_node`
// is for a job where every node runs the script. A node with no name is given one.
std::vector<Row> judge(const std::list<ProbeLaunch>& launches, const List& names, Count own_node);

}  // namespace roster::command
