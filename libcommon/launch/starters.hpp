// Asks the plugins for a launcher's line, or for a remote shell's.
#pragma once

#include "job/job.hpp"

namespace roster {

// roster's own launchers: one for this host alone, and one that starts a shell on each node.
inline constexpr std::string_view local_launcher = "local";
inline constexpr std::string_view shell_launcher = "shell";

struct Launcher {
  std::string name;
  Reading line;  // has no words for roster's own
};

Launcher choose_launcher(Job& job, const StartRequest& request, bool tasks_meet);

// The scheduler's, for one task on this node of the job or its part. Nothing if it has none.
std::optional<Reading> schedulers_shell(Job& job, std::uint32_t node, unsigned flags);
bool has_schedulers_shell(Job& job, std::uint32_t node);

}  // namespace roster
