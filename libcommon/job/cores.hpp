// The CPUs of each node, and how many this process may use.
#pragma once

#include "job/job.hpp"

namespace roster {

// What the job, or its part, was granted on each node.
class NodeCores {
 public:
  explicit NodeCores(Job& job);
  Count operator[](std::size_t node) const;
  // Of a node of the whole job, before any part takes its share.
  Count granted(std::uint32_t job_node) const;

 private:
  const Allocation& allocation_;
  Count told_here_;
  Count per_slot_;
  const Reading& reading_;
};

// Granted on this host: to the whole job, to its part, and to one task.
Count granted_cores_here(Job& job);
Count cores_here(Job& job);
// Whether the CPUs of a task are what the scheduler says of every job, as OpenPBS does of a whole
// chunk, and not what the user asked for.
bool is_schedulers_default(Job& job);
Count task_cores_here(Job& job);

struct CoreQuery {
  bool job = false;       // the job's grant on this host, even inside a task
  bool physical = false;  // cores rather than hardware threads
};

struct CoreLimits {
  Count grant;
  std::int64_t bound = 1;
  Count quota;

  std::int64_t usable() const;
};

CoreLimits core_limits(Job& job, CoreQuery query);

}  // namespace roster
