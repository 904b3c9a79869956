// The GPUs of each node, those that this process can use, and this task's among them.
#pragma once

#include "job/job.hpp"

namespace roster {

struct Gpus {
  std::optional<List> ids;
  Count count;  // may be known where the ids are not
  // What keeps a runtime to these, where no variable does so yet.
  std::optional<Variable> narrowed;
};

// From the vendors' variables, else the scheduler's word, else the machine's own account.
Gpus find_gpus(Job& job);
// By the scheduler's word, before any part takes its share.
Count granted_gpus_here(Job& job);
Text gpu_vendor(Job& job);
// The index into the ids that this task should select.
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
