// Fujitsu's PJM, whose node file holds addresses.
#include <algorithm>

#include "adapter/start.hpp"
#include "adapter/table.hpp"
#include "hostlist/hostlist.hpp"

namespace roster::plugin {
namespace {

// A virtual node is one slot. A whole node has as many as processes were asked for.
std::int64_t slots_per_line(const Host& host, std::int64_t lines) {
  if (host.any_variable({"PJM_VNODE", "PJM_VNODE_CORE"})) return 1;
  if (const auto most = host.variable("PJM_PROC_BY_NODE").number(1)) return *most;
  const std::int64_t processes = host.variable("PJM_MPI_PROC").number(1).value_or(lines);
  if (processes % lines != 0) {
    host.warn("PJM_MPI_PROC does not divide among ", lines, " nodes; rounding the slots up");
  }
  return (processes + lines - 1) / lines;
}

// With no file, only a job of one node is known: it is on this host.
HostList read_node_file(const Host& host, const Setting& file, const Setting& stated) {
  HostList lines;
  if (stated.text() == "1" && !host.can_open(file)) {
    lines.push(host.hostname());
  } else if (file.exists()) {
    host.cite(ROSTER_FACT_NODES, file.name());
    host.read_lines(file, [&](const Line& line) {
      for (std::int64_t i = 0; i < line.repeats; ++i) lines.push(line.text);
    });
    if (lines.empty()) fail(file.name(), " names no host");
  }
  return lines;
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("PJM_JOBID");
  const Setting file = host.variable("PJM_O_NODEINF");
  const Setting stated = host.any_variable({"PJM_VNODE", "PJM_NODE"});
  const Setting cores = host.variable("PJM_VNODE_CORE");
  if (!file && !(id && (stated || cores || file.exists() || host.variable("PJM_PROC_BY_NODE"))))
    return host.no_job(id, file.name());
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("PJM_JOBNAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("PJM_RSCGRP"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("PJM_O_WORKDIR"));
  host.tell(ROSTER_FACT_ARRAY_INDEX, host.variable("PJM_BULKNUM"));
  host.tell(ROSTER_FACT_CORES_PER_SLOT, cores, 1);
  host.tell(ROSTER_FACT_TASK_CORES, cores, 1);

  const HostList lines = read_node_file(host, file, stated);
  if (lines.empty()) {
    host.warn(file.name(), " is not set, and nothing else names the job's hosts");
    return done();
  }
  // PJM_NODE can also be a shape, such as 2x3x2.
  if (all_digits(stated.text()))
    host.check_count(stated, std::ssize(lines), "lines in PJM_O_NODEINF");

  const std::int64_t slots = slots_per_line(host, std::ssize(lines));
  std::int64_t last_node = 0;
  for (const std::string_view name : lines)
    last_node = std::max(last_node, host.add_node(name, slots));
  if (last_node == 0) host.set_text(ROSTER_FACT_THIS_NODE_GUESS, lines[0]);
  return done();
}

Outcome start_shell(const Host& host) { return remote_shell(host, {"pjrsh"}); }

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "pjm", 45),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "pjrsh", 50)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("PJM_JOBID PJM_O_NODEINF PJM_VNODE PJM_NODE PJM_VNODE_CORE");
ROSTER_PLUGIN_PLACED_BY("PJM_O_NODEINF", "pjm", roster::plugin::readers)
