/* Prints the job's nodes. `roster get --help` lists the names of all facts.
 *
 *   cc nodes.c $(pkg-config --cflags --libs roster) -o nodes */
#include <inttypes.h>
#include <roster/roster.h>
#include <stdio.h>

static roster_status print_node(roster_job* job, int64_t index) {
  const char* name = NULL;
  int64_t slots = 0;
  roster_status status = roster_job_node_text(job, index, "name", &name);
  if (status == ROSTER_OK) status = roster_job_node_number(job, index, "slots", &slots);
  if (status == ROSTER_OK) printf("%s has %" PRId64 " slots\n", name, slots);
  return status;
}

int main(void) {
  roster_job* job = NULL;
  int64_t nodes = 0;
  roster_status status = roster_job_open(NULL, 0, &job);
  if (status == ROSTER_OK) status = roster_job_get_number(job, "num_nodes", &nodes);
  for (int64_t i = 0; status == ROSTER_OK && i < nodes; ++i) status = print_node(job, i);
  for (int64_t i = 0; job != NULL && roster_job_warning(job, i) != NULL; ++i)
    (void)fprintf(stderr, "warning: %s\n", roster_job_warning(job, i));
  if (status != ROSTER_OK) (void)fprintf(stderr, "%s\n", roster_last_error());
  roster_job_destroy(job);
  return status != ROSTER_OK;
}
