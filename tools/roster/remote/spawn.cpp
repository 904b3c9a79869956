// Starts one host's tasks: all of them for the launcher `local`, or a node's for `shell`.
#include <cerrno>
#include <set>

#include "channel.hpp"
#include "os/children.hpp"
#include "os/pipes.hpp"
#include "os/signals.hpp"
#include "remote.hpp"
#include "text/strings.hpp"

namespace roster::command {
namespace {

// Signals come behind the input, so this is more than `roster run` sends ahead.
constexpr std::size_t most_waiting_input = 1 << 20;

// If this process ends first, each task's supervisor kills its program.
class Tasks {
 public:
  Tasks(EventLoop& loop, TaskMain task_main) : loop_(loop), task_main_(task_main), watchers_(loop) {
    watchers_.on_signal([this](const Signal& signal) { send(signal.ssi_signo); });
    watchers_.on_exit([this](pid_t id, int end) {
      if (running_.erase(id) == 0 || status_of(end) == 0 || status_ != 0) return;
      status_ = status_of(end);
      if (!is_ending_) send(SIGTERM);
    });
    watchers_.on_parent_exit([this] { abandon(); });
  }

  // `prepare` runs in each new process, with its rank.
  void start(const NodeOrder& order, const std::function<void(const std::string&)>& prepare) {
    for (const std::string& rank : order.ranks) {
      const pid_t id = fork();
      if (id < 0) fail_with("cannot start a task", errno);
      if (id > 0) {
        running_.insert(id);
        continue;
      }
      prepare(rank);
      set_variable("ROSTER_RANK", rank);
      set_variable("ROSTER_SIZE", cat(order.size));
      _exit(task_main_(order.words));
    }
  }

  void send(int signal) {
    if (!is_passed_on(signal) && signal != release_signal) return;
    is_ending_ |= asks_to_end(signal);
    for (const pid_t id : running_) kill(id, signal);
  }

  void abandon() { is_abandoned_ = true; }

  int wait() {
    loop_.run_until([this] { return running_.empty() || is_abandoned_; });
    return running_.empty() ? status_ : EXIT_FAILURE;
  }

 private:
  EventLoop& loop_;
  TaskMain task_main_;
  std::set<pid_t> running_;
  bool is_ending_ = false;
  bool is_abandoned_ = false;
  int status_ = 0;
  Watchers watchers_;
};

}  // namespace

int spawn_here(std::int64_t size, List ranks, const List& words, TaskMain task_main) {
  if (ranks.empty()) {
    for (std::int64_t rank = 0; rank < size; ++rank) ranks.push_back(cat(rank));
  }
  EventLoop loop;
  Tasks tasks(loop, task_main);
  tasks.start({{}, words, ranks, size}, [](const std::string&) {});
  return tasks.wait();
}

int serve_node(TaskMain task_main) {
  EventLoop loop;
  Tasks tasks(loop, task_main);
  Pipe pipe;
  const int write_end = pipe.write.get();
  PipeWriter input(loop, std::move(pipe.write));
  const auto start = [&](const NodeOrder& order) {
    for (const std::string& entry : order.environment) {
      const auto [name, value] = cut(entry, '=');
      set_variable(std::string(name), std::string(value));
    }
    tasks.start(order, [&](const std::string& rank) {
      dup2(rank == "0" ? pipe.read.get() : open_null().get(), STDIN_FILENO);
      close(pipe.read.get());
      close(write_end);
    });
    pipe.read = Descriptor();
  };
  std::string bytes;
  const auto take = [&](std::string_view piece) {
    // The launcher keeps the channel open for as long as it lives.
    if (piece.empty()) tasks.abandon();
    std::string_view rest = bytes += piece;
    while (const auto message = Message::take(rest)) {
      if (message->order) start(*message->order);
      if (message->input)
        message->input->empty() ? input.close_when_written() : input.push(*message->input);
      tasks.send(message->signal);
    }
    bytes.erase(0, bytes.size() - rest.size());
  };
  const PipeReader channel(loop, Descriptor(STDIN_FILENO), take,
                           [&] { return input.size() < most_waiting_input ? SIZE_MAX : 0; });
  loop.run_until([&] { return !pipe.read || !channel.is_open(); });
  return pipe.read ? EXIT_FAILURE : tasks.wait();
}

}  // namespace roster::command
