// Cobalt, on clusters and on Cray systems. A slot is a whole node.
#include "adapter/table.hpp"
#include "hostlist/name.hpp"
#include "text/idset.hpp"

namespace roster::plugin {
namespace {

bool lists_node_numbers(const Setting& partition) {
  return partition && partition.text().find_first_not_of("0123456789,-") == std::string_view::npos;
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("COBALT_JOBID");
  const Setting file = host.variable("COBALT_NODEFILE");
  const Setting partition = host.variable("COBALT_PARTNAME");
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  if (id) host.tell(ROSTER_FACT_END_TIME, host.variable("COBALT_ENDTIME"), 0, INT64_MAX);
  // Interactive jobs on a Cray name a node file that is never written.
  if (lists_node_numbers(partition) && !host.can_open(file)) {
    host.cite(ROSTER_FACT_NODES, partition.name());
    const Ids numbers = partition.parse(parse_ids);
    if (numbers.empty()) fail(partition.name(), " names no node");
    for (const std::uint32_t number : numbers) host.add_node(cray_node_name(number), 1);
    host.check_count(host.variable("COBALT_PARTSIZE"), std::ssize(numbers),
                     "nodes in COBALT_PARTNAME");
  } else if (file) {
    host.add_node_file(file);
  } else if (id && partition) {
    fail("COBALT_NODEFILE is not set, and COBALT_PARTNAME is ", excerpt(partition.text()),
         ", which lists no node numbers");
  } else {
    return host.no_job(id, file.name());
  }
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "cobalt", 35)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("COBALT_JOBID COBALT_NODEFILE COBALT_PARTNAME");
ROSTER_PLUGIN_PLACED_BY("COBALT_NODEFILE", "cobalt", roster::plugin::readers)
