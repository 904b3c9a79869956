// The environment variables that srun reads as if they were its flags.
#pragma once

#include "adapter/start.hpp"

namespace roster::plugin::slurm {

// Unsets those that would change the launch's layout, streams or end, and those that only an
// earlier step can have left. The user's choice of a prolog, a network or a container stays.
void forget_launch_flags(const Host& host, const Start& start, const std::string& suffix);

// Unsets what the job asked for each task.
void forget_task_cpus(const Start& start, const std::string& suffix);
void forget_task_gpus(const Start& start, const std::string& suffix);

}  // namespace roster::plugin::slurm
