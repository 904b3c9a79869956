// Binds this process, and gives the variables that tell its program of it.
#pragma once

#include "job/job.hpp"

namespace roster {

struct SelfBinding {
  Ids cpus;  // empty if they stay as they are
  bool may_widen = false;
  std::vector<Variable> variables;

  void set_affinity() const;
};

SelfBinding binding_for_self(Job& job, bool hide_other_gpus);

// Unsets what an earlier binding set, for tasks that are about to be started.
std::vector<Variable> undo_binding(Job& job);

// Those that a binding reads, and which a capture must therefore hold.
List binding_variables();

}  // namespace roster
