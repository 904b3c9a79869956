// A host file, for a cluster with no scheduler.
#include "hostlist/hostfile.hpp"

#include <vector>

#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

Outcome read_allocation(const Host& host) {
  const Setting file = host.parameter("ras_hostfile_path");
  if (!file) return not_mine("the parameter ras_hostfile_path is not set");
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_DECLARED);
  if (host.is_glance()) return done();
  host.cite(ROSTER_FACT_NODES, file.name());
  std::vector<std::int64_t> most;
  file.parse([&](std::string_view path) {
    read_host_file(*host.open(path), path, [&](const Mention& mention) {
      if (relative_node(mention.name))
        fail(excerpt(mention.name), " names a node of a job, and this file is the job");
      const std::int64_t node = host.add_node(mention.name, mention.slots);
      if (!mention.max_slots) return;
      if (std::ssize(most) <= node) most.resize(node + 1);
      host.set_node(node, ROSTER_NODE_FACT_MAX_SLOTS, most[node] += *mention.max_slots);
    });
  });
  const Count first = host.find_node("localhost");
  if (const Count here = first ? host.find_node(host.hostname()) : Count(); here && here != first) {
    host.warn(file.name(), " names both localhost and this host, ", printable(host.hostname()),
              ", so localhost is not the same host on every node; write its name instead");
  }
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "hostfile", 100)};

constexpr std::array parameters{parameter(ROSTER_PARAMETER_TEXT, "ras_hostfile_path", nullptr,
                                          nullptr, "take the allocation from this host file")};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("ROSTER_MCA_ras_hostfile_path");
ROSTER_PLUGIN("hostfile", roster::plugin::readers, roster::plugin::parameters)
