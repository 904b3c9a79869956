/* roster: which nodes, slots, cores and rank the batch scheduler gave this program.
 *
 * The library never prints, exits or changes the environment, and starts a scheduler's client only
 * if the parameter `ask` allows it. Threads may use it at the same
 * time on separate handles; one handle needs the caller's lock, even for reading.
 *
 * Since 1.1, any thread may call fork() at any time. The fork waits for the other threads' calls
 * into this library, except while they wait for a scheduler's client or run your callback. The
 * child may use the library, but must not use or destroy a handle that another thread was using at
 * the fork. If your program uses hwloc itself in other threads, that is not covered.
 *
 * A function that returns roster_status writes its results only if it succeeds. If it fails, its
 * handles stay usable and keep all that they have handed out, and roster_last_error() says why.
 * A pointer may be NULL only where its function says so. Strings that you pass are copied.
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
  ROSTER_ERROR_MEMORY = 3,
  ROSTER_ERROR_STOPPED = 4 /* by your own roster_sink */
} roster_status;

/* Stands for any number that is not known, and any index that was not found. */
#define ROSTER_UNKNOWN (-1)
/* Room for any host name and its NUL. */
#define ROSTER_NAME_SIZE 256

/* Takes text piece by piece, so that a huge result is never held whole. The bytes last for the
 * call and end in no NUL. Return 0 to go on. A function that refuses its input, or finds the job
 * broken, does so before the first piece. */
typedef int (*roster_sink)(void* data, const char* bytes, size_t size);

/* Such as "1.1.0". The string is constant. */
const char* roster_version(void);
/* The message of this thread's last failure, valid until its next one. */
const char* roster_last_error(void);
/* Frees what a function returned through a `char **` or `void **`. Accepts NULL. */
void roster_free(void* memory);
/* Finds `word`, in either case, among NULL-ended `choices`. Otherwise it is a usage error that
 * reads "there is no WHAT 'word'" and suggests the nearest. */
roster_status roster_choose(const char* what, const char* word, const char* const* choices,
                            int64_t* index);

/* Host lists, such as "n[01-04],login". They keep order and repeats. */

typedef struct roster_hostlist roster_hostlist;

typedef enum roster_set_operation {
  ROSTER_UNION = 1, /* the first list, then once each the hosts that it lacks */
  ROSTER_INTERSECT = 2,
  ROSTER_MINUS = 3,
  ROSTER_CONCATENATE = 4
} roster_set_operation;

/* Makes a list, which is yours to destroy. */
roster_status roster_hostlist_parse(const char* expression, roster_hostlist** list);
/* The same from NULL-ended `expressions`, each joined to the result so far by `operation`.
 * The expression "-" stands for the lines of standard input. */
roster_status roster_hostlist_gather(roster_set_operation operation, const char* const* expressions,
                                     roster_hostlist** list);
/* How many hosts their concatenation has, without making it. */
roster_status roster_hostlist_measure(const char* const* expressions, int64_t* count);
/* Accepts NULL. */
void roster_hostlist_destroy(roster_hostlist* list);
/* ROSTER_UNKNOWN for NULL. */
int64_t roster_hostlist_count(const roster_hostlist* list);
/* Copies the name at `index`, counting from 0. */
roster_status roster_hostlist_nth(const roster_hostlist* list, int64_t index,
                                  char name[ROSTER_NAME_SIZE]);
/* The first index of `name`, or ROSTER_UNKNOWN. From the second call on it uses a table. */
roster_status roster_hostlist_find(roster_hostlist* list, const char* name, int64_t* index);
/* The short form, for roster_free(). */
roster_status roster_hostlist_fold(const roster_hostlist* list, char** expression);
/* Every name, on a line of its own. */
roster_status roster_hostlist_write(const roster_hostlist* list, roster_sink sink, void* data);
/* Makes a third list, which keeps the order and the repeats of `a`. */
roster_status roster_hostlist_combine(const roster_hostlist* a, roster_set_operation operation,
                                      const roster_hostlist* b, roster_hostlist** result);

/* How to read the job. Where options are taken, NULL means the defaults. A job keeps nothing that
 * points into them. */

typedef struct roster_options roster_options;

