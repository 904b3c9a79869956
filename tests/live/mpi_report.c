/* Each rank prints one line: "parent" or "child", rank, context, host, CPUs, and the sum of all
 * ranks from an Allreduce.
 *
 *   mpi_report [N [ROUNDS [HOST]]]    also spawns N children, ROUNDS times, on HOST
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void report(const char* role) {
  int rank = 0;
  int sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  int* context = NULL;
  int has_context = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, (void*)&context, &has_context);
  char host[256] = "";
  gethostname(host, sizeof host - 1);

  /* One write for the line, so that the lines of different ranks cannot mix. */
  static char buffer[BUFSIZ];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  printf("%s %d %d %s ", role, rank, has_context ? *context : -1, host);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int cpu = 0, count = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) printf("%s%d", count++ > 0 ? "," : "", cpu);
  }
  printf(" %d\n", sum);
  fflush(stdout);
}

static void spawn(char* program, int count, const char* host) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  if (host != NULL) MPI_Info_set(info, "host", host);
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn(program, MPI_ARGV_NULL, count, info, 0, MPI_COMM_WORLD, &children,
                 MPI_ERRCODES_IGNORE);
  MPI_Info_free(&info);
  MPI_Barrier(children);
  MPI_Comm_disconnect(&children);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  /* Under srun, a message crashes an Open MPI rank that is still in MPI_Init. */
  if (getenv("SLURM_STEP_ID") != NULL) sleep(1); /* NOLINT(concurrency-mt-unsafe) */
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  report(parent == MPI_COMM_NULL ? "parent" : "child");
  if (parent != MPI_COMM_NULL) {
    MPI_Barrier(parent);
    MPI_Comm_disconnect(&parent);
  } else if (argc > 1) {
    for (int rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1; rounds > 0; --rounds)
      spawn(argv[0], (int)strtol(argv[1], NULL, 10), argc > 3 ? argv[3] : NULL);
  }
  MPI_Finalize();
  return 0;
}
