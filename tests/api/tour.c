/* Calls every function of the C API on one LSF job, and checks each answer. */
#include "tour.h"

#include <roster/launch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int (*recover)(void);
  roster_options* options[2];
  roster_job* jobs[4];
  roster_plan* plans[2];
  roster_map* maps[5];
  roster_binding* binding;
  roster_run* run;
  roster_line* lines[2];
  roster_hostlist* lists[4];
  char* folded;
  char* capture;
  void* bytes;
  char record[1 << 13]; /* ROSTER_JOB=..., as a line sets it */
  char text[1 << 15];   /* the start of what the latest call wrote or visited */
  size_t length;
} handles;

/* A call that fails for want of memory is made again, on the same handles, if that may help. */
#define TRY_FOR(wanted, call)                                                      \
  do {                                                                             \
    roster_status status = ROSTER_OK;                                              \
    do {                                                                           \
      h->text[h->length = 0] = '\0';                                               \
      status = (call);                                                             \
    } while (status == ROSTER_ERROR_MEMORY && h->recover != NULL && h->recover()); \
    if (status == ROSTER_ERROR_MEMORY) return status;                              \
    check(status == (wanted), #call);                                              \
  } while (0)
#define TRY(call) TRY_FOR(ROSTER_OK, call)

static void check(int holds, const char* what) {
  if (holds) return;
  (void)fprintf(stderr, "wrong: %s (last error: %s)\n", what, roster_last_error());
  abort();
}
#define CHECK(condition) check(condition, #condition)

static int same(const char* a, const char* b) { return a != NULL && strcmp(a, b) == 0; }

static int has(const char* text, const char* part) {
  return text != NULL && strstr(text, part) != NULL;
}

static int keep(void* data, const char* bytes, size_t size) {
  handles* h = data;
  const size_t room = sizeof h->text - 1 - h->length;
  memcpy(h->text + h->length, bytes, size < room ? size : room);
  h->text[h->length += size < room ? size : room] = '\0';
  return 0;
}

static int stop(void* data, const char* bytes, size_t size) { return keep(data, bytes, size) + 1; }

static void keep_variable(void* h, const char* name, const char* value) {
  char line[200];
  (void)snprintf(line, sizeof line, "%s=%s;", name, value != NULL ? value : "");
  keep(h, line, strlen(line));
}

static void keep_limit(void* h, const char* source, int64_t limit) {
  char value[24];
  (void)snprintf(value, sizeof value, "%lld", (long long)limit);
  keep_variable(h, source, value);
}

static void keep_turn(void* h, int64_t node, int64_t slots) {
  keep_limit(h, node == 0 ? "b" : "a", slots);
}

static roster_status tour_host_lists(handles* h) {
  const char* const several[] = {"a[1-2]", "a[2-3]", NULL};
  char name[ROSTER_NAME_SIZE];
  int64_t index = 0;
  TRY(roster_hostlist_parse("n[08-11]", &h->lists[0]));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_hostlist_parse("n[", &h->lists[1]));
  TRY(roster_hostlist_parse("n09", &h->lists[1]));
  TRY(roster_hostlist_combine(h->lists[0], ROSTER_MINUS, h->lists[1], &h->lists[2]));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_hostlist_nth(h->lists[2], 3, name));
  TRY(roster_hostlist_fold(h->lists[2], &h->folded));
  TRY(roster_hostlist_nth(h->lists[2], 1, name));
  CHECK(same(h->folded, "n[08,10-11]") && same(name, "n10"));
  for (int twice = 0; twice < 2; ++twice) {
    TRY(roster_hostlist_find(h->lists[2], "n11", &index));
    CHECK(index == 2 && roster_hostlist_count(h->lists[0]) == 4);
  }
  TRY(roster_hostlist_measure(several, &index));
  TRY(roster_hostlist_gather(ROSTER_UNION, several, &h->lists[3]));
  TRY_FOR(ROSTER_ERROR_STOPPED, roster_hostlist_write(h->lists[3], stop, h));
  TRY(roster_hostlist_write(h->lists[3], keep, h));
  CHECK(index == 4 && same(h->text, "a1\na2\na3\n"));
  TRY(roster_choose("list", "A[2-3]", several, &index));
  CHECK(index == 1 && has(roster_version(), "1."));
  return ROSTER_OK;
}

