// The tightest limits of this process's cgroups, v1 or v2. `root` stands before every path.
#pragma once

#include "text/values.hpp"

namespace roster {

// In whole CPUs, and at least 1.
Count cgroup_quota(const std::string& root = "");
// In bytes.
Count cgroup_memory(const std::string& root = "");

// The kernel's kills for lack of memory in this process's own cgroup.
class MemoryKills {
 public:
  MemoryKills();
  // Whether there was one since the last call.
  bool take();

 private:
  Count read() const;

  std::string file_;
  Count count_;
};

}  // namespace roster
