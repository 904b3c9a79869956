/* The ABI between a roster plugin and the host, which is the program or library that loads it.
 *
 * A plugin is a shared object named roster_NAME.so that exports only roster_plugin_query. It reads
 * its input, and reports what it found, only through the host's table of callbacks. It keeps no
 * state between calls and lets no exception out, so any thread may call it at any time.
 *
 * Every table holds its own size, and grows only at the end. Accept a table that is longer than you
 * expect. Before you use a member that is marked "Since", test for it with ROSTER_HAS. Two releases
 * had the number 1.0; "1.0 (second release)" is the one with the symbol version ROSTER_2. */
#ifndef ROSTER_PLUGIN_H
#define ROSTER_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROSTER_PLUGIN_ABI_MAJOR 1

/* Tests whether a table has this pointer, as in: if (ROSTER_HAS(host, annotate)) ... */
#define ROSTER_HAS(table, member)                                                           \
  ((size_t)((const char*)(&(table)->member + 1) - (const char*)(table)) <= (table)->size && \
   (table)->member != NULL)

/* What a reader returns. Call explain() before returning either of the last two. */
enum {
  ROSTER_READ = 0,
  ROSTER_NOT_MINE = 1,
  /* The job is this plugin's, but its nodes or its rank cannot be read. No other reader is tried.
   * Any other facts that an allocation reader has already reported still hold. */
  ROSTER_BROKEN = 2
};

/* Pass this to explain() to say that memory ran out, and that the job is not at fault. */
#define ROSTER_OUT_OF_MEMORY "out of memory"

/* What a reader reads. */
enum {
  ROSTER_ROLE_ALLOCATION = 1,
  ROSTER_ROLE_TASK = 2,
  /* Since 1.0 (second release). An inquiry asks the scheduler's client, with ask(). It has the name
   * of one of the plugin's other readers. It runs only after that reader was selected, when a fact
   * that it marked ROSTER_NOTE_ASKABLE is needed. Each fact that the inquiry reports or annotates
   * replaces the first reader's; it may add nodes only if the nodes are the needed fact. If it
   * declines or fails, nothing changes, and a failure becomes a warning. */
  ROSTER_ROLE_INQUIRY = 3,
  /* Since 1.0 (second release). A start reader writes the command line that starts the tasks of
   * `launch`, or declines. A scheduler's start reader is called only if its plugin read the
   * allocation, and before those of plugins that read no allocation. It may report
   * ROSTER_FACT_MAIN_HOST if the first node's name does not resolve. */
  ROSTER_ROLE_START = 4,
  /* Since 1.0 (second release). A shell reader does the same for one line of shell code on the
   * single node of `launch`, as a replacement for ssh. */
  ROSTER_ROLE_SHELL = 5
};

