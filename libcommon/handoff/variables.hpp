// The variables through which torchrun, env:// programs and Lightning learn of the job.
#pragma once

#include "handoff/counts.hpp"

namespace roster {

struct Variable {
  std::string name;
  Text value;  // nothing: remove it, as an earlier `roster env` set it and it no longer holds
};

// A value that the user set is kept, and is in the result but not in ROSTER_EXPORTED.
std::vector<Variable> handoff_variables(Job& job, std::optional<CountRule> count);

// The nodes of this launch, which may be fewer than the job's, and this host's place among them.
struct Launch {
  Count nodes;
  Count node_rank;
};
Launch find_launch(Job& job);

// As `eval` takes them.
std::string as_shell_lines(const std::vector<Variable>& variables);

}  // namespace roster
