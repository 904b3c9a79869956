// Starts one host's tasks: all of them for the launcher `local`, or a node's for `shell`.
#include <sys/wait.h>

#include <cerrno>
#include <set>

#include "channel.hpp"
#include "process.hpp"
#include "reports.hpp"

namespace roster::command {
namespace {

// Signals come behind the input on the channel, so this much of it is read ahead.
constexpr std::size_t most_waiting_input = std::size_t{64} << 20;

class Tasks {
 public:
  Tasks() { signals_.watch_parent(); }

  // `unused` is a descriptor that the task must not hold open.
  void start(const std::string& rank, const std::string& size, const List& words, int input,
             int unused) {
    const pid_t id = fork();
    if (id < 0) fail_with("cannot start a task", errno);
    if (id > 0) {
      running_.insert(id);
      return;
    }
    close(unused);
    if (input >= 0) dup2(input, STDIN_FILENO);
    set_variable("ROSTER_RANK", rank.c_str());
    set_variable("ROSTER_SIZE", size.c_str());
    run_own_step(words);
    fail<UsageError>("only `roster run` starts `roster spawn`");
  }

  void send(int signal) {
    is_ending_ |= asks_to_end(signal);
    for (const pid_t id : running_) kill(id, signal);
  }

  void add_to(Poll& poll) const { poll.add(signals_.descriptor()); }

  // Leaves once all have ended. If it leaves before that, each task's process kills its program.
  void take_events() {
    while (const int signal = signals_.take()) {
      if (is_passed_on(signal) || signal == release_signal) send(signal);
    }
    int end = 0;
    for (pid_t id = 0; (id = waitpid(-1, &end, WNOHANG)) > 0;) {
      if (running_.erase(id) == 0 || status_of(end) == 0 || status_ != 0) continue;
      status_ = status_of(end);
      if (!is_ending_) send(SIGTERM);
    }
    if (running_.empty()) throw Exit{status_};
    if (signals_.parent_is_gone()) throw Exit{bad_input};
  }

 private:
  Signals signals_;
  std::set<pid_t> running_;
  bool is_ending_ = false;
  int status_ = 0;
};

class Node {
 public:
  Node() { make_nonblocking(input_.write); }

  [[noreturn]] void serve() {
    for (;;) {
      Poll poll;
      tasks_.add_to(poll);
      const std::size_t channel =
          poll.add(waiting_.size() < most_waiting_input ? STDIN_FILENO : -1);
      poll.add(waiting_.empty() ? -1 : input_.write.get(), POLLOUT);
      poll.wait(std::nullopt);
      if (poll.is_ready(channel)) read_channel();
      if (!waiting_.empty() && !write_some(input_.write.get(), waiting_)) {
        waiting_.clear();
        input_has_ended_ = true;
      }
      if (input_has_ended_ && waiting_.empty()) input_.write = Descriptor();
      if (has_started_) tasks_.take_events();
    }
  }

 private:
  void read_channel() {
    // The launcher keeps the channel open for as long as it lives.
    if (!read_some(STDIN_FILENO, bytes_)) throw Exit{bad_input};
    std::string_view rest = bytes_;
    while (const auto message = Message::take(rest)) take(*message);
    bytes_.erase(0, bytes_.size() - rest.size());
  }

  void take(const Message& message) {
    const std::string& text = message.text;
    switch (message.kind) {
      case Message::Kind::variable:
        set_variable(text.substr(0, text.find('=')).c_str(), text.c_str() + text.find('=') + 1);
        break;
      case Message::Kind::word: words_.push_back(text); break;
      case Message::Kind::rank: ranks_.push_back(text); break;
      case Message::Kind::start:
        for (const std::string& rank : ranks_)
          tasks_.start(rank, text, words_, rank == "0" ? input_.read.get() : nothing_.get(),
                       input_.write.get());
        input_.read = Descriptor();
        has_started_ = true;
        break;
      case Message::Kind::input:
        if (!input_has_ended_) waiting_ += text;
        break;
      case Message::Kind::input_end: input_has_ended_ = true; break;
      case Message::Kind::signal: tasks_.send(std::stoi(text)); break;
    }
  }

  Tasks tasks_;
  std::string bytes_;
  List words_;
  List ranks_;
  Descriptor nothing_ = open_null();
  Pipe input_;
  std::string waiting_;
  bool input_has_ended_ = false;
  bool has_started_ = false;
};

}  // namespace

void spawn_here(std::int64_t size, List ranks, const List& words) {
  if (ranks.empty()) {
    for (std::int64_t rank = 0; rank < size; ++rank) ranks.push_back(std::to_string(rank));
  }
  Tasks all;
  for (const std::string& rank : ranks) all.start(rank, std::to_string(size), words, -1, -1);
  for (;;) {
    all.take_events();
    Poll poll;
    all.add_to(poll);
    poll.wait(std::nullopt);
  }
}

void serve_node() { Node().serve(); }

}  // namespace roster::command