/* Makes options that say: this process's environment, and no parameters of the program's. */
roster_status roster_options_create(roster_options** options);
/* Accepts NULL. */
void roster_options_destroy(roster_options* options);
/* Sets a parameter over every other source; of two values the later wins. An unknown key is
 * refused when the job is read. */
roster_status roster_options_set(roster_options* options, const char* key, const char* value);
/* The same for a value that your user typed, as --mca KEY VALUE. If you act for that user with
 * more rights, one that chooses plugins is refused when the job is opened. */
roster_status roster_options_set_flag(roster_options* options, const char* key, const char* value);
/* Replaces a parameter's default, so that every other source still wins over it. */
roster_status roster_options_set_default(roster_options* options, const char* key,
                                         const char* value);
/* Copies a NULL-ended list of "NAME=value", to be read in place of the process's environment. */
roster_status roster_options_set_environment(roster_options* options,
                                             const char* const* environment);
/* For a host that runs as root on a user's environment. That environment and the user's files then
 * choose no plugin, no process is started, and only regular files are opened, with the rights of
 * this user and these `group_count` supplementary groups (`groups` may be NULL for none).
 * A set-uid program gets all that unasked, for its real user, and ignores that user's parameters.
 */
roster_status roster_options_set_user(roster_options* options, uint32_t uid, uint32_t gid,
                                      const uint32_t* groups, size_t group_count);
/* As --replay PATH, with --here if `here` is not 0. The file is read when the job is opened. */
roster_status roster_options_set_replay(roster_options* options, const char* path, int here);
/* The same from the text of a capture. With ROSTER_REPLAY_OWN_CLOCK, time_left goes on running. */
#define ROSTER_REPLAY_HERE 1U
#define ROSTER_REPLAY_OWN_CLOCK 2U
roster_status roster_options_set_replay_text(roster_options* options, const char* yaml,
                                             unsigned flags);

/* The table of facts. Later releases add rows, and members at the end of roster_fact. */

typedef enum roster_type {
  ROSTER_TYPE_TEXT = 1,
  ROSTER_TYPE_NUMBER = 2,
  ROSTER_TYPE_LIST = 3 /* of texts */
} roster_type;

typedef enum roster_scope {
  ROSTER_SCOPE_JOB = 1,
  ROSTER_SCOPE_NODE = 2, /* one value for each node, from the roster_job_node_*() getters */
  ROSTER_SCOPE_HOST = 3,
  ROSTER_SCOPE_TASK = 4
} roster_scope;

typedef struct roster_fact {
  const char* name;
  roster_type type;
  roster_scope scope;
  const char* help;
} roster_fact;

/* A constant row of the table; NULL past the last. */
const roster_fact* roster_fact_at(int64_t index);

/* The job. All that it returns through a `const char *` lasts until it is destroyed.
 *
 * A fact is read when it is first used, and its warnings are issued then. Under the parameter
 * `strict`, a call that would issue a warning fails instead. */

typedef struct roster_job roster_job;

/* Makes a job, which is yours to destroy. It copies the environment and reads the parameters, and
 * fails only on those. With ROSTER_RECORD it keeps all that it reads, for ROSTER_REPORT_CAPTURE. */
#define ROSTER_RECORD 1U
roster_status roster_job_open(const roster_options* options, unsigned flags, roster_job** job);
/* Also reads all that roster_job_text() and roster_job_number() give, and fails if the nodes or
 * the rank are broken. */
roster_status roster_job_read(const roster_options* options, roster_job** job);
/* Accepts NULL. */
void roster_job_destroy(roster_job* job);

/* A fact by its name: NULL or ROSTER_UNKNOWN if it is not known. Broken nodes or a broken rank are
 * an error for the facts that are those; any other broken fact is unknown, with a warning.
 * Every fact can be had as text, as `roster get` prints it, and as a NULL-ended list. */
roster_status roster_job_get_text(roster_job* job, const char* name, const char** text);
roster_status roster_job_get_number(roster_job* job, const char* name, int64_t* number);
roster_status roster_job_get_list(roster_job* job, const char* name, const char* const** items);
/* The same for a fact of the node at `index`. */
roster_status roster_job_node_text(roster_job* job, int64_t index, const char* name,
                                   const char** text);
roster_status roster_job_node_number(roster_job* job, int64_t index, const char* name,
                                     int64_t* number);
roster_status roster_job_node_list(roster_job* job, int64_t index, const char* name,
                                   const char* const** items);

