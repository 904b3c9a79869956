/* roster: which nodes, slots, cores and rank the batch scheduler gave this program.
 *
 * The library never prints, exits or changes the environment. It asks a scheduler's client for
 * facts only if the parameter `ask` allows it. Several threads may use it at the same time on
 * separate handles. If threads share a handle, you must lock it, even for reading.
 *
 * Since 1.1, any thread may call fork() at any time. The fork waits for the other threads' calls
 * into this library, except while they wait for a scheduler's client or run your callback. The
 * child may use the library, but must not use or destroy a handle that another thread was using at
 * the fork. This does not cover your program's own use of hwloc in other threads.
 *
 * A function that returns roster_status writes its results only if it succeeds. If it fails,
 * roster_last_error() says why; its handles stay usable, and so does everything they have returned.
 * A pointer may be NULL only where its function says so. Strings that you pass are copied. */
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
/* A buffer of this size holds any host name and its NUL. */
#define ROSTER_NAME_SIZE 256

/* A callback that receives text in pieces, so that a huge result is never held in memory. The bytes
 * are valid only during the call, and are not NUL-terminated. Return 0 to continue. A function that
 * rejects its input, or finds the job broken, does so before the first piece. */
typedef int (*roster_sink)(void* data, const char* bytes, size_t size);

/* Returns a constant string such as "1.1.0". */
const char* roster_version(void);
/* Returns the message of this thread's last failure. It is valid until the next one. */
const char* roster_last_error(void);
/* Frees what a function returned through a `char **` or `void **`. Accepts NULL. */
void roster_free(void* memory);
/* Finds `word` among the NULL-terminated `choices`, ignoring case. If it is not there, the result
 * is a usage error that reads "there is no WHAT 'word'" and suggests the nearest choice. */
roster_status roster_choose(const char* what, const char* word, const char* const* choices,
                            int64_t* index);

/* Host lists, such as "n[01-04],login". They keep order and repeats. */

typedef struct roster_hostlist roster_hostlist;

typedef enum roster_set_operation {
  ROSTER_UNION = 1, /* the first list, then each host that it lacks, once */
  ROSTER_INTERSECT = 2,
  ROSTER_MINUS = 3,
  ROSTER_CONCATENATE = 4
} roster_set_operation;

/* Creates a list, which you must destroy. */
roster_status roster_hostlist_parse(const char* expression, roster_hostlist** list);
/* Creates a list from the NULL-terminated `expressions`, combining them from left to right with
 * `operation`. The expression "-" stands for the lines of standard input. */
roster_status roster_hostlist_gather(roster_set_operation operation, const char* const* expressions,
                                     roster_hostlist** list);
/* Counts the hosts of all the expressions without building a list. */
roster_status roster_hostlist_measure(const char* const* expressions, int64_t* count);
/* Accepts NULL. */
void roster_hostlist_destroy(roster_hostlist* list);
/* Returns the number of hosts, or ROSTER_UNKNOWN for NULL. */
int64_t roster_hostlist_count(const roster_hostlist* list);
/* Copies the name at `index`, counting from 0. */
roster_status roster_hostlist_nth(const roster_hostlist* list, int64_t index,
                                  char name[ROSTER_NAME_SIZE]);
/* Gets the first index of `name`, or ROSTER_UNKNOWN. From the second call on it uses a table. */
roster_status roster_hostlist_find(roster_hostlist* list, const char* name, int64_t* index);
/* Gets the list in its short form, with ranges. Free it with roster_free(). */
roster_status roster_hostlist_fold(const roster_hostlist* list, char** expression);
/* Writes every name on a line of its own. */
roster_status roster_hostlist_write(const roster_hostlist* list, roster_sink sink, void* data);
/* Creates a third list, which keeps the order and the repeats of `a`. */
roster_status roster_hostlist_combine(const roster_hostlist* a, roster_set_operation operation,
                                      const roster_hostlist* b, roster_hostlist** result);

/* Options say how to read the job. A function that takes options accepts NULL for the defaults. You
 * may destroy the options while a job that was opened with them is still in use. */

typedef struct roster_options roster_options;

