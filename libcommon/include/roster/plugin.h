/* The ABI between a roster plugin and the host that loads it.
 *
 * A plugin is a shared object named roster_NAME.so that exports roster_plugin_query and nothing
 * else. It learns about the world, and reports what it found, only through the host's table. It
 * keeps no state between calls and lets no exception out, so any thread may call it at any time.
 *
 * Every table carries its own size and only ever grows at the end. Accept a longer table than you
 * know; test a member that is marked as added with ROSTER_HAS before you use it.
 */
#ifndef ROSTER_PLUGIN_H
#define ROSTER_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROSTER_PLUGIN_ABI_MAJOR 1

/* Whether a table that you were given has this pointer: if (ROSTER_HAS(host, annotate)) ... */
#define ROSTER_HAS(table, member)                                                           \
  ((size_t)((const char*)(&(table)->member + 1) - (const char*)(table)) <= (table)->size && \
   (table)->member != NULL)

/* How a reading ends. Call explain() before returning either of the last two. */
enum {
  ROSTER_READ = 0,
  ROSTER_NOT_MINE = 1,
  /* The job is this plugin's, but its nodes or its rank cannot be read. No other reader is tried.
   * The other facts that an allocation's reader has reported by then still hold. */
  ROSTER_BROKEN = 2
};

/* The explanation that tells the host that it was memory, not the job, that failed. */
#define ROSTER_OUT_OF_MEMORY "out of memory"

/* What a reader reads. */
enum {
  ROSTER_ROLE_ALLOCATION = 1,
  ROSTER_ROLE_TASK = 2,
  /* Since 1.0 (ROSTER_2). It has the name of one of the plugin's other readers, and runs only after
   * that one has won, when a fact that it marked ROSTER_NOTE_ASKABLE is wanted. It may call ask().
   * Each fact that it reports or annotates replaces the first reader's; it may add nodes only if
   * they are what is wanted. If it declines or fails, nothing changes, and a failure is a warning.
   */
  ROSTER_ROLE_INQUIRY = 3,
  /* Since 1.0 (ROSTER_2). It writes the command line that starts the tasks of `launch`, or
   * declines. A scheduler's is asked only if its plugin gave the allocation, and before those of
   * plugins that give none. It may report ROSTER_FACT_MAIN_HOST where the first node's name does
   * not resolve. */
  ROSTER_ROLE_START = 4,
  /* Since 1.0 (ROSTER_2). The same for one line of shell code on the one node of `launch`, instead
     of ssh. */
  ROSTER_ROLE_SHELL = 5
};

/* Facts for set_text(). A host ignores a fact that it does not know. */
enum {
  ROSTER_FACT_JOB_ID = 1,
  ROSTER_FACT_LAUNCH_NODE = 2,     /* a listed host that is no compute node; do not add it */
  ROSTER_FACT_THIS_NODE = 3,       /* the scheduler's word for this host; beats its name */
  ROSTER_FACT_THIS_NODE_GUESS = 4, /* the same, used only if the host's name finds nothing */
  ROSTER_FACT_MAIN_HOST = 5,       /* where rank 0 runs; either role may tell */
  /* Since 1.0 (ROSTER_2): the id under which another scheduler's variables would know this same
     job. */
  ROSTER_FACT_SHORT_JOB_ID = 6,
  ROSTER_FACT_JOB_NAME = 7,
  ROSTER_FACT_QUEUE = 8,
  ROSTER_FACT_SCRATCH = 9, /* a folder on this host, where TMPDIR is not the best */
  /* The machine's numbers or UUIDs, joined by commas; a task's own, if it was given only some. */
  ROSTER_FACT_GPU_IDS_HERE = 10,
  /* The task role: the CPUs that all the launch's tasks on this host were bound to, as "0-3,8". */
  ROSTER_FACT_LAUNCH_CPUS = 11,
  /* Since 1.1. Either role: the id of the step or launch that this process is in. */
  ROSTER_FACT_STEP_ID = 12,
  /* Since 1.1, for a start. `roster run` has to get SIGUSR1, SIGUSR2, SIGTERM, SIGINT and SIGHUP to
   * the tasks. By default it sends each to the launcher. Routes, such as "TERM=ALRM INT=ABRT+USR1",
   * name the signals to send instead, which the launcher must pass on unchanged. SIGCONT needs a
   * way there too: it releases what waits for the launch's end. */
  ROSTER_FACT_SIGNAL_ROUTES = 13,
  /* Or a command sends them: words separated by spaces, with {signal} and the tasks' {step} id. */
  ROSTER_FACT_SIGNAL_COMMAND = 14,
  /* Shell patterns, separated by spaces, for the words of a command that the launcher would take
   * for its own. By default those are all that start with a dash or that a shell would quote. */
  ROSTER_FACT_RESERVED_WORDS = 15,
  /* The starts, one on each line, of messages by which the launcher says that it passes a signal
   * on. `roster run` leaves those out, since they would name a route's signals. */
  ROSTER_FACT_SIGNAL_NOTICES = 16,
  /* Since 1.1. */
  ROSTER_FACT_SUBMIT_DIR = 17,
  ROSTER_FACT_CPUS_HERE = 18, /* which of this host's CPUs are the job's, as "0-3,8" */
  /* The GPU ids of every node, in runs of nodes that have the same: "0,1*2;*1;3*1". */
  ROSTER_FACT_GPU_IDS_OF_NODES = 19
};

