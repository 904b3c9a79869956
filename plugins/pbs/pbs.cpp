// TORQUE, OpenPBS and PBS Professional, and pbsdsh's ranks.
#include "adapter/start.hpp"
#include "adapter/table.hpp"
#include "hostlist/name.hpp"
#include "node_file.hpp"
#include "qstat.hpp"

namespace roster::plugin::pbs {
namespace {

struct Added {
  std::int64_t nodes = 0;
  std::int64_t lines = 0;
};

Added add_nodes(const Host& host, const Setting& file) {
  host.cite(ROSTER_FACT_NODES, file.name());
  Added added;
  host.read_lines(file, [&](const Line& line) {
    const std::int64_t node =
        is_digit(line.text.front()) && all_digits(line.text)
            ? host.add_node(cray_node_name(parse_integer(line.text, 0)), line.repeats)
            : host.add_node(line.text, line.repeats);
    added = {std::max(added.nodes, node + 1), added.lines + line.repeats};
  });
  if (added.lines == 0) fail(file.name(), ": ", file_label(file.text()), " names no host");
  return added;
}

// Nodes and ppn only echo the request, so they count only where PBS_NP is missing. A task has no
// PBS_NP of its own.
void check_lines(const Host& host, std::int64_t lines) {
  if (started_as_task(host)) return;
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

// TORQUE writes a line "host-gpuN" for each GPU of the job, so a node that it lacks has none.
void read_gpus(const Host& host, std::int64_t nodes) {
  const Setting file = host.variable("PBS_GPUFILE");
  if (!file) return;
  std::vector<Ids> gpus;
  host.try_read_lines(file, [&](const Line& line) {
    constexpr std::string_view mark = "-gpu";
    const std::size_t end = line.text.rfind(mark);
    const auto node = host.find_node(line.text.substr(0, end));
    if (!node || end == std::string_view::npos) return;
    gpus.resize(nodes);
    gpus[*node].push_back(parse_integer(line.text.substr(end + mark.size()), 0));
  });
  if (!gpus.empty()) host.set_gpus_of_nodes(gpus, file.name());
}

// OpenPBS's MoM sets this limit to the job's memory on this host, or to one process's `pmem`.
Count resident_limit(const Host& host) {
  constexpr const char* path = "/proc/self/limits";
  constexpr std::string_view label = "Max resident set";
  Count bytes;
  host.try_read_lines(Setting(path, path), [&](const Line& line) {
    if (!line.text.starts_with(label)) return;
    host.keep_only(path, cat(line.text, '\n'));
    std::string_view limits = line.text.substr(label.size());
    bytes = to_integer(take_word(limits));
  });
  if (bytes) host.cite(ROSTER_FACT_MEMORY_HERE, "RLIMIT_RSS");
  return bytes;
}

// A job inherits PBS_ARRAY_INDEX under qsub -V, but an element's id is "27[3].server".
void read_grant(const Host& host, const Setting& id) {
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("PBS_JOBNAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("PBS_QUEUE"));
  const std::string index(cut(cut(id.text(), '[').second, ']').first);
  host.tell(ROSTER_FACT_ARRAY_ELEMENT, Setting(id.name(), index.c_str()));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("PBS_O_WORKDIR"));
  if (const Setting folder = host.variable("TMPDIR");
      folder.text().find("/pbs.") != std::string_view::npos && folder.text().ends_with(id.text()))
    host.tell_text(ROSTER_FACT_SCRATCH, folder);
  host.can_ask_for({ROSTER_FACT_END_TIME, ROSTER_FACT_RESTART_COUNT, ROSTER_FACT_MEMORY_PER_NODE});
  if (is_torque(host)) return;
  host.set(ROSTER_FACT_MEMORY_HERE, resident_limit(host));
  host.can_ask_for({ROSTER_FACT_MEMORY_HERE});
}

// OpenPBS tells one chunk's thread count, but not how many chunks share a host.
void read_cores(const Host& host) {
  const bool torque = is_torque(host);
  const Setting threads = host.variable("NCPUS");
  const bool guess = !torque && threads;
  host.set(ROSTER_FACT_TRAITS, (guess ? ROSTER_TRAIT_CORES_AT_LEAST : 0) |
                                   (started_as_task(host) ? ROSTER_TRAIT_LAUNCHED : 0));
  if (!torque) host.can_ask_for({ROSTER_FACT_CORES_HERE, ROSTER_FACT_GPUS_HERE});
  if (guess) {
    host.tell(ROSTER_FACT_CORES_HERE, threads, 1);
    host.tell(ROSTER_FACT_TASK_CORES, threads, 1);
    host.tell(ROSTER_FACT_THREADS, threads, 1);
  } else {
    host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  }
}

// TORQUE's CPUs are the file's lines, so without it only the request is left.
void guess_cores_without_file(const Host& host) {
  if (!is_torque(host)) return;
  const Setting total = host.variable("PBS_NP");
  const Setting each = host.variable("PBS_NUM_PPN");
  if (total && host.variable("PBS_NUM_NODES").text() == "1") {
    host.tell(ROSTER_FACT_CORES_HERE, total, 1);
  } else if (each) {
    host.tell(ROSTER_FACT_CORES_HERE, each, 1);
    host.warn_of(ROSTER_FACT_CORES_HERE,
                 "with no PBS_NODEFILE, assuming the cores of PBS_NUM_PPN on this host");
  }
}

void read_nodes(const Host& host, const Setting& id, const Setting& named) {
  const auto own = own_node_file(host, id, named);
  const Setting file = own ? Setting(named.name(), own->c_str()) : named;
  if (own && !host.can_open(file)) {
    guess_cores_without_file(host);
    host.warn(
        "this task was given no PBS_NODEFILE of its job; to reach it, replay a capture with "
        "--here");
    return;
  }
  Added added;
  try {
    added = add_nodes(host, file);
    check_lines(host, added.lines);
  } catch (const Error&) {
    guess_cores_without_file(host);
    throw;
  }
  host.apart(ROSTER_FACT_GPUS_HERE, [&] { read_gpus(host, added.nodes); });
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("PBS_JOBID");
  const Setting file = host.variable("PBS_NODEFILE");
  // An ssh login may be given the id, but has none of the variables that the MoM sets.
  if (!file && !(id && (file.exists() || host.any_variable({"PBS_MOMPORT", "PBS_TASKNUM"}))))
    return host.no_job(id, file.name());
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  // Slurm's imitation of PBS has no server in its id.
  host.set_text(ROSTER_FACT_SHORT_JOB_ID, cut(id.text(), '.').first);
  if (host.is_glance()) return done();
  read_grant(host, id);
  read_cores(host);
  read_nodes(host, id, file);
  return done();
}

// The script has PBS_VNODENUM too. OpenPBS has none, so its pbsdsh gives no rank.
Outcome read_task(const Host& host) {
  if (!started_as_task(host)) return not_mine("PBS_TASKNUM is not above 1");
  return host.read_task({"PBS_VNODENUM"});
}

// Neither runs a shell by itself or passes input, and their output goes to the job's file.
Outcome start_shell(const Host& host) {
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_NO_STREAMS);
  return remote_shell(host, is_torque(host) ? List{"pbsdsh", "-h"} : List{"pbs_tmrsh"},
                      {"/bin/sh", "-c"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "pbs", 60),
                             reader<ask_qstat>(ROSTER_ROLE_INQUIRY, "pbs", 0),
                             reader<read_task>(ROSTER_ROLE_TASK, "pbsdsh", 10),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "pbs", 50)};

}  // namespace
}  // namespace roster::plugin::pbs

ROSTER_WAKES_ON("PBS_JOBID PBS_NODEFILE PBS_TASKNUM");
ROSTER_PLUGIN_PLACED_BY(
    "PBS_NODEFILE PBS_GPUFILE PBS_ENVIRONMENT PBS_TASKNUM PBS_*NODENUM PBS_NP PBS_NUM_* NCPUS",
    "pbs", roster::plugin::pbs::readers)