/* Creates the default options: read this process's environment, and set no parameters. */
roster_status roster_options_create(roster_options** options);
/* Accepts NULL. */
void roster_options_destroy(roster_options* options);
/* Sets a parameter, overriding every other source. If it is set twice, the later value wins. An
 * unknown key is rejected when the job is read. */
roster_status roster_options_set(roster_options* options, const char* key, const char* value);
/* The same, for a value that your user typed as --mca KEY VALUE. If your program has more
 * privileges than that user, a value that chooses plugins is rejected when the job is opened. */
roster_status roster_options_set_flag(roster_options* options, const char* key, const char* value);
/* Replaces a parameter's default, so that every other source still wins over it. */
roster_status roster_options_set_default(roster_options* options, const char* key,
                                         const char* value);
/* Copies a NULL-terminated list of "NAME=value" to read instead of the process's environment. */
roster_status roster_options_set_environment(roster_options* options,
                                             const char* const* environment);
/* For a program that runs as root and reads a user's environment. That environment and the user's
 * files then cannot choose a plugin, and no process is started. Only regular files are opened, with
 * the permissions of this user and these `group_count` supplementary groups (`groups` may be NULL
 * for none). A set-uid program gets all this automatically, for its real user, and ignores that
 * user's parameters. */
roster_status roster_options_set_user(roster_options* options, uint32_t uid, uint32_t gid,
                                      const uint32_t* groups, size_t group_count);
/* Like --replay PATH, with --here if `here` is not 0. The file is read when the job is opened. */
roster_status roster_options_set_replay(roster_options* options, const char* path, int here);
/* The same, from a capture's text. With ROSTER_REPLAY_OWN_CLOCK, time_left keeps counting down. */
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

/* Returns a constant row of the table, or NULL after the last. */
const roster_fact* roster_fact_at(int64_t index);

/* The job. Every `const char *` that it returns is valid until it is destroyed.
 *
 * A fact is read when it is first used, and its warnings are issued then. With the parameter
 * `strict`, a call that would issue a warning fails instead. */

typedef struct roster_job roster_job;

/* Creates a job, which you must destroy. It copies the environment and reads the parameters and any
 * capture to replay; only those can make it fail. With ROSTER_RECORD it keeps everything that it
 * reads, for ROSTER_REPORT_CAPTURE. */
#define ROSTER_RECORD 1U
roster_status roster_job_open(const roster_options* options, unsigned flags, roster_job** job);
/* Opens a job and reads all the facts of roster_job_text() and roster_job_number(). It fails if the
 * nodes or the rank are broken. */
roster_status roster_job_read(const roster_options* options, roster_job** job);
/* Accepts NULL. */
void roster_job_destroy(roster_job* job);

/* Gets a fact by its name. An unknown fact is NULL or ROSTER_UNKNOWN. If the nodes or the rank are
 * broken, getting them is an error; any other broken fact is unknown, with a warning. Every fact is
 * available as text, as `roster get` prints it, and as a NULL-terminated list. */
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

/* Gets a fact's source, error or warnings, or NULL if it has none. This issues no warning. */
roster_status roster_job_explain(roster_job* job, const char* name, roster_about about,
                                 const char** text);
/* Returns one of the warnings issued so far, or NULL after the last. Each appears once, and the
 * list only grows. */
const char* roster_job_warning(const roster_job* job, int64_t index);

/* Gets a node's index by its exact name, or else by the part before the first dot if that is
 * unique. The index is ROSTER_UNKNOWN if there is no such node. */
roster_status roster_job_find_node(roster_job* job, const char* name, int64_t* index);
/* Visits the job's slots in the scheduler's rank order. Each visit is a turn: consecutive slots on
 * one node. The order a, b, a has three turns. A node's turns need not add up to its slots. */
typedef void (*roster_turn_visitor)(void* data, int64_t node, int64_t slots);
roster_status roster_job_turns(roster_job* job, roster_turn_visitor visit, void* data);

/* OF_JOB counts the job's allocation on this host, even inside a task. PHYSICAL counts cores
 * instead of hardware threads. */