/* Facts for set_text(). A host ignores a fact that it does not know. */
enum {
  ROSTER_FACT_JOB_ID = 1,
  ROSTER_FACT_LAUNCH_NODE = 2,     /* a listed host that is no compute node; do not add it */
  ROSTER_FACT_THIS_NODE = 3,       /* the scheduler's name for this host; overrides the host name */
  ROSTER_FACT_THIS_NODE_GUESS = 4, /* the same, used only if the host name matches no node */
  ROSTER_FACT_MAIN_HOST = 5,       /* where rank 0 runs; from an allocation or a task reader */
  /* Since 1.0 (second release). SHORT_JOB_ID is this job's id as another scheduler's environment
   * variables would give it. */
  ROSTER_FACT_SHORT_JOB_ID = 6,
  ROSTER_FACT_JOB_NAME = 7,
  ROSTER_FACT_QUEUE = 8,
  /* The job's own directory on this host. If TMPDIR has this value, it is not passed to others. */
  ROSTER_FACT_SCRATCH = 9,
  /* GPU indices on the machine, or UUIDs, separated by commas. If the task was given only some of
   * the job's GPUs, these are the task's. */
  ROSTER_FACT_GPU_IDS_HERE = 10,
  /* From a task reader: the CPUs to which all the launch's tasks on this host are bound, such as
   * "0-3,8". */
  ROSTER_FACT_LAUNCH_CPUS = 11,
  /* Since 1.1. From an allocation or a task reader: the id of this process's step or launch. */
  ROSTER_FACT_STEP_ID = 12,
  /* Since 1.1, from a start reader. `roster run` must deliver SIGUSR1, SIGUSR2, SIGTERM, SIGINT and
   * SIGHUP to the tasks. By default it sends each to the launcher. Routes name the signals to
   * send instead, as in "TERM=ALRM INT=ABRT+USR1", and the launcher must pass those on unchanged.
   * SIGCONT must reach the tasks too, because it wakes those that wait for the launch to end. */
  ROSTER_FACT_SIGNAL_ROUTES = 13,
  /* Alternatively, a command that sends the signals: words separated by spaces, in which {signal}
   * and {step}, the tasks' step id, are replaced. It must take any signal's number, and may signal
   * every process of a task. Since 1.2 it may start with -NAME or -PREFIX*, as for ask(). */
  ROSTER_FACT_SIGNAL_COMMAND = 14,
  /* Shell patterns, separated by spaces, for the arguments that the launcher would mistake for its
   * own. The default is all that start with a dash or that need quoting in a shell. */
  ROSTER_FACT_RESERVED_WORDS = 15,
  /* The beginnings, one per line, of the messages that the launcher prints when it forwards a
   * signal. `roster run` hides them, because they would name the signals of a route. */
  ROSTER_FACT_SIGNAL_NOTICES = 16,
  /* Since 1.1. */
  ROSTER_FACT_SUBMIT_DIR = 17,
  ROSTER_FACT_CPUS_HERE = 18, /* which of this host's CPUs are the job's, as "0-3,8" */
  /* Every node's GPU ids, as runs of nodes that have the same ids: "0,1*2;*1;3*1". */
  ROSTER_FACT_GPU_IDS_OF_NODES = 19,
  /* Since 1.2, from a task reader: the line that has the launcher end all tasks when it is written
   * to ROSTER_FACT_ABORT_DESCRIPTOR. {status} is replaced. */
  ROSTER_FACT_ABORT_MESSAGE = 20,
  /* Since 1.2, from a start reader: the variables, separated by spaces, that its line makes the
   * launcher overwrite. The tasks get the script's values back. */
  ROSTER_FACT_KEPT_VARIABLES = 21
};

/* The facts of set_text() and set_number() share numbers. Wrap a text fact in this for
 * annotate(). */
#define ROSTER_TEXT_FACT(fact) ((fact) + 0x1000)

/* Facts for set_number(). */
enum {
  ROSTER_FACT_TRAITS = 1,      /* ROSTER_TRAIT_* bits */
  ROSTER_FACT_ARRAY_INDEX = 2, /* if an array's elements share one id; it changes the port */
  /* Overrides the port that is made from the job id. A task reader may report it too. */
  ROSTER_FACT_MAIN_PORT = 3,
  ROSTER_FACT_CORES_PER_SLOT = 4, /* for every node that is given no cores of its own */
  ROSTER_FACT_CORES_HERE = 5,
  ROSTER_FACT_GPUS_HERE = 6,
  ROSTER_FACT_TASK_CORES = 7,
  ROSTER_FACT_ENCLOSING_NODES = 8, /* the nodes are a step's, in a job that has this many */
  /* From a task reader. One that reports no rank says that an inner layer runs here, and that this
   * process is not a task. */
  ROSTER_FACT_RANK = 9,
  ROSTER_FACT_SIZE = 10,
  ROSTER_FACT_LOCAL_RANK = 11,
  ROSTER_FACT_LOCAL_SIZE = 12,
  ROSTER_FACT_LAUNCH_NODE_RANK = 13, /* this host's index among the hosts of the launch */
  /* Since 1.0 (second release), for annotate() only. In annotate(), CORES_HERE and GPUS_HERE stand
   * for the cores and GPUs of every node. */
  ROSTER_FACT_NODES = 14,
  ROSTER_FACT_ORDER = 15,          /* of single slots, as add_turn() gives it */
  ROSTER_FACT_GPUS_ELSEWHERE = 16, /* on the other nodes */
  /* Since 1.0 (second release). */
  ROSTER_FACT_ARRAY_ELEMENT = 17, /* as the user numbered it; negative outside an array */
  ROSTER_FACT_RESTART_COUNT = 18,
  /* In bytes. A node's memory is MEMORY_HERE if it is this host, else its own
   * ROSTER_NODE_FACT_MEMORY, else MEMORY_PER_NODE. MEMORY_PER_CORE and MEMORY_PER_GPU limit it. */
  ROSTER_FACT_MEMORY_HERE = 19,
  ROSTER_FACT_MEMORY_PER_NODE = 20,
  ROSTER_FACT_MEMORY_PER_CORE = 21,
  ROSTER_FACT_MEMORY_PER_GPU = 22,
  ROSTER_FACT_END_TIME = 23, /* in Unix seconds */
  /* Since 1.1, from a task reader: the number of hosts in the launch, and the number of GPUs that
   * the launcher put into this task's CUDA_VISIBLE_DEVICES or the like. Since 1.2 an allocation
   * reader may tell how many the job asked for each task. */
  ROSTER_FACT_LAUNCH_NODES = 24,
  ROSTER_FACT_TASK_GPUS = 25,
  /* Since 1.1. The value that the scheduler itself gives OMP_NUM_THREADS. */
  ROSTER_FACT_THREADS = 26,
  /* Since 1.1, from a task reader: the memory allocated to this task alone, in bytes. */
  ROSTER_FACT_TASK_MEMORY = 27,
  /* Since 1.1, for annotate() only: the number of CPUs that `roster cores` prints. */
  ROSTER_FACT_USABLE_CORES = 28,
  /* Since 1.2, from a task reader: the file descriptor of the task's channel to its launcher. */
  ROSTER_FACT_ABORT_DESCRIPTOR = 29
};

