/* prte_mca_rmaps_roster: places the ranks of Open MPI 5's mpirun, or of a DVM, by roster's rules.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

/* NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): PRRTE writes to these */
extern prte_rmaps_base_component_t prte_mca_rmaps_roster_component;
static bool enabled = false;
/* NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables) */

enum { POLICY_SIZE = 32 };

static int register_parameters(void) {
  pmix_mca_base_component_var_register(&prte_mca_rmaps_roster_component, "enable",
                                       "Place ranks by roster's rules", PMIX_MCA_BASE_VAR_TYPE_BOOL,
                                       &enabled);
  return PRTE_SUCCESS;
}

/* For free(); NULL if there is none. */
static char* text_of(pmix_list_t* attributes, prte_attribute_key_t key) {
  void* text = NULL;
  return prte_get_attribute(attributes, key, &text, PMIX_STRING) ? text : NULL;
}

/* The value for roster's "map-by", perhaps in `room`; NULL if roster has no such policy. */
static const char* policy_of(prte_job_t* launch, const prte_rmaps_options_t* options, char* room) {
  if (options->mapspan || options->cpuset != NULL ||
      prte_get_attribute(&launch->attributes, PRTE_JOB_FILE, NULL, PMIX_STRING))
    return NULL;
  switch (options->map) {
    case PRTE_MAPPING_BYSLOT: return "slot";
    case PRTE_MAPPING_BYNODE: return "node";
    case PRTE_MAPPING_SEQ: return "seq";
    case PRTE_MAPPING_BYUSER: return NULL;
    case PRTE_MAPPING_PPR:
      (void)snprintf(room, POLICY_SIZE, "ppr:%d:node", options->pprn);
      return options->maptype == HWLOC_OBJ_MACHINE ? room : NULL;
    /* PRRTE has filled in its own default, which is by core. */
    default: return (launch->map->mapping & PRTE_MAPPING_GIVEN) == 0 ? "slot" : NULL;
  }
}

static bool is_ranked_as_mapped(const prte_job_t* launch, const prte_rmaps_options_t* options) {
  const int implied = options->map == PRTE_MAPPING_BYNODE ? PRTE_RANK_BY_NODE : PRTE_RANK_BY_SLOT;
  return (launch->map->ranking & PRTE_RANKING_GIVEN) == 0 || options->userranked ||
         options->rank == implied;
}

/* A restart, a debugger's daemons, or a launch that names another mapper. */
static bool is_for_others(const prte_job_t* launch) {
  const char* mapper = launch->map->req_mapper;
  const prte_app_context_t* first = pmix_pointer_array_get_item(launch->apps, 0);
  return PRTE_FLAG_TEST(launch, PRTE_JOB_FLAG_RESTART) || first == NULL ||
         PRTE_FLAG_TEST(first, PRTE_APP_FLAG_TOOL) ||
         (mapper != NULL && strcmp(mapper, "roster") != 0);
}

static int decline(const char* option, const char* value) {
  const bool others = pmix_list_get_size(&prte_rmaps_base.selected_modules) > 1;
  (void)fprintf(stderr, "roster: %sthis mapper does not implement %s %s; %s\n",
                others ? "warning: " : "", option, value,
                others ? "Open MPI's own places the ranks, in its own order"
                       : "switch it on with rmaps_roster_enable, which leaves Open MPI its own");
  return others ? PRTE_ERR_TAKE_NEXT_OPTION : PRTE_ERR_SILENT;
}

static bool is_usable(const prte_node_t* node, const prte_job_t* launch) {
  const bool no_local = (launch->map->mapping & PRTE_MAPPING_NO_USE_LOCAL) != 0;
  if (node->index == 0 && (no_local || !prte_hnp_is_allocated)) return false;
  return node->daemon != NULL && node->topology != NULL && node->slots > 0 &&
         !PRTE_FLAG_TEST(node, PRTE_NODE_NON_USABLE) && node->state != PRTE_NODE_STATE_DOWN &&
         node->state != PRTE_NODE_STATE_DO_NOT_USE && node->state != PRTE_NODE_STATE_NOT_INCLUDED;
}

static size_t list_nodes(const prte_job_t* launch, mpirun_node* nodes) {
  size_t count = 0;
  for (int i = 0; i < prte_node_pool->size; ++i) {
    prte_node_t* node = pmix_pointer_array_get_item(prte_node_pool, i);
    if (node == NULL || !is_usable(node, launch)) continue;
    nodes[count++] = (mpirun_node){node, node->name, node->slots, node->slots_inuse,
                                   i == 0 || strcmp(node->name, prte_process_info.nodename) == 0};
  }
  return count;
}

