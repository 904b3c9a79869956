// Gets signals from `roster run` to the tasks, by the way that their launcher has.
#pragma once

#include <deque>
#include <set>

#include "launch/plan.hpp"
#include "reports.hpp"

namespace roster::command {

class SignalSender {
 public:
  SignalSender(const LaunchPlan& plan, pid_t launcher);

  void note_start(std::string_view step);
  bool has_started() const { return started_ > 0; }

  // It waits a while for tasks that are still starting, which could not yet take the signal.
  void add(int signal);
  // Sends what is due, and returns when to call it again.
  Deadline send();
  // The launcher's standard error, without what it says about the signals that it passes on.
  std::string without_notices(std::string_view errors) const;
  void note_exit(pid_t id) { commands_.erase(id); }

  // Has the launcher end the tasks in its own way.
  void abort();

 private:
  void run_command(int signal);

  pid_t launcher_;
  std::int64_t size_;  // of the tasks that will report their start
  Routes routes_;
  Text command_;
  List notices_;
  std::int64_t started_ = 0;
  std::set<std::string> steps_;
  std::deque<std::pair<int, Clock::time_point>> queue_;  // each with the end of its wait
  std::deque<int> carriers_;
  std::set<pid_t> commands_;
  Deadline next_;
};

}  // namespace roster::command
