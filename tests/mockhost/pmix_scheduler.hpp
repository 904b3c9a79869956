// Runs a scheduler plugin with nothing but roster/plugin.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct ScheduledNode {
  std::string name;
  std::int64_t slots;
};

// The nodes that the plugin at `path` finds, in order. Throws its explanation if there are none.
std::vector<ScheduledNode> ask_scheduler(const char* path, const std::string& hostname);
