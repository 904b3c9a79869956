// One run of a plan: it starts the launcher, hears the tasks' events, and gets signals to them.
#pragma once

#include "launch/plan.hpp"
#include "observer.hpp"
#include "os/pipes.hpp"
#include "os/signals.hpp"
#include "shutdown.hpp"
#include "signal_route.hpp"

namespace roster::command {

struct TaskResult {
  std::string host;
  std::optional<TaskEnded> end;  // nothing if its supervisor was killed
  bool was_asked = false;        // to end
};

struct LaunchResult {
  int status = 0;
  std::map<std::int64_t, TaskResult> tasks;  // those that started, by rank
  // A signal that reached a task and that the launch did not send, such as the scheduler's. It is
  // SIGKILL if a task was killed outright, or lost some of its work as it ended.
  int outside_signal = 0;
  bool was_ended = false;  // by a request or a failure
};

class Launch {
 public:
  // The first observer hears of everything first.
  Launch(EventLoop& loop, LaunchPlan plan, std::vector<Observer*> observers, bool has_input);

  // Passes a signal on to the tasks. SIGKILL means that nobody waits for them any more.
  void request(int signal, bool is_from_scheduler = false);
  bool is_running() const { return !has_ended_; }
  const LaunchResult& result() const { return result_; }
  // The outside signal, for the line of `each` that the launch is in.
  int interruption() const;

 private:
  // It removes the file again.
  using File = std::unique_ptr<std::string, void (*)(std::string*)>;

  void write_files();
  void start_launcher(bool has_input);
  std::uint64_t backlog() const;
  void take_event(const Event& event);
  void note_signal(int signal);
  void take_end(std::int64_t rank, const TaskEnded& end);
  void take_errors(std::string_view text);
  void fail(int status, const std::string& message);
  void say(const std::string& message) const;

  int ending_signal() const { return plan_.launcher_is_shielded ? SIGHUP : SIGTERM; }
  void signal_launcher(int signal);
  bool run_signal_command(int signal);
  void note_command_end(int status);
  void report_unreached(int signal, const Ids& ranks, const std::string& cause);
  void abort_launcher();
  void note_lost_tasks();
  void finish(int launcher_status);
  int status_after(int launcher_status);

  EventLoop& loop_;
  const LaunchPlan plan_;
  std::vector<Observer*> observers_;
  std::vector<File> files_;
  EventDecoder decoder_;
  SignalRoute route_;
  Shutdown shutdown_;

  pid_t launcher_ = 0;
  std::optional<PipeReader> output_;
  std::optional<PipeReader> errors_;
  std::optional<PipeReader> input_;
  std::optional<PipeWriter> launcher_input_;
  std::uint64_t allowed_backlog_ = 4 << 20;
  Time next_step_;
  std::int64_t input_sent_ = 0;
  std::int64_t input_taken_ = 0;

  std::set<std::string> steps_;
  std::set<int> sent_signals_;
  std::set<pid_t> commands_;  // that send the latest carrier
  std::optional<PipeReader> command_errors_;
  std::string command_complaint_;
  bool has_command_failed_ = false;

  LaunchResult result_;
  std::int64_t ended_tasks_ = 0;
  bool has_waiting_tasks_ = false;
  std::optional<TaskEnded> first_asked_to_fail_;
  bool has_ended_ = false;
  Watchers watchers_;
};

}  // namespace roster::command
