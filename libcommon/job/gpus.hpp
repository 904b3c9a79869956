// The GPUs of each node, those that this process can use, and this task's among them.
#pragma once

#include "job/job.hpp"

namespace roster {

struct Gpus {
  std::optional<List> ids;
  Count count;  // may be known where the ids are not
  // What the innermost visible-devices variable calls each of the ids.
  List entries;
  // How this process came to them, and the variables that keep a runtime to them.
  GpuSection origin;
  std::string source;
  bool needs_own_list = false;  // the variables as they are would give it another task's
};

// From the record, else the vendors' variables, the scheduler's word or the machine's own account.
Gpus find_gpus(Job& job);
// By the scheduler's word, before any part takes its share.
Count granted_gpus_here(Job& job);
std::optional<List> granted_gpu_ids(Job& job);
Text gpu_vendor(Job& job);

// A scheduler's launcher can give each group of neighbouring tasks some of the node's GPUs, which
// are then all that those see.
struct TaskGroup {
  std::int64_t groups;
  std::int64_t index;
  std::int64_t first_rank;
  std::int64_t size;
};
TaskGroup group_of_task(Job& job, std::int64_t local_rank, std::int64_t local_size);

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
  const Reading& reading_;
};

}  // namespace roster
