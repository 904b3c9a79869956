/* A PMIx host written against version 1's pmix.h. It must never change. */
#include <roster/pmix.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  roster_plan* plan = NULL;
  roster_map* map = NULL;
  pmix_info_t* info = NULL;
  size_t count = 0;
  if (roster_plan_create(&plan) || roster_plan_add_context(plan, NULL) ||
      roster_plan_add_node(plan, "b", 2, 0, 0) || roster_plan_add_node(plan, "a", 3, 0, 0) ||
      roster_map_place(NULL, plan, &map) ||
      roster_pmix_job_data(NULL, &info, &count) != PMIX_ERR_BAD_PARAM ||
      roster_pmix_job_data(map, &info, &count) != PMIX_SUCCESS) {
    return 1;
  }
  roster_map_destroy(map);
  roster_plan_destroy(plan);
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(info[i].key, PMIX_JOB_SIZE) == 0) printf("%u ranks\n", info[i].value.data.uint32);
  }
  PMIX_INFO_FREE(info, count);
  return 0;
}
