// The processes that a launcher starts.
#pragma once

#include "commands/session.hpp"
#include "supervisor.hpp"

namespace roster::command {

// `roster task WORD...`: takes this rank's row of the map, and runs its program.
int run_task(const List& words);

// These two are for any such process, whose session has opened a new task.
TaskIdentity take_identity(Job& job);
// Gives this process its rank's CPUs, environment variables and directory. Returns its program.
List enter_task(Session& session, Supervisor& supervisor, const List& words);

// "exited with status 3" or "was killed by SIGSEGV".
std::string describe_end(int wait_status);

}  // namespace roster::command