static roster_status make_options(handles* h, const char* plugins, roster_options** options) {
  const char* const environment[] = {"LSB_JOBID=1234",
                                     "LSB_MCPU_HOSTS=batch 1 b 2 a 3",
                                     "JSM_NAMESPACE_RANK=4",
                                     "JSM_NAMESPACE_SIZE=5",
                                     "JSM_NAMESPACE_LOCAL_RANK=2",
                                     "JSM_NAMESPACE_LOCAL_SIZE=3",
                                     "CUDA_VISIBLE_DEVICES=0,1",
                                     NULL};
  TRY(roster_options_create(options));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_options_set(*options, "hostname", NULL));
  TRY(roster_options_set_environment(*options, environment));
  TRY(roster_options_set_default(*options, "hostname", "b"));
  TRY(roster_options_set_flag(*options, "hostname", "a"));
  if (plugins != NULL) TRY(roster_options_set(*options, "mca_base_component_path", plugins));
  return ROSTER_OK;
}

static roster_status tour_fixed_facts(handles* h) {
  TRY(roster_job_read(h->options[0], &h->jobs[0]));
  roster_job* job = h->jobs[0];
  CHECK(same(roster_job_text(job, ROSTER_SCHEDULER), "lsf"));
  CHECK(same(roster_job_text(job, ROSTER_MAIN_ADDRESS), "b"));
  CHECK(roster_job_number(job, ROSTER_MAIN_PORT) == 10234);
  CHECK(roster_job_number(job, ROSTER_RANK) == 4 && roster_job_number(job, ROSTER_NODE_RANK) == 1);
  CHECK(roster_job_number(job, ROSTER_TASK_CORES) == ROSTER_UNKNOWN);
  CHECK(roster_job_warning(job, 0) == NULL);

  roster_node node;
  TRY_FOR(ROSTER_ERROR_USAGE, roster_job_node(job, 2, &node));
  TRY(roster_job_node(job, 1, &node));
  CHECK(same(node.name, "a") && node.slots == 3 && node.cores == 3 && node.gpus == 2);
  TRY(roster_capture(h->options[0], &h->capture));
  CHECK(has(h->capture, "LSB_MCPU_HOSTS"));
  return ROSTER_OK;
}

/* From the capture, for a user, and with nothing read before it is used. */
static roster_status tour_named_facts(handles* h) {
  const char* text = NULL;
  const char* const* items = NULL;
  int64_t number = 0;
  TRY(roster_options_set_replay(h->options[1], "/nowhere", 0));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_job_open(h->options[1], 0, &h->jobs[1]));
  TRY(roster_options_set_replay_text(h->options[1], h->capture, 0));
  TRY(roster_options_set_user(h->options[1], 65534, 65534, NULL, 0));
  TRY(roster_job_open(h->options[1], ROSTER_RECORD, &h->jobs[1]));
  roster_job* job = h->jobs[1];
  TRY_FOR(ROSTER_ERROR_USAGE, roster_job_get_number(job, "job_id", &number));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_job_get_text(job, "jobid", &text));
  TRY(roster_job_get_text(job, roster_fact_at(0)->name, &text));
  TRY(roster_job_get_number(job, "num_slots", &number));
  TRY(roster_job_get_list(job, "nodes", &items));
  CHECK(same(text, "lsf") && number == 5 && same(items[1], "a") && items[2] == NULL);
  TRY(roster_job_explain(job, "rank", ROSTER_ABOUT_SOURCE, &text));
  CHECK(same(text, "jsrun: JSM_NAMESPACE_RANK"));

  TRY(roster_job_find_node(job, "A.example.org", &number));
  TRY(roster_job_node_text(job, number, "name", &text));
  TRY(roster_job_node_list(job, 0, "slots", &items));
  TRY(roster_job_node_number(job, 1, "cores", &number));
  CHECK(same(text, "a") && same(items[0], "2") && number == 3);
  TRY(roster_job_turns(job, keep_turn, h));
  CHECK(same(h->text, "b=2;a=3;"));
  TRY(roster_job_usable_cores(job, 0, &number));
  TRY(roster_job_core_limits(job, ROSTER_CORES_OF_JOB, keep_limit, h));
  CHECK(number == 1 && has(h->text, "scheduler=3;"));
  TRY(roster_job_usable_memory(job, 0, &number));
  TRY(roster_job_memory_limits(job, ROSTER_MEMORY_OF_JOB, keep_limit, h));
  CHECK(number > 0 && has(h->text, "scheduler=-1;cgroup="));
  return ROSTER_OK;
}

