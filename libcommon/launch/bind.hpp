// The CPUs that this process is to have, and the variables that tell its program of them.
#pragma once

#include "job/job.hpp"

namespace roster {

inline constexpr const char* thread_count_variable = "OMP_NUM_THREADS";

struct Affinity {
  Ids cpus;  // empty if they stay as they are
  bool may_widen = false;
  bool is_needed = false;  // the user asked for it, so a refusal is an error and no warning

  void set(Job& job) const;
};

struct BindOptions {
  bool own_gpus = false;
  bool pin_threads = false;
  bool sets_threads = true;
};

Affinity bind_self(Job& job, const BindOptions& options, Changes& changes);

// Narrows a process that is not bound to the CPUs of its part.
Affinity keep_to_part(Job& job, Changes& changes);

// The value of OMP_NUM_THREADS, unless roster or the scheduler set it.
Text users_thread_count(Job& job);

// Those that a binding reads, and which a capture must therefore hold.
List binding_variables();

}  // namespace roster
