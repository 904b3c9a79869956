// The allocation that roster gives mpirun.
#include <algorithm>
#include <string>
#include <vector>

#include "api.hpp"
#include "mpirun.h"

using namespace roster::mpirun;

namespace {

struct Node {
  const char* name = nullptr;
  std::int64_t slots = 0;
  bool is_here = false;
  std::int64_t place = 0;
};

std::vector<Node> nodes_of(roster_job* job) {
  const std::int64_t count = number_of(job, "num_nodes");
  if (count == ROSTER_UNKNOWN) {
    throw std::runtime_error(std::string(text_of(job, "scheduler")) +
                             " does not tell this job's hosts; list them in a file, and set "
                             "ROSTER_MCA_ras_hostfile_path to it");
  }
  const std::int64_t here = number_of(job, "node_rank");
  std::vector<Node> nodes(count);
  for (std::int64_t index = 0; index < count; ++index) {
    check(roster_job_node_text(job, index, "name", &nodes[index].name));
    check(roster_job_node_number(job, index, "slots", &nodes[index].slots));
    nodes[index].is_here = index == here;
  }
  return nodes;
}

// srun starts daemons in Slurm's order, and each entry is renamed after the daemon that answers
// for it. In any other order, nodes would swap their slots.
void sort_as_slurm(std::vector<Node>& nodes, bool keeps_domains) {
  const Job granted = open_job(keeps_domains, "slurm");
  for (Node& node : nodes) check(roster_job_find_node(granted.get(), node.name, &node.place));
  std::ranges::stable_sort(nodes, {}, &Node::place);
}

}  // namespace

bool mpirun_names_roster(const char* selection) {
  if (selection == nullptr || selection[0] == '^') return false;
  return guarded(false, [&] {
    return (std::string(",") + selection + ",").find(",roster,") != std::string::npos;
  });
}

// A mere hint grants nothing, and some jobs list no host. mpirun works in both without roster, so
// only a user who names roster gets its reading of them.
bool mpirun_claims_job(bool is_named) {
  try {
    const Job job = open_job(false);
    const std::string_view authority = text_of(job.get(), "authority");
    if (authority == "none") return false;
    return is_named || (authority != "hint" && number_of(job.get(), "num_nodes") > 0);
  } catch (const std::exception&) {
    return true;  // the reading reports a broken job, if no other reader wins
  }
}

bool mpirun_read_nodes(const mpirun_reader* reader, bool* here_is_later) {
  return guarded(false, [&] {
    const Job job = open_job(reader->keeps_domains);
    std::vector<Node> nodes = nodes_of(job.get());
    if (reader->starts_by_srun) sort_as_slurm(nodes, reader->keeps_domains);
    // Open MPI takes any other spelling of this host for a remote one.
    for (const Node& node : nodes) {
      reader->add_node(reader->nodes, node.is_here ? reader->own_name : node.name,
                       static_cast<int>(node.slots));
    }
    *here_is_later = std::ranges::any_of(nodes, &Node::is_here) && !nodes.front().is_here;
    report_warnings(job.get());
    return true;
  });
}
