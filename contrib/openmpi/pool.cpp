#include "pool.hpp"

#include <algorithm>
#include <cstring>

namespace roster::openmpi {
namespace {

// So it is under --novm, and for a spawn by a program that no mpirun started.
bool daemons_come_later() {
  orte_job_t* daemons = orte_get_job_data_object(ORTE_PROC_MY_NAME->jobid);
  return orte_get_attribute(&daemons->attributes, ORTE_JOB_NO_VM, nullptr, OPAL_BOOL);
}

bool is_usable(const orte_node_t* node, const orte_job_t& launch) {
  const bool no_local = (launch.map->mapping & ORTE_MAPPING_NO_USE_LOCAL) != 0;
  if (node == head_node() && (no_local || !orte_hnp_is_allocated)) return false;
  const bool reachable = node->daemon != nullptr || daemons_come_later();
  return reachable && node->slots > 0 && !ORTE_FLAG_TEST(node, ORTE_NODE_NON_USABLE) &&
         node->state != ORTE_NODE_STATE_DOWN && node->state != ORTE_NODE_STATE_DO_NOT_USE &&
         node->state != ORTE_NODE_STATE_NOT_INCLUDED;
}

using Turns = std::vector<std::pair<std::int64_t, std::int64_t>>;  // node and slots

Turns turns_of(roster_job* job) {
  Turns turns;
  const auto add = [](void* all, std::int64_t node, std::int64_t slots) {
    static_cast<Turns*>(all)->emplace_back(node, slots);
  };
  check(roster_job_turns(job, add, &turns));
  return turns;
}

}  // namespace

Pool::Pool(const orte_job_t& launch) {
  for (orte_node_t* node : items_of<orte_node_t>(orte_node_pool)) {
    if (!is_usable(node, launch)) continue;
    nodes_.push_back(node);
    by_name_.emplace(node->name, node);
    if (node == head_node() || std::strcmp(node->name, orte_process_info.nodename) == 0)
      here_ = node;
  }
  if (nodes_.empty()) throw std::runtime_error("mpirun has no node that may take ranks");
}

// The pool's node for each of the job's, or null.
std::vector<orte_node_t*> Pool::nodes_of(roster_job* job) const {
  if (job == nullptr) return {};
  std::vector<orte_node_t*> nodes(std::max<std::int64_t>(number_of(job, "num_nodes"), 0));
  for (orte_node_t* node : nodes_) {
    std::int64_t index = number_of(job, "node_rank");
    if (node != here_) check(roster_job_find_node(job, node->name, &index));
    if (index != ROSTER_UNKNOWN) nodes.at(index) = node;
  }
  return nodes;
}

// Open MPI's count of slots stands, also where another reader than roster's made it.
void Pool::add_to(roster_plan* plan, roster_job* job, bool interleaved) const {
  std::unordered_map<const orte_node_t*, std::int64_t> given;
  const auto give = [&](const orte_node_t* node, std::int64_t most) {
    const std::int64_t slots = std::min(most, node->slots - given[node]);
    if (slots == 0) return;
    const std::int64_t others = given[node] == 0 ? std::max(node->slots_inuse, 0) : 0;
    check(roster_plan_add_node(plan, node->name, slots, others,
                               node == here_ ? ROSTER_NODE_IS_HERE : 0));
    given[node] += slots;
  };
  const std::vector<orte_node_t*> listed = nodes_of(job);
  for (const auto& [index, slots] : interleaved && !listed.empty() ? turns_of(job) : Turns()) {
    if (listed[index] != nullptr) give(listed[index], slots);
  }
  for (const orte_node_t* node : listed) {
    if (node != nullptr) give(node, node->slots);
  }
  for (const orte_node_t* node : nodes_) give(node, node->slots);
}

orte_node_t* Pool::node_named(const std::string& name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  if (here_ != nullptr && orte_ifislocal(name.c_str())) return here_;
  throw std::runtime_error(name + " is not among the nodes that mpirun may use");
}

}  // namespace roster::openmpi