static roster_status tour_hand_off(handles* h) {
  roster_job* job = h->jobs[1];
  TRY_FOR(ROSTER_ERROR_USAGE, roster_job_variables(job, "many", keep_variable, h));
  TRY(roster_job_variables(job, NULL, keep_variable, h));
  CHECK(has(h->text, ";NODE_RANK=1;"));
  TRY(roster_job_write_variables(job, "7", 0, keep, h));
  CHECK(has(h->text, "export PET_NPROC_PER_NODE=7\n"));
  TRY(roster_job_write_hosts(job, roster_host_format(0), "cores", "{name}:{count}", ",", keep, h));
  CHECK(same(h->text, "b:2,a:3\n"));
  TRY_FOR(ROSTER_ERROR_STOPPED, roster_job_write(job, ROSTER_REPORT_JSON, stop, h));
  TRY(roster_job_write(job, ROSTER_REPORT_SUMMARY, keep, h));
  CHECK(has(h->text, "rank 4 of 5"));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_job_write(h->jobs[0], ROSTER_REPORT_CAPTURE, keep, h));
  TRY(roster_job_write(job, ROSTER_REPORT_CAPTURE, keep, h));
  CHECK(same(h->text, h->capture));
  return ROSTER_OK;
}

static void skip_variable(void* data, const char* name, const char* value) {
  (void)data, (void)name, (void)value;
}

static void keep_word(void* data, const char* word) { keep_variable(data, "word", word); }

static roster_status tour_launching(handles* h) {
  const char* const environment[] = {"LSB_JOBID=1", "LSB_HOSTS=a a", "ROSTER_MCA_hostname=a", NULL};
  const char* const command[] = {"true", NULL};
  int64_t copies = 0;
  roster_job_destroy(h->jobs[2]);
  h->jobs[2] = NULL;
  TRY(roster_options_set_environment(h->options[0], environment));
  TRY(roster_job_open(h->options[0], ROSTER_RECORD, &h->jobs[2]));
  TRY(roster_job_shell_line(h->jobs[2], "a", "date", keep_variable, keep_word, h));
  CHECK(same(h->text, "word=ssh;word=a;word=date;"));
  TRY(roster_job_launch_line(h->jobs[2], "slot", ROSTER_RUN_BIND, "roster", command, skip_variable,
                             keep_word, h, &copies));
  CHECK(copies == 0 && has(h->text, "word=spawn;word=--tasks=2;word=--;word=task;word=true;"));
  TRY(roster_job_write_binding(h->jobs[2], 1, 1, NULL, 1, keep, h));
  CHECK(has(h->text, "\"threads\": 1,"));
  char listed[64] = "";
  CHECK(sscanf(strstr(h->text, "\"cpus\""), "\"cpus\": \"%63[0-9,-]", listed) == 1);
  TRY(roster_job_plan_binding(h->jobs[2], 1, 1, NULL, &h->binding));
  int64_t threads = 0;
  const char* cpus = NULL;
  TRY(roster_binding_number(h->binding, 0, "threads", &threads));
  TRY(roster_binding_text(h->binding, 0, "cpus", &cpus));
  CHECK(roster_binding_count(h->binding) == 1 && threads == 1 && strcmp(cpus, listed) == 0);
  /* Outside a task the process is alone, and keeps all its CPUs. */
  TRY(roster_job_bind(h->jobs[2], ROSTER_BIND_OWN_GPUS, keep_variable, h));
  CHECK(has(h->text, "OMP_NUM_THREADS="));
  return ROSTER_OK;
}

static void keep_record(void* data, const char* name, const char* value) {
  handles* h = data;
  if (same(name, "ROSTER_JOB")) (void)snprintf(h->record, sizeof h->record, "%s=%s", name, value);
}

