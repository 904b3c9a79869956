/* A root daemon that places a job of the user nobody, who is also in the group 4242.
 *
 *   for_user PLUGINS HOSTFILE [NAME=VALUE]...
 *
 * It prints each rank's host, or the error. An empty HOSTFILE is none. */
#include <roster/roster.h>
#include <stdio.h>

static int print(void* data, const char* bytes, size_t size) {
  return fwrite(bytes, 1, size, data) != size;
}

int main(int count, char** words) {
  const uint32_t group = 4242;
  roster_options* options = NULL;
  roster_job* job = NULL;
  roster_plan* plan = NULL;
  roster_map* map = NULL;
  if (count < 3) return 2;
  if (roster_options_create(&options) ||
      roster_options_set(options, "mca_base_component_path", words[1]) ||
      roster_options_set_environment(options, (const char* const*)words + 3) ||
      roster_options_set_user(options, 65534, 65534, &group, 1) ||
      roster_job_open(options, 0, &job) || roster_plan_create(&plan) ||
      roster_plan_add_context(plan, NULL) ||
      (*words[2] != '\0' && roster_plan_set(plan, "hostfile", words[2])) ||
      roster_map_place(job, plan, &map) || roster_map_write(map, job, "seq", NULL, print, stdout)) {
    puts(roster_last_error());
  }
  roster_map_destroy(map);
  roster_plan_destroy(plan);
  roster_job_destroy(job);
  roster_options_destroy(options);
  return 0;
}
