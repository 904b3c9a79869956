/* Several threads use the API at once, each on its own handles and with its own last error. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tour.h"

enum { thread_count = 4, rounds = 5 };

typedef struct {
  pthread_t thread;
  const char* plugins;
  char bad_list[16];
  int faults;
} worker;

static void* work(void* data) {
  worker* self = data;
  for (int round = 0; round < rounds; ++round) {
    roster_hostlist* list = NULL;
    self->faults += tour(self->plugins, NULL) != ROSTER_OK;
    self->faults += roster_hostlist_parse(self->bad_list, &list) != ROSTER_ERROR_INPUT;
    usleep(5000); /* meanwhile the other threads fail in their own ways */
    self->faults += strstr(roster_last_error(), self->bad_list) == NULL;
    self->faults += roster_hostlist_parse(NULL, &list) != ROSTER_ERROR_USAGE;
  }
  return NULL;
}

int main(int count, char** words) {
  worker workers[thread_count] = {0};
  for (int i = 0; i < thread_count; ++i) {
    workers[i].plugins = count > 1 ? words[1] : NULL;
    (void)snprintf(workers[i].bad_list, sizeof workers[i].bad_list, "bad%d[", i);
    if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) return 1;
  }
  int faults = 0;
  for (int i = 0; i < thread_count; ++i) {
    pthread_join(workers[i].thread, NULL);
    faults += workers[i].faults;
  }
  printf("%d faults\n", faults);
  return faults != 0;
}