typedef enum roster_about {
  ROSTER_ABOUT_SOURCE = 1,  /* where its value came from */
  ROSTER_ABOUT_ERROR = 2,   /* why it is broken */
  ROSTER_ABOUT_WARNINGS = 3 /* one a line */
} roster_about;

/* Tells about a fact; NULL where there is nothing to tell. It issues no warning. */
roster_status roster_job_explain(roster_job* job, const char* name, roster_about about,
                                 const char** text);
/* The warnings issued so far, each once; NULL past the last. They only ever grow in number. */
const char* roster_job_warning(const roster_job* job, int64_t index);

/* A node's index, by exact name, else by unique first label; ROSTER_UNKNOWN if there is none. */
roster_status roster_job_find_node(roster_job* job, const char* name, int64_t* index);
/* Visits the job's slots in the scheduler's rank order, as runs on one node: a b a is three.
 * A node's runs need not add up to its slots. */
typedef void (*roster_turn_visitor)(void* data, int64_t node, int64_t slots);
roster_status roster_job_turns(roster_job* job, roster_turn_visitor visit, void* data);

/* Flags: the job's grant on this host even inside a task; cores rather than hardware threads. */
#define ROSTER_CORES_OF_JOB 1U
#define ROSTER_CORES_PHYSICAL 2U
/* How many CPUs this process may use, at least 1, as `roster cores`. It answers in a broken job. */
roster_status roster_job_usable_cores(roster_job* job, unsigned flags, int64_t* cores);
/* Visits each bound on that number by its name, with ROSTER_UNKNOWN where it sets none, and last
 * "usable". The name is constant. */
typedef void (*roster_limit_visitor)(void* data, const char* source, int64_t limit);
roster_status roster_job_core_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                     void* data);

/* How many bytes this process may use, as `roster memory`, or ROSTER_UNKNOWN; and each bound on
 * that. With the flag, the job's on this host even inside a task. They answer in a broken job. */
#define ROSTER_MEMORY_OF_JOB 1U
roster_status roster_job_usable_memory(roster_job* job, unsigned flags, int64_t* bytes);
roster_status roster_job_memory_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                       void* data);

/* Visits the variables of `roster env`; `count` is as its --count, or NULL. A NULL value means:
 * unset this name. Both strings last for the visit, and nothing is visited if the call fails. */
typedef void (*roster_variable_visitor)(void* data, const char* name, const char* value);
roster_status roster_job_variables(roster_job* job, const char* count,
                                   roster_variable_visitor visit, void* data);
/* The same as lines for a shell's eval or, if `json` is not 0, as an object. */
roster_status roster_job_write_variables(roster_job* job, const char* count, int json,
                                         roster_sink sink, void* data);

/* Binds this process to its task's CPUs, as `roster exec --bind`, and then visits the variables
 * that are to be set; `visit` may be NULL. Call it before starting threads, and before OpenMP reads
 * its variables. Where roster cannot tell what is right, it warns and leaves the CPUs as they are.
 * With ROSTER_BIND_OWN_GPUS, the variables hide the other tasks' GPUs. Since 1.1, they pin OpenMP's
 * threads only with ROSTER_BIND_PIN_THREADS; and ROSTER_BIND_PART_ONLY, instead of binding, keeps
 * the process to the CPUs of its part, as `roster exec` does. */
#define ROSTER_BIND_OWN_GPUS 1U
#define ROSTER_BIND_PIN_THREADS 4U
#define ROSTER_BIND_PART_ONLY 8U
roster_status roster_job_bind(roster_job* job, unsigned flags, roster_variable_visitor visit,
                              void* data);
/* This host's plan, as `roster bind` prints it: a picture or, if `json` is not 0, an object. With
 * ROSTER_UNKNOWN for a count, or NULL for the list of CPUs, the job's own is used. */
roster_status roster_job_write_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                       const char* cpus, int json, roster_sink sink, void* data);

/* Since 1.1: the same plan as an object, which is yours to destroy. It does not need its job. */
typedef struct roster_binding roster_binding;
roster_status roster_job_plan_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                      const char* cpus, roster_binding** binding);
/* Accepts NULL. */
void roster_binding_destroy(roster_binding* binding);
/* Returns the number of tasks in the plan, or ROSTER_UNKNOWN for NULL. */
int64_t roster_binding_count(const roster_binding* binding);
/* Gets "threads", the number of OpenMP threads that a task should run: one for each of its cores.
 */
