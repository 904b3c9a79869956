// Everything about a launch that is decided before it starts.
#pragma once

#include "launch/line.hpp"
#include "launch/request.hpp"

namespace roster {

struct LaunchPlan {
  CommandLine line;
  TaskOptions tasks;  // their `size` is 0 if this node has nothing to start
  bool launcher_is_shielded = false;
  bool launcher_is_local = false;

  // As the plugin gave them in ROSTER_FACT_SIGNAL_COMMAND and ROSTER_FACT_SIGNAL_NOTICES.
  List signal_command;
  List signal_notices;

  std::int64_t nodes = 0;  // that have tasks
  bool has_node_names = false;
  // These are for a job whose every node runs the script, and starts its own tasks.
  Count own_node;
  std::int64_t nodes_without_tasks = 0;
  Text awaited_name;  // the main address, if it may not resolve yet
};

LaunchPlan plan_launch(Job& job, const RunRequest& request);

}  // namespace roster
