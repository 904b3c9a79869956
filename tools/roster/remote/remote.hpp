// roster's own launchers, and the spool of `roster shell`. Each function returns an exit status.
#pragma once

#include <functional>

#include "text/values.hpp"

namespace roster::command {

// What a new process runs for its rank, with the words of the launch. It may not throw.
using TaskMain = int (*)(const List& words);

// The launcher `local`. It starts only `ranks`, if there are any.
int spawn_here(std::int64_t size, List ranks, const List& words, TaskMain task_main);

// The launcher `shell`. It runs the shell code `serve` on each node but `here`, where that calls
// serve_node(), and passes on all environment variables but those `kept_here`.
int spawn_on_nodes(std::int64_t here, const List& kept_here, const std::string& serve,
                   const List& words);
int serve_node(TaskMain task_main);

// The two ends of `roster shell`, where the scheduler's `client` loses input, output or status.
int run_through_spool(const std::string& directory, const std::string& code, const List& client);
int relay_spool(const std::string& directory);

}  // namespace roster::command
