/* Prints a line for each OpenMP thread: the rank, and the CPU that the thread runs on. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const char* rank = getenv("RANK"); /* NOLINT(concurrency-mt-unsafe): no thread runs yet */
#pragma omp parallel
  printf("thread %s %d\n", rank != NULL ? rank : "0", sched_getcpu());
  return 0;
}
