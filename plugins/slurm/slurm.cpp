// Slurm: the nodes of a job or a step, and srun's ranks.
#include <algorithm>

#include "../launchers/table.hpp"
#include "adapter/table.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "job.hpp"
#include "text/idset.hpp"

namespace roster::plugin::slurm {
namespace {

bool is_arbitrary(const Host& host) {
  return host.variable("SLURM_DISTRIBUTION").text().starts_with("arbitrary");
}

// The host of each rank under an arbitrary distribution; empty where no file tells.
HostList arbitrary_hosts(const Host& host) {
  HostList hosts;
  const Setting file = host.variable("SLURM_HOSTFILE");
  if (!file) return hosts;
  host.try_read_lines(file, [&](const Line& line) {
    for (std::int64_t i = 0; i < line.repeats; ++i) {
      // "a*2,b": a count repeats the name before it.
      for (std::string_view rest = line.text; !rest.empty();) {
        const auto [names, after] = cut(rest, '*');
        expand_into(hosts, names);
        if (names.size() == rest.size() || hosts.empty()) break;
        const auto [count, more] = cut(after, ',');
        const std::string last(hosts[hosts.size() - 1]);
        for (auto n = parse_integer(count, 1, max_nodes); n > 1; --n) hosts.push_trusted(last);
        rest = more;
      }
    }
  });
  return hosts;
}

void add_turns(const Host& host, const HostList& order) {
  for (const std::string_view name : order) {
    if (const auto node = host.find_node(name)) host.add_turn(*node, 1);
  }
}

Counts read_cpus(const Component& part) {
  return part.cpus ? read_counts(part.cpus, part.names.size()) : Counts();
}

// Empty unless the order names every node.
Counts count_ranks(const Host& host, const HostList& names, const HostList& order) {
  const std::size_t ranks = host.variable("SLURM_NTASKS").number().value_or(max_ranks);
  const NameIndex index(names);
  std::vector<std::int64_t> found(names.size());
  for (std::size_t i = 0; i < std::min(order.size(), ranks); ++i) {
    if (const Position at = index.find(names, order[i])) ++found[*at];
  }
  Counts counts;
  for (const std::int64_t count : found) {
    if (count == 0) return {};
    counts.add(count);
  }
  return counts;
}

Counts job_slots(const Host& host, const Component& part, const Counts& cpus,
                 const HostList& order) {
  Counts slots;
  // The step that started an MPI launcher's daemons overwrote the task counts on some hosts.
  if (under_launchers_daemon(host) && !cpus.empty()) {
    const std::int64_t per_task = part.cpus_per_task.number(1).value_or(1);
    for (std::size_t i = 0; i < cpus.size(); ++i)
      slots.add(std::max<std::int64_t>(cpus[i] / per_task, 1));
    return slots;
  }
  if (part.tasks) return read_counts(part.tasks, part.names.size());
  if (Counts ranks = count_ranks(host, part.names, order); !ranks.empty()) return ranks;
  host.warn(part.tasks.name(), " is not set; assuming one slot for each ",
            cpus.empty() ? "node" : "CPU");
  slots.add(1, part.names.size());
  return cpus.empty() ? slots : cpus;
}

// `cores` is summed, since components may share a node.
void add_component(const Host& host, const Component& part, const Counts& slots, const Counts& cpus,
                   std::vector<std::int64_t>& cores) {
  const auto per_task = part.cpus_per_task.number(1);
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
  host.tell(ROSTER_FACT_TASK_CORES, job.cpus_per_task, 1);
  if (cpus.empty()) host.tell(ROSTER_FACT_CORES_HERE, host.variable("SLURM_CPUS_ON_NODE"), 1);
}

void add_job(const Host& host, const Job& job) {
  const HostList order = is_arbitrary(host) ? arbitrary_hosts(host) : HostList();
  std::vector<std::int64_t> cores;
  for (const Component& part : job.components) {
    host.check_count(part.node_count, std::ssize(part.names), "nodes in " + part.list.name());
    const Counts cpus = read_cpus(part);
    const Counts slots = job_slots(host, part, cpus, order);
    if (slots.total() > max_ranks)
      fail(part.tasks.name(), ": more slots than the limit of ", max_ranks);
    job.components.size() == 1 ? add_plain_job(host, part, slots, cpus)
                               : add_component(host, part, slots, cpus, cores);
  }
  add_turns(host, order);
}

void add_step(const Host& host, const Job& job, const Step& step) {
  host.check_count(host.variable("SLURM_STEP_NUM_NODES"), std::ssize(step.names),
                   "nodes in SLURM_STEP_NODELIST");
  // The step's list is sorted by name, but its ranks run in component order.
  std::int64_t job_nodes = 0;
  for (std::size_t c = 0; c < job.components.size(); ++c) {
    const Counts cpus = read_cpus(job.components[c]);
    job_nodes += std::ssize(job.components[c].names);
    for (std::size_t i = 0; i < step.names.size(); ++i) {
      const Place& place = step.places[i];
      if (place.component != c) continue;
      const std::int64_t node = host.add_node(step.names[i], step.tasks[i]);
      if (!cpus.empty()) host.set_node(node, ROSTER_NODE_FACT_CORES, cpus[place.position]);
    }
  }
  host.set(ROSTER_FACT_ENCLOSING_NODES, job_nodes);
  host.tell(ROSTER_FACT_TASK_CORES, host.variable("SLURM_CPUS_PER_TASK"), 1);

  if (!is_arbitrary(host) || step.names.size() == 1) return;
  const HostList order = arbitrary_hosts(host);
  if (order.empty()) {
    host.warn(
        "the distribution is arbitrary but SLURM_HOSTFILE names no readable file; assuming "
        "that rank 0 is on the first node");
    return;
  }
  host.set_text(ROSTER_FACT_MAIN_HOST, order[0]);
  add_turns(host, order);
}

// Hydra copies the script's SLURMD_NODENAME to every host, so it is the last thing to trust.
void guess_this_node(const Host& host) {
  const HostList daemons = host.variable("SLURM_STEP_NODELIST").parse(expand);
  const auto index = host.variable("SLURM_NODEID").number();
  host.set_text(ROSTER_FACT_THIS_NODE_GUESS, index && *index < std::ssize(daemons)
                                                 ? daemons[*index]
                                                 : host.variable("SLURMD_NODENAME").text());
}

std::optional<std::int64_t> gpus_here(const Host& host) {
  if (const auto count = host.variable("SLURM_GPUS_ON_NODE").number()) return count;
  if (const Setting ids = host.any_variable({"SLURM_STEP_GPUS", "SLURM_JOB_GPUS"})) {
    return std::ssize(ids.parse(parse_ids));
  }
  const Setting request = host.variable("SLURM_GPUS_PER_NODE");
  if (!request) return std::nullopt;
  return request.parse([](std::string_view text) {
    std::int64_t count = 0;
    for (const std::string_view kind : split(text, ",")) {  // "[type:]count"
      count += parse_integer(kind.substr(kind.rfind(':') + 1), 0, max_nodes);
    }
    return count;
  });
}

Outcome read_allocation(const Host& host) {
  const Job job = read_job(host);
  if (job.components.empty()) return host.no_job(job.id, "SLURM_JOB_NODELIST");
  host.tell_text(ROSTER_FACT_JOB_ID, job.id);
  host.apart(ROSTER_FACT_GPUS_HERE, [&] { host.set(ROSTER_FACT_GPUS_HERE, gpus_here(host)); });
  if (under_launchers_daemon(host)) {
    add_job(host, job);
    guess_this_node(host);
    return done();
  }
  host.set_text(ROSTER_FACT_THIS_NODE, host.variable("SLURMD_NODENAME").text());
  if (const auto step = read_step(host, job)) {
    add_step(host, job, *step);
  } else {
    add_job(host, job);
  }
  return done();
}

Outcome read_task(const Host& host) {
  if (!host.variable("SLURM_PROCID")) return not_mine("SLURM_PROCID is not set");
  if (!host.variable("SLURM_STEP_NODELIST")) return not_mine("this is a batch script, not a step");
  const auto step = read_step(host, read_job(host));
  if (!step) return not_mine("the step variables are not this process's own");
  if (step->is_shell) return not_mine("this is the shell of srun --pty");
  host.set(ROSTER_FACT_SIZE, step->tasks.total());
  host.set(ROSTER_FACT_LOCAL_SIZE, step->tasks_here);
  return host.read_task({"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "slurm", 70),
                             reader<read_task>(ROSTER_ROLE_TASK, "srun", 50)};

}  // namespace
}  // namespace roster::plugin::slurm

ROSTER_WAKES_ON(
    "SLURM_JOB_ID SLURM_JOBID SLURM_JOB_NODELIST SLURM_NODELIST SLURM_HET_SIZE SLURM_PACK_SIZE "
    "SLURM_PROCID");
ROSTER_PLUGIN("slurm", roster::plugin::slurm::readers)
