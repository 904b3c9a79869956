// The launcher `shell`: one `roster shell` for each node, which runs `roster spawn --serve` there.
#include <sys/wait.h>

#include <algorithm>
#include <map>

#include "channel.hpp"
#include "process.hpp"
#include "reports.hpp"

namespace roster::command {
namespace {

using Map = Owned<roster_map, roster_map_destroy>;
using Kind = Message::Kind;

constexpr double seconds_between_looks = 0.5;

struct Shell {
  std::string host;
  Descriptor channel;
  std::string unsent;
  Descriptor errors;
  std::string text;  // from its standard error
  bool has_ended = false;
};

std::string encoded_environment(const List& left_out) {
  std::string bytes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos &&
        std::ranges::count(left_out, text.substr(0, equals)) == 0)
      bytes += Message{Kind::variable, *entry}.encoded();
  }
  return bytes;
}

std::vector<roster_rank> ranks_on(const Map& map, std::int64_t node) {
  std::int64_t count = 0;
  check(roster_map_ranks_on(map.get(), node, nullptr, 0, &count));
  std::vector<roster_rank> ranks(count);
  check(roster_map_ranks_on(map.get(), node, ranks.data(), count, &count));
  return ranks;
}

class Shells {
 public:
  Shells() { signals_.watch_parent(); }

  void start(const std::string& host, const List& words, std::string messages, bool has_rank_zero) {
    Pipe channel;
    Pipe errors;
    const pid_t id = start_child(
        words,
        {.input = channel.read.get(), .errors = errors.write.get(), .signal_if_orphaned = SIGTERM});
    Shell& shell =
        shells_[id] = {host, std::move(channel.write), std::move(messages), std::move(errors.read)};
    make_nonblocking(shell.channel);
    make_nonblocking(shell.errors);
    if (has_rank_zero) reader_ = &shell;
    ++running_;
    // Starting a thousand shells takes seconds. The first nodes' tasks and output need not wait.
    if (!write_some(shell.channel.get(), shell.unsent)) shell.channel = Descriptor();
    if (!has_passed(next_look_)) return;
    for (auto& [other_id, other] : shells_) {
      if (other.errors) pass_on_errors(other);
    }
    next_look_ = after(seconds_between_looks);
  }

  int wait() {
    while (running_ > 0 && !signals_.parent_is_gone()) {
      Poll poll;
      const bool wants_input = reader_ != nullptr && reader_->channel && reader_->unsent.empty();
      const std::size_t input = poll.add(wants_input ? STDIN_FILENO : -1);
      std::size_t index = poll.add(signals_.descriptor());
      for (const auto& [id, shell] : shells_) {
        poll.add(shell.errors.get());
        poll.add(shell.unsent.empty() ? -1 : shell.channel.get(), POLLOUT);
      }
      poll.wait(std::nullopt);
      for (auto& [id, shell] : shells_) {
        if (poll.is_ready(++index)) pass_on_errors(shell);
        if (poll.is_ready(++index) && !write_some(shell.channel.get(), shell.unsent))
          shell.channel = Descriptor();
      }
      if (poll.is_ready(input)) read_input();
      while (const int signal = signals_.take()) {
        if (is_passed_on(signal) || signal == release_signal) send(signal);
      }
      reap();
    }
    return running_ > 0 ? bad_input : status_;
  }

 private:
  // A task's report must not be mixed with another node's text.
  static bool pass_on_errors(Shell& shell) {
    const std::size_t before = shell.text.size();
    if (!read_some(shell.errors.get(), shell.text)) shell.errors = Descriptor();
    const bool got_some = shell.text.size() > before;
    const std::size_t unfinished = shell.text.find(report_mark, shell.text.rfind('\n') + 1);
    const std::size_t end = shell.errors ? unfinished : std::string::npos;
    write_all(STDERR_FILENO, std::string_view(shell.text).substr(0, end));
    shell.text.erase(0, end);
    return got_some;
  }

  void read_input() {
    Message message{Kind::input};
    if (read_some(STDIN_FILENO, message.text)) {
      reader_->unsent += message.encoded();
    } else {
      std::exchange(reader_, nullptr)->unsent += Message{Kind::input_end}.encoded();
    }
  }

  void send(int signal) {
    is_ending_ |= asks_to_end(signal);
    for (auto& [id, shell] : shells_) {
      if (shell.channel) shell.unsent += Message{Kind::signal, std::to_string(signal)}.encoded();
    }
  }

  void reap() {
    int end = 0;
    for (pid_t id = 0; (id = waitpid(-1, &end, WNOHANG)) > 0;) {
      Shell& shell = shells_.at(id);
      --running_;
      shell.channel = Descriptor();
      while (shell.errors && pass_on_errors(shell)) {
      }
      if (status_of(end) == 0 || status_ != 0) continue;
      status_ = status_of(end);
      if (is_ending_) continue;
      say("the shell on " + shell.host + " ended with status " + std::to_string(status_));
      send(SIGTERM);
    }
  }

  Signals signals_;
  std::map<pid_t, Shell> shells_;
  Shell* reader_ = nullptr;  // of the input
  Clock::time_point next_look_ = after(seconds_between_looks);
  std::int64_t running_ = 0;
  bool is_ending_ = false;
  int status_ = 0;
};

}  // namespace

void spawn_on_nodes(std::int64_t here, const List& kept_here, const std::string& serve,
                    const List& words) {
  const Request request;
  Session session(request);
  const auto map = make<Map>(roster_job_launch_map, session.job());
  session.restore_environment();
  std::string command;
  for (const std::string& word : words) command += Message{Kind::word, word}.encoded();
  command += Message{Kind::start, std::to_string(roster_map_number(map.get(), ROSTER_MAP_RANKS))}
                 .encoded();
  const std::string environment = encoded_environment(kept_here);
  const std::string self = path_of_self();

  allow_more_descriptors();
  Shells shells;
  for (std::int64_t node = 0; node < roster_map_number(map.get(), ROSTER_MAP_NODES); ++node) {
    const std::vector<roster_rank> ranks = ranks_on(map, node);
    if (ranks.empty()) continue;
    const char* name = nullptr;
    check(roster_map_node_text(map.get(), node, "name", &name));
    std::string messages = node == here ? "" : environment;
    for (const roster_rank& rank : ranks)
      messages += Message{Kind::rank, std::to_string(rank.rank)}.encoded();
    shells.start(name,
                 node == here ? List{self, "spawn", "--serve"} : List{self, "shell", name, serve},
                 messages + command, ranks.front().rank == 0);
  }
  throw Exit{shells.wait()};
}

}  // namespace roster::command
