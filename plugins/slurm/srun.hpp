// The srun lines that start a job's tasks.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::slurm {

Outcome start_tasks(const Host& host);
Outcome start_shell(const Host& host);

}  // namespace roster::plugin::slurm
