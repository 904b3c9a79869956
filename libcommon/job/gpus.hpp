// The GPUs of each node, those that this process can use, and this task's among them.
#pragma once

#include "job/job.hpp"

namespace roster {

struct Gpus {
  std::optional<List> ids;
  Count count;  // may be known where the ids are not
  // What keeps a runtime to these, where no variable does so yet.
  std::optional<Variable> narrowed;
  // The innermost visible-devices variable, and what it calls each of the ids.
  std::string variable;
  List entries;
  List of_job;  // the ids before a part took its share
};

// Holds the value that a binding gave that variable, which is then no longer divided.
inline constexpr const char* own_gpus_variable = "ROSTER_OWN_GPUS";

// From the vendors' variables, else the scheduler's word, else the machine's own account.
Gpus find_gpus(Job& job);
// By the scheduler's word, before any part takes its share.
Count granted_gpus_here(Job& job);
Text gpu_vendor(Job& job);
// A scheduler's launcher can give each group of neighbouring tasks some of the node's GPUs, which
// are then all that those see.
std::int64_t groups_of_tasks(Job& job, std::int64_t visible);
// The indexes into the ids that are dealt to this task, from the first to before the second.
std::optional<std::pair<std::int64_t, std::int64_t>> own_gpus(Job& job, const Gpus& gpus);
// The first of those, which this task should select.
Count device_of(Job& job, const Gpus& gpus);

// How many the job, or its part, has on each node.
class NodeGpus {
 public:
  explicit NodeGpus(Job& job);
  // For this host's own node, this may look at the machine.
  Count operator[](std::size_t node) const;
  // By the scheduler's word, before any part takes its share.
  Count granted(std::size_t node) const;

 private:
  Job& job_;
  const Allocation& allocation_;
  Count told_here_;
};

}  // namespace roster
