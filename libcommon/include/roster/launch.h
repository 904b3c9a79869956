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

/* Creates a run with no program, which you must destroy. `self` is the path of the roster command
 * on the job's nodes. */
roster_status roster_run_create(const char* self, roster_run** run);
/* Accepts NULL. */
void roster_run_destroy(roster_run* run);
/* Adds the next program. `command` is NULL-terminated. */
roster_status roster_run_add_program(roster_run* run, const char* const* command);
/* Sets an option by the long name of its flag, with a value as `roster run` takes it.
 *   For the latest program: "np", "hostfile", "host", "map-by" and "oversubscribe".
 *   For all: "per", "cores-per-task", "output", "signal", and as "true" or "false" "bind",
 *   "own-gpus", "pin-threads", "label", "mpi" and "no-mpi". */
roster_status roster_run_set(roster_run* run, const char* option, const char* value);

/* A command line. To start it, write its files, change the environment and run its words. Remove
 * the files once it has ended. Everything that it returns is valid until it is destroyed. */

typedef struct roster_line roster_line;

/* Creates the launcher's command line, which you must destroy. Whatever the parameter `ask` is,
 * this may run a launcher to learn its version and features, as in `mpirun --version`, and the
 * dynamic loader to list a program's libraries. */
roster_status roster_job_plan_run(roster_job* job, const roster_run* run, roster_line** line);
/* The same for `roster shell`, which passes the job and its part on to `host`. */
roster_status roster_job_plan_shell(roster_job* job, const char* self, const char* host,
                                    const char* code, roster_line** line);
/* Accepts NULL. */
void roster_line_destroy(roster_line* line);

/* Returns the NULL-terminated words. */
const char* const* roster_line_words(const roster_line* line);
/* Visits the changes to the environment, in the order in which to make them. */
roster_status roster_line_variables(const roster_line* line, roster_variable_visitor visit,
                                    void* data);
/* These return the path of a file, or NULL after the last, and write that file's content. */
const char* roster_line_file(const roster_line* line, int64_t index);
roster_status roster_line_write_file(const roster_line* line, int64_t index, roster_sink sink,
                                     void* data);
/* Writes the line as shell code, like --dry-run. With `brief`, ROSTER_JOB's value is left out. */
roster_status roster_line_write(const roster_line* line, int brief, roster_sink sink, void* data);

/* Creates the map of the launch that this process is part of, which you must destroy. Its nodes are
 * the whole job's. It fails unless `roster run` started this process or one of its ancestors. */
roster_status roster_job_launch_map(roster_job* job, roster_map** map);

/* Returns a name such as "SIGTERM", or NULL for a number that has no name. */
const char* roster_signal_name(int number);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
