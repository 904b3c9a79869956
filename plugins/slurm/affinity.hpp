#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::slurm {

// Tells whether srun bound this step's tasks, and to which of this host's CPUs.
void report_affinity(const Host& host);

}  // namespace roster::plugin::slurm
