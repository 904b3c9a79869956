// What the signals that a launch passes on mean.
#pragma once

#include <csignal>

namespace roster {

inline bool asks_to_end(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}
inline bool is_passed_on(int signal) {
  return asks_to_end(signal) || signal == SIGUSR1 || signal == SIGUSR2;
}

// It lets a task's supervisor go once every task has ended, and harms no program.
inline constexpr int release_signal = SIGCONT;

// With this, a launch tells the worker of its line which signal has interrupted it.
inline int interruption_signal() { return SIGRTMIN; }
// The kernel wakes a process with this for Watchers::on_parent_exit().
inline int parent_exit_signal() { return SIGRTMIN + 1; }

}  // namespace roster
