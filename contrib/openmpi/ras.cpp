// mca_ras_roster: gives mpirun the allocation that roster reads.
#include <climits>
#include <cstring>

#include "orte.hpp"

extern "C" __attribute__((visibility("default"))) orte_ras_base_component_t
    mca_ras_roster_component;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

namespace roster::openmpi {
namespace {

struct Parameters {
  int priority = MPIRUN_READER_PRIORITY;
  bool keep_order = true;
};
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): Open MPI writes here
Parameters parameters;

int register_parameters() {
  const auto add = [](const char* name, mca_base_var_type_t type, void* value, const char* help) {
    mca_base_component_var_register(&mca_ras_roster_component.base_version, name, help, type,
                                    nullptr, 0, mca_base_var_flag_t{}, OPAL_INFO_LVL_2,
                                    MCA_BASE_VAR_SCOPE_READONLY, value);
  };
  add("priority", MCA_BASE_VAR_TYPE_INT, &parameters.priority, MPIRUN_PRIORITY_HELP);
  add("keep_order", MCA_BASE_VAR_TYPE_BOOL, &parameters.keep_order, MPIRUN_KEEP_ORDER_HELP);
  return ORTE_SUCCESS;
}

// Open MPI always maps to mpirun's own entry first. With a daemon of its own, mpirun's node gets
// a second entry in its proper place. The first must then take no ranks, not even spawned ones.
void keep_place_of_this_node() {
  const bool no_local = (orte_rmaps_base.mapping & ORTE_MAPPING_NO_USE_LOCAL) != 0;
  if (no_local || !parameters.keep_order) return;
  orte_ras_base.launch_orted_on_hn = true;
  head_node()->state = ORTE_NODE_STATE_NOT_INCLUDED;
  head_node()->slots = 0;
  ORTE_FLAG_SET(head_node(), ORTE_NODE_FLAG_SLOTS_GIVEN);
}

// Open MPI owns the node.
void add_node(void* nodes, const char* name, int slots) {
  orte_node_t* node = OBJ_NEW(orte_node_t);
  node->name = strdup(name);
  node->slots = slots;
  node->state = ORTE_NODE_STATE_UP;
  opal_list_append(static_cast<opal_list_t*>(nodes), &node->super);
}

int allocate(orte_job_t* launch, opal_list_t* nodes) {
  const mpirun_reader reader{.keeps_domains = orte_keep_fqdn_hostnames,
                             .own_name = orte_process_info.nodename,
                             .add_node = add_node,
                             .nodes = nodes};
  if (bool here_is_later = false; mpirun_read_nodes(&reader, &here_is_later)) {
    // The Slurm launcher names its nodes to srun only if it believes that the job has more. Left to
    // itself, srun would start the daemons of every `part` on the job's first nodes.
    orte_num_allocated_nodes = INT_MAX;
    if (here_is_later) keep_place_of_this_node();
    return ORTE_SUCCESS;
  }
  // For any error status, mpirun would bury the message under a banner about an internal error.
  orte_exit_status = ORTE_ERROR_DEFAULT_EXIT_CODE;
  orte_state.activate_job_state(launch, ORTE_JOB_STATE_ALLOC_FAILED);
  return ORTE_ERR_ALLOCATION_PENDING;
}

int query(mca_base_module_t** module, int* priority) {
  static orte_ras_base_module_t reader{.allocate = allocate,
                                       .finalize = []() -> int { return ORTE_SUCCESS; }};
  *module = nullptr;
  if (!mpirun_claims_job(mpirun_names_roster(orte_ras_base_framework.framework_selection)))
    return ORTE_ERR_NOT_AVAILABLE;
  *module = reinterpret_cast<mca_base_module_t*>(&reader);
  *priority = parameters.priority;
  return ORTE_SUCCESS;
}

}  // namespace
}  // namespace roster::openmpi

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): as Open MPI declares it
orte_ras_base_component_t mca_ras_roster_component = {
    .base_version = {ORTE_RAS_BASE_VERSION_2_0_0, .mca_component_name = "roster",
                     MCA_BASE_MAKE_VERSION(component, ORTE_MAJOR_VERSION, ORTE_MINOR_VERSION,
                                           ORTE_RELEASE_VERSION),
                     .mca_query_component = roster::openmpi::query,
                     .mca_register_component_params = roster::openmpi::register_parameters},
    .base_data = {MCA_BASE_METADATA_PARAM_CHECKPOINT}};