/* Outside a job, a program that names no hosts has those that the daemons were started on. */
static void use_daemons_hosts(mpirun_program* program) {
  const prte_job_t* daemons = prte_get_job_data_object(PRTE_PROC_MY_NAME->nspace);
  prte_app_context_t* app = pmix_pointer_array_get_item(daemons->apps, 0);
  char* files = text_of(&app->attributes, PRTE_APP_HOSTFILE);
  if (files == NULL) program->hosts = text_of(&app->attributes, PRTE_APP_DASH_HOST);
  if (files == NULL && program->hosts == NULL && prte_default_hostfile_given)
    files = strdup(prte_default_hostfile);
  /* Several files have no one order. */
  if (files != NULL && strchr(files, ',') == NULL) {
    program->hostfile = files;
  } else {
    free(files);
  }
}

/* Their host files and hosts are for free(). */
static size_t list_programs(const prte_job_t* launch, mpirun_program* programs) {
  size_t count = 0;
  for (prte_app_context_t* app = NULL;
       (app = pmix_pointer_array_get_item(launch->apps, (int)count)) != NULL; ++count) {
    mpirun_program* program = &programs[count];
    *program =
        (mpirun_program){app->app, app->num_procs, text_of(&app->attributes, PRTE_APP_HOSTFILE),
                         text_of(&app->attributes, PRTE_APP_DASH_HOST)};
    if (program->hostfile == NULL && program->hosts == NULL && !prte_managed_allocation)
      use_daemons_hosts(program);
  }
  return count;
}

static int place(prte_job_t* launch, prte_rmaps_options_t* options, const char* policy) {
  mpirun_node* nodes = calloc(prte_node_pool->size, sizeof *nodes);
  mpirun_program* programs = calloc(launch->apps->size, sizeof *programs);
  int status = PRTE_ERR_OUT_OF_RESOURCE;
  if (nodes != NULL && programs != NULL) {
    const mpirun_launch request = {.keeps_domains = prte_keep_fqdn_hostnames,
                                   .in_job = prte_managed_allocation,
                                   .oversubscribe = options->oversubscribe,
                                   .policy = policy,
                                   .nodes = nodes,
                                   .node_count = list_nodes(launch, nodes),
                                   .programs = programs,
                                   .program_count = list_programs(launch, programs),
                                   .is_local = prte_check_host_is_local};
    size_t count = 0;
    mpirun_rank* ranks = mpirun_place(&request, &count);
    status = ranks != NULL ? add_ranks(launch, options, ranks, count) : PRTE_ERR_SILENT;
    free(ranks);
    for (size_t i = 0; i < request.program_count; ++i) {
      free((char*)programs[i].hostfile);
      free((char*)programs[i].hosts);
    }
  }
  free(nodes);
  free(programs);
  return status;
}

static int map_job(prte_job_t* launch, prte_rmaps_options_t* options) {
  if (is_for_others(launch)) return PRTE_ERR_TAKE_NEXT_OPTION;
  char room[POLICY_SIZE];
  const char* policy = policy_of(launch, options, room);
  if (policy == NULL)
    return decline("--map-by", prte_rmaps_base_print_mapping(launch->map->mapping));
  if (!is_ranked_as_mapped(launch, options))
    return decline("--rank-by", prte_rmaps_base_print_ranking(launch->map->ranking));
  free(launch->map->last_mapper);
  launch->map->last_mapper = strdup("roster");
  return place(launch, options, policy);
}

static int query(pmix_mca_base_module_t** module, int* priority) {
  static prte_rmaps_base_module_t mapper = {.map_job = map_job};
  *module = NULL;
  if (!(enabled || mpirun_names_roster(prte_rmaps_base_framework.framework_selection)) ||
      !fits_running_prrte("mapper"))
    return PRTE_ERR_NOT_AVAILABLE;
  *module = (pmix_mca_base_module_t*)&mapper;
  *priority = MPIRUN_MAPPER_PRIORITY;
  return PRTE_SUCCESS;
}

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): as PRRTE declares it */
prte_rmaps_base_component_t prte_mca_rmaps_roster_component = {
    PRTE_RMAPS_BASE_VERSION_4_0_0, .pmix_mca_component_name = "roster", COMPONENT_VERSION,
    .pmix_mca_query_component = query, .pmix_mca_register_component_params = register_parameters};