/* The facts of set_text() and set_number() share numbers, so annotate() takes a text as this. */
#define ROSTER_TEXT_FACT(fact) ((fact) + 0x1000)

/* Facts for set_number(). */
enum {
  ROSTER_FACT_TRAITS = 1,         /* ROSTER_TRAIT_* bits */
  ROSTER_FACT_ARRAY_INDEX = 2,    /* where an array's elements share one id; it moves the port */
  ROSTER_FACT_MAIN_PORT = 3,      /* in place of the port made from the job id; either role */
  ROSTER_FACT_CORES_PER_SLOT = 4, /* for every node that is given no cores of its own */
  ROSTER_FACT_CORES_HERE = 5,
  ROSTER_FACT_GPUS_HERE = 6,
  ROSTER_FACT_TASK_CORES = 7,
  ROSTER_FACT_ENCLOSING_NODES = 8, /* the nodes are a step's, in a job that has this many */
  /* The task role. A reading with no rank says: an inner layer runs here, and it is no task. */
  ROSTER_FACT_RANK = 9,
  ROSTER_FACT_SIZE = 10,
  ROSTER_FACT_LOCAL_RANK = 11,
  ROSTER_FACT_LOCAL_SIZE = 12,
  ROSTER_FACT_LAUNCH_NODE_RANK = 13, /* this host's index among the hosts of the launch */
  /* Since 1.0 (ROSTER_2), for annotate() alone. There CORES_HERE and GPUS_HERE stand for every
     node's. */
  ROSTER_FACT_NODES = 14,
  ROSTER_FACT_ORDER = 15,          /* of single slots, as add_turn() gives it */
  ROSTER_FACT_GPUS_ELSEWHERE = 16, /* on the nodes that this host is not */
  /* Since 1.0 (ROSTER_2). */
  ROSTER_FACT_ARRAY_ELEMENT = 17, /* as the user numbered it; negative outside an array */
  ROSTER_FACT_RESTART_COUNT = 18,
  /* In bytes. A node has this host's, else its own, else that of every node; and no more than its
   * cores and GPUs bring. */
  ROSTER_FACT_MEMORY_HERE = 19,
  ROSTER_FACT_MEMORY_PER_NODE = 20,
  ROSTER_FACT_MEMORY_PER_CORE = 21,
  ROSTER_FACT_MEMORY_PER_GPU = 22,
  ROSTER_FACT_END_TIME = 23, /* in Unix seconds */
  /* Since 1.1. The task role: how many hosts the launch has, and how many GPUs the launcher put
   * into this task's visible-devices variable. */
  ROSTER_FACT_LAUNCH_NODES = 24,
  ROSTER_FACT_TASK_GPUS = 25,
  /* Since 1.1. The value that the scheduler itself gives OMP_NUM_THREADS. */
  ROSTER_FACT_THREADS = 26,
  /* Since 1.1. The task role: the bytes that this task alone was granted. */
  ROSTER_FACT_TASK_MEMORY = 27,
  /* Since 1.1, for annotate() alone: the count of CPUs that `roster cores` prints. */
  ROSTER_FACT_USABLE_CORES = 28
};

