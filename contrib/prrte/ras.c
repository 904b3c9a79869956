/* prte_mca_ras_roster: gives Open MPI 5's mpirun, or a DVM, the allocation that roster reads. */
#include <limits.h>
#include <string.h>

#include "runtime.h"

/* NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): PRRTE writes to these */
extern prte_ras_base_component_t prte_mca_ras_roster_component;
static int own_priority = MPIRUN_READER_PRIORITY;
static bool keep_order = true;
/* NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables) */

static int register_parameters(void) {
  pmix_mca_base_component_var_register(&prte_mca_ras_roster_component, "priority",
                                       MPIRUN_PRIORITY_HELP, PMIX_MCA_BASE_VAR_TYPE_INT,
                                       &own_priority);
  pmix_mca_base_component_var_register(&prte_mca_ras_roster_component, "keep_order",
                                       MPIRUN_KEEP_ORDER_HELP, PMIX_MCA_BASE_VAR_TYPE_BOOL,
                                       &keep_order);
  return PRTE_SUCCESS;
}

/* Only the launcher that won is still on the framework's list. */
static bool starts_by_srun(void) {
  pmix_mca_base_component_list_item_t* item = NULL;
  PMIX_LIST_FOREACH(item, &prte_plm_base_framework.framework_components,
                    pmix_mca_base_component_list_item_t) {
    if (strcmp(item->cli_component->pmix_mca_component_name, "slurm") == 0) return true;
  }
  return false;
}

static bool has_rosters_mapper(void) {
  prte_rmaps_base_selected_module_t* item = NULL;
  PMIX_LIST_FOREACH(item, &prte_rmaps_base.selected_modules, prte_rmaps_base_selected_module_t) {
    if (strcmp(item->component->pmix_mca_component_name, "roster") == 0) return true;
  }
  return false;
}

/* PRRTE owns the node. */
static void add_node(void* nodes, const char* name, int slots) {
  prte_node_t* node = PMIX_NEW(prte_node_t);
  node->name = strdup(name);
  node->slots = slots;
  node->state = PRTE_NODE_STATE_UP;
  pmix_list_append((pmix_list_t*)nodes, &node->super);
}

static int allocate(prte_job_t* launch, pmix_list_t* nodes) {
  (void)launch;
  const mpirun_reader reader = {prte_keep_fqdn_hostnames, starts_by_srun(),
                                prte_process_info.nodename, add_node, nodes};
  bool here_is_later = false;
  if (!mpirun_read_nodes(&reader, &here_is_later)) {
    PRTE_UPDATE_EXIT_STATUS(PRTE_ERROR_DEFAULT_EXIT_CODE);
    return PRTE_ERR_SILENT;
  }
  /* Or else srun is not told the nodes, and starts every `part` on the job's first ones. */
  prte_num_allocated_nodes = INT_MAX;
  /* mpirun's own entry is always first. With a daemon, its node gets a second in its place, which
   * roster's mapper does not need. */
  if (here_is_later && keep_order && !has_rosters_mapper() &&
      (prte_rmaps_base.mapping & PRTE_MAPPING_NO_USE_LOCAL) == 0)
    prte_ras_base.launch_orted_on_hn = true;
  return PRTE_SUCCESS;
}

static int finalize(void) { return PRTE_SUCCESS; }

static int query(pmix_mca_base_module_t** module, int* priority) {
  static prte_ras_base_module_t reader = {.allocate = allocate, .finalize = finalize};
  *module = NULL;
  if (!mpirun_claims_job(mpirun_names_roster(prte_ras_base_framework.framework_selection)) ||
      !fits_running_prrte("reader of the allocation"))
    return PRTE_ERR_NOT_AVAILABLE;
  *module = (pmix_mca_base_module_t*)&reader;
  *priority = own_priority;
  return PRTE_SUCCESS;
}

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): as PRRTE declares it */
prte_ras_base_component_t prte_mca_ras_roster_component = {
    PRTE_RAS_BASE_VERSION_2_0_0, .pmix_mca_component_name = "roster", COMPONENT_VERSION,
    .pmix_mca_query_component = query, .pmix_mca_register_component_params = register_parameters};
