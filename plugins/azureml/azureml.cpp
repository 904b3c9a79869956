// Azure Machine Learning. Its PyTorch distribution starts every process, by default one on each
// node.
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

constexpr const char* outside_job = "AZUREML_RUN_ID is not set";

std::int64_t count_nodes(const Host& host) {
  return host.variable("AZUREML_NODE_COUNT").number(1, max_nodes).value_or(1);
}

// Its MPI distribution starts equally many processes on each node, in order.
Count node_index(const Host& host) {
  if (const Count told = host.variable("NODE_RANK").number()) return told;
  const Count rank = host.variable("OMPI_COMM_WORLD_RANK").number();
  const Count on_node = host.variable("OMPI_COMM_WORLD_LOCAL_SIZE").number(1);
  return rank && on_node ? Count(*rank / *on_node) : std::nullopt;
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("AZUREML_RUN_ID");
  if (!id) return not_mine(outside_job);
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();
  report_peers(
      host, {.source = "AZUREML_NODE_COUNT", .count = count_nodes(host), .here = node_index(host)});
  host.set_text(ROSTER_FACT_MAIN_HOST,
                cut(host.variable("AZ_BATCH_MASTER_NODE").text(), ':').first);
  return done();
}

Outcome read_task(const Host& host) {
  if (!host.variable("AZUREML_RUN_ID")) return not_mine(outside_job);
  if (host.variable("ROSTER_RANK")) return not_mine("roster started this task");
  const Count size = host.variable("WORLD_SIZE").number(1);
  const std::int64_t nodes = count_nodes(host);
  if (size && *size % nodes == 0) host.set(ROSTER_FACT_LOCAL_SIZE, *size / nodes);
  host.set(ROSTER_FACT_TRAITS,
           ROSTER_TRAIT_UNBOUND | (size == nodes ? ROSTER_TRAIT_EVERY_NODE : 0));
  return host.read_task({"RANK", "WORLD_SIZE", "LOCAL_RANK", nullptr, "NODE_RANK"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "azureml", 18),
                             reader<read_task>(ROSTER_ROLE_TASK, "azureml", 20)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("AZUREML_RUN_ID");
ROSTER_PLUGIN("azureml", roster::plugin::readers)
