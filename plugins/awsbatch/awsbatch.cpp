// AWS Batch, which tells how many nodes a job has, but not their names.
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

// The id of a node ends in "#NODE", and that of an array's element in ":INDEX".
Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("AWS_BATCH_JOB_ID");
  if (!id) return not_mine("AWS_BATCH_JOB_ID is not set");
  host.set_text(ROSTER_FACT_JOB_ID, id.text().substr(0, id.text().find_first_of("#:")));
  host.cite(ROSTER_TEXT_FACT(ROSTER_FACT_JOB_ID), id.name());
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("AWS_BATCH_JQ_NAME"));
  host.tell(ROSTER_FACT_ARRAY_INDEX, host.variable("AWS_BATCH_JOB_ARRAY_INDEX"));
  host.apart(ROSTER_FACT_RESTART_COUNT, [&] {
    const Setting attempt = host.variable("AWS_BATCH_JOB_ATTEMPT");
    if (attempt) host.set(ROSTER_FACT_RESTART_COUNT, *attempt.number(1) - 1);
    host.cite(ROSTER_FACT_RESTART_COUNT, attempt.name());
  });

  const Setting size = host.variable("AWS_BATCH_JOB_NUM_NODES");
  const std::int64_t count = size.number(1, max_nodes).value_or(1);
  const Count index = host.variable("AWS_BATCH_JOB_NODE_INDEX").number(0, count - 1);
  const std::int64_t main =
      host.variable("AWS_BATCH_JOB_MAIN_NODE_INDEX").number(0, count - 1).value_or(0);
  // Rank 0 must be on the one node whose address is known, so the count starts there.
  const Count here = index ? Count((*index + count - main) % count) : std::nullopt;
  report_peers(host, {.source = size.name(), .count = count, .here = here});
  // The main node is not told its own address.
  if (here == 0) host.set_text(ROSTER_FACT_MAIN_HOST, host.hostname());
  host.tell_text(ROSTER_FACT_MAIN_HOST,
                 host.variable("AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS"));
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "awsbatch", 18)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("AWS_BATCH_JOB_ID");
ROSTER_PLUGIN("awsbatch", roster::plugin::readers)
