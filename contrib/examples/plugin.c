/* A complete plugin, for a scheduler that sets TINY_HOSTS to blank-separated host names and
 * TINY_RANK in each task, and whose launcher takes `tinyrun HOST:TASKS... COMMAND`.
 *
 *   cc -shared -fPIC $(pkg-config --cflags roster) plugin.c -o roster_tiny.so */
#include <roster/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int not_mine(const roster_host* host, const char* why) {
  host->explain(host->context, why);
  return ROSTER_NOT_MINE;
}

static int broken(const roster_host* host, const char* variable, const char* why) {
  char message[400];
  (void)snprintf(message, sizeof message, "%s: %s", variable, why);
  host->explain(host->context, message);
  return ROSTER_BROKEN;
}

static int read_nodes(const roster_reader* self, const roster_host* host) {
  (void)self;
  const char* hosts = host->variable(host->context, "TINY_HOSTS");
  if (hosts == NULL) return not_mine(host, "TINY_HOSTS is not set");
  /* The host has checked that the parameter is an integer. */
  const char* slots = host->parameter(host->context, "ras_tiny_slots");
  const long each = slots != NULL ? strtol(slots, NULL, 10) : 1;

  hosts += strspn(hosts, " ");
  if (*hosts == '\0') return broken(host, "TINY_HOSTS", "it names no host");
  while (*hosts != '\0') {
    const size_t length = strcspn(hosts, " ");
    if (host->add_node(host->context, hosts, length, each) < 0) {
      return broken(host, "TINY_HOSTS", host->last_error(host->context));
    }
    hosts += length + strspn(hosts + length, " ");
  }
  return ROSTER_READ;
}

static int read_task(const roster_reader* self, const roster_host* host) {
  (void)self;
  const char* text = host->variable(host->context, "TINY_RANK");
  if (text == NULL) return not_mine(host, "TINY_RANK is not set");
  char* end = NULL;
  const long rank = strtol(text, &end, 10);
  if (end == text || *end != '\0') return broken(host, "TINY_RANK", "expected a number");
  if (host->set_number(host->context, ROSTER_FACT_RANK, rank) < 0) {
    return broken(host, "TINY_RANK", host->last_error(host->context));
  }
  return ROSTER_READ;
}

static int write_line(const roster_reader* self, const roster_host* host) {
  (void)self;
  if (!ROSTER_HAS(host, launch) || host->find_program(host->context, "tinyrun") == NULL) {
    return not_mine(host, "tinyrun is not on PATH");
  }
  int failed = host->add_word(host->context, "tinyrun");
  for (int64_t node = 0; node < host->launch->node_count; ++node) {
    char word[300];
    (void)snprintf(word, sizeof word, "%s:%lld", host->launch->names[node],
                   (long long)host->launch->tasks[node]);
    failed |= host->add_word(host->context, word);
  }
  failed |= host->add_word(host->context, NULL); /* the tasks' command */
  return failed != 0 ? broken(host, "tinyrun", host->last_error(host->context)) : ROSTER_READ;
}

static const roster_reader nodes = {sizeof nodes, ROSTER_ROLE_ALLOCATION, "tiny", 30, read_nodes,
                                    NULL};
static const roster_reader task = {sizeof task, ROSTER_ROLE_TASK, "tiny", 45, read_task, NULL};
static const roster_reader start = {sizeof start, ROSTER_ROLE_START, "tinyrun",
                                    50,           write_line,        NULL};
static const roster_reader* const readers[] = {&nodes, &task, &start, NULL};

static const roster_parameter slots = {
    sizeof slots, ROSTER_PARAMETER_INTEGER, "ras_tiny_slots", "1", NULL, "slots on each host"};
static const roster_parameter* const parameters[] = {&slots, NULL};

static const roster_plugin plugin = {.abi_major = ROSTER_PLUGIN_ABI_MAJOR,
                                     .size = sizeof plugin,
                                     .name = "tiny",
                                     .version = "1.0",
                                     .parameters = parameters,
                                     .readers = readers,
                                     .placing_variables = "TINY_*"};

ROSTER_WAKES_ON("TINY_HOSTS TINY_RANK");

const roster_plugin* roster_plugin_query(void) { return &plugin; }
