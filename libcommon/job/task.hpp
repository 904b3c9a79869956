// Which task of a launch this process is, and which hosts that launch has.
#pragma once

#include "job/job.hpp"

namespace roster {

// All unknown outside a launched task.
struct Task {
  Count rank;
  Count size;
  Count local_rank;
  Count local_size;
  Count host_index;  // among the hosts of this launch, if the launcher tells
};
Task task_of(Job& job);

// The hosts of this launch, which may be fewer than the job's nodes, and this one's place.
struct LaunchHosts {
  Count hosts;
  Count host_index;
};
LaunchHosts find_launch(Job& job);

}  // namespace roster
