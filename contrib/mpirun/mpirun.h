/* What roster's components for Open MPI 4 and for PRRTE have in common, free of either's types.
 * It is C, since PRRTE's headers are no C++. A failure has been reported on standard error. */
#ifndef ROSTER_MPIRUN_H
#define ROSTER_MPIRUN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  MPIRUN_READER_PRIORITY = 10, /* the lowest of Open MPI's own, Slurm's, has 50 */
  MPIRUN_MAPPER_PRIORITY = 200 /* above all of Open MPI's own */
};
#define MPIRUN_PRIORITY_HELP \
  "Priority of roster's reader; by default it ranks below all of Open MPI's own"
#define MPIRUN_KEEP_ORDER_HELP                                                                \
  "Keep the scheduler's order when mpirun is not on the first node, at the cost of one more " \
  "daemon on mpirun's node"

/* Whether a framework's selection, which may be NULL, asks for roster: `--mca ras roster`. */
bool mpirun_names_roster(const char* selection);

/* Whether roster's reader is to offer itself. */
bool mpirun_claims_job(bool is_named);

typedef struct mpirun_reader {
  bool keeps_domains;
  bool starts_by_srun; /* and so needs the nodes in Slurm's order */
  const char* own_name;
  void (*add_node)(void* nodes, const char* name, int slots);
  void* nodes;
} mpirun_reader;

/* Lists the job's nodes, and tells whether this host comes after another. */
bool mpirun_read_nodes(const mpirun_reader* reader, bool* here_is_later);

/* One that may take ranks. */
typedef struct mpirun_node {
  void* handle;
  const char* name;
  int slots;
  int in_use;
  bool is_here;
} mpirun_node;

typedef struct mpirun_program {
  const char* name;
  int ranks; /* 0 for every free slot */
  const char* hostfile;
  const char* hosts;
} mpirun_program;

typedef struct mpirun_launch {
  bool keeps_domains;
  bool in_job; /* a scheduler granted the nodes */
  bool oversubscribe;
  const char* policy; /* as for `roster map --map-by` */
  const mpirun_node* nodes;
  size_t node_count;
  const mpirun_program* programs;
  size_t program_count;
  bool (*is_local)(const char* name);
} mpirun_launch;

typedef struct mpirun_rank {
  void* node; /* its handle */
  int program;
  int local_rank;
  int local_size;
} mpirun_rank;

/* The ranks in order, for free(); NULL on failure. */
mpirun_rank* mpirun_place(const mpirun_launch* launch, size_t* count);

#ifdef __cplusplus
}
#endif

#endif
