// What differs where every node runs the job's script, and so starts only its own tasks.
#pragma once

#include "job/job.hpp"
#include "rankmap/map.hpp"

namespace roster {

// Refuses a host that is none of the job's nodes. False on a node outside the part.
bool takes_part_in_launch(Job& job);

Ids ranks_of_this_node(Job& job, const Map& map);

// Refuses a launch on several nodes that only one launcher for all of them could start.
void check_nodes_can_start_alone(Job& job, bool is_mpi);

}  // namespace roster
