// Commands that are themselves launchers, as the plugins name them.
#pragma once

#include "job/job.hpp"

namespace roster {

// Each copy of a launcher would start all its tasks again.
void warn_of_second_launcher(Job& job, const List& command, std::int64_t tasks, std::int64_t nodes);

// Such a launcher's workers would all inherit the ROSTER_DEVICE of a task that has several GPUs.
bool names_node_launcher(Job& job, const List& command);
bool has_several_gpus(Job& job);

}  // namespace roster
