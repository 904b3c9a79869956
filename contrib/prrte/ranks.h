/* Makes PRRTE's processes out of roster's ranks. */
#ifndef ROSTER_PRRTE_RANKS_H
#define ROSTER_PRRTE_RANKS_H

#include "runtime.h"

/* PRRTE's own binder binds them, as it has every policy and each node's topology. Returns PRRTE's
 * status. */
int add_ranks(prte_job_t* launch, prte_rmaps_options_t* options, const mpirun_rank* ranks,
              size_t count);

#endif
