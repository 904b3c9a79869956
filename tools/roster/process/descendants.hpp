// The processes below this one: which of them a signal is for, and how to end them all.
#pragma once

#include "system.hpp"

namespace roster::command {

// From now on, a descendant whose parent ends becomes this process's child, and so stays in sight.
void adopt_orphans();

// Whether any is left, once those that have ended are reaped.
bool has_descendants();

// Whether any is left that has not made itself a daemon, by starting a session of its own.
bool has_descendants_in_session();

void signal_descendants(int signal);

// Ctrl-Z stops all that runs on this host, since the launcher would go on reading the terminal.
void suspend();

// Sends SIGTERM, and after so many seconds SIGKILL. It returns when none is left.
void end_descendants(double seconds);

// Waits so many seconds for the descendants that hold this process's standard output or error, and
// then ends them. Returns the name of one that it had to end.
Text end_holders_of_output(double seconds);

// Sends the signal to the processes of a task that can act on it; docs/run.md has the rule.
// Returns those that have a handler for it.
std::vector<pid_t> signal_task(pid_t task, int signal);

// Has signal_task() leave this process's descendants to it, as it does for any that has handlers.
// The signals must be blocked, and taken through Signals.
void claim_ending_signals();

bool is_running(pid_t id);

// Has the kernel kill a process group if this process is killed before it can do so itself.
class KillSwitch {
 public:
  explicit KillSwitch(pid_t group);
  KillSwitch(const KillSwitch&) = delete;
  KillSwitch& operator=(const KillSwitch&) = delete;
  ~KillSwitch();

 private:
  Pipe pipe_;
};

}  // namespace roster::command
