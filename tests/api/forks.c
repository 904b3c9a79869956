/* Children are forked while other threads use the API, and must be able to use it themselves. */
#define _GNU_SOURCE
#include <pthread.h>
#include <roster/roster.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { thread_count = 3, children = 150, seconds_for_a_child = 20 };

static int use_library(void) {
  roster_job* job = NULL;
  int64_t cores = 0;
  const int failed = roster_job_read(NULL, &job) != ROSTER_OK ||
                     roster_job_usable_cores(job, ROSTER_CORES_PHYSICAL, &cores) != ROSTER_OK;
  roster_job_destroy(job);
  return failed;
}

static void* work(void* unused) {
  while (use_library() == 0) {
  }
  _exit(1);
  return unused;
}

int main(void) {
  pthread_t thread;
  for (int i = 0; i < thread_count; ++i) pthread_create(&thread, NULL, work, NULL);
  int status = 0;
  int good = 0;
  for (; good < children && status == 0; good += status == 0) {
    if (fork() == 0) {
      alarm(seconds_for_a_child);
      _exit(use_library());
    }
    wait(&status);
  }
  printf("%d\n", good);
  (void)fflush(stdout);
  _exit(0);
}