#define ROSTER_CORES_OF_JOB 1U
#define ROSTER_CORES_PHYSICAL 2U
/* Gets how many CPUs this process may use, at least 1, like `roster cores`. It works even if the
 * job is broken. */
roster_status roster_job_usable_cores(roster_job* job, unsigned flags, int64_t* cores);
/* Visits each limit on that number by name, and finally "usable". A limit that is not set is
 * ROSTER_UNKNOWN. The names are constant strings. */
typedef void (*roster_limit_visitor)(void* data, const char* source, int64_t limit);
roster_status roster_job_core_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                     void* data);

/* These get how many bytes this process may use, like `roster memory`, or ROSTER_UNKNOWN, and visit
 * each limit on that. With the flag they give the job's memory on this host, even inside a task.
 * They work even if the job is broken. */
#define ROSTER_MEMORY_OF_JOB 1U
roster_status roster_job_usable_memory(roster_job* job, unsigned flags, int64_t* bytes);
roster_status roster_job_memory_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                       void* data);

/* Visits the environment variables of `roster env`. `count` is the value of its --count, or NULL. A
 * NULL value means that the variable must be unset. Both strings are valid only during the visit. A
 * call that fails visits nothing. */
typedef void (*roster_variable_visitor)(void* data, const char* name, const char* value);
roster_status roster_job_variables(roster_job* job, const char* count,
                                   roster_variable_visitor visit, void* data);
/* Writes them as lines for a shell's eval or, if `json` is not 0, as a JSON object. */
roster_status roster_job_write_variables(roster_job* job, const char* count, int json,
                                         roster_sink sink, void* data);

/* Binds this process to its task's CPUs, like `roster exec --bind`, and then visits the environment
 * variables that you should set. `visit` may be NULL. Call it before starting threads, and before
 * OpenMP reads its environment. If roster cannot tell which CPUs are right, it warns and leaves the
 * affinity as it is.
 *
 * With ROSTER_BIND_OWN_GPUS, the variables hide the other tasks' GPUs. Since 1.1, they pin OpenMP's
 * threads only with ROSTER_BIND_PIN_THREADS. Also since 1.1, ROSTER_BIND_PART_ONLY does not bind,
 * but restricts the process to the CPUs of its part of the job, as `roster exec` does. */
#define ROSTER_BIND_OWN_GPUS 1U
#define ROSTER_BIND_PIN_THREADS 4U
#define ROSTER_BIND_PART_ONLY 8U
roster_status roster_job_bind(roster_job* job, unsigned flags, roster_variable_visitor visit,
                              void* data);
/* Writes this host's binding plan like `roster bind`: as a picture or, if `json` is not 0, as JSON.
 * Pass ROSTER_UNKNOWN for a count, or NULL for the list of CPUs, to use the job's own. */
roster_status roster_job_write_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                       const char* cpus, int json, roster_sink sink, void* data);

/* Since 1.1. Creates the same plan as an object, which you must destroy. It may outlive its job. */
typedef struct roster_binding roster_binding;
roster_status roster_job_plan_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                      const char* cpus, roster_binding** binding);
/* Accepts NULL. */
void roster_binding_destroy(roster_binding* binding);
/* Returns the number of tasks in the plan, or ROSTER_UNKNOWN for NULL. */
int64_t roster_binding_count(const roster_binding* binding);
/* Gets "threads", the number of OpenMP threads that a task should run: one per core. */
roster_status roster_binding_number(const roster_binding* binding, int64_t local_rank,
                                    const char* name, int64_t* number);
/* Gets a task's "cpus" or "numa" nodes as a list such as "0-7,64-71", its "gpus" as ids joined by
 * commas, or its "nic", which is NULL if it has none. The text lasts as long as the plan. */
roster_status roster_binding_text(const roster_binding* binding, int64_t local_rank,
                                  const char* name, const char** text);

