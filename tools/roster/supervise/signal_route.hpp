// Gets signals to the tasks, one carrier at a time, each of which they confirm. It makes no system
// call, and reads no clock.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "event.hpp"
#include "signal_code.hpp"

namespace roster::command {

class SignalRoute {
 public:
  struct Actions {
    // False if the plugin's command cannot be used. Otherwise note_command_end() is to follow.
    std::function<bool(int carrier)> run_command;
    std::function<void(int carrier)> signal_launcher;
    // Gets those that did not confirm it, and why the command failed if it did.
    std::function<void(int signal, const Ids& ranks, const std::string& cause)> report;
  };

  SignalRoute(const TaskOptions& options, Actions actions);

  void add(int signal, Time now);
  // A scheduler that is signalling every process gets there first, so no task has it twice.
  void hold_until(Time time) { held_until_ = time; }
  void clear() { queue_.clear(); }
  bool is_busy() const { return !queue_.empty(); }

  void note_start(std::int64_t rank);
  void note_end(std::int64_t rank, bool awaits_release);
  void note_receipt(std::int64_t rank, SignalReceipt receipt, Time now);
  void note_command_end(const Text& failure, Time now);

  // Call advance() at this time.
  Deadline next() const;
  void advance(Time now);

 private:
  struct Task {
    bool is_running = true;
    std::set<int> endings;  // a task acts on each of these signals only once
  };
  struct Message {
    int signal = 0;
    Time due;
    std::vector<int> carriers;  // empty until it is begun
    std::size_t sent = 0;
    bool is_by_command = false;
    Text failure;  // of the command's latest run
    int tries = 0;
    Deadline give_up_at;
    std::set<std::int64_t> unreached;
    std::set<std::int64_t> silent;  // about the latest carrier
  };

  void begin(Message& message, bool by_command, Time now);
  void send_next(Message& message, Time now);
  void send(Message& message, Time now);
  // False if the message is over.
  bool follow_up(Message& message, Time now);
  void report(const Message& message, const std::string& cause) const;

  std::int64_t unstarted_;  // of the tasks that will send events
  SignalRoutes routes_;
  bool has_command_;
  Actions actions_;
  std::map<std::int64_t, Task> tasks_;  // whose supervisors listen
  Time held_until_;
  bool has_any_started_ = false;
  std::deque<Message> queue_;
};

}  // namespace roster::command
