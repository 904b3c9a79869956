// The process that a launcher starts for each rank. It stays above the programs that it runs, and
// makes signals, failures and the end look the same under every launcher.
#pragma once

#include "abort_relay.hpp"
#include "event_sender.hpp"
#include "launch/task.hpp"
#include "signal_code.hpp"
#include "task_output.hpp"
#include "task_runner.hpp"
#include "topology/cgroup.hpp"

namespace roster::command {

class Supervisor {
 public:
  // A worker runs many programs, and spares those that would die of SIGUSR1 and the like.
  enum class Role : std::uint8_t { task, worker };

  Supervisor(const TaskOptions& options, TaskIdentity self, Role role);

  // Runs `work`, reports how that ended, and returns the status to exit with. `work` returns the
  // status and what happened, such as "exited with status 3".
  int run(const std::function<TaskEnded()>& work);

  // With `has_input`, rank 0's program gets the launch's standard input.
  void start(const List& words, const OutputOptions& options, bool has_input);
  // As the runner's, but it also learns whether a signal has ended the program.
  void wait();

  void send(Event::Kind kind, std::string_view data);
  // The first signal that asked the task to end, or 0.
  int asked_by() const { return asked_by_; }
  // Whether a signal has reached the programs that ran between these times, or may have. That is
  // certain only Timeouts::sweep after the end.
  bool was_signalled(Time start, Time end) const;

  EventLoop loop;
  TaskRunner runner;
  std::optional<EventSender> events;
  TaskOutput output;
  bool has_lost_tasks = false;  // of a launch inside the program, which were killed outright

 private:
  void receive(int carrier);
  void pass_on(int signal);
  void note_signal(int signal);
  Descriptor open_input();
  void flush_events();
  std::optional<TaskEnded> clean_up();
  int report(TaskEnded end);
  void complete(TaskEnded& end) const;
  void await_release_or_request();

  const TaskOptions options_;
  TaskIdentity self_;
  const Timeouts timeouts_;
  const bool is_worker_;
  const Count oom_kills_ = options_.fails_after_oom ? out_of_memory_kills() : Count();
  std::optional<MemoryKills> memory_kills_;
  SignalDecoder decoder_;
  std::deque<std::pair<Time, int>> unjudged_;  // signals that wait for the witness
  std::set<int> signals_;                      // that reached a program
  std::set<int> endings_;                      // of those, the ones that this process has acted on
  std::vector<Time> deliveries_;
  Deadline last_doubt_;
  Deadline warn_at_;
  int asked_by_ = 0;
  bool was_warned_ = false;
  bool has_heard_ = false;  // any signal since the end was reported
  bool is_released_ = false;
  bool is_orphaned_ = false;
  std::optional<AbortRelay> abort_relay_;
  std::optional<PipeReader> input_;
  std::optional<PipeWriter> program_input_;
  std::int64_t input_taken_ = 0;
  Watchers watchers_{loop};
};

}  // namespace roster::command
