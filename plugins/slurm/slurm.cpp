// Slurm: the nodes of a job or a step, and srun's ranks.
#include <algorithm>
#include <numeric>

#include "adapter/table.hpp"
#include "affinity.hpp"
#include "arbitrary.hpp"
#include "common/launchers.hpp"
#include "grant.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "job.hpp"
#include "srun.hpp"

namespace roster::plugin::slurm {
namespace {

constexpr const char* order_is_lost =
    "the distribution is arbitrary, but neither SLURM_HOSTFILE nor SLURM_ARBITRARY_NODELIST has "
    "its order";

void report_order(const Host& host, const std::optional<Order>& order) {
  if (!order) return;
  for (const std::string_view name : order->hosts) {
    if (const auto node = host.find_node(name)) host.add_turn(*node, 1);
  }
}

// A job that a task submitted has that step's distribution, which is not what it asked for.
void report_rounds(const Host& host, const Counts& slots) {
  const std::string_view kind = host.variable("SLURM_DISTRIBUTION").text();
  const bool is_plane = kind.starts_with("plane");
  if ((!is_plane && !kind.starts_with("cyclic")) || host.variable("SLURM_STEP_NODELIST")) return;
  const std::int64_t size =
      is_plane ? host.variable("SLURM_DIST_PLANESIZE").number(1).value_or(1) : 1;
  std::vector<std::int64_t> nodes(slots.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  for (std::int64_t taken = 0; !nodes.empty(); taken += size) {
    for (const std::int64_t node : nodes) host.add_turn(node, std::min(size, slots[node] - taken));
    std::erase_if(nodes, [&](std::int64_t node) { return slots[node] <= taken + size; });
  }
}

// Empty if they are not told, or are broken.
Counts read_cpus(const Host& host, const Component& part) {
  Counts cpus;
  if (!part.cpus) return cpus;
  host.cite(ROSTER_FACT_CORES_HERE, part.cpus.name());
  host.apart(ROSTER_FACT_CORES_HERE, [&] { cpus = read_counts(part.cpus, part.names.size()); });
  return cpus;
}

bool is_rounded_up(const Host& host, const Counts& cpus) {
  return !host.any_variable({"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE",
                             "SLURM_NTASKS_PER_CORE", "SLURM_NTASKS_PER_SOCKET",
                             "SLURM_NTASKS_PER_GPU"}) &&
         cpus.total() <= 2 * std::ssize(cpus);
}

Counts job_slots(const Host& host, const Component& part, const Counts& cpus,
                 const std::optional<Order>& order, bool in_step) {
  Counts slots;
  // A step overwrites the task counts, also one that only started an MPI launcher's daemons.
  if (in_step && !cpus.empty()) {
    const std::int64_t per_task = part.cpus_per_task.number(1).value_or(1);
    for (std::size_t i = 0; i < cpus.size(); ++i)
      slots.add(std::max<std::int64_t>(cpus[i] / per_task, 1));
    return slots;
  }
  // With -c1 and no count, Slurm rounds one task's CPU up to a core and counts a task a thread.
  if (part.cpus_per_task.text() == "1" && !cpus.empty() && part.suffix.empty() &&
      is_rounded_up(host, cpus)) {
    slots.add(1, part.names.size());
    return slots;
  }
  if (part.tasks) return read_counts(part.tasks, part.names.size());
  if (order) return order->tasks;
  host.warn(part.tasks.name(), " is not set; assuming one slot for each ",
            cpus.empty() ? "node" : "CPU");
  slots.add(1, part.names.size());
  return cpus.empty() ? slots : cpus;
}

// `cores` is summed, since components may share a node.
void add_component(const Host& host, const Component& part, const Counts& slots, const Counts& cpus,
                   std::vector<std::int64_t>& cores) {
  std::optional<std::int64_t> per_task;
  host.apart(ROSTER_FACT_TASK_CORES, [&] { per_task = part.cpus_per_task.number(1); });
  cores.resize(cores.size() + part.names.size());
  for (std::size_t i = 0; i < part.names.size(); ++i) {
    const std::int64_t node = host.add_node(part.names[i], slots[i]);
    if (!cpus.empty()) host.set_node(node, ROSTER_NODE_FACT_CORES, cores.at(node) += cpus[i]);
    if (per_task) host.set_node(node, ROSTER_NODE_FACT_TASK_CORES, *per_task);
  }
}

void add_plain_job(const Host& host, const Component& job, const Counts& slots,
                   const Counts& cpus) {
  for (std::size_t i = 0; i < job.names.size(); ++i) {
    const std::int64_t node = host.add_node(job.names[i], slots[i]);
    if (!cpus.empty()) host.set_node(node, ROSTER_NODE_FACT_CORES, cpus[i]);
  }
  report_task_cores(host, job.cpus_per_task, cpus.empty() ? Count() : cpus[0]);
  if (cpus.empty()) host.tell(ROSTER_FACT_CORES_HERE, host.variable("SLURM_CPUS_ON_NODE"), 1);
}

void add_job(const Host& host, const Job& job, bool in_step) {
  std::vector<std::int64_t> cores;
  for (const Component& part : job.components) {
    host.cite(ROSTER_FACT_NODES, part.list.name());
    host.check_count(part.node_count, std::ssize(part.names), "nodes in " + part.list.name());
    const bool is_plain = job.components.size() == 1;
    const auto order =
        is_plain && !host.wants_whole_job() && is_arbitrary(host)
            ? read_order(host, part.names, host.variable("SLURM_NTASKS").number(), {})
            : std::nullopt;
    const Counts cpus = read_cpus(host, part);
    const Counts slots = job_slots(host, part, cpus, order, in_step);
    if (slots.total() > max_ranks)
      fail(part.tasks.name(), ": more slots than the limit of ", max_ranks);
    is_plain ? add_plain_job(host, part, slots, cpus)
             : add_component(host, part, slots, cpus, cores);
    host.apart(ROSTER_FACT_GPUS_ELSEWHERE, [&] {
      report_gpus_elsewhere(host, part.names, is_plain ? slots : Counts(), false);
    });
    report_order(host, order);
    if (is_plain && !in_step) {
      report_rounds(host, slots);
      host.apart(ROSTER_FACT_TASK_GPUS,
                 [&] { host.set(ROSTER_FACT_TASK_GPUS, gpus_per_task(host)); });
    }
    if (!order && !host.wants_whole_job() && is_arbitrary(host))
      host.warn_of(ROSTER_FACT_ORDER, order_is_lost, "; assuming the nodes' order");
  }
}

// Under `srun --jobid`, and in a heterogeneous step of a plain job, the job's list holds only the
// step's nodes, while the CPU counts are the whole job's. Returns how many nodes the job has.
std::int64_t report_step_cores(const Host& host, const Component& part, const Step& step,
                               std::uint32_t component) {
  const Counts cpus = parse_counts(part.cpus);
  const bool is_whole = cpus.size() == part.names.size();
  const HostList other = is_whole ? HostList() : host.variable("SLURM_NODELIST").parse(expand);
  if (!is_whole && (cpus.empty() || other.size() != cpus.size())) {
    host.tell(ROSTER_FACT_CORES_HERE, host.variable("SLURM_CPUS_ON_NODE"), 1);
    return static_cast<std::int64_t>(std::max(cpus.size(), part.names.size()));
  }
  host.cite(ROSTER_FACT_CORES_HERE, part.cpus.name());
  const NameIndex index(other);
  for (std::size_t i = 0; i < step.names.size(); ++i) {
    const Position at = is_whole ? step.places[i].position : index.find(other, step.names[i]);
    if (at && step.places[i].component == component)
      host.set_node(*host.find_node(step.names[i]), ROSTER_NODE_FACT_CORES, cpus[*at]);
  }
  return std::ssize(cpus);
}

void add_step(const Host& host, const Job& job, const Step& step) {
  host.cite(ROSTER_FACT_NODES, "SLURM_STEP_NODELIST");
  host.check_count(host.variable("SLURM_STEP_NUM_NODES"), std::ssize(step.names),
                   "nodes in SLURM_STEP_NODELIST");
  // The step's list is sorted by name, but its ranks run in component order.
  std::int64_t job_nodes = 0;
  for (std::uint32_t c = 0; c < job.components.size(); ++c) {
    for (std::size_t i = 0; i < step.names.size(); ++i) {
      if (step.places[i].component == c) host.add_node(step.names[i], step.tasks[i]);
    }
    std::int64_t nodes = std::ssize(job.components[c].names);
    host.apart(ROSTER_FACT_CORES_HERE,
               [&] { nodes = report_step_cores(host, job.components[c], step, c); });
    job_nodes += nodes;
  }
  // The shell of `srun --pty` on all the nodes is as good as a job script.
  if (!step.is_shell || job_nodes != std::ssize(step.names))
    host.set(ROSTER_FACT_ENCLOSING_NODES, job_nodes);
  host.tell(ROSTER_FACT_TASK_CORES, host.variable("SLURM_CPUS_PER_TASK"), 1);
  if (job.components.size() == 1)
    host.apart(ROSTER_FACT_GPUS_ELSEWHERE,
               [&] { report_gpus_elsewhere(host, step.names, step.tasks, true); });

  if (!is_arbitrary(host) || step.names.size() == 1) return;
  const auto order = read_order(host, step.names, step.tasks.total(), step.tasks);
  report_order(host, order);
  if (order) {
    host.set_text(ROSTER_FACT_MAIN_HOST, order->hosts[0]);
    return;
  }
  for (const int fact : {int{ROSTER_FACT_ORDER}, ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST)})
    host.warn_of(fact, order_is_lost, "; assuming that rank 0 is on the first node");
}

// Hydra copies the script's SLURMD_NODENAME to every host, so it is the last thing to trust.
void guess_this_node(const Host& host) {
  const HostList daemons = host.variable("SLURM_STEP_NODELIST").parse(expand);
  const auto index = host.variable("SLURM_NODEID").number();
  host.set_text(ROSTER_FACT_THIS_NODE_GUESS, index && *index < std::ssize(daemons)
                                                 ? daemons[*index]
                                                 : host.variable("SLURMD_NODENAME").text());
}

// As scancel takes it, which needs the id of a heterogeneous job's own component.
void report_step_id(const Host& host, const Job& job, const Step& step) {
  const Setting own = host.variable("SLURM_JOB_ID" + job.components[step.component_here].suffix);
  host.set_text(ROSTER_FACT_STEP_ID,
                cat((own ? own : job.id).text(), '.',
                    host.any_variable({"SLURM_STEP_ID", "SLURM_STEPID"}).text()));
}

Outcome read_allocation(const Host& host) {
  const Job job = read_job(host);
  if (job.components.empty()) return host.no_job(job.id, "SLURM_JOB_NODELIST");
  host.tell_text(ROSTER_FACT_JOB_ID, job.id);
  if (under_launchers_daemon(host)) {
    report_grant(host, static_cast<bool>(host.variable("SLURM_STEP_GPUS")));
    if (host.is_glance()) return done();
    add_job(host, job, true);
    report_nodes_memory(host, job, false);
    guess_this_node(host);
    return done();
  }
  host.set_text(ROSTER_FACT_THIS_NODE, host.variable("SLURMD_NODENAME").text());
  const auto step = read_step(host, job);
  const bool shows_step = step && !host.wants_whole_job();
  if (step) report_step_id(host, job, *step);
  report_grant(host, shows_step);
  if (host.is_glance()) return done();
  if (step && !shows_step) report_jobs_gpus_in_step(host);
  shows_step ? add_step(host, job, *step) : add_job(host, job, step.has_value());
  report_nodes_memory(host, job, step.has_value());
  return done();
}

Outcome read_task(const Host& host) {
  if (!host.variable("SLURM_PROCID")) return not_mine("SLURM_PROCID is not set");
  if (!host.variable("SLURM_STEP_NODELIST")) return not_mine("this is a batch script, not a step");
  const Job job = read_job(host);
  const auto step = read_step(host, job);
  if (!step) return not_mine("the step variables are not this process's own");
  if (step->is_shell) return not_mine("this is the shell of srun --pty");
  host.set(ROSTER_FACT_SIZE, step->tasks.total());
  host.set(ROSTER_FACT_LOCAL_SIZE, step->tasks_here);
  report_affinity(host);
  report_step_id(host, job, *step);
  if (const Setting own = host.variable("SLURM_STEP_GPUS"))
    host.apart(ROSTER_FACT_TASK_GPUS,
               [&] { host.set(ROSTER_FACT_TASK_GPUS, std::ssize(own.parse(parse_ids))); });
  // A step takes the GPUs that the job asked for, and --exclusive may have granted more.
  host.apart(ROSTER_FACT_GPUS_HERE, [&] {
    if (gpus_per_task(host).value_or(0) == 0)
      host.set(ROSTER_FACT_GPUS_HERE, host.variable("SLURM_GPUS_ON_NODE").number());
  });
  Outcome outcome = host.read_task({"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"});
  // No variable tells the topology's order, so only in the list's can all tasks find rank 0.
  if (Count rank = host.variable("SLURM_LOCALID").number();
      rank && step->here && may_order_by_topology(host) && !host.variable("SLURM_HET_SIZE") &&
      host.variable("SLURM_DISTRIBUTION").text().starts_with("block")) {
    for (std::size_t node = 0; node < *step->here; ++node) *rank += step->tasks[node];
    host.set(ROSTER_FACT_RANK, rank);
  }
  return outcome;
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "slurm", 70),
                             reader<ask_controller>(ROSTER_ROLE_INQUIRY, "slurm", 0),
                             reader<read_task>(ROSTER_ROLE_TASK, "srun", 50),
                             reader<start_tasks>(ROSTER_ROLE_START, "srun", 50),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "srun", 50)};

}  // namespace
}  // namespace roster::plugin::slurm

ROSTER_WAKES_ON(
    "SLURM_JOB_ID SLURM_JOBID SLURM_JOB_NODELIST SLURM_NODELIST SLURM_HET_SIZE SLURM_PACK_SIZE "
    "SLURM_PROCID");
ROSTER_PLUGIN_PLACED_BY(
    "SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_GTIDS SLURM_NTASKS* SLURM_NPROCS SLURM_NNODES "
    "SLURM_JOB_NUM_NODES* SLURM_STEP* SLURM_TASK* SLURM_*NODELIST* SLURM_*CPUS_*_NODE* "
    "SLURM_CPU_BIND* SLURM_SRUN_* SLURM_PMI* SLURM_JOBID SLURM_HET_SIZE SLURM_PACK_SIZE "
    // Open MPI 6 would see the job's id, and then miss its nodes.
    "PRTE_MCA_ras=^slurm "
    "PRTE_MCA_plm=^slurm",
    "slurm", roster::plugin::slurm::readers)