/* What annotate() says of a fact. */
enum {
  ROSTER_NOTE_SOURCE = 1,  /* the variable or file that it came from, for `roster info` */
  ROSTER_NOTE_WARNING = 2, /* shown only to those who use the fact */
  ROSTER_NOTE_ERROR = 3,   /* why it cannot be read; the other facts are not affected */
  ROSTER_NOTE_ASKABLE = 4  /* the reader's inquiry can learn it; the text is "" */
};

enum {
  ROSTER_TRAIT_NO_SCHEDULER = 1,   /* the nodes are just this machine; any host may be named */
  ROSTER_TRAIT_DECLARED = 2,       /* someone listed the nodes; no scheduler allocated them */
  ROSTER_TRAIT_CORES_AT_LEAST = 4, /* cores are a guess, and no less than the slots */
  /* Since 1.0 (second release). */
  ROSTER_TRAIT_HINT = 8,      /* declared, but not to roster; a runtime uses it only when told to */
  ROSTER_TRAIT_LAUNCHED = 16, /* this process is one of many tasks, though it may have no rank */
  ROSTER_TRAIT_HERE_GRANTED = 32, /* this host's facts hold although it is not a listed node */
  /* From a start reader. */
  ROSTER_TRAIT_NEW_JOB = 64, /* the tasks are a separate job, with their own allocation */
  /* The launcher exits with the highest status of any task, including those that it killed, and the
   * scheduler records that status in its accounting. */
  ROSTER_TRAIT_HIGHEST_STATUS = 128,
  ROSTER_TRAIT_ABORT_BY_PMI = 256, /* it ends the others only on a task's abort message */
  /* From a task reader, and since 1.1 from a start reader: the launcher does not bind, so all tasks
   * on a host have the same CPUs. */
  ROSTER_TRAIT_UNBOUND = 512,
  /* Since 1.1, from a start or shell reader. The launcher passes its whole environment on. */
  ROSTER_TRAIT_COPIES_ENVIRONMENT = 1024,
  ROSTER_TRAIT_SMALL_INPUT = 2048, /* it fails if a task is slow to read its standard input */
  /* It fails on standard input or a signal after all the tasks of one host have ended. */
  ROSTER_TRAIT_NEEDS_ALL_HOSTS = 4096,
  ROSTER_TRAIT_REDIRECTED = 8192,   /* the user's flags take the tasks' standard error elsewhere */
  ROSTER_TRAIT_SHORT_READS = 32768, /* with SMALL_INPUT: it loses a piece of over 4,096 bytes */
  /* Since 1.1, from a shell reader: it loses standard input, output or the exit status. */
  ROSTER_TRAIT_NO_STREAMS = 16384,
  /* Since 1.1. Every node runs the job's script, so `roster run` starts only this node's tasks, and
   * assumes that the nodes are alike. From a task reader: this process is one of those scripts. */
  ROSTER_TRAIT_EVERY_NODE = 0x10000,
  /* Only the number and order of the nodes are known. The added names are placeholders, and are
   * never shown. Report ROSTER_FACT_THIS_NODE and ROSTER_FACT_MAIN_HOST. */
  ROSTER_TRAIT_UNNAMED = 0x20000,
  /* The nodes are containers or machines that were started for the job. Their names may resolve
   * late. Another scheduler's environment variables are not a conflict, because that scheduler may
   * run inside or around them. */
  ROSTER_TRAIT_PLATFORM = 0x40000,
  /* Since 1.2, from a start reader. Once the kernel has killed any process for lack of memory, the
   * launcher takes the next task that exits for failed, and kills the others. */
  ROSTER_TRAIT_FAILS_AFTER_OOM = 0x80000,
  /* Since 1.2, from a start reader. The launcher would kill the tasks on a scheduler's SIGTERM or
   * SIGINT, so it starts with those blocked. It ends on SIGHUP instead. */
  ROSTER_TRAIT_NEEDS_SHIELD = 0x100000
};

