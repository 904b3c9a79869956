/* roster: which nodes, slots, cores and rank the batch scheduler gave this program.
 *
 * The library never prints, exits or changes the environment. Threads may use it at the same
 * time on separate handles; one handle needs the caller's lock, even for reading.
 *
 * A function that returns roster_status leaves its handles as they were when it fails, and
 * roster_last_error() then says why. Strings that a handle returns last as long as the handle
 * is not changed or destroyed. Every destroy function accepts NULL.
 */
#ifndef ROSTER_H
#define ROSTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum roster_status {
  ROSTER_OK = 0,
  ROSTER_ERROR_INPUT = 1, /* bad input, or a broken job */
  ROSTER_ERROR_USAGE = 2, /* a NULL argument, an index out of range, an unknown key */
  ROSTER_ERROR_MEMORY = 3
} roster_status;

/* Stands for any number that is not known, and any index that was not found. */
#define ROSTER_UNKNOWN (-1)
/* Room for any host name and its NUL. */
#define ROSTER_NAME_SIZE 256

const char* roster_version(void);
/* The message of this thread's last failure. */
const char* roster_last_error(void);
/* Frees what a function returned through a `char **` or `void **`. */
void roster_free(void* memory);

/* Host lists, such as "n[01-04],login". They keep order and repeats. */

typedef struct roster_hostlist roster_hostlist;

typedef enum roster_set_operation {
  ROSTER_UNION = 1,
  ROSTER_INTERSECT = 2,
  ROSTER_MINUS = 3
} roster_set_operation;

roster_status roster_hostlist_parse(const char* expression, roster_hostlist** list);
void roster_hostlist_destroy(roster_hostlist* list);
int64_t roster_hostlist_count(const roster_hostlist* list);
roster_status roster_hostlist_nth(const roster_hostlist* list, int64_t index,
                                  char name[ROSTER_NAME_SIZE]);
/* The first index of `name`. The first call builds a table that makes later ones quick. */
roster_status roster_hostlist_find(roster_hostlist* list, const char* name, int64_t* index);
roster_status roster_hostlist_fold(const roster_hostlist* list, char** expression);
roster_status roster_hostlist_combine(const roster_hostlist* a, roster_set_operation operation,
                                      const roster_hostlist* b, roster_hostlist** result);

/* How to read the job. Where options are taken, NULL means the defaults. */

typedef struct roster_options roster_options;

roster_status roster_options_create(roster_options** options);
void roster_options_destroy(roster_options* options);
/* As --mca KEY VALUE. An unknown key is refused when the job is read. */
roster_status roster_options_set(roster_options* options, const char* key, const char* value);
/* Copies a NULL-ended list of "NAME=value", to be read in place of the process's environment. */
roster_status roster_options_set_environment(roster_options* options,
                                             const char* const* environment);
/* As --replay PATH, with --here if `here` is not 0. */
roster_status roster_options_set_replay(roster_options* options, const char* path, int here);

/* The job: the model that `roster show --json` prints. */

typedef struct roster_job roster_job;

typedef enum roster_job_text_key {
  ROSTER_SCHEDULER = 1,
  ROSTER_JOB_ID = 2,
  ROSTER_LAUNCH_NODE = 3,
  ROSTER_HOSTNAME = 4,
  ROSTER_LAUNCHER = 5,
  ROSTER_MAIN_ADDRESS = 6,
  /* Why rank 0 must not wait for the others here; NULL unless it is on the wrong node. */
  ROSTER_MISPLACED = 7
} roster_job_text_key;

typedef enum roster_job_number_key {
  ROSTER_NODE_COUNT = 1, /* 0 where the scheduler does not tell the nodes */
  ROSTER_NODE_RANK = 2,
  ROSTER_CORES = 3,
  ROSTER_TASK_CORES = 4,
  ROSTER_RANK = 5,
  ROSTER_SIZE = 6,
  ROSTER_LOCAL_RANK = 7,
  ROSTER_LOCAL_SIZE = 8,
  ROSTER_MAIN_PORT = 9,
  /* Of the nodes that this launch uses, which may be fewer than the job's. */
  ROSTER_LAUNCH_NODE_COUNT = 10,
  ROSTER_LAUNCH_NODE_RANK = 11,
  ROSTER_IN_JOB = 12, /* 0 where there is neither a scheduler nor a host file */
  ROSTER_WARNING_COUNT = 13
} roster_job_number_key;

typedef struct roster_node {
  char name[ROSTER_NAME_SIZE];
  int64_t slots;
  int64_t cores;
  int64_t gpus;
} roster_node;