/* Plans the launcher's command line for one program; roster/launch.h has all the options. It visits
 * the changes to the environment, in the order in which to make them, and then the words. Strings
 * are valid only during the visit, and a call that fails visits nothing. It fails for a launch so
 * large that it needs host files.
 *
 * `per` is "slot", "node", "gpu" or a number of tasks. `self` is the path of the roster command on
 * the job's nodes. `command` is NULL-terminated. With ROSTER_RUN_BIND each task binds itself; you
 * may add ROSTER_BIND_OWN_GPUS and ROSTER_BIND_PIN_THREADS. Since 1.1 there is always a launcher,
 * and `*copies` is 0. Whatever `ask` is, this may run a launcher to learn its version and
 * features. */
#define ROSTER_RUN_BIND 2U
typedef void (*roster_word_visitor)(void* data, const char* word);
roster_status roster_job_launch_line(roster_job* job, const char* per, unsigned flags,
                                     const char* self, const char* const* command,
                                     roster_variable_visitor set, roster_word_visitor add,
                                     void* data, int64_t* copies);
/* The same, for the remote shell that runs `code` with /bin/sh on one of the job's nodes. */
roster_status roster_job_shell_line(roster_job* job, const char* host, const char* code,
                                    roster_variable_visitor set, roster_word_visitor add,
                                    void* data);

/* Returns the constant name of a host format, or NULL after the last. The first is the default. */
const char* roster_host_format(int64_t index);
/* Writes the nodes as `roster hosts` does with --format, --count, --template and --separator. Each
 * of those four may be NULL. */
roster_status roster_job_write_hosts(roster_job* job, const char* format, const char* count,
                                     const char* entry, const char* separator, roster_sink sink,
                                     void* data);

typedef enum roster_report {
  ROSTER_REPORT_SUMMARY = 1, /* `roster show` */
  ROSTER_REPORT_JSON = 2,    /* `roster show --json`; it holds the warnings issued so far */
  /* The following work even if the job is broken, and with `strict`. */
  ROSTER_REPORT_INFO = 3,
  ROSTER_REPORT_INFO_JSON = 4,
  ROSTER_REPORT_CAPTURE = 5, /* of a job opened with ROSTER_RECORD */
  ROSTER_REPORT_TRACE = 6    /* the readers tried so far, if the parameter `verbose` is set */
} roster_report;

/* Writes a report on the job. Only the JSON and the capture keep their form between releases. */
roster_status roster_job_write(roster_job* job, roster_report report, roster_sink sink, void* data);
/* Opens a job and gets its capture. Free that with roster_free(). */
roster_status roster_capture(const roster_options* options, char** yaml);

/* A fixed set of facts with enum keys. The getters by name have these and all later ones. */