/* Facts for set_node_number(). */
enum {
  ROSTER_NODE_FACT_CORES = 1,
  ROSTER_NODE_FACT_GPUS = 2,
  ROSTER_NODE_FACT_TASK_CORES = 3,
  ROSTER_NODE_FACT_MAX_SLOTS = 4, /* never exceeded, even when oversubscribing */
  ROSTER_NODE_FACT_MEMORY = 5     /* since 1.0 (second release); in bytes */
};

/* A flag of ask(): the client talks only to a daemon on this node, so every task may run it. */
#define ROSTER_ASK_LOCALLY 1U

enum {
  ROSTER_LAUNCH_EACH_SLOT = 1,   /* one task for each slot */
  ROSTER_LAUNCH_WHOLE_JOB = 2,   /* and not a part of it */
  ROSTER_LAUNCH_SHARES_NODE = 4, /* with other parts, which must be able to run at the same time */
  ROSTER_LAUNCH_PAST_SLOTS = 8,  /* some node has more tasks than slots */
  /* Since 1.1. */
  ROSTER_LAUNCH_MPI = 16,    /* the tasks must form one MPI world; decline if they would not */
  ROSTER_LAUNCH_DAEMON = 32, /* for a shell: it starts an MPI launcher's daemon, with no input */
  /* Since 1.2. The tasks do not need each other, as the workers of `roster each`. */
  ROSTER_LAUNCH_INDEPENDENT = 64
};

/* Since 1.1. How much of the allocation the host needs, if not the usual amount. */
enum {
  /* Only the job's id, step and traits, and the facts of this host. Return once you have reported
   * those. add_node() always fails, and so does open_file() from then on. */
  ROSTER_EXTENT_GLANCE = 1,
  ROSTER_EXTENT_WHOLE_JOB = 2, /* the job's nodes, even inside a step */
  /* A node for each copy of the script, where those are tasks with ROSTER_TRAIT_EVERY_NODE. */
  ROSTER_EXTENT_SCRIPTS = 3
};

/* The tasks to start. A count that is not known is negative. */
typedef struct roster_launch {
  uint32_t size;
  uint32_t flags; /* ROSTER_LAUNCH_* bits */
  /* These arrays have a value for each node that has tasks, in the job's order. */
  int64_t node_count;
  const char* const* names;
  const int64_t* tasks;
  const int64_t* cores; /* of the part of the job that is used, as are `gpus` */
  const int64_t* gpus;
  const int64_t* job_gpus;
  int64_t here; /* this host's index among them */
  /* The rank order, as turns: consecutive tasks on one node. The order a, b, a has three turns. */
  int64_t turn_count;
  const int64_t* turn_nodes;
  const int64_t* turn_tasks;
  /* NULL, or the roster command's path. `PATH shell HOST WORD...` can then replace ssh. */
  const char* shell;
  /* The NULL-terminated names of the environment variables to pass to other hosts. */
  const char* const* variables;
  /* Since 1.1. How many times the turns repeat; always 1 if there are at most 65,536 in all. */
  int64_t rounds;
  /* The NULL-terminated paths of the shared libraries that the programs load. */
  const char* const* libraries;
  /* Since 1.2. NULL, or the name under which the scheduler's tools should show the launch. */
  const char* name;
} roster_launch;

/* The host's callbacks, for one call of a reader. Pass `context` to each. A string from the host is
 * valid until the reader returns; one from the plugin need only be valid during the callback. A
 * callback that fails returns a negative number (hostname returns NULL), and last_error() then says
 * why. */
