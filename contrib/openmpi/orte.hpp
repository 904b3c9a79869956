// The headers of Open MPI 4's runtime that the components use.
#pragma once

// Every other header assumes this one.
#include <orte_config.h>
// This one lacks an extern "C" of its own.
extern "C" {
#include <orte/types.h>
#include <orte/util/attr.h>
}
// The rest.
#include <opal/mca/base/mca_base_var.h>
#include <opal/mca/hwloc/base/base.h>
#include <orte/constants.h>
#include <orte/mca/errmgr/errmgr.h>
#include <orte/mca/ras/base/base.h>
#include <orte/mca/rmaps/base/base.h>
#include <orte/mca/rmaps/base/rmaps_private.h>
#include <orte/mca/state/state.h>
#include <orte/runtime/orte_globals.h>
#include <orte/util/proc_info.h>
