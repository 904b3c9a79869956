// What the signals that a launch passes on mean.
#pragma once

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace roster {

inline bool asks_to_end(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}
inline bool is_passed_on(int signal) {
  return asks_to_end(signal) || signal == SIGUSR1 || signal == SIGUSR2;
}

// A scheduler's daemon is another user's, or outside the container. It ends the job in its own
// time.
inline bool is_from_scheduler(const signalfd_siginfo& signal) {
  return signal.ssi_signo == SIGTERM && signal.ssi_code == SI_USER &&
         (signal.ssi_uid != getuid() || signal.ssi_pid == 0);
}

// It lets a task's supervisor go once every task has ended, and harms no program. A task that
// has been asked to end and still runs learns from it that the scheduler sets the grace.
inline constexpr int release_signal = SIGCONT;

// With this, a launch tells the worker of its line which signal has interrupted it.
inline int interruption_signal() { return SIGRTMIN; }
// The kernel wakes a process with this for Watchers::on_parent_exit().
inline int parent_exit_signal() { return SIGRTMIN + 1; }

}  // namespace roster
