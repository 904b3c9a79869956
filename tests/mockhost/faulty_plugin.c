/* A plugin with one fault, chosen when it is compiled, for the loader's tests. */
#include <roster/plugin.h>

#ifndef MAJOR
#define MAJOR ROSTER_PLUGIN_ABI_MAJOR
#endif
#ifndef SIZE
#define SIZE sizeof(roster_plugin)
#endif
#ifndef QUERY
#define QUERY roster_plugin_query
#endif
#ifndef NODE
#define NODE "odd1"
#endif

static int read_job(const roster_reader* self, const roster_host* host) {
  (void)self;
  const int fact_of_a_later_release = 1000;
  if (host->set_number(host->context, fact_of_a_later_release, 1) < 0) return ROSTER_BROKEN;
  return host->add_node(host->context, NODE, sizeof NODE - 1, 1) < 0 ? ROSTER_BROKEN : ROSTER_READ;
}

#ifdef RANK
static int read_task(const roster_reader* self, const roster_host* host) {
  (void)self;
  host->set_number(host->context, RANK, 2);
  host->set_number(host->context, RANK + 1, 2); /* its size */
  return ROSTER_READ;
}
static const roster_reader task = {sizeof task, ROSTER_ROLE_TASK, "odd", 5, read_task, NULL};
#define TASK &task
#else
#define TASK NULL
#endif

static const roster_reader reader = {sizeof reader, ROSTER_ROLE_ALLOCATION, "odd", 5, read_job,
                                     NULL};
static const roster_reader* const readers[] = {&reader, TASK, NULL};
static const roster_plugin plugin = {
    .abi_major = MAJOR, .size = SIZE, .name = "odd", .version = "1", .readers = readers};

const roster_plugin* QUERY(void) { return &plugin; }
