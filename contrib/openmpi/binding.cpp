// No daemon binds the ranks of a job that comes fully described, so mpirun must do it for all.
// Open MPI's own binder is used, as it has every policy and each node's real topology.
#include "binding.hpp"

#include <string>
#include <utility>

namespace roster::openmpi {
namespace {

// Like nodes share one topology, in which the binder counts ranks. It resets those counts for each
// node, but misses the NUMA domains, which hwloc 2 keeps outside the tree.
void reset_numa_counts(const orte_node_t& node) {
  if (node.topology == nullptr) return;
  hwloc_topology_t topology = node.topology->topo;
  for (hwloc_obj_t domain = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0);
       domain != nullptr; domain = domain->next_cousin) {
    if (auto* counts = static_cast<opal_hwloc_obj_data_t*>(domain->userdata)) counts->num_bound = 0;
  }
}

// The binder takes all nodes of the job's map, and skips remote ones unless there are no daemons.
int bind_on(orte_job_t& launch, orte_node_t& node) {
  opal_pointer_array_t* only = OBJ_NEW(opal_pointer_array_t);
  opal_pointer_array_add(only, &node);
  opal_pointer_array_t* all = std::exchange(launch.map->nodes, only);
  const bool no_daemons = std::exchange(orte_no_vm, true);
  reset_numa_counts(node);
  const int status = orte_rmaps_base_compute_bindings(&launch);
  reset_numa_counts(node);
  orte_no_vm = no_daemons;
  launch.map->nodes = all;
  OBJ_RELEASE(only);
  return status;
}

void check_all_bound(const orte_job_t& launch) {
  for (orte_proc_t* proc : items_of<orte_proc_t>(launch.procs)) {
    if (orte_get_attribute(&proc->attributes, ORTE_PROC_CPU_BITMAP, nullptr, OPAL_STRING)) continue;
    throw std::runtime_error(std::string("cannot bind the ranks on ") + proc->node->name +
                             "; add --bind-to none, or leave out --mca rmaps roster");
  }
}

}  // namespace

int bind_on_every_node(orte_job_t& launch) {
  opal_binding_policy_t& policy = launch.map->binding;
  const bool given = OPAL_BINDING_POLICY_IS_SET(policy) != 0;
  if (!given && ORTE_FLAG_TEST(&launch, ORTE_JOB_FLAG_OVERSUBSCRIBED)) policy = OPAL_BIND_TO_NONE;
  if (OPAL_GET_BINDING_POLICY(policy) == OPAL_BIND_TO_NONE) return ORTE_SUCCESS;
  for (orte_node_t* node : items_of<orte_node_t>(launch.map->nodes)) {
    if (const int status = bind_on(launch, *node); status != ORTE_SUCCESS) return status;
  }
  if (given && OPAL_BINDING_REQUIRED(policy)) check_all_bound(launch);
  return ORTE_SUCCESS;
}

}  // namespace roster::openmpi