/* What annotate() says of a fact. */
enum {
  ROSTER_NOTE_SOURCE = 1,  /* the variable or file that it came from, for `roster info` */
  ROSTER_NOTE_WARNING = 2, /* shown only to those who use the fact */
  ROSTER_NOTE_ERROR = 3,   /* why it cannot be read; the other facts are spared */
  ROSTER_NOTE_ASKABLE = 4  /* the reader's inquiry can learn it; the text is "" */
};

enum {
  ROSTER_TRAIT_NO_SCHEDULER = 1,   /* the nodes are just this machine; any host may be named */
  ROSTER_TRAIT_DECLARED = 2,       /* someone listed the nodes; no scheduler granted them */
  ROSTER_TRAIT_CORES_AT_LEAST = 4, /* cores are a guess, and no less than the slots */
  /* Since 1.0 (ROSTER_2). */
  ROSTER_TRAIT_HINT = 8,      /* declared, but not to roster; a runtime uses it only when told to */
  ROSTER_TRAIT_LAUNCHED = 16, /* this process is one of many tasks, though it may have no rank */
  ROSTER_TRAIT_HERE_GRANTED = 32, /* the facts of this host hold although it is no listed node */
  /* Of a start. */
  ROSTER_TRAIT_NEW_JOB = 64, /* the tasks are a job of their own, with their own grant */
  /* The launcher exits with the highest status, even of the tasks that it ended itself, and the
   * scheduler keeps that status in its accounts. */
  ROSTER_TRAIT_HIGHEST_STATUS = 128,
  ROSTER_TRAIT_ABORT_BY_PMI = 256, /* it ends the others only if a task says so on PMI_FD */
  /* Of a task, and since 1.1 of a start: the launcher leaves all tasks of a host the same CPUs. */
  ROSTER_TRAIT_UNBOUND = 512,
  /* Since 1.1, of a start. The launcher gives the tasks its whole environment. */
  ROSTER_TRAIT_COPIES_ENVIRONMENT = 1024,
  ROSTER_TRAIT_SMALL_INPUT = 2048, /* it fails on input that a task is slow to read */
  /* It fails on input or a signal once a host's tasks are gone. */
  ROSTER_TRAIT_NEEDS_ALL_HOSTS = 4096,
  ROSTER_TRAIT_REDIRECTED = 8192,   /* the user's flags take the tasks' standard error elsewhere */
  ROSTER_TRAIT_SHORT_READS = 32768, /* with small input: it loses a piece of over 4,096 bytes */
  /* Since 1.1, of a shell: it loses the input, the output or the exit status. */
  ROSTER_TRAIT_NO_STREAMS = 16384,
  /* Since 1.1. Every node runs the job's script, so `roster run` starts only this node's tasks, and
   * takes the nodes to be alike. Of a task: it is one of those copies of the script. */
  ROSTER_TRAIT_EVERY_NODE = 0x10000,
  /* Only the nodes' count and order are known. The names that were added stand in for theirs, and
   * are never shown: report ROSTER_FACT_THIS_NODE and ROSTER_FACT_MAIN_HOST. */
  ROSTER_TRAIT_UNNAMED = 0x20000,
  /* Containers or machines that were started for the job. Their names may resolve late, and another
   * scheduler's variables are no conflict, since that may run inside or around them. */
  ROSTER_TRAIT_PLATFORM = 0x40000
};

