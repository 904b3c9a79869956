// What a process does that a launcher has just started for `roster run` or `roster shell`.
#pragma once

#include "launch/bind.hpp"
#include "launch/line.hpp"

namespace roster {

struct TaskStart {
  CommandLine line;
  Affinity affinity;
};

// What the launcher tells a task about itself.
struct TaskIdentity {
  Count rank;
  std::string step;
  Count abort_descriptor;
  std::string abort_message;
  bool looks_for_mpi = false;  // since no MPI world is on offer
};

// It answers even where the task cannot start, so that the failure can be reported.
TaskIdentity identify_task(Job& job, const LaunchSection& launch);

// `words` are the arguments of `roster task`.
TaskStart start_of_task(Job& job, const List& words);

}  // namespace roster
