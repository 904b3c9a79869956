// The parts of the command that fork, wait and signal. docs/architecture.md shows how they fit.
#pragma once

#include "../session.hpp"
#include "launch/plan.hpp"
#include "system.hpp"

namespace roster::command {

[[noreturn]] void become(const List& words);

// Returns once the name resolves, and fails after so many seconds.
void await_name(const std::string& name, std::int64_t seconds);

// `roster run`: starts the launcher's line, and looks after the launch until it has ended. The
// tasks do not repeat the `warnings`.
[[noreturn]] void run_launcher(const LaunchPlan& plan, const List& warnings);

// The same in a child, for a command that has more to do meanwhile. It ends with this process.
pid_t start_launch(const LaunchPlan& plan, const List& warnings, const ChildOptions& streams);

RunRequest request_for(const std::vector<ContextOptions>& programs);
void apply_variables(const std::function<roster_status(roster_variable_visitor, void*)>& visit);

// `roster task WORD...`: stays above one task's program.
[[noreturn]] void supervise_task(const List& words);

// `roster spawn`: the launchers `local` and `shell`. The latter runs the shell code `serve` on each
// node but `here`, and passes on all environment variables but those `kept_here`. The former
// starts only `ranks`, if there are any.
[[noreturn]] void spawn_here(std::int64_t size, List ranks, const List& words);
[[noreturn]] void spawn_on_nodes(std::int64_t here, const List& kept_here, const std::string& serve,
                                 const List& words);
[[noreturn]] void serve_node();

// The two ends of `roster shell`, where the scheduler's shell loses input, output or status.
[[noreturn]] void run_through_spool(const List& words);
[[noreturn]] void relay_spool(const std::string& directory);

}  // namespace roster::command
