// How a launch ends: the tasks are asked, then the launcher is told, and then it is killed. This
// makes no system call, and reads no clock.
#pragma once

#include <functional>

#include "os/clock.hpp"
#include "timeouts.hpp"

namespace roster::command {

class Shutdown {
 public:
  struct Actions {
    std::function<void(int signal)> signal_tasks;
    std::function<void()> abort_launcher;
    std::function<void()> kill_launcher;
  };

  Shutdown(Timeouts timeouts, Actions actions)
      : timeouts_(timeouts), actions_(std::move(actions)) {}

  // A signal for the launch. SIGKILL means that nobody waits for it any more.
  void request(int signal, Time now);
  // The scheduler has asked, so it alone decides how long the tasks have.
  void leave_to_scheduler();
  // A task failed, or the launch cannot go on.
  void fail(Time now);
  // For a task that has only just started.
  void repeat_request() const;
  // All tasks have ended, and some wait to hear that.
  void release();

  // The first signal that asked the launch to end, or 0.
  int requested_by() const { return requested_by_; }
  bool is_ending() const { return state_ != State::running; }

  // Call advance() at this time.
  Deadline next() const { return due_; }
  void advance(Time now);

 private:
  enum class State : std::uint8_t { running, asked, aborted, killed };

  void ask(int signal, Deadline abort_at);

  Timeouts timeouts_;
  Actions actions_;
  State state_ = State::running;
  Deadline due_;
  int requested_by_ = 0;
  int first_sent_ = 0;
  bool has_scheduler_asked_ = false;
  bool has_released_ = false;
};

}  // namespace roster::command
