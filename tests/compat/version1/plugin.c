/* Calls every member of version 1's host table. */
#include <roster/plugin.h>
#include <string.h>

static int read_nodes(const roster_reader* self, const roster_host* host) {
  void* c = host->context;
  void* file = NULL;
  char name[8];
  size_t got = 0;
  if (host->open_file(c, host->variable(c, "FROZEN_FILE"), &file) != 0) return ROSTER_BROKEN;
  int failed = host->read_file(c, file, name, sizeof name, &got);
  host->close_file(c, file);
  failed |= host->add_node(c, name, got, 2) != 0;
  failed |= host->add_node(c, host->hostname(c), 1, 3) != 1;
  failed |= host->add_node(c, "$", 1, 1) >= 0 || strlen(host->last_error(c)) == 0;
  failed |= host->find_node(c, "h", 1) != 1 || host->add_turn(c, 1, 1) != 0;
  failed |= host->raw_variable(c, "FROZEN_FILE") == NULL || host->asked_by_name;
  failed |= host->set_node_number(c, 0, ROSTER_NODE_FACT_GPUS, host->core_count(c));
  failed |= host->set_node_number(c, 1, ROSTER_NODE_FACT_TASK_CORES, 4);
  failed |= host->set_number(c, ROSTER_FACT_CORES_PER_SLOT, 5);
  failed |= host->set_number(c, ROSTER_FACT_CORES_HERE, 12);
  failed |= host->set_number(c, ROSTER_FACT_GPUS_HERE, 6);
  failed |= host->set_number(c, ROSTER_FACT_MAIN_PORT, 12345);
  failed |= host->set_text(c, ROSTER_FACT_JOB_ID, host->parameter(c, "ras_frozen_id"));
  failed |= host->set_text(c, ROSTER_FACT_LAUNCH_NODE, "front");
  failed |= host->set_text(c, ROSTER_FACT_MAIN_HOST, "h");
  failed |= host->warn(c, self->data);
  if (failed) host->explain(c, "a callback gave a wrong answer");
  return failed ? ROSTER_BROKEN : ROSTER_READ;
}

static int read_task(const roster_reader* self, const roster_host* host) {
  (void)self;
  int failed = host->set_number(host->context, ROSTER_FACT_RANK, 3);
  failed |= host->set_number(host->context, ROSTER_FACT_SIZE, 5);
  failed |= host->set_number(host->context, ROSTER_FACT_LOCAL_RANK, 1);
  failed |= host->set_number(host->context, ROSTER_FACT_LOCAL_SIZE, 2);
  return failed ? ROSTER_BROKEN : ROSTER_READ;
}

static const roster_reader nodes = {sizeof nodes, ROSTER_ROLE_ALLOCATION, "frozen", 1, read_nodes,
                                    "a warning"};
static const roster_reader task = {sizeof task, ROSTER_ROLE_TASK, "thaw", 1, read_task, NULL};
static const roster_reader* const readers[] = {&nodes, &task, NULL};
static const roster_parameter id = {
    sizeof id, ROSTER_PARAMETER_CHOICE, "ras_frozen_id", "j1", "j1,j2", "the id"};
static const roster_parameter* const parameters[] = {&id, NULL};
static const roster_plugin plugin = {
    ROSTER_PLUGIN_ABI_MAJOR, sizeof plugin, "frozen", "1", parameters, readers};

ROSTER_WAKES_ON("OTHER FROZEN_FILE");

const roster_plugin* roster_plugin_query(void) { return &plugin; }
