// Google Cloud's Batch. Its tasks are an array, unless the job asked for a hosts file.
#include "adapter/peers.hpp"
#include "adapter/table.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin {
namespace {

// Empty where the file was not mounted into the container.
List read_hosts(const Host& host, const Setting& file) {
  List names;
  host.try_read_lines(file, [&](const Line& line) {
    std::string_view words = line.text;
    names.emplace_back(take_word(words));
  });
  return names;
}

// All nodes have the same file, so its order counts if it starts with the main node.
void report_nodes(const Host& host, const Setting& file, std::int64_t tasks) {
  Peers peers{.source = file.name(),
              .names = read_hosts(host, file),
              .here = host.variable("BATCH_NODE_INDEX").number()};
  peers.count = host.variable("BATCH_NODE_COUNT")
                    .number(1)
                    .value_or(peers.names.empty() ? tasks : peers.count);
  if (tasks > peers.count) {
    host.warn_of(ROSTER_FACT_NODES,
                 "the job has several tasks on a node, which roster cannot number; set "
                 "taskCountPerNode to 1");
    return;
  }
  const auto own = std::ranges::find_if(
      peers.names, [&](auto& name) { return same_host(name, host.hostname()); });
  const Count line = own != peers.names.end() ? Count(own - peers.names.begin()) : std::nullopt;
  const Setting main = host.variable("BATCH_MAIN_NODE_HOSTNAME");
  if (std::ssize(peers.names) != peers.count ||
      (main && !same_host(main.text(), peers.names.front()))) {
    peers.names.clear();
    host.tell_text(ROSTER_FACT_MAIN_HOST, main);
  } else if (line) {
    peers.here = line;
  }
  report_peers(host, peers);
}

Outcome read_allocation(const Host& host) {
  const Setting index = host.variable("BATCH_TASK_INDEX");
  if (!index) return not_mine("BATCH_TASK_INDEX is not set");
  const Setting tasks = host.variable("BATCH_TASK_COUNT");
  if (!tasks) return not_mine("BATCH_TASK_COUNT is not set");
  host.tell_text(ROSTER_FACT_JOB_ID, host.any_variable({"BATCH_JOB_UID", "BATCH_JOB_ID"}));
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();
  host.tell(ROSTER_FACT_RESTART_COUNT, host.variable("BATCH_TASK_RETRY_ATTEMPT"));
  if (const Setting file = host.variable("BATCH_HOSTS_FILE")) {
    report_nodes(host, file, *tasks.number(1));
  } else {
    if (tasks.text() != "1") host.tell(ROSTER_FACT_ARRAY_INDEX, index);
    report_lone_node(host);
  }
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "googlebatch", 18)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("BATCH_TASK_INDEX");
ROSTER_PLUGIN("googlebatch", roster::plugin::readers)
