// The headers of Open MPI 4's runtime that the components use, and two helpers.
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

#include <vector>

#include "../mpirun/api.hpp"
#include "../mpirun/mpirun.h"

namespace roster::openmpi {

// Open MPI's arrays have gaps.
template <typename Item>
std::vector<Item*> items_of(opal_pointer_array_t* array) {
  std::vector<Item*> items;
  for (int i = 0; i < array->size; ++i) {
    if (void* item = opal_pointer_array_get_item(array, i))
      items.push_back(static_cast<Item*>(item));
  }
  return items;
}

// The node that mpirun runs on.
inline orte_node_t* head_node() {
  return static_cast<orte_node_t*>(opal_pointer_array_get_item(orte_node_pool, 0));
}

}  // namespace roster::openmpi
