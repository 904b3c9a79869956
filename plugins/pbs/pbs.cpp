// TORQUE, OpenPBS and PBS Professional, and pbsdsh's ranks.
#include <map>

#include "adapter/table.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin {
namespace {

std::int64_t add_nodes(const Host& host, const Setting& file) {
  std::int64_t lines = 0;
  host.read_lines(file, [&](const Line& line) {
    if (is_digit(line.text.front()) && all_digits(line.text)) {
      host.add_node(cray_node_name(parse_integer(line.text, 0)), line.repeats);
    } else {
      host.add_node(line.text, line.repeats);
    }
    lines += line.repeats;
  });
  if (lines == 0) fail(file.name(), ": ", file_label(file.text()), " names no host");
  return lines;
}

// Nodes and ppn only echo the request, so they count only where PBS_NP is missing.
void check_lines(const Host& host, std::int64_t lines) {
  if (const Setting total = host.variable("PBS_NP")) {
    host.check_count(total, lines, "lines in PBS_NODEFILE");
    return;
  }
  const auto nodes = host.variable("PBS_NUM_NODES").number();
  const auto per_node = host.variable("PBS_NUM_PPN").number();
  if (nodes && per_node && *nodes * *per_node != lines) {
    host.warn("PBS_NUM_NODES times PBS_NUM_PPN is ", *nodes * *per_node, " but there are ", lines,
              " lines in PBS_NODEFILE; using ", lines);
  }
}

// TORQUE writes a line "host-gpuN" for each GPU.
void read_gpus(const Host& host) {
  const Setting file = host.variable("PBS_GPUFILE");
  if (!file) return;
  std::map<std::int64_t, std::int64_t> gpus;
  host.try_read_lines(file, [&](const Line& line) {
    const auto node = host.find_node(line.text.substr(0, line.text.rfind("-gpu")));
    if (node) gpus[*node] += line.repeats;
  });
  for (const auto& [node, count] : gpus) host.set_node(node, ROSTER_NODE_FACT_GPUS, count);
}

void read_cores(const Host& host) {
  const bool torque =
      host.variable("PBS_VERSION").text().starts_with("TORQUE-") || host.variable("PBS_NP");
  const auto threads = torque ? std::nullopt : host.variable("NCPUS").number(1);
  if (!threads) {
    host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
    return;
  }
  // OpenPBS tells one chunk's thread count, but not how many chunks share a host.
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_CORES_AT_LEAST);
  host.set(ROSTER_FACT_CORES_HERE, threads);
  host.set(ROSTER_FACT_TASK_CORES, threads);
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("PBS_JOBID");
  const Setting file = host.variable("PBS_NODEFILE");
  if (!file && !(id && file.exists())) return host.no_job(id, file.name());
  check_lines(host, add_nodes(host, file));
  read_cores(host);
  read_gpus(host);
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  // Slurm's imitation of PBS has no server in its id.
  host.set_text(ROSTER_FACT_SHORT_JOB_ID, cut(id.text(), '.').first);
  return done();
}

Outcome read_task(const Host& host) {
  // The script is task 1, and has PBS_VNODENUM too.
  if (host.variable("PBS_TASKNUM").number(0, INT64_MAX).value_or(1) <= 1) {
    return not_mine("PBS_TASKNUM is not above 1");
  }
  return host.read_task({"PBS_VNODENUM"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "pbs", 60),
                             reader<read_task>(ROSTER_ROLE_TASK, "pbsdsh", 10)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("PBS_JOBID PBS_NODEFILE PBS_TASKNUM");
ROSTER_PLUGIN("pbs", roster::plugin::readers)
