/* Planning a launch as `roster run` and `roster shell` do. All of this is new in 1.1, and the rules
 * at the top of roster.h hold here too.
 */
#ifndef ROSTER_LAUNCH_H
#define ROSTER_LAUNCH_H

#include "roster.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The programs to start, and the options of `roster run`. */

typedef struct roster_run roster_run;

/* Makes a run with no program, which is yours to destroy. `self` is the path of the roster command
 * on the job's nodes. */
roster_status roster_run_create(const char* self, roster_run** run);
/* Accepts NULL. */
void roster_run_destroy(roster_run* run);
/* Adds the next program. `command` ends with NULL. */
roster_status roster_run_add_program(roster_run* run, const char* const* command);
/* Sets an option by the long name of its flag, with a value as `roster run` takes it.
 *   For the latest program: "np", "hostfile", "host", "map-by" and "oversubscribe".
 *   For all: "per", "cores-per-task", "output", "signal", and as "true" or "false" "bind",
 *   "own-gpus", "pin-threads", "label" and "mpi".
 * "reports", "workers" and "probes" are for the roster command alone. */
roster_status roster_run_set(roster_run* run, const char* option, const char* value);

/* A command line. To start it, write its files, change the environment and run its words. Remove
 * the files once it has ended. What it returns lasts until it is destroyed. */

typedef struct roster_line roster_line;

/* Makes the launcher's line, which is yours to destroy. Whatever the parameter `ask` is, this may
 * run `mpirun --version`, and the dynamic loader to list a program's libraries. */
roster_status roster_job_plan_run(roster_job* job, const roster_run* run, roster_line** line);
/* The same for `roster shell`, which takes the job and its part to `host`. Where the scheduler's
 * shell loses input, output or status, the line has the setting "spool" and only the roster command
 * can carry it out. */
roster_status roster_job_plan_shell(roster_job* job, const char* self, const char* host,
                                    const char* code, roster_line** line);
/* Accepts NULL. */
void roster_line_destroy(roster_line* line);

/* Ends with NULL. */
const char* const* roster_line_words(const roster_line* line);
/* Visits the changes to the environment, in the order in which to make them. */
roster_status roster_line_variables(const roster_line* line, roster_variable_visitor visit,
                                    void* data);
/* The path of a file, or NULL past the last; and its content. */
const char* roster_line_file(const roster_line* line, int64_t index);
roster_status roster_line_write_file(const roster_line* line, int64_t index, roster_sink sink,
                                     void* data);
/* The line as shell code, as --dry-run prints it. With `brief`, ROSTER_JOB's value is left out. */
roster_status roster_line_write(const roster_line* line, int brief, roster_sink sink, void* data);

/* Makes the map of the launch that this process is part of, which is yours to destroy. Its nodes
 * are the whole job's. It fails unless `roster run` started this process or one above it. */
roster_status roster_job_launch_map(roster_job* job, roster_map** map);

/* Such as "SIGTERM"; NULL for a number that has no name. */
const char* roster_signal_name(int number);

/* The rest is how the roster command carries a line out. The keys of settings are its own, and may
 * change in any release. A setting that does not apply is NULL. */

const char* roster_line_setting(const roster_line* line, const char* key);

/* For roster_job_open(), in the process that the launcher has started. */
#define ROSTER_NEW_TASK 2U
roster_status roster_job_task_setting(roster_job* job, const char* key, const char** value);
/* Sets this process's affinity, and makes the line of its program from the arguments that it got.
 */
roster_status roster_job_start_task(roster_job* job, const char* const* words, roster_line** line);
/* In a task, does the same for programs that are to be a job of their own on its cores and GPUs.
 * The line has only variables. */
roster_status roster_job_start_own_job(roster_job* job, roster_line** line);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
