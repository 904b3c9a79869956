// Binds the ranks that roster placed, on remote nodes too.
#pragma once

#include "orte.hpp"

namespace roster::openmpi {

// Applies the launch's --bind-to, and returns Open MPI's status. Throws rather than leave a rank
// unbound that the user asked to bind.
int bind_on_every_node(orte_job_t& launch);

}  // namespace roster::openmpi
