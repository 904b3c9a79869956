// Moab, where the manager that it drives has left no trace.
#include <algorithm>

#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

constexpr std::string_view separators = ",& \t";

// Items are "host:count" or "host.count".
std::int64_t add_task_map(const Host& host, std::string_view text) {
  std::int64_t total = 0;
  for (const std::string_view item : split(text, separators)) {
    const std::size_t mark = item.find_last_of(":.");
    if (mark == std::string_view::npos) fail("expected host:count, found ", excerpt(item));
    const std::int64_t slots = parse_integer(item.substr(mark + 1), 1);
    host.add_node(item.substr(0, mark), slots);
    total += slots;
  }
  return total;
}

void spread_over_list(const Host& host, const Setting& list, const Setting& total) {
  const auto names = split(list.text(), separators);
  const std::int64_t nodes = std::ssize(names);
  if (nodes == 0) fail(list.name(), " names no host");
  const std::int64_t slots = std::max(total.number(1).value_or(nodes), nodes);
  within(list.name(), [&] {
    for (std::int64_t i = 0; i < nodes; ++i) {
      host.add_node(names[i], slots / nodes + (i < slots % nodes ? 1 : 0));
    }
  });
  host.check_count(host.variable("MOAB_NODECOUNT"), nodes, "hosts in MOAB_NODELIST");
  if (total.number(1) != nodes) {
    host.warn("MOAB_TASKMAP is not set; assuming that ", slots,
              " slots (MOAB_PROCCOUNT, at least one a node) are spread evenly");
  }
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("MOAB_JOBID");
  const Setting list = host.variable("MOAB_NODELIST");
  const Setting map = host.variable("MOAB_TASKMAP");
  if (!list && !map) return host.no_job(id, list.name());
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("MOAB_JOBNAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("MOAB_CLASS"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("MOAB_SUBMITDIR"));
  host.tell(ROSTER_FACT_ARRAY_ELEMENT, host.variable("MOAB_JOBARRAYINDEX"));
  host.cite(ROSTER_FACT_NODES, (map ? map : list).name());
  const Setting total = host.variable("MOAB_PROCCOUNT");
  if (map) {
    const auto slots = map.parse([&](std::string_view text) { return add_task_map(host, text); });
    if (slots == 0) fail(map.name(), " names no host");
    host.check_count(total, slots, "tasks in MOAB_TASKMAP");
  } else {
    spread_over_list(host, list, total);
  }
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "moab", 20)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("MOAB_JOBID MOAB_NODELIST MOAB_TASKMAP");
ROSTER_PLUGIN("moab", roster::plugin::readers)
