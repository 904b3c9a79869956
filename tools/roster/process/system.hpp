// Descriptors, signals and child processes, as the other files of this directory need them.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <utility>

#include "../api.hpp"
#include "inherit/environment.hpp"
#include "text/descriptor.hpp"

namespace roster::command {

inline constexpr int cannot_run = 126;
inline constexpr int not_found = 127;
inline constexpr int by_signal = 128;

// Ends the command with this status, after the message.
class StatusError : public Error {
 public:
  StatusError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

[[noreturn]] void fail_with(const std::string& what, int error);

struct Pipe {
  Pipe();
  Descriptor read;
  Descriptor write;
};

Descriptor open_null();
// For a process that holds some for each node.
void allow_more_descriptors();
void make_nonblocking(const Descriptor& descriptor);
// Puts /dev/null in the place of a standard stream that is closed, so that no pipe gets its number.
void open_standard_streams();
// Closes all sockets and write ends of pipes, except the standard streams and `kept`.
void close_leaked_channels(int kept);
// Appends what one read gives. False at the end, or on an error.
bool read_some(int descriptor, std::string& text, std::size_t most = 1 << 16);
// Takes what a non-blocking descriptor accepts off the front of `text`. False if no one reads it.
bool write_some(int descriptor, std::string& text);

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;
inline Clock::time_point after(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}
inline bool has_passed(const Deadline& deadline) { return deadline && Clock::now() >= *deadline; }
inline Deadline earlier(const Deadline& a, const Deadline& b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

// One call of poll(). A negative descriptor is left out.
class Poll {
 public:
  std::size_t add(int descriptor, short events = POLLIN);
  void wait(const Deadline& deadline);
  bool is_ready(std::size_t index) const { return entries_[index].revents != 0; }

 private:
  std::vector<pollfd> entries_;
};

inline bool asks_to_end(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}
inline bool is_passed_on(int signal) {
  return asks_to_end(signal) || signal == SIGUSR1 || signal == SIGUSR2;
}

// Schedulers warn of a limit with SIGXCPU, and then end the job.
inline int meaning_of(int signal) {
  return signal == SIGQUIT || signal == SIGXCPU || signal == SIGALRM ? SIGTERM : signal;
}
bool is_ignored(int signal);

// Blocks every signal, so that each arrives through a descriptor.
class Signals {
 public:
  Signals();
  int descriptor() const { return descriptor_.get(); }
  // 0 if none is waiting. `is_typed` tells whether the terminal sent it.
  int take(bool* is_typed = nullptr) const;

  // Has the kernel wake this process when its parent ends.
  void watch_parent();
  bool parent_is_gone() const { return getppid() != parent_; }

 private:
  Descriptor descriptor_;
  pid_t parent_ = getppid();
};

struct ChildOptions {
  // A negative one is inherited.
  int input = -1;
  int output = -1;
  int errors = -1;
  bool leads_group = false;
  int signal_if_orphaned = 0;
};

// In a new child: its process group and its standard streams.
void take_streams(const ChildOptions& options);
// The child starts with no signal blocked or ignored. An Error if it cannot be run.
pid_t start_child(const List& words, const ChildOptions& options);
// As a shell gives it.
int status_of(int wait_status);

std::string host_name();
std::string path_of_self();
// A null value unsets.
void set_variable(const char* name, const char* value);
void set_variables(const std::vector<Variable>& variables);

}  // namespace roster::command
