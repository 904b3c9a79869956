// The launcher `shell`: one `roster shell` for each node, which runs `roster spawn --serve` there.
#include "channel.hpp"
#include "commands/session.hpp"
#include "os/children.hpp"
#include "os/output_queue.hpp"
#include "os/pipes.hpp"
#include "os/signals.hpp"
#include "remote.hpp"
#include "supervise/event.hpp"

namespace roster::command {
namespace {

constexpr std::size_t most_waiting_errors = 1 << 20;

class Shells {
 public:
  Shells() {
    watchers_.on_signal([this](const Signal& signal) { send(signal.ssi_signo); });
    watchers_.on_exit([this](pid_t id, int end) { note_exit(shells_.at(id), status_of(end)); });
    watchers_.on_parent_exit([this] { is_abandoned_ = true; });
  }

  void start(const std::string& host, const List& words, const NodeOrder& order) {
    Pipe channel;
    Pipe errors;
    Shell& shell = shells_[start_child(words, {.input = channel.read.get(),
                                               .errors = errors.write.get(),
                                               .signal_if_orphaned = SIGHUP,
                                               .open_files = &open_files_,
                                               .is_shielded = true})];
    ++running_;
    shell.host = host;
    shell.channel.emplace(loop_, std::move(channel.write)).push(Message{order}.encoded());
    if (ending_signal_ != 0) shell.channel->push(Message{.signal = ending_signal_}.encoded());
    shell.errors.emplace(
        loop_, std::move(errors.read),
        [this, &shell](std::string_view piece) { pass_on(shell, piece); },
        [this] { return errors_.size() < most_waiting_errors ? SIZE_MAX : 0; });
    if (std::ranges::count(order.ranks, "0") > 0) {
      input_.emplace(
          loop_, Descriptor(STDIN_FILENO),
          [&shell](std::string_view piece) {
            shell.channel->push(Message{.input = std::string(piece)}.encoded());
          },
          [&shell] {
            return shell.channel->is_open() && shell.channel->size() == 0 ? SIZE_MAX : 0;
          });
    }
    // Starting a thousand shells takes seconds. The first nodes' tasks and output need not wait.
    if (!has_passed(next_look_)) return;
    loop_.run_for(0);
    next_look_ = after(0.1);
  }

  int wait() {
    loop_.run_until([this] { return is_abandoned_ || (running_ == 0 && errors_.size() == 0); });
    return running_ > 0 ? EXIT_FAILURE : status_;
  }

 private:
  struct Shell {
    std::string host;
    std::optional<PipeWriter> channel;
    std::optional<PipeReader> errors;
    std::string text;  // from its standard error
  };

  // A task's event must not be mixed with another node's text.
  void pass_on(Shell& shell, std::string_view piece) {
    std::string& text = shell.text += piece;
    const std::size_t unfinished =
        piece.empty() ? std::string::npos : text.find(event_mark, text.rfind('\n') + 1);
    errors_.push(STDERR_FILENO, std::string_view(text).substr(0, unfinished));
    text.erase(0, unfinished);
  }

  void send(int signal) {
    if (!is_passed_on(signal) && signal != release_signal) return;
    if (asks_to_end(signal)) ending_signal_ = signal;
    for (auto& [id, shell] : shells_) shell.channel->push(Message{.signal = signal}.encoded());
  }

  void note_exit(Shell& shell, int status) {
    --running_;
    shell.channel->close_when_written();
    shell.errors->finish();
    if (status == 0 || status_ != 0) return;
    status_ = status;
    if (ending_signal_ != 0) return;
    errors_.push(STDERR_FILENO,
                 message_line(cat("the shell on ", shell.host, " ended with status ", status)));
    send(SIGTERM);
  }

  const rlimit open_files_ = allow_more_descriptors();
  EventLoop loop_;
  OutputQueue errors_{loop_};
  std::map<pid_t, Shell> shells_;
  std::optional<PipeReader> input_;
  Time next_look_ = after(0.1);
  std::int64_t running_ = 0;
  int ending_signal_ = 0;
  bool is_abandoned_ = false;
  int status_ = 0;
  Watchers watchers_{loop_};
};

}  // namespace

int spawn_on_nodes(std::int64_t here, const List& kept_here, const std::string& serve,
                   const List& words) {
  const Request request;
  Session session(request);
  const auto& recorded = session.job()->job.inheritance().nodes;
  if (!recorded) fail<UsageError>("only `roster run` starts `roster spawn`");
  const Map& map = recorded->map;
  session.restore_environment();
  List environment = own_environment();
  std::erase_if(environment, [&](const std::string& entry) {
    return entry.find('=') == std::string::npos ||
           std::ranges::count(kept_here, cut(entry, '=').first) > 0;
  });
  const std::string self = path_of_self();

  Shells shells;
  for (std::int64_t node = 0; node < std::ssize(map.slots); ++node) {
    NodeOrder order{.words = words, .size = map.size()};
    map.for_each_rank_on(node, [&](const Rank& own) { order.ranks.push_back(cat(own.rank)); });
    if (order.ranks.empty()) continue;
    if (node != here) order.environment = environment;
    const std::string name = map.names->at(node);
    shells.start(name,
                 node == here ? List{self, "spawn", "--serve"} : List{self, "shell", name, serve},
                 order);
  }
  return shells.wait();
}

}  // namespace roster::command
