// The lines of the MPI launchers, which start tasks under any scheduler.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin {

Outcome start_by_pals(const Host& host);
Outcome start_by_open_mpi(const Host& host);
Outcome start_by_hydra(const Host& host);

}  // namespace roster::plugin