typedef struct roster_host {
  uint32_t abi_major;
  uint32_t size;
  void* context;
  int32_t asked_by_name; /* the user selected this reader, as in --mca ras NAME */

  /* Returns an environment variable, or NULL. A value that `roster env` exported counts as
   * unset. */
  const char* (*variable)(void* context, const char* name);
  /* The same, but includes what `roster env` exported. Use it if a launcher overwrites the
   * value. */
  const char* (*raw_variable)(void* context, const char* name);
  /* Returns a parameter's value by its full key, else its declared default, else NULL. */
  const char* (*parameter)(void* context, const char* key);
  const char* (*hostname)(void* context);
  /* Returns how many CPUs the kernel lets this process use. This is slow. */
  int64_t (*core_count)(void* context);

  /* These two return 0, or a negated errno value. `got` is 0 at the end of the file. */
  int (*open_file)(void* context, const char* path, void** file);
  int (*read_file)(void* context, void* file, char* buffer, size_t capacity, size_t* got);
  void (*close_file)(void* context, void* file);

  /* Adds the scheduler's next entry and returns the node's index. The slots of a repeated name add
   * up. The name need not be NUL-terminated. The host rejects an invalid host name. */
  int64_t (*add_node)(void* context, const char* name, size_t length, int64_t slots);
  /* Returns the index of a node that was added before, or a negative number. It matches the exact
   * name, or else the part before the first dot if that is unique. */
  int64_t (*find_node)(void* context, const char* name, size_t length);
  /* Gives the next `slots` places in rank order to a node. Needed only where that order is not
   * the order of the add_node() calls. */
  int (*add_turn)(void* context, int64_t node, int64_t slots);
  int (*set_node_number)(void* context, int64_t node, int fact, int64_t value);
  int (*set_number)(void* context, int fact, int64_t value);
  int (*set_text)(void* context, int fact, const char* value);

  /* Warns about the nodes or the rank. If the reader then declines, every command shows it. */
  int (*warn)(void* context, const char* message);
  /* Says why the job is not this plugin's, or what is broken. Name the environment variable, or the
   * file and line. */
  void (*explain)(void* context, const char* message);
  const char* (*last_error)(void* context);

  /* Since 1.0 (second release). Attaches a note, of a ROSTER_NOTE_* kind, to one fact. */
  int (*annotate)(void* context, int fact, int kind, const char* text);
  /* Since 1.0 (second release). Makes a capture hold `text` instead of the file's content. Pass ""
   * before you open a file that may hold secrets, and afterwards the part that you need to get the
   * same result on replay. A NULL path stands for the latest reply of ask(), which is otherwise not
   * captured. Since 1.1, the path "$NAME" stands for that environment variable. */
  int (*keep_only)(void* context, const char* path, const char* text);

  /* Since 1.0 (second release), for an inquiry. Runs a NULL-terminated command line, found on PATH,
   * with no shell and with a timeout. Since 1.1 its first words may be -NAME or -PREFIX*, to unset
   * the user's settings for the client. Words of the form NAME=value may come next. Returns 0 on
   * success and a negative number on failure. -ENOENT means that there is no such client or that
   * asking is not allowed, and you should then decline. */
  int (*ask)(void* context, const char* const* words, unsigned flags, const char** reply,
             size_t* size);
  /* The fact that the inquiry is for, as annotate() takes it. Present if `ask` is. */
  int32_t wanted;

  /* Since 1.0 (second release), for a start or shell reader; NULL for other roles. Those two may
   * call ask() with ROSTER_ASK_LOCALLY, whatever the parameter `ask` is. */
  const roster_launch* launch;
  /* Returns the program's path if it is on PATH, or else NULL. */
  const char* (*find_program)(void* context, const char* name);
  /* Adds a word to the line. NULL adds the user's flags, if any, and the tasks' command. */
  int (*add_word)(void* context, const char* word);
  /* Sets an environment variable for the launcher. A NULL value unsets it. */
  int (*set_variable)(void* context, const char* name, const char* value);

  /* Since 1.1, for a start reader whose list of hosts is too long for one argument. Returns the
   * path of a file that will hold `text`, `repeats` times, while the launcher runs. */
  const char* (*add_file)(void* context, const char* text, int64_t repeats);
  int32_t extent; /* 0 or a ROSTER_EXTENT_*; present if `add_file` is */
  /* Also present then. For an inquiry: how many nodes its reader found, unless the nodes are the
   * fact that it is for. */
  int64_t node_count;
  /* Since 1.1. Returns the cgroup's CPU time limit as a number of CPUs, or 0 if there is none. */
  int64_t (*cpu_quota)(void* context);
} roster_host;

