// Starts a program, signals it, and ends what it leaves behind: for a task, or a line of `each`.
#pragma once

#include <set>

#include "os/children.hpp"
#include "os/descriptors.hpp"
#include "os/processes.hpp"
#include "timeouts.hpp"
#include "witness.hpp"

namespace roster::command {

// What had to be ended after the program, each by the name of one process.
struct Leftovers {
  Text background;
  Text daemon;  // with a session of its own
  Text filter;  // which was still reading what the program had written into a pipe
};

class TaskRunner {
 public:
  TaskRunner(EventLoop& loop, Timeouts timeouts, Deadline witness_from);
  ~TaskRunner();

  void start(const List& words, ChildOptions options);
  // A wrapper may die of a signal while the program below it is still saving its work, so this
  // waits for that too.
  void wait();
  // As waitpid() gave it.
  int end() const { return *end_; }

  // docs/run.md says which processes get it. With `needs_handler`, a program that would die of it
  // is spared. Returns whether any process got it.
  bool signal(int number, bool needs_handler = false);
  // SIGKILL follows after so many seconds. With `has_it`, the processes have the signal already.
  void ask_to_end(int number, double seconds, bool has_it = false);
  // The program then has as long as the scheduler gives it.
  void leave_to_scheduler();
  // Nobody waits for the program any more.
  void abandon();
  bool has_succeeded() const { return end_ == 0 && !kill_at_; }

  bool has_leftovers() const { return has_children(witness_.id()); }
  // With `keeps_daemons`, a successful program's leftovers stay unless they hold its output open.
  Leftovers end_leftovers(bool keeps_daemons);

  const Witness& witness() const { return witness_; }
  Time started_at() const { return started_at_; }

 private:
  struct Sorted {
    std::vector<Process> filters;
    std::vector<Process> others;
  };

  void walk(const std::function<bool(const Process&)>& visit) const;
  Sorted sort_leftovers(bool only_in_the_way) const;
  void set_kill_switch(pid_t group) const;

  EventLoop& loop_;
  Timeouts timeouts_;
  Witness witness_;
  Pipe kill_switch_;
  List streams_ = List(3);  // the program's
  pid_t child_ = 0;
  Time started_at_;
  std::optional<int> end_;
  Deadline kill_at_;
  Time no_kill_before_;
  std::vector<pid_t> handlers_;  // of the signal that asked it to end
  Watchers watchers_;
};

}  // namespace roster::command
