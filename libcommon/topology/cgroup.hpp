// The tightest limits of this process's cgroups, v1 or v2. `root` stands before every path.
#pragma once

#include "text/values.hpp"

namespace roster {

// In whole CPUs, and at least 1.
Count cgroup_quota(const std::string& root = "");
// In bytes.
Count cgroup_memory(const std::string& root = "");

}  // namespace roster
