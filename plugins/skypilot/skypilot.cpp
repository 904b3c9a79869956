// SkyPilot.
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

// On Slurm, SkyPilot starts the script as a step with a task on each node. Any other job of a batch
// scheduler runs inside SkyPilot's machines.
bool has_batch_job_inside(const Host& host) {
  if (host.any_variable({"PBS_JOBID", "LSB_JOBID", "SGE_JOB_SPOOL_DIR", "OAR_JOB_ID"})) return true;
  return host.variable("SLURM_JOB_ID") &&
         (host.variable("SLURM_STEP_NUM_TASKS").text() !=
              host.variable("SKYPILOT_NUM_NODES").text() ||
          host.variable("SLURM_PROCID").text() != host.variable("SKYPILOT_NODE_RANK").text());
}

Text why_not_mine(const Host& host) {
  if (!host.variable("SKYPILOT_NODE_IPS")) return "SKYPILOT_NODE_IPS is not set";
  if (!host.asked_by_name() && has_batch_job_inside(host))
    return "a batch job runs inside its machines";
  return std::nullopt;
}

Outcome read_allocation(const Host& host) {
  if (const Text why = why_not_mine(host)) return not_mine(*why);
  host.tell_text(ROSTER_FACT_JOB_ID, host.variable("SKYPILOT_TASK_ID"));
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();
  const Setting list = host.variable("SKYPILOT_NODE_IPS");
  const auto addresses = split(list.text(), blanks);
  Peers peers{.source = list.name(),
              .names = {addresses.begin(), addresses.end()},
              .here = host.variable("SKYPILOT_NODE_RANK").number()};
  host.apart(ROSTER_FACT_GPUS_HERE, [&] {
    const Setting gpus = host.variable("SKYPILOT_NUM_GPUS_PER_NODE");
    peers.gpus = gpus.number();
    host.cite(ROSTER_FACT_GPUS_HERE, gpus.name());
  });
  report_peers(host, peers);
  host.check_count(host.variable("SKYPILOT_NUM_NODES"), peers.count,
                   "addresses in SKYPILOT_NODE_IPS");
  return done();
}

Outcome read_task(const Host& host) {
  if (const Text why = why_not_mine(host)) return not_mine(*why);
  if (!host.variable("SLURM_PROCID") || host.variable("ROSTER_RANK"))
    return not_mine("this is no script that SkyPilot started with srun");
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "skypilot", 75),
                             reader<read_task>(ROSTER_ROLE_TASK, "skypilot", 52)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("SKYPILOT_NODE_IPS");
ROSTER_PLUGIN("skypilot", roster::plugin::readers)