/* With no PATH there is no launcher to find, so roster's own takes the two tasks. */
static roster_status tour_run(handles* h) {
  const char* const ocean[] = {"ocean", NULL};
  const char* const air[] = {"air", "a b", NULL};
  roster_job* job = h->jobs[2];
  TRY(roster_run_create("/bin/roster", &h->run));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_run_set(h->run, "np", "1"));
  TRY(roster_run_add_program(h->run, ocean));
  TRY(roster_run_set(h->run, "np", "1"));
  TRY(roster_run_add_program(h->run, air));
  TRY(roster_run_set(h->run, "np", "1"));
  TRY(roster_run_set(h->run, "label", "true"));
  TRY(roster_job_plan_run(job, h->run, &h->lines[0]));
  const roster_line* line = h->lines[0];
  CHECK(same(roster_line_words(line)[0], "/bin/roster") && roster_line_file(line, 0) == NULL);
  TRY_FOR(ROSTER_ERROR_USAGE, roster_line_write_file(line, 0, keep, h));
  TRY(roster_line_write(line, 1, keep, h));
  CHECK(has(h->text, " ROSTER_JOB=... ") &&
        has(h->text, " /bin/roster spawn --tasks=2 -- task ocean "));
  TRY(roster_line_variables(line, keep_record, h));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_job_launch_map(job, &h->maps[4]));

  TRY(roster_job_plan_shell(job, "/bin/roster", "a", "date", &h->lines[1]));
  const char* const* words = roster_line_words(h->lines[1]);
  CHECK(same(words[0], "ssh") && has(words[2], " /bin/roster task ") && words[3] == NULL);
  CHECK(same(roster_signal_name(SIGTERM), "SIGTERM") && roster_signal_name(-1) == NULL);
  return ROSTER_OK;
}

/* The second task of that line. */
static roster_status tour_task(handles* h) {
  const char* const environment[] = {h->record, "ROSTER_RANK=1", "ROSTER_SIZE=2", NULL};
  TRY(roster_options_set_environment(h->options[0], environment));
  TRY(roster_job_open(h->options[0], 0, &h->jobs[3]));
  TRY(roster_job_launch_map(h->jobs[3], &h->maps[4]));
  CHECK(roster_map_number(h->maps[4], ROSTER_MAP_RANKS) == 2);
  return ROSTER_OK;
}

/* A warning that was handed out outlives every failure. */
static roster_status tour_unknown_nodes(handles* h) {
  const char* const environment[] = {"FLUX_JOB_ID=f1", "FLUX_JOB_NNODES=2", "MASTER_PORT=0", NULL};
  const char* text = NULL;
  TRY(roster_options_set_environment(h->options[0], environment));
  TRY(roster_job_read(h->options[0], &h->jobs[2]));
  roster_job* job = h->jobs[2];
  const char* warning = roster_job_warning(job, 0);
  TRY_FOR(ROSTER_ERROR_INPUT, roster_job_variables(job, NULL, keep_variable, h));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_map_place(job, h->plans[0], &h->maps[3]));
  CHECK(has(warning, "ras_flux_resources") && warning == roster_job_warning(job, 0));
  TRY(roster_job_explain(job, "main_port", ROSTER_ABOUT_ERROR, &text));
  CHECK(has(text, "MASTER_PORT") && roster_job_number(job, ROSTER_MAIN_PORT) == ROSTER_UNKNOWN);
  return ROSTER_OK;
}

