#include "ranks.h"

#include <stdio.h>

static void look_at(prte_job_t* launch, prte_node_t* node, prte_rmaps_options_t* options) {
  hwloc_bitmap_free(options->job_cpuset);
  hwloc_bitmap_free(options->target);
  options->target = NULL;
  prte_rmaps_base_get_cpuset(launch, node, options);
}

/* As with PRRTE's own mappers, a binding that nobody asked for gives way on a crowded node. */
static int prepare_node(prte_job_t* launch, prte_node_t* node, int ranks,
                        prte_rmaps_options_t* options) {
  PRTE_FLAG_UNSET(node, PRTE_NODE_FLAG_MAPPED);
  /* What the binder starts again from, where it may overload. */
  hwloc_bitmap_copy(node->jobcache, node->available);
  look_at(launch, node, options);
  if (!PRTE_BINDING_POLICY_IS_SET(launch->map->binding) &&
      (ranks > prte_rmaps_base_get_ncpus(node, NULL, options) ||
       ranks > node->slots - node->slots_inuse))
    options->bind = launch->map->binding = PRTE_BIND_TO_NONE;
  return options->donotlaunch ? PRTE_SUCCESS : prte_rmaps_base_check_support(launch, node, options);
}

/* It also puts the node on the launch's map. */
static bool has_room(prte_job_t* launch, prte_app_context_t* app, prte_node_t* node,
                     prte_rmaps_options_t* options) {
  /* At that limit, check_avail() would take the node off a list. */
  if (node->slots_max != 0 && node->slots_inuse >= node->slots_max) return false;
  look_at(launch, node, options);
  options->nprocs = 1;
  return prte_rmaps_base_check_avail(launch, app, node, NULL, NULL, options);
}

/* Every number is set here: compute_vpids() of later releases does not take ranks as given. */
static int add_rank(prte_job_t* launch, const mpirun_rank* rank, prte_rmaps_options_t* options) {
  prte_node_t* node = rank->node;
  prte_app_context_t* app = pmix_pointer_array_get_item(launch->apps, rank->program);
  if (!has_room(launch, app, node, options)) {
    (void)fprintf(stderr,
                  "roster: %s has too few CPUs or slots for its %d ranks; ask for fewer, or add "
                  "--bind-to none\n",
                  node->name, rank->local_size);
    return PRTE_ERR_SILENT;
  }
  prte_proc_t* proc = prte_rmaps_base_setup_proc(launch, app->idx, node, NULL, options);
  if (proc == NULL) return PRTE_ERR_SILENT;
  proc->name.rank = launch->num_procs++;
  proc->local_rank = rank->local_rank;
  if (app->num_procs == 0) app->first_rank = proc->name.rank;
  proc->app_rank = app->num_procs++;
  /* The launch's list takes over the reference that setup_proc() gave. */
  if (pmix_pointer_array_set_item(launch->procs, (int)proc->name.rank, proc) != PMIX_SUCCESS)
    return PRTE_ERR_OUT_OF_RESOURCE;
  const int status = prte_rmaps_base_check_oversubscribed(launch, app, node, options);
  return status == PRTE_ERR_TAKE_NEXT_OPTION ? PRTE_SUCCESS : status; /* the node is now full */
}

int add_ranks(prte_job_t* launch, prte_rmaps_options_t* options, const mpirun_rank* ranks,
              size_t count) {
  int status = PRTE_SUCCESS;
  for (size_t i = 0; i < count && status == PRTE_SUCCESS; ++i) {
    if (ranks[i].local_rank == 0)
      status = prepare_node(launch, ranks[i].node, ranks[i].local_size, options);
    ((prte_app_context_t*)pmix_pointer_array_get_item(launch->apps, ranks[i].program))->num_procs =
        0;
  }
  /* roster has dealt the ranks to nodes, so later releases must not count them for each again. */
  options->pprn = 0;
  launch->num_procs = 0;
  for (size_t i = 0; i < count && status == PRTE_SUCCESS; ++i)
    status = add_rank(launch, &ranks[i], options);
  return status;
}
