#include "descendants.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace roster::command {
namespace {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  std::string name;
  std::uint64_t ignored = 0;
  std::uint64_t caught = 0;

  bool ignores(int signal) const { return (ignored >> (signal - 1) & 1U) != 0; }
  bool catches(int signal) const { return (caught >> (signal - 1) & 1U) != 0; }
  bool is_shell() const {
    constexpr std::array shells{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "busybox"};
    std::error_code unknown;
    const auto program =
        std::filesystem::read_symlink("/proc/" + std::to_string(id) + "/exe", unknown);
    return std::ranges::count(shells, unknown ? name : program.filename().string()) > 0;
  }
};

// Nothing if it has ended. proc(5) numbers the fields of "id (name) state parent ...".
std::optional<Process> read_process(pid_t id) {
  constexpr int ignored_field = 33;
  std::string text;
  std::getline(std::ifstream("/proc/" + std::to_string(id) + "/stat"), text, '\0');
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  Process process{.id = id, .name = text.substr(open + 1, close - open - 1)};
  std::istringstream fields(text.substr(close + 1));
  std::string field;
  fields >> field >> process.parent;
  if (field == "Z") return std::nullopt;
  for (int number = 5; number < ignored_field; ++number) fields >> field;
  fields >> process.ignored >> process.caught;
  return process;
}

class Tree {
 public:
  Tree() {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
      const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
      if (auto process = id > 0 ? read_process(id) : std::nullopt)
        children_.emplace(process->parent, std::move(*process));
    }
  }

  // Parents come first. The children of one for which `visit` returns false are left out.
  void walk(pid_t top, const auto& visit) const {
    for (std::vector<pid_t> parents{top}; !parents.empty();) {
      const auto [first, end] = children_.equal_range(parents.back());
      parents.pop_back();
      for (auto child = first; child != end; ++child) {
        if (visit(child->second)) parents.push_back(child->second.id);
      }
    }
  }

 private:
  std::multimap<pid_t, Process> children_;
};

// A program with a handler looks after its own children. A shell runs its trap only once the
// command that it waits for has ended, so that command gets the signal too.
std::vector<pid_t> ask_to_end(int signal) {
  std::vector<pid_t> handlers;
  std::vector<pid_t> targets;
  Tree().walk(getpid(), [&](const Process& process) {
    targets.push_back(process.id);
    if (process.catches(signal)) handlers.push_back(process.id);
    return !process.catches(signal) || process.is_shell();
  });
  for (const pid_t target : targets) kill(target, signal);
  return handlers;
}

std::vector<Process> holders_of_output() {
  const auto stream_of = [](const std::filesystem::path& descriptor) {
    std::error_code unknown;
    return std::filesystem::read_symlink(descriptor, unknown).string();
  };
  // Nothing waits for the end of a file or a terminal.
  List streams{stream_of("/proc/self/fd/1"), stream_of("/proc/self/fd/2")};
  std::erase_if(streams, [](const std::string& name) { return name.empty() || name[0] == '/'; });
  std::vector<Process> holders;
  Tree().walk(getpid(), [&](const Process& process) {
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry("/proc/" + std::to_string(process.id) + "/fd",
                                                   unreadable);
         entry != end(entry); entry.increment(unreadable)) {
      if (std::ranges::count(streams, stream_of(*entry)) == 0) continue;
      holders.push_back(process);
      break;
    }
    return true;
  });
  return holders;
}

}  // namespace

Text end_holders_of_output(double seconds) {
  constexpr int pause_ms = 50;
  Text ended;
  const Deadline ask_at = after(seconds);
  const Deadline kill_at = after(seconds + 1);
  while (has_descendants()) {
    const std::vector<Process> holders = holders_of_output();
    if (holders.empty()) break;
    const bool is_last = has_passed(kill_at);
    if (is_last || (has_passed(ask_at) && !ended)) {
      ended = holders.front().name;
      for (const Process& holder : holders) kill(holder.id, is_last ? SIGKILL : SIGTERM);
    }
    if (is_last) break;
    poll(nullptr, 0, pause_ms);
  }
  return ended;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool has_descendants() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return reaped == 0;
}

bool has_descendants_in_session() {
  bool is_found = false;
  Tree().walk(getpid(), [&](const Process& process) {
    is_found |= getsid(process.id) == getsid(0);
    return !is_found;
  });
  return is_found;
}

void signal_descendants(int signal) {
  Tree().walk(getpid(), [&](const Process& process) {
    kill(process.id, signal);
    return true;
  });
}

void suspend() {
  signal_descendants(SIGSTOP);
  std::ignore = raise(SIGSTOP);
  signal_descendants(SIGCONT);
}

void end_descendants(double seconds) {
  constexpr int pause_ms = 10;
  if (seconds > 0 && has_descendants()) signal_descendants(SIGTERM);
  for (const auto last = after(seconds); !has_passed(last) && has_descendants();)
    poll(nullptr, 0, pause_ms);
  // A process that hangs in the kernel cannot be ended, so even this has a limit.
  for (const auto last = after(5); !has_passed(last) && has_descendants();) {
    signal_descendants(SIGKILL);
    poll(nullptr, 0, pause_ms);
  }
}

std::vector<pid_t> signal_task(pid_t task, int signal) {
  const std::optional<Process> top = read_process(task);
  // A container may have no /proc.
  if (!top) {
    kill(asks_to_end(signal) ? -task : task, signal);
    return {};
  }
  if (asks_to_end(signal)) return ask_to_end(signal);
  // A wrapper such as torchrun would die of the signal that its workers are waiting for.
  std::vector<pid_t> handlers;
  if (!top->catches(signal)) {
    Tree().walk(task, [&](const Process& process) {
      if (process.catches(signal)) handlers.push_back(process.id);
      return !process.catches(signal);
    });
  }
  if (handlers.empty()) handlers.push_back(task);
  for (const pid_t handler : handlers) kill(handler, signal);
  return handlers;
}

void claim_ending_signals() {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) std::ignore = std::signal(signal, [](int) {});
}

bool is_running(pid_t id) { return read_process(id).has_value(); }

// Whichever end of the pipe the kernel closes first makes the other send its signal.
KillSwitch::KillSwitch(pid_t group) {
  for (const int end : {pipe_.read.get(), pipe_.write.get()}) {
    fcntl(end, F_SETOWN, -group);
    fcntl(end, F_SETSIG, SIGKILL);
    fcntl(end, F_SETFL, O_ASYNC);
  }
}

KillSwitch::~KillSwitch() {
  for (const int end : {pipe_.read.get(), pipe_.write.get()}) fcntl(end, F_SETFL, 0);
}

}  // namespace roster::command
