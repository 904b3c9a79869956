/* Uses the whole C API on one LSF job and checks each answer. */
#include "tour.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  roster_options* options;
  roster_job* job;
  roster_plan* plan;
  roster_map* map;
  roster_map* decoded;
  roster_hostlist* lists[3];
  char* folded;
  char* capture;
  void* bytes;
} handles;

#define TRY(call)                           \
  do {                                      \
    const roster_status status = (call);    \
    if (status != ROSTER_OK) return status; \
  } while (0)

static void check(int holds, const char* what) {
  if (holds) return;
  (void)fprintf(stderr, "wrong: %s\n", what);
  abort();
}
#define CHECK(condition) check(condition, #condition)

static int same(const char* a, const char* b) { return a != NULL && strcmp(a, b) == 0; }

static roster_status tour_host_lists(handles* h) {
  char name[ROSTER_NAME_SIZE];
  int64_t index = 0;
  TRY(roster_hostlist_parse("n[08-11]", &h->lists[0]));
  TRY(roster_hostlist_parse("n09", &h->lists[1]));
  TRY(roster_hostlist_combine(h->lists[0], ROSTER_MINUS, h->lists[1], &h->lists[2]));
  TRY(roster_hostlist_fold(h->lists[2], &h->folded));
  TRY(roster_hostlist_nth(h->lists[2], 1, name));
  TRY(roster_hostlist_find(h->lists[2], "n11", &index));
  CHECK(same(h->folded, "n[08,10-11]") && same(name, "n10") && index == 2);
  CHECK(roster_hostlist_count(h->lists[0]) == 4);
  return ROSTER_OK;
}

static void find_node_rank(void* found, const char* name, const char* value) {
  if (same(name, "NODE_RANK")) *(int*)found = same(value, "1");
}

static roster_status tour_job(handles* h, const char* plugins) {
  const char* const environment[] = {"LSB_JOBID=1234",
                                     "LSB_MCPU_HOSTS=batch 1 b 2 a 3",
                                     "JSM_NAMESPACE_RANK=4",
                                     "JSM_NAMESPACE_SIZE=5",
                                     "JSM_NAMESPACE_LOCAL_RANK=2",
                                     "JSM_NAMESPACE_LOCAL_SIZE=3",
                                     "CUDA_VISIBLE_DEVICES=0,1",
                                     NULL};
  TRY(roster_options_create(&h->options));
  TRY(roster_options_set_environment(h->options, environment));
  TRY(roster_options_set(h->options, "hostname", "a"));
  if (plugins != NULL) TRY(roster_options_set(h->options, "mca_base_component_path", plugins));
  TRY(roster_job_read(h->options, &h->job));
  CHECK(same(roster_job_text(h->job, ROSTER_SCHEDULER), "lsf"));
  CHECK(same(roster_job_text(h->job, ROSTER_MAIN_ADDRESS), "b"));
  CHECK(roster_job_number(h->job, ROSTER_MAIN_PORT) == 10234);
  CHECK(roster_job_number(h->job, ROSTER_RANK) == 4 &&
        roster_job_number(h->job, ROSTER_NODE_RANK) == 1);
  CHECK(roster_job_number(h->job, ROSTER_TASK_CORES) == ROSTER_UNKNOWN);
  CHECK(roster_job_warning(h->job, 0) == NULL);

  roster_node node;
  int64_t cores = 0;
  int found = 0;
  TRY(roster_job_node(h->job, 1, &node));
  TRY(roster_job_usable_cores(h->job, 0, &cores));
  TRY(roster_job_variables(h->job, NULL, find_node_rank, &found));
  TRY(roster_capture(h->options, &h->capture));
  CHECK(same(node.name, "a") && node.slots == 3 && node.gpus == 2 && cores == 1 && found);
  CHECK(strstr(h->capture, "LSB_MCPU_HOSTS") != NULL);
  return ROSTER_OK;
}

static roster_status tour_map(handles* h) {
  const int64_t daemons[] = {1, ROSTER_UNKNOWN, 0};
  const int64_t other_ranks[] = {0, 300, 0};
  const char* const architectures[] = {"ppc64le", "ppc64le", NULL};
  size_t size = 0;
  TRY(roster_plan_create(&h->plan));
  TRY(roster_plan_add_context(h->plan, "ocean"));
  TRY(roster_plan_set(h->plan, "map-by", "node"));
  TRY(roster_map_place(h->job, h->plan, &h->map));
  TRY(roster_map_set_head(h->map, "batch"));
  TRY(roster_map_set_daemons(h->map, daemons, 3));
  TRY(roster_map_set_other_ranks(h->map, other_ranks, 3));
  TRY(roster_map_set_architectures(h->map, architectures, 3));
  TRY(roster_map_encode(h->map, &h->bytes, &size));
  TRY(roster_map_decode(h->bytes, size, &h->decoded));
  CHECK(roster_map_number(h->decoded, ROSTER_MAP_RANKS) == 5 &&
        roster_map_number(h->decoded, ROSTER_MAP_HEAD) == 2);
  CHECK(same(roster_map_label(h->decoded, 0), "ocean"));

  roster_map_node node;
  roster_rank ranks[2];
  int64_t index = 0;
  int64_t count = 0;
  TRY(roster_map_find_node(h->decoded, "a", &index));
  TRY(roster_map_get_node(h->decoded, index, &node));
  CHECK(node.daemon == ROSTER_UNKNOWN && same(node.architecture, "ppc64le"));
  TRY(roster_map_ranks_on(h->decoded, index, ranks, 2, &count));
  CHECK(count == 3 && ranks[1].rank == 3 && ranks[1].node_rank == 301 && ranks[1].cpus == NULL);
  TRY(roster_map_get_rank(h->decoded, 2, ranks));
  CHECK(ranks[0].node == 0 && ranks[0].local_rank == 1);
  return ROSTER_OK;
}

roster_status tour(const char* plugins) {
  handles h = {0};
  roster_status status = tour_host_lists(&h);
  if (status == ROSTER_OK) status = tour_job(&h, plugins);
  if (status == ROSTER_OK) status = tour_map(&h);
  for (int i = 0; i < 3; ++i) roster_hostlist_destroy(h.lists[i]);
  roster_free(h.folded);
  roster_free(h.capture);
  roster_free(h.bytes);
  roster_map_destroy(h.decoded);
  roster_map_destroy(h.map);
  roster_plan_destroy(h.plan);
  roster_job_destroy(h.job);
  roster_options_destroy(h.options);
  return status;
}
