// The parts of the command that fork, wait and signal. docs/architecture.md shows how they fit.
#pragma once

#include "../line.hpp"
#include "../session.hpp"
#include "system.hpp"

namespace roster::command {

[[noreturn]] void become(const Words& words);

// Returns once the name resolves, and fails after so many seconds.
void await_name(const std::string& name, const std::string& seconds);

// `roster run`: starts the launcher's line, and looks after the launch until it has ended. The
// tasks do not repeat the `warnings`.
[[noreturn]] void run_launcher(const Line& line, const Words& warnings);

// The same in a child, for a command that has more to do meanwhile. It ends with this process.
pid_t start_launch(const Line& line, const Words& warnings, const ChildOptions& streams);

// With `reports`, the line is one for the two functions above.
Line plan_launch(Session& session, const std::vector<Context>& programs, bool reports);

// `roster task WORD...`: stays above one task's program.
[[noreturn]] void supervise_task(const Words& words);

// `roster spawn`: the launchers `local` and `shell`. The latter runs the shell code `serve` on each
// node but `here`, and passes on all environment variables but those `kept_here`. The former
// starts only `ranks`, if there are any.
[[noreturn]] void spawn_here(std::int64_t size, Words ranks, const Words& words);
[[noreturn]] void spawn_on_nodes(std::int64_t here, const Words& kept_here,
                                 const std::string& serve, const Words& words);
[[noreturn]] void serve_node();

// The two ends of `roster shell`, where the scheduler's shell loses input, output or status.
[[noreturn]] void run_through_spool(const Line& line);
[[noreturn]] void relay_spool(const std::string& directory);

}  // namespace roster::command