/* A reader: one thing that a plugin can read. The host declares its parameter ras_NAME_priority or
 * launcher_NAME_priority. */
typedef struct roster_reader {
  uint32_t size;
  int32_t role;
  const char* name;
  /* The reader with the highest priority is called first. An inner layer inherits the outer one's
   * environment variables, so it needs a higher priority.
   *
   * Allocation
   *   100    what the user names to roster, such as a host file
   *   80-99  schedulers that run inside another's job (Flux 90, HTCondor 80)
   *   30-79  batch schedulers; one that imitates another's variables needs more than that one
   *          (Slurm 70, PBS 60, LSF 55)
   *   1-29   layers above or below a scheduler, and mere hints (Moab 20, cloud services 18,
   *          Kubernetes 15, Spark 10)
   *   0      this machine, which always answers
   * Task
   *   95-100 launchers of one node's workers, which another launcher starts (torchrun 100)
   *   70-94  MPI launchers, whose daemons a scheduler starts (Open MPI 90, Hydra 80)
   *   45-69  the schedulers' own launchers (jsrun 65, srun 50)
   *   1-44   variables that other launchers set as well (PALS 40, PMI 30) */
  int32_t priority;
  int (*read)(const struct roster_reader* self, const roster_host* host);
  const void* data; /* the plugin's own, so that one function can serve several readers */
} roster_reader;

enum {
  ROSTER_PARAMETER_TEXT = 1,
  ROSTER_PARAMETER_INTEGER = 2,
  ROSTER_PARAMETER_BOOLEAN = 3, /* the plugin sees "true" or "false" */
  ROSTER_PARAMETER_CHOICE = 4
};

typedef struct roster_parameter {
  uint32_t size;
  int32_t type;
  const char* key;           /* in full, such as "ras_lsf_launch_node" */
  const char* default_value; /* may be NULL */
  const char* choices;       /* "auto,first,none" for a choice, else NULL */
  const char* help;
} roster_parameter;

/* This table, and everything that it points to, must stay constant while the plugin is loaded. */
typedef struct roster_plugin {
  uint32_t abi_major;
  uint32_t size;
  const char* name; /* the NAME of roster_NAME.so */
  const char* version;
  const roster_parameter* const* parameters; /* ends with NULL; may be NULL itself */
  const roster_reader* const* readers;       /* ends with NULL */
  /* Since 1.1; may be NULL. Shell patterns, separated by spaces, for the environment variables from
   * which other programs learn their rank and nodes. `roster each` unsets them for its commands.
   * Since 1.2 it sets an entry NAME=VALUE instead, unless the user has set that variable. */
  const char* placing_variables;
  /* Since 1.2; may be NULL. The names of programs, separated by spaces, that start tasks on all of
   * a job's nodes, and of those that start workers on their own node. `roster run` warns before it
   * starts many copies of one. List the latter in ROSTER_WAKES_ON too. */
  const char* job_launchers;
  const char* node_launchers;
} roster_plugin;

__attribute__((visibility("default"))) const roster_plugin* roster_plugin_query(void);

/* Optional, once, at file scope: ROSTER_WAKES_ON("TINY_HOSTS TINY_RANK");
 * It promises that every reader declines, with no warning, if none of these environment variables
 * and none of the plugin's parameters is set. A host can then skip loading the plugin, which saves
 * time in every task under other schedulers. The names go into an ELF note. */
#define ROSTER_WAKE_NOTE "roster-wake"
#define ROSTER_WAKES_ON(variables)                                                 \
  __attribute__((section(".note.roster"), used, aligned(4))) static const struct { \
    uint32_t owner_size, text_size, type;                                          \
    char owner[sizeof ROSTER_WAKE_NOTE];                                           \
    char text[(sizeof(variables) + 3) / 4 * 4];                                    \
  } roster_wake_note = {sizeof ROSTER_WAKE_NOTE, sizeof(variables), 1, ROSTER_WAKE_NOTE, variables}

#ifdef __cplusplus
}
#endif

#endif
