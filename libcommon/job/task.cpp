#include "job/task.hpp"

namespace roster {

Task task_of(Job& job) {
  return {job.task_number(ROSTER_FACT_RANK), job.task_number(ROSTER_FACT_SIZE),
          job.task_number(ROSTER_FACT_LOCAL_RANK), job.task_number(ROSTER_FACT_LOCAL_SIZE),
          job.task_number(ROSTER_FACT_LAUNCH_NODE_RANK)};
}

LaunchHosts find_launch(Job& job) {
  const Allocation& allocation = job.allocation();
  const Task task = task_of(job);
  job.notes().cite(task.rank ? "the nodes and the launcher's counts" : "the nodes");
  if (const Count hosts = job.task_number(ROSTER_FACT_LAUNCH_NODES))
    return {hosts, task.host_index};
  const std::int64_t nodes = std::ssize(allocation.nodes());
  const bool nodes_known = nodes > 0 && !job.has_trait(ROSTER_TRAIT_NO_SCHEDULER);
  // More tasks than nodes cannot be one a node, even where this node has just one.
  const bool alone =
      task.local_size ? task.local_size == 1 : nodes_known && task.local_rank.value_or(0) == 0;
  if (task.size && alone && (!nodes_known || task.size <= nodes)) return {task.size, task.rank};

  // A launch of even shares on fewer nodes than the job has, or on hosts that no one lists.
  const bool even = task.size && task.local_size && *task.size % *task.local_size == 0;
  if (even && (task.host_index || !nodes_known || task.size == task.local_size)) {
    const std::int64_t hosts = *task.size / *task.local_size;
    return {hosts, hosts == 1 ? 0 : task.host_index};
  }
  if (nodes == 0) return {std::nullopt, task.host_index};
  return {nodes, allocation.here() ? Count(*allocation.here()) : task.host_index};
}

}  // namespace roster