/* Facts for set_node_number(). */
enum {
  ROSTER_NODE_FACT_CORES = 1,
  ROSTER_NODE_FACT_GPUS = 2,
  ROSTER_NODE_FACT_TASK_CORES = 3,
  ROSTER_NODE_FACT_MAX_SLOTS = 4, /* not to be passed even when oversubscribing */
  ROSTER_NODE_FACT_MEMORY = 5     /* added; in bytes */
};

/* A flag of ask(): the client talks only to a daemon on this node, so every task may run it. */
#define ROSTER_ASK_LOCALLY 1U

enum {
  ROSTER_LAUNCH_EACH_SLOT = 1,   /* one task for each slot */
  ROSTER_LAUNCH_WHOLE_JOB = 2,   /* and not a part of it */
  ROSTER_LAUNCH_SHARES_NODE = 4, /* with other parts, which must be able to run at the same time */
  ROSTER_LAUNCH_PAST_SLOTS = 8,  /* some node has more tasks than slots */
  /* Since 1.1. */
  ROSTER_LAUNCH_MPI = 16,   /* the tasks must form one MPI world; decline if they would not */
  ROSTER_LAUNCH_DAEMON = 32 /* of a shell: it starts an MPI launcher's daemon, which has no input */
};

/* Since 1.1: how much of the allocation the host wants, where that is not the usual. */
enum {
  /* Only which job this is: its id, step and traits, and the facts of this host. Return once those
   * are reported; from then on open_file() and add_node() fail. */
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
  const int64_t* cores; /* the part's, as are the gpus */
  const int64_t* gpus;
  const int64_t* job_gpus;
  int64_t here; /* this host's index among them */
  /* In order of rank, so many tasks on this node: a b a is three turns. */
  int64_t turn_count;
  const int64_t* turn_nodes;
  const int64_t* turn_tasks;
  /* NULL, or this roster: `PATH shell HOST WORD...` then stands in for ssh. */
  const char* shell;
  const char* const*
      variables; /* the names of those that hold on other hosts too; ends with NULL */
  /* Since 1.1. The turns repeat so often; always 1 where there are at most 65,536 in all. */
  int64_t rounds;
  /* The paths of the shared libraries that the programs load; ends with NULL. */
  const char* const* libraries;
} roster_launch;

/* What the host lends a plugin for one reading. Pass `context` to every callback.
 * A string from the host stays valid until the reading returns; one from the plugin need only
 * last for the call. A callback that fails returns a negative number (NULL for hostname), and
 * last_error() then says why. */
