// Where the tasks of `roster run` go.
#pragma once

#include "job/job.hpp"
#include "launch/request.hpp"
#include "rankmap/map.hpp"

namespace roster {

// The map's nodes are those of the job or its part, in their order.
Map place_tasks(Job& job, const RunRequest& request, LaunchSection& launch);

}  // namespace roster