roster_status roster_binding_number(const roster_binding* binding, int64_t local_rank,
                                    const char* name, int64_t* number);
/* Gets a task's "cpus" or "numa" nodes as a list such as "0-7,64-71", its "gpus" as ids joined by
 * commas, or its "nic", which is NULL if it has none. The text lasts as long as the plan. */
roster_status roster_binding_text(const roster_binding* binding, int64_t local_rank,
                                  const char* name, const char** text);

/* The short way to the launch line of one program; roster/launch.h has every option. It visits the
 * changes to the environment, in the order in which to make them, and then the words. `per` is
 * "slot", "node", "gpu" or a number of tasks, `self` the path of the roster command on the job's
 * nodes, and `command` ends with NULL. Whatever `ask` is, this may run `mpirun --version`. Since
 * 1.1 there is always a launcher, and `*copies` is 0. Strings last for the visit; a failed call
 * visits nothing. With ROSTER_RUN_BIND each task binds itself, and ROSTER_BIND_OWN_GPUS and
 * ROSTER_BIND_PIN_THREADS may be added. */
#define ROSTER_RUN_BIND 2U
typedef void (*roster_word_visitor)(void* data, const char* word);
roster_status roster_job_launch_line(roster_job* job, const char* per, unsigned flags,
                                     const char* self, const char* const* command,
                                     roster_variable_visitor set, roster_word_visitor add,
                                     void* data, int64_t* copies);
/* The same for the remote shell that has /bin/sh run `code` on one of the job's nodes. */
roster_status roster_job_shell_line(roster_job* job, const char* host, const char* code,
                                    roster_variable_visitor set, roster_word_visitor add,
                                    void* data);

/* The constant name of a host format, the default first; NULL past the last. */
const char* roster_host_format(int64_t index);
/* The nodes, as `roster hosts` prints them with --format, --count, --template and --separator.
 * Each of those four may be NULL. */
roster_status roster_job_write_hosts(roster_job* job, const char* format, const char* count,
                                     const char* entry, const char* separator, roster_sink sink,
                                     void* data);

typedef enum roster_report {
  ROSTER_REPORT_SUMMARY = 1, /* `roster show` */
  ROSTER_REPORT_JSON = 2,    /* `roster show --json`; it holds the warnings issued so far */
  /* The rest work in a broken job, and under `strict`. */
  ROSTER_REPORT_INFO = 3,
  ROSTER_REPORT_INFO_JSON = 4,
  ROSTER_REPORT_CAPTURE = 5, /* of a job opened with ROSTER_RECORD */
  ROSTER_REPORT_TRACE = 6    /* the readers tried so far, if the parameter `verbose` is set */
} roster_report;

/* Writes a report on the job. Only the JSON and the capture keep their form between releases. */
roster_status roster_job_write(roster_job* job, roster_report report, roster_sink sink, void* data);
/* Opens a job, and returns its capture for roster_free(). */
roster_status roster_capture(const roster_options* options, char** yaml);

/* A fixed set of facts, by number. The getters by name have these and all later ones. */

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

/* NULL or ROSTER_UNKNOWN for a fact that is not known, a key of a later release, or a NULL job.
 * After roster_job_open() they also stand for any failure. */
const char* roster_job_text(const roster_job* job, roster_job_text_key key);
int64_t roster_job_number(const roster_job* job, roster_job_number_key key);
/* Copies four facts of a node. For this host's own, it may look for GPUs with hwloc. */
roster_status roster_job_node(roster_job* job, int64_t index, roster_node* node);

/* A plan: the application contexts to place. */

typedef struct roster_plan roster_plan;

/* Makes a plan with no context, which is yours to destroy. */
roster_status roster_plan_create(roster_plan** plan);
/* Accepts NULL. */
void roster_plan_destroy(roster_plan* plan);
/* Starts the next context. `label` may be NULL. */
roster_status roster_plan_add_context(roster_plan* plan, const char* label);
/* Sets an option of the latest context: "np", "hostfile", "host", "map-by", "bind-to", or
 * "oversubscribe" ("true" or "false"), with values as `roster map` takes them. */