typedef struct roster_host {
  uint32_t abi_major;
  uint32_t size;
  void* context;
  int32_t asked_by_name; /* the user selected this reader, as in --mca ras NAME */

  /* NULL if unset. A value that `roster env` exported counts as unset. */
  const char* (*variable)(void* context, const char* name);
  /* Also shows what `roster env` exported, for a launcher known to have overwritten it. */
  const char* (*raw_variable)(void* context, const char* name);
  /* The value, else the declared default, of a parameter by its full key; NULL if neither. */
  const char* (*parameter)(void* context, const char* key);
  const char* (*hostname)(void* context);
  /* How many CPUs this process may use, by the machine's own account. Slow. */
  int64_t (*core_count)(void* context);

  /* These two return 0, or a negated errno value. `got` is 0 at the end of the file. */
  int (*open_file)(void* context, const char* path, void** file);
  int (*read_file)(void* context, void* file, char* buffer, size_t capacity, size_t* got);
  void (*close_file)(void* context, void* file);

  /* Reports the scheduler's next entry and returns the node's index. Slots of a repeated name
   * add up. The name needs no NUL; the host refuses one that is no host name. */
  int64_t (*add_node)(void* context, const char* name, size_t length, int64_t slots);
  /* The index of a node added before, by exact name or unique first label; negative if none. */
  int64_t (*find_node)(void* context, const char* name, size_t length);
  /* Gives the next `slots` places in rank order to a node. Needed only where that order is not
   * the order of the add_node() calls. */
  int (*add_turn)(void* context, int64_t node, int64_t slots);
  int (*set_node_number)(void* context, int64_t node, int fact, int64_t value);
  int (*set_number)(void* context, int fact, int64_t value);
  int (*set_text)(void* context, int fact, const char* value);

  /* Of the nodes, or of the rank. If the reader then declines, everyone sees the warning. */
  int (*warn)(void* context, const char* message);
  /* Why the job is not this plugin's, or what is broken: name the variable, or file and line. */
  void (*explain)(void* context, const char* message);
  const char* (*last_error)(void* context);

  /* Since 1.0 (ROSTER_2): says something, a ROSTER_NOTE_*, of one fact. */
  int (*annotate)(void* context, int fact, int kind, const char* text);
  /* Since 1.0 (ROSTER_2): a capture is to hold `text` instead of the file. Give "" before you open
   * a file that may hold secrets, and afterwards the part that you need to read it the same way
   * again. A NULL path stands for the latest reply, of which a capture otherwise holds nothing, and
   * since 1.1 "$NAME" for that variable. */
  int (*keep_only)(void* context, const char* path, const char* text);

  /* Since 1.0 (ROSTER_2), for an inquiry: runs a NULL-ended command line, found on PATH, with no
   * shell and for a limited time. Its first words may be -NAME or -PREFIX*, since 1.1, to unset the
   * user's settings for the client, and then NAME=value. Returns 0; -ENOENT where there is no such
   * client or asking is not allowed, and you should then decline; or another negative number. */
  int (*ask)(void* context, const char* const* words, unsigned flags, const char** reply,
             size_t* size);
  int32_t wanted; /* the fact that the inquiry is for, as annotate() takes it; there if `ask` is */

  /* Since 1.0 (ROSTER_2), for a start or a shell, and NULL for other roles. Those two may ask(),
   * and always locally. */
  const roster_launch* launch;
  /* The program's path, if PATH has it; else NULL. */
  const char* (*find_program)(void* context, const char* name);
  /* Adds a word to the line. NULL adds the user's flags, if any, and the tasks' command. */
  int (*add_word)(void* context, const char* word);
  /* For the launcher's environment; a NULL value unsets. */
  int (*set_variable)(void* context, const char* name, const char* value);

  /* Since 1.1, for a start whose list of hosts is too long for a word. Returns the path of a file
   * that will hold `text`, repeated so often, while the launcher runs. */
  const char* (*add_file)(void* context, const char* text, int64_t repeats);
  int32_t extent; /* 0 or a ROSTER_EXTENT_*; there if `add_file` is */
  /* Also there then. For an inquiry: how many nodes its reader found, unless they are wanted. */
  int64_t node_count;
  /* Since 1.1. The CPUs' worth of time that the cgroup allows; 0 if it sets no limit. */
  int64_t (*cpu_quota)(void* context);
} roster_host;

/* One thing that a plugin can read. Its parameter ras_NAME_priority, or launcher_NAME_priority,
 * is declared by the host. */
typedef struct roster_reader {
  uint32_t size;
  int32_t role;
  const char* name;
  /* The highest is asked first. An inner layer inherits the outer one's variables, so it needs
   * more.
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

/* Constant, with all that it points to, for as long as the plugin is loaded. */
typedef struct roster_plugin {
  uint32_t abi_major;
  uint32_t size;
  const char* name; /* the NAME of roster_NAME.so */
  const char* version;
  const roster_parameter* const* parameters; /* ends with NULL; may be NULL itself */
  const roster_reader* const* readers;       /* ends with NULL */
  /* Since 1.1; may be NULL. Shell patterns, separated by spaces, for the variables from which other
   * programs learn of ranks and nodes. A line of `roster each` gets none of them. */
  const char* placing_variables;
} roster_plugin;

__attribute__((visibility("default"))) const roster_plugin* roster_plugin_query(void);

/* Optional, once, at file scope: ROSTER_WAKES_ON("TINY_HOSTS TINY_RANK");
 * It promises that every reader declines, with no warning, while none of these variables and none
 * of the plugin's parameters is set. A host may then leave the plugin unloaded, which saves every
 * task of every other scheduler's jobs the time. The names go into an ELF note. */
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