static roster_status tour_placing(handles* h) {
  const int64_t daemons[] = {1, ROSTER_UNKNOWN, 0};
  const int64_t other_ranks[] = {0, 300, 0};
  const char* const architectures[] = {"ppc64le", "ppc64le", NULL};
  size_t size = 0;
  TRY(roster_plan_create(&h->plans[0]));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_plan_set(h->plans[0], "np", "1"));
  TRY(roster_plan_add_context(h->plans[0], "ocean"));
  TRY(roster_plan_set(h->plans[0], "map-by", "node"));
  TRY(roster_map_place(h->jobs[0], h->plans[0], &h->maps[0]));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_map_set_head(h->maps[0], "no name"));
  TRY(roster_map_set_head(h->maps[0], "batch"));
  TRY_FOR(ROSTER_ERROR_USAGE, roster_map_set_daemons(h->maps[0], daemons, 2));
  TRY(roster_map_set_daemons(h->maps[0], daemons, 3));
  TRY(roster_map_set_other_ranks(h->maps[0], other_ranks, 3));
  TRY(roster_map_set_architectures(h->maps[0], architectures, 3));
  TRY(roster_map_encode(h->maps[0], &h->bytes, &size));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_map_decode(h->bytes, size - 1, &h->maps[1]));
  TRY_FOR(ROSTER_ERROR_INPUT, roster_map_read(NULL, "/nowhere", 0, &h->maps[1]));
  TRY(roster_map_decode(h->bytes, size, &h->maps[1]));

  TRY(roster_plan_create(&h->plans[1]));
  TRY(roster_plan_add_context(h->plans[1], NULL));
  TRY(roster_plan_add_node(h->plans[1], "own", 3, 1, ROSTER_NODE_IS_HERE));
  TRY(roster_map_place(NULL, h->plans[1], &h->maps[2]));
  TRY(roster_map_write(h->maps[2], NULL, roster_map_format(2), NULL, keep, h));
  CHECK(same(h->text, "own\nown\n"));
  return ROSTER_OK;
}

static roster_status tour_map(handles* h) {
  const roster_map* map = h->maps[1];
  roster_map_node node;
  roster_rank ranks[2];
  const char* text = NULL;
  int64_t index = 0;
  int64_t count = 0;
  CHECK(roster_map_number(map, ROSTER_MAP_RANKS) == 5 &&
        roster_map_number(map, ROSTER_MAP_HEAD) == 2);
  CHECK(same(roster_map_label(map, 0), "ocean"));
  TRY(roster_map_find_node(map, "a", &index));
  TRY(roster_map_get_node(map, index, &node));
  CHECK(node.daemon == ROSTER_UNKNOWN && same(node.architecture, "ppc64le"));
  TRY(roster_map_ranks_on(map, index, ranks, 2, &count));
  CHECK(count == 3 && ranks[1].rank == 3 && ranks[1].node_rank == 301 && ranks[1].cpus == NULL);
  TRY_FOR(ROSTER_ERROR_USAGE, roster_map_get_rank(map, 5, ranks));
  TRY(roster_map_get_rank(map, 2, ranks));
  CHECK(ranks[0].node == 0 && ranks[0].local_rank == 1);
  TRY(roster_map_node_text(map, 2, "name", &text));
  TRY(roster_map_node_number(map, 0, "daemon", &count));
  CHECK(same(text, "batch") && count == 1);
  TRY(roster_map_rank_text(map, 3, "cpus", &text));
  TRY(roster_map_rank_number(map, 3, "node_rank", &count));
  CHECK(text == NULL && count == 301);
  return ROSTER_OK;
}

roster_status tour(const char* plugins, int (*recover)(void)) {
  roster_status (*const stages[])(handles*) = {
      tour_host_lists, tour_fixed_facts,   tour_named_facts, tour_hand_off, tour_placing,
      tour_map,        tour_unknown_nodes, tour_launching,   tour_run,      tour_task};
  handles h = {.recover = recover};
  roster_status status = make_options(&h, plugins, &h.options[0]);
  if (status == ROSTER_OK) status = make_options(&h, plugins, &h.options[1]);
  for (size_t i = 0; status == ROSTER_OK && i < sizeof stages / sizeof *stages; ++i)
    status = stages[i](&h);

  roster_free(h.folded);
  roster_free(h.capture);
  roster_free(h.bytes);
  for (int i = 0; i < 4; ++i) roster_hostlist_destroy(h.lists[i]);
  for (int i = 0; i < 5; ++i) roster_map_destroy(h.maps[i]);
  for (int i = 0; i < 2; ++i) roster_plan_destroy(h.plans[i]);
  for (int i = 0; i < 2; ++i) roster_line_destroy(h.lines[i]);
  roster_run_destroy(h.run);
  roster_binding_destroy(h.binding);
  for (int i = 0; i < 4; ++i) roster_job_destroy(h.jobs[i]);
  for (int i = 0; i < 2; ++i) roster_options_destroy(h.options[i]);
  return status;
}
