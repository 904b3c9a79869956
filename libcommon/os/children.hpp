// Starting programs, and what this process passes on to them.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "text/error.hpp"
#include "text/values.hpp"

namespace roster {

// A shell's status for a program that a signal killed is this plus the signal's number.
inline constexpr int by_signal = 128;
int status_of(int wait_status);

// A failure that has an exit status of its own.
class StatusError : public Error {
 public:
  StatusError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

struct ChildOptions {
  // A negative one is inherited.
  int input = -1;
  int output = -1;
  int errors = -1;
  bool leads_group = false;
  int signal_if_orphaned = 0;
  const List* environment = nullptr;  // instead of this process's
  const rlimit* open_files = nullptr;
  bool is_shielded = false;  // as by raise_shield()
};

// A scheduler may end a job by signalling all of its processes, but a launcher and its remote
// shells must outlive the tasks. This blocks SIGTERM and SIGINT, also for what this process
// becomes.
void raise_shield();
bool is_shielded();

// The child starts with no other signal blocked or ignored. Both give a StatusError as a shell
// would.
pid_t start_child(const List& words, const ChildOptions& options);
[[noreturn]] void become(const List& words);

// For a process that holds some for each node. Returns the limit that its children are to keep.
rlimit allow_more_descriptors();

std::string host_name();
std::string path_of_self();
// As NAME=value.
List own_environment();
// Nothing unsets it.
void set_variable(const std::string& name, const Text& value);

}  // namespace roster
