// The programs that the command becomes or, on one host with no launcher, starts.
#pragma once

#include <cstdint>

#include "request.hpp"

namespace roster::command {

// Ends the command with this status, and no message.
struct Exit {
  int status;
};

// A null value unsets. False if memory ran out.
bool set_variable(const char* name, const char* value);

[[noreturn]] void become(const Words& words);

// Runs it as a child, whose status it takes; but 1 if the launcher ended it, so that the status of
// the task that failed first is the highest. With `abort_by_pmi`, it asks the launcher to end the
// others.
[[noreturn]] void watch(const Words& words, bool abort_by_pmi);

// Starts them with ROSTER_RANK and ROSTER_SIZE, and passes signals on. The first that fails ends
// the others, and gives the status.
[[noreturn]] void become_copies(const Words& words, std::int64_t copies);

}  // namespace roster::command
