// mca_ras_roster: gives mpirun the allocation that roster reads.
#include <climits>
#include <cstring>
#include <string>

#include "adapter.hpp"

extern "C" __attribute__((visibility("default"))) orte_ras_base_component_t
    mca_ras_roster_component;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

namespace roster::openmpi {
namespace {

struct Parameters {
  int priority = 10;  // the lowest of Open MPI's own readers, Slurm's, has 50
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
  add("priority", MCA_BASE_VAR_TYPE_INT, &parameters.priority,
      "Priority of roster's reader; by default it ranks below all of Open MPI's own");
  add("keep_order", MCA_BASE_VAR_TYPE_BOOL, &parameters.keep_order,
      "Keep the scheduler's order when mpirun is not on the first node, at the cost of one more "
      "daemon on mpirun's node");
  return ORTE_SUCCESS;
}

// A mere hint grants nothing, and some jobs list no host. mpirun works in both without roster, so
// only a user who names roster gets its reading of them.
bool is_ours() {
  try {
    const Job job = open_job();
    const std::string_view authority = text_of(job.get(), "authority");
    if (authority == "none") return false;
    return is_named(orte_ras_base_framework) ||
           (authority != "hint" && number_of(job.get(), "num_nodes") > 0);
  } catch (const std::runtime_error&) {
    return true;  // allocate() reports a broken job, if no other reader wins
  }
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

// Open MPI owns it. Not inlined, so that a leak checker can tell it from roster's own memory.
[[gnu::noinline]] orte_node_t* new_node(const char* name, std::int64_t slots) {
  orte_node_t* node = OBJ_NEW(orte_node_t);
  node->name = strdup(name);
  node->slots = static_cast<orte_std_cntr_t>(slots);
  node->state = ORTE_NODE_STATE_UP;
  return node;
}

void list_nodes(roster_job* job, opal_list_t* nodes) {
  const std::int64_t count = number_of(job, "num_nodes");
  const std::int64_t here = number_of(job, "node_rank");
  if (count == ROSTER_UNKNOWN) {
    throw std::runtime_error(std::string(text_of(job, "scheduler")) +
                             " does not tell this job's hosts; list them in a file, and set "
                             "ROSTER_MCA_ras_hostfile_path to it");
  }
  for (std::int64_t index = 0; index < count; ++index) {
    const char* name = nullptr;
    std::int64_t slots = 0;
    check(roster_job_node_text(job, index, "name", &name));
    check(roster_job_node_number(job, index, "slots", &slots));
    // Open MPI takes any other spelling of this host for a remote one.
    opal_list_append(nodes,
                     &new_node(index == here ? orte_process_info.nodename : name, slots)->super);
  }
  // The Slurm launcher names its nodes to srun only if it believes that the job has more. Left to
  // itself, srun would start the daemons of every `part` on the job's first nodes.
  orte_num_allocated_nodes = INT_MAX;
  if (here > 0) keep_place_of_this_node();
}

int allocate(orte_job_t* launch, opal_list_t* nodes) {
  const int status = guarded([&] {
    const Job job = open_job();
    list_nodes(job.get(), nodes);
    report_warnings(job.get());
    return ORTE_SUCCESS;
  });
  if (status == ORTE_SUCCESS) return status;
  // For any error status, mpirun would bury the message under a banner about an internal error.
  orte_exit_status = ORTE_ERROR_DEFAULT_EXIT_CODE;
  orte_state.activate_job_state(launch, ORTE_JOB_STATE_ALLOC_FAILED);
  return ORTE_ERR_ALLOCATION_PENDING;
}

int query(mca_base_module_t** module, int* priority) {
  static orte_ras_base_module_t reader{.allocate = allocate,
                                       .finalize = []() -> int { return ORTE_SUCCESS; }};
  *module = nullptr;
  return guarded([&] {
    if (!is_ours()) return ORTE_ERR_NOT_AVAILABLE;
    *module = reinterpret_cast<mca_base_module_t*>(&reader);
    *priority = parameters.priority;
    return ORTE_SUCCESS;
  });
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
