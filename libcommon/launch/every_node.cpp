#include "launch/every_node.hpp"

#include "launch/starters.hpp"

namespace roster {

bool takes_part_in_launch(Job& job) {
  if (!job.allocation().whereabouts().here) {
    fail("every node of this job starts its own tasks, but ", job.scheduler().name,
         " does not count ", printable(job.setup().hostname()), " among them");
  }
  return job.allocation().here().has_value();
}

Ids ranks_of_this_node(Job& job, const Map& map) {
  Ids ranks;
  map.for_each_rank_on(*job.allocation().here(),
                       [&](const Rank& own) { ranks.push_back(own.rank); });
  std::ranges::sort(ranks);
  return ranks;
}

void check_nodes_can_start_alone(Job& job, bool is_mpi) {
  const std::string reason =
      cat("under ", job.scheduler().name, " every node runs the script and starts its own tasks");
  if (is_mpi) {
    fail(reason,
         ", so they cannot form one MPI world. Run the program on one node, or in a job "
         "whose script runs once, as under MPI Operator");
  }
  if (const char* named = job.parameters().text("run_launcher");
      named != nullptr && named != local_launcher)
    fail(reason, ", so ", excerpt(named),
         " would start them once for each node; unset the parameter run_launcher");
}

}  // namespace roster
