/* Prints the job's nodes.
 *
 *   cc nodes.c $(pkg-config --cflags --libs roster) -o nodes */
#include <inttypes.h>
#include <roster/roster.h>
#include <stdio.h>

int main(void) {
  roster_job* job = NULL;
  roster_status status = roster_job_read(NULL, &job);
  for (int64_t i = 0; status == ROSTER_OK && i < roster_job_number(job, ROSTER_NODE_COUNT); ++i) {
    roster_node node;
    status = roster_job_node(job, i, &node);
    if (status == ROSTER_OK) printf("%s has %" PRId64 " slots\n", node.name, node.slots);
  }
  if (status != ROSTER_OK) (void)fprintf(stderr, "%s\n", roster_last_error());
  roster_job_destroy(job);
  return status != ROSTER_OK;
}
