// The nodes that mpirun knows, whether from a scheduler or from its own reading of host files.
#pragma once

#include <string>
#include <unordered_map>

#include "adapter.hpp"

namespace roster::openmpi {

class Pool {
 public:
  // Takes the nodes that `launch` may use.
  explicit Pool(const orte_job_t& launch);

  // Gives the plan these nodes, with the ranks that run there already. They come in the order of
  // `job`, which may be null; `interleaved` asks for the order of its single entries.
  void add_to(roster_plan* plan, roster_job* job, bool interleaved) const;

  // Throws if mpirun cannot start a rank on that host.
  orte_node_t* node_named(const std::string& name) const;

 private:
  std::vector<orte_node_t*> nodes_of(roster_job* job) const;

  std::vector<orte_node_t*> nodes_;
  std::unordered_map<std::string, orte_node_t*> by_name_;
  orte_node_t* here_ = nullptr;
};

}  // namespace roster::openmpi
