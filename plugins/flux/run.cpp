#include "run.hpp"

#include "adapter/start.hpp"

namespace roster::plugin::flux {
namespace {

void begin_line(const Start& start) {
  start.unset("ROSTER_MCA_ras_flux_resources");
  start.add({"flux", "run", "--requires=host:" + join(start.names(), ","),
             cat("--nodes=", start.nodes())});
}

// RFC 34: a block is the first node, how many nodes, the tasks on each, and the repeats.
std::string task_map(const Start& start) {
  List blocks;
  for (std::size_t node = 0; node < start.nodes(); ++node)
    blocks.push_back(cat('[', node, ",1,", start.tasks()[node], ",1]"));
  return cat("--taskmap=manual:[", join(blocks, ","), ']');
}

}  // namespace

Outcome start_tasks(const Host& host) {
  const Start start(host);
  if (start.find("flux").empty()) return not_on_path("flux");
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_NEW_JOB);
  begin_line(start);
  start.add({"--setopt=exit-on-error"});
  if (!start.is(ROSTER_LAUNCH_SHARES_NODE)) {
    start.add({"--exclusive", cat("--ntasks=", start.total())});
    if (!start.is_even()) start.add({task_map(start)});
  } else if (start.nodes() == 1 && start->cores[0] > 0) {
    start.add({cat("--cores=", start->cores[0]), cat("--tasks-per-node=", start.total())});
    if (start->gpus[0] > 0) start.add({cat("--gpus-per-node=", start->gpus[0])});
  } else {
    fail(
        "it cannot start a part that has only some of a node beside other nodes; join parts up to "
        "a node's end");
  }
  start.add_command();
  return done();
}

// It takes one of the node's cores.
Outcome start_shell(const Host& host) {
  const Start start(host);
  if (start.find("flux").empty()) return not_on_path("flux");
  begin_line(start);
  start.add({"--ntasks=1", "--input=/dev/null", "/bin/sh", "-c"});
  start.add_command();
  return done();
}

}  // namespace roster::plugin::flux