/* Flags for roster_job_usable_cores(). */
#define ROSTER_CORES_OF_JOB 1U
#define ROSTER_CORES_PHYSICAL 2U

roster_status roster_job_read(const roster_options* options, roster_job** job);
void roster_job_destroy(roster_job* job);
/* NULL or ROSTER_UNKNOWN where the model has null, and for a key of a later release. */
const char* roster_job_text(const roster_job* job, roster_job_text_key key);
int64_t roster_job_number(const roster_job* job, roster_job_number_key key);
/* NULL past the last. Placing ranks and making variables can add warnings. */
const char* roster_job_warning(const roster_job* job, int64_t index);
/* For this host's own node, this may look for GPUs with hwloc. */
roster_status roster_job_node(roster_job* job, int64_t index, roster_node* node);
/* As `roster cores`. */
roster_status roster_job_usable_cores(roster_job* job, unsigned flags, int64_t* cores);

/* As `roster env`; `count` is as its --count, or NULL. A NULL value means: unset this name. */
typedef void (*roster_variable_visitor)(void* data, const char* name, const char* value);
roster_status roster_job_variables(roster_job* job, const char* count,
                                   roster_variable_visitor visit, void* data);

/* As `roster capture`. It works on a broken job too. */
roster_status roster_capture(const roster_options* options, char** yaml);

/* A plan: the application contexts to place. */

typedef struct roster_plan roster_plan;

roster_status roster_plan_create(roster_plan** plan);
void roster_plan_destroy(roster_plan* plan);
/* `label` may be NULL. */
roster_status roster_plan_add_context(roster_plan* plan, const char* label);
/* Sets an option of the latest context: "np", "hostfile", "host", "map-by", "bind-to", or
 * "oversubscribe" ("true" or "false"), with values as `roster map` takes them. */
roster_status roster_plan_set(roster_plan* plan, const char* option, const char* value);

/* A runtime that keeps its own list of nodes gives it here, and it replaces the job's. */
#define ROSTER_NODE_IS_HERE 1U
roster_status roster_plan_add_node(roster_plan* plan, const char* name, int64_t slots,
                                   int64_t other_ranks, unsigned flags);

/* A map: where every rank runs. */

typedef struct roster_map roster_map;

typedef enum roster_map_number_key {
  ROSTER_MAP_RANKS = 1,
  ROSTER_MAP_NODES = 2,
  ROSTER_MAP_CONTEXTS = 3,
  ROSTER_MAP_HEAD = 4 /* the head node's index */
} roster_map_number_key;

typedef struct roster_map_node {
  char name[ROSTER_NAME_SIZE];
  int64_t slots;
  int64_t daemon;
  const char* architecture; /* NULL if not known */
} roster_map_node;

typedef struct roster_rank {
  int64_t rank;
  int64_t node; /* an index into the map's nodes */
  int64_t local_rank;
  int64_t node_rank; /* among the ranks of all jobs on the node */
  int64_t context;
  const char* cpus; /* such as "0,64"; NULL if the rank is not bound */
} roster_rank;

/* `job` may be NULL if the plan has nodes of its own. */
roster_status roster_map_place(roster_job* job, const roster_plan* plan, roster_map** map);
void roster_map_destroy(roster_map* map);
int64_t roster_map_number(const roster_map* map, roster_map_number_key key);
/* NULL past the last context; "" for one with no label. */
const char* roster_map_label(const roster_map* map, int64_t context);
roster_status roster_map_get_node(const roster_map* map, int64_t index, roster_map_node* node);
/* By exact name, else by unique first label. */
roster_status roster_map_find_node(const roster_map* map, const char* name, int64_t* index);
roster_status roster_map_get_rank(const roster_map* map, int64_t rank, roster_rank* result);
/* Stores the first `capacity` ranks of one node, in order, and how many it has in all. */
roster_status roster_map_ranks_on(const roster_map* map, int64_t node, roster_rank* ranks,
                                  int64_t capacity, int64_t* count);

/* A head that is no node yet is added as the last, with no slots. */
roster_status roster_map_set_head(roster_map* map, const char* name);
/* Each takes one value for each of the map's `count` nodes: ROSTER_UNKNOWN for no daemon, NULL
 * for no architecture, and how many ranks of other jobs come before this job's. */
roster_status roster_map_set_daemons(roster_map* map, const int64_t* ids, int64_t count);
roster_status roster_map_set_architectures(roster_map* map, const char* const* names,
                                           int64_t count);
roster_status roster_map_set_other_ranks(roster_map* map, const int64_t* ranks, int64_t count);

roster_status roster_map_encode(const roster_map* map, void** bytes, size_t* size);
roster_status roster_map_decode(const void* bytes, size_t size, roster_map** map);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
