/* Each process prints one line: "parent" or "child", rank and host. The first parent starts the
 * children with PMIx_Spawn, as MPI_Comm_spawn does, but does not connect to them.
 *
 *   pmix_spawn [N]    spawns N children; with no N, it is a child
 */
#define _GNU_SOURCE
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check(const char* call, pmix_status_t status) {
  if (status == PMIX_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", call, PMIx_Error_string(status));
  _exit(1);
}

static void spawn(char* program, int count) {
  char* words[] = {program, NULL};
  const pmix_app_t app = {.cmd = program, .argv = words, .maxprocs = count};
  pmix_nspace_t children;
  check("PMIx_Spawn", PMIx_Spawn(NULL, 0, &app, 1, children));
}

int main(int argc, char** argv) {
  pmix_proc_t self;
  check("PMIx_Init", PMIx_Init(&self, NULL, 0));
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  printf("%s %u %s\n", argc > 1 ? "parent" : "child", self.rank, host);
  fflush(stdout);
  if (argc > 1 && self.rank == 0) spawn(argv[0], (int)strtol(argv[1], NULL, 10));
  /* A parent that left early would free its slot for a child. */
  check("PMIx_Fence", PMIx_Fence(NULL, 0, NULL, 0));
  check("PMIx_Finalize", PMIx_Finalize(NULL, 0));
  return 0;
}
