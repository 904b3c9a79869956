/* The headers of PRRTE that the components use, and what both need beside them. */
#ifndef ROSTER_PRRTE_RUNTIME_H
#define ROSTER_PRRTE_RUNTIME_H

/* Every other header assumes this one. */
#include "prte_config.h"
/* The rest. */
#include <constants.h>
#include <src/mca/base/pmix_base.h>
#include <src/mca/plm/base/base.h>
#include <src/mca/ras/base/base.h>
#include <src/mca/rmaps/base/base.h>
#include <src/mca/rmaps/base/rmaps_private.h>
#include <src/runtime/prte_globals.h>
#include <src/runtime/runtime.h>
#include <src/util/proc_info.h>

#include "../mpirun/mpirun.h"

#define COMPONENT_VERSION                                                       \
  PMIX_MCA_BASE_MAKE_VERSION(component, PRTE_MAJOR_VERSION, PRTE_MINOR_VERSION, \
                             PRTE_RELEASE_VERSION)

/* Whether the running PRRTE is one that this was built for. If not, it says that `what` stands
 * aside. Ask before touching any of PRRTE's structures. */
bool fits_running_prrte(const char* what);

#endif