roster_status roster_plan_set(roster_plan* plan, const char* option, const char* value);

/* A runtime that keeps its own list of nodes gives it here, entry by entry, and it replaces the
 * job's. `other_ranks` of the slots are in use by other jobs. */
#define ROSTER_NODE_IS_HERE 1U
roster_status roster_plan_add_node(roster_plan* plan, const char* name, int64_t slots,
                                   int64_t other_ranks, unsigned flags);

/* A map: where every rank runs. It needs neither its job nor its plan. What it returns through a
 * `const char *` lasts until it is changed or destroyed. */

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
  int64_t node_rank; /* as PMIx has it: among the ranks of all jobs on the node */
  int64_t context;
  const char* cpus; /* such as "0,64"; NULL if the rank is not bound */
} roster_rank;

/* Makes a map, which is yours to destroy. `job` takes the warnings, and may be NULL if the plan
 * has nodes of its own. */
roster_status roster_map_place(roster_job* job, const roster_plan* plan, roster_map** map);
/* Accepts NULL. */
void roster_map_destroy(roster_map* map);
/* ROSTER_UNKNOWN for no head, a key of a later release, or a NULL map. */
int64_t roster_map_number(const roster_map* map, roster_map_number_key key);
/* NULL past the last context; "" for one with no label. */
const char* roster_map_label(const roster_map* map, int64_t context);
/* Copies the node at `index`. */
roster_status roster_map_get_node(const roster_map* map, int64_t index, roster_map_node* node);
/* By exact name, else by unique first label; ROSTER_UNKNOWN if there is none. */
roster_status roster_map_find_node(const roster_map* map, const char* name, int64_t* index);
/* Copies one rank. */
roster_status roster_map_get_rank(const roster_map* map, int64_t rank, roster_rank* result);
/* Stores the first `capacity` ranks of one node, in order, and how many it has in all. `ranks` may
 * be NULL if `capacity` is 0. */
roster_status roster_map_ranks_on(const roster_map* map, int64_t node, roster_rank* ranks,
                                  int64_t capacity, int64_t* count);
/* One member of roster_rank or roster_map_node by its name. Those two never grow, so what later
 * releases know of a rank or a node comes only this way. A wrong type is a usage error. */
roster_status roster_map_rank_number(const roster_map* map, int64_t rank, const char* name,
                                     int64_t* number);
roster_status roster_map_rank_text(const roster_map* map, int64_t rank, const char* name,
                                   const char** text);
roster_status roster_map_node_number(const roster_map* map, int64_t index, const char* name,
                                     int64_t* number);
roster_status roster_map_node_text(const roster_map* map, int64_t index, const char* name,
                                   const char** text);

/* Names the launcher's own node. One that is no node yet is added as the last, with no slots. */
roster_status roster_map_set_head(roster_map* map, const char* name);
/* Each takes one value for each of the map's `count` nodes: ROSTER_UNKNOWN for no daemon, NULL
 * for no architecture, and how many ranks of other jobs come before this job's. */
roster_status roster_map_set_daemons(roster_map* map, const int64_t* ids, int64_t count);
roster_status roster_map_set_architectures(roster_map* map, const char* const* names,
                                           int64_t count);
roster_status roster_map_set_other_ranks(roster_map* map, const int64_t* ranks, int64_t count);

/* The packed map, for roster_free(). */
roster_status roster_map_encode(const roster_map* map, void** bytes, size_t* size);
/* Makes a map that does not point into `bytes`. It refuses any that are cut off or damaged. */
roster_status roster_map_decode(const void* bytes, size_t size, roster_map** map);
/* The same from a file, or "-" for standard input; with ROSTER_MAP_FROM_JSON, from what the format
 * "json" writes. `job`, which may be NULL, opens the file and takes the warnings. */
#define ROSTER_MAP_FROM_JSON 1U
roster_status roster_map_read(roster_job* job, const char* path, unsigned flags, roster_map** map);

/* The constant name of a map format, the default first; NULL past the last. */
const char* roster_map_format(int64_t index);
/* As `roster map --format`; NULL is the default. `host`, unless NULL, leaves only its ranks.
 * A rank file counts the cores of `job`'s machine or, if that is NULL, of this one. */
roster_status roster_map_write(const roster_map* map, roster_job* job, const char* format,
                               const char* host, roster_sink sink, void* data);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