typedef enum roster_job_text_key {
  ROSTER_SCHEDULER = 1,
  ROSTER_JOB_ID = 2,
  ROSTER_LAUNCH_NODE = 3,
  ROSTER_HOSTNAME = 4,
  ROSTER_LAUNCHER = 5,
  ROSTER_MAIN_ADDRESS = 6,
  /* NULL unless rank 0 is on the wrong node; then, why the other tasks would never reach it. */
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

/* These return NULL or ROSTER_UNKNOWN for an unknown fact, a key of a later release, or a NULL job.
 * For a job from roster_job_open() they also return that on any failure. */
const char* roster_job_text(const roster_job* job, roster_job_text_key key);
int64_t roster_job_number(const roster_job* job, roster_job_number_key key);
/* Copies four facts of a node. For this host, it may look for GPUs with hwloc. */
roster_status roster_job_node(roster_job* job, int64_t index, roster_node* node);

/* A plan lists the programs (application contexts) to place. */

typedef struct roster_plan roster_plan;

/* Creates a plan with no context, which you must destroy. */
roster_status roster_plan_create(roster_plan** plan);
/* Accepts NULL. */
void roster_plan_destroy(roster_plan* plan);
/* Starts the next context. `label` may be NULL. */
roster_status roster_plan_add_context(roster_plan* plan, const char* label);
/* Sets an option of the latest context: "np", "hostfile", "host", "map-by", "bind-to", or
 * "oversubscribe" ("true" or "false"), with values as `roster map` takes them. */
roster_status roster_plan_set(roster_plan* plan, const char* option, const char* value);

/* Adds a node, for a runtime that keeps its own list of nodes. That list then replaces the job's.
 * `other_ranks` is the number of its slots that other jobs use. */
#define ROSTER_NODE_IS_HERE 1U
roster_status roster_plan_add_node(roster_plan* plan, const char* name, int64_t slots,
                                   int64_t other_ranks, unsigned flags);

/* A map says where every rank runs. It may outlive its job and its plan. Every `const char *` that
 * it returns is valid until it is changed or destroyed. */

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

/* Creates a map, which you must destroy. Warnings go to `job`, which may be NULL if the plan has
 * nodes of its own. */
roster_status roster_map_place(roster_job* job, const roster_plan* plan, roster_map** map);
/* Accepts NULL. */
void roster_map_destroy(roster_map* map);
/* Returns ROSTER_UNKNOWN if there is no head node, for a key of a later release, or for NULL. */
int64_t roster_map_number(const roster_map* map, roster_map_number_key key);
/* Returns a context's label, "" if it has none, or NULL after the last context. */
const char* roster_map_label(const roster_map* map, int64_t context);
/* Copies the node at `index`. */
roster_status roster_map_get_node(const roster_map* map, int64_t index, roster_map_node* node);
/* Gets a node's index as roster_job_find_node() does. */
roster_status roster_map_find_node(const roster_map* map, const char* name, int64_t* index);
/* Copies one rank. */
roster_status roster_map_get_rank(const roster_map* map, int64_t rank, roster_rank* result);
/* Stores the first `capacity` ranks of one node, in order, and sets `count` to its total number of
 * ranks. `ranks` may be NULL if `capacity` is 0. */
roster_status roster_map_ranks_on(const roster_map* map, int64_t node, roster_rank* ranks,
                                  int64_t capacity, int64_t* count);
/* These get one member of roster_rank or roster_map_node by its name. Those structs never grow, so
 * later releases add properties only here. Asking for the wrong type is a usage error. */
roster_status roster_map_rank_number(const roster_map* map, int64_t rank, const char* name,
                                     int64_t* number);
roster_status roster_map_rank_text(const roster_map* map, int64_t rank, const char* name,
                                   const char** text);
roster_status roster_map_node_number(const roster_map* map, int64_t index, const char* name,
                                     int64_t* number);
roster_status roster_map_node_text(const roster_map* map, int64_t index, const char* name,
                                   const char** text);

/* Names the launcher's own node. If it is not in the map yet, it is added last, with no slots. */
roster_status roster_map_set_head(roster_map* map, const char* name);
/* Each of these takes one value for each of the map's `count` nodes: a daemon's id or
 * ROSTER_UNKNOWN, an architecture or NULL, and the number of ranks of other jobs that come before
 * this job's. */
roster_status roster_map_set_daemons(roster_map* map, const int64_t* ids, int64_t count);
roster_status roster_map_set_architectures(roster_map* map, const char* const* names,
                                           int64_t count);
roster_status roster_map_set_other_ranks(roster_map* map, const int64_t* ranks, int64_t count);

/* Packs the map. Free the bytes with roster_free(). */
roster_status roster_map_encode(const roster_map* map, void** bytes, size_t* size);
/* Creates a map that does not point into `bytes`. It rejects truncated or damaged input. */
roster_status roster_map_decode(const void* bytes, size_t size, roster_map** map);
/* The same, from a file, or "-" for standard input. With ROSTER_MAP_FROM_JSON the file is in the
 * format "json". `job`, which may be NULL, opens the file and receives the warnings. */
#define ROSTER_MAP_FROM_JSON 1U
roster_status roster_map_read(roster_job* job, const char* path, unsigned flags, roster_map** map);

/* Returns the constant name of a map format, or NULL after the last. The first is the default. */
const char* roster_map_format(int64_t index);
/* Writes the map like `roster map --format`; NULL is the default format. If `host` is not NULL,
 * only its ranks are written. A rank file counts the cores of `job`'s machine or, if `job` is NULL,
 * of this one. */
roster_status roster_map_write(const roster_map* map, roster_job* job, const char* format,
                               const char* host, roster_sink sink, void* data);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
