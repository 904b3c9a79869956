#include "world/client.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "world/fork_barrier.hpp"

namespace roster {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_reply_bytes = std::size_t{32} << 20;
constexpr std::size_t most_complaint_bytes = 4096;

struct Timeout : Error {
  using Error::Error;
};

[[noreturn]] void fail_to_start() {
  fail("could not be started: ", std::generic_category().message(errno));
}

// Above the standard three, which the host may have closed.
Descriptor lifted(int number) {
  const Descriptor first(number);
  Descriptor copy(first ? fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
  if (!copy) fail_to_start();
  return copy;
}

struct Stream {
  Stream() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
    Descriptor writing(ends[1]);
    ours = lifted(ends[0]);
    theirs = lifted(writing.release());
  }

  // Closes our end when the client has closed its own.
  void take_some() {
    std::array<char, 16384> piece{};
    const ssize_t got = read(ours.get(), piece.data(), piece.size());
    if (got > 0) text.append(piece.data(), got);
    if (got == 0 || (got < 0 && errno != EINTR)) ours = Descriptor();
  }

  Descriptor ours;
  Descriptor theirs;
  std::string text;
};

// A client in a process group of its own, which ends with this object or with this thread.
class Child {
 public:
  Child(const std::string& program, const List& arguments, const List& environment,
        std::array<int, 3> streams) {
    const auto argument_list = null_ended(arguments);
    const auto environment_list = null_ended(environment);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    id_ = start(program.c_str(), argument_list.data(), environment_list.data(), streams.data());
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (id_ < 0) fail_to_start();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // A process that hangs in the kernel cannot be ended, so even this wait has a limit.
  ~Child() {
    kill(-id_, SIGKILL);
    for (int tries = 1000; tries > 0 && waitpid(id_, nullptr, WNOHANG) == 0; --tries)
      poll(nullptr, 0, 1);
  }

  // It stays unreaped, so that its id is not used again. The host may have reaped it, and its
  // status is then lost.
  bool has_ended() {
    return waitid(P_PID, id_, &end_, WEXITED | WNOHANG | WNOWAIT) != 0 || end_.si_pid != 0;
  }

  Text failure() const {
    if (end_.si_pid == 0 || end_.si_status == 0) return std::nullopt;
    return cat(end_.si_code == CLD_EXITED ? "failed with status " : "was ended by signal ",
               end_.si_status);
  }

 private:
  // posix_spawn cannot tie the child's life to ours, and fork is slow and unsafe in a large host.
  [[gnu::noinline]] static pid_t start(const char* program, const char* const* arguments,
                                       const char* const* environment, const int* streams) {
    const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
    if (id != 0) return id;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
    // No handler of the host's may run on the memory that this child still shares with it.
    const struct sigaction standard{};
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &standard, nullptr);
    pthread_sigmask(SIG_SETMASK, &standard.sa_mask, nullptr);
    execve(program, const_cast<char* const*>(arguments), const_cast<char* const*>(environment));
    _exit(127);
  }

  pid_t id_;
  siginfo_t end_{};
};

// A helper that the client left may hold the streams open, so the client's own end counts.
void listen(Child& child, Stream& output, Stream& complaint, std::int64_t seconds) {
  const auto deadline = Clock::now() + std::chrono::seconds(seconds);
  for (bool ended = false, quiet = false; !(ended && quiet);) {
    if (Clock::now() > deadline)
      fail<Timeout>("gave no answer within ", seconds, " s (the parameter ask_timeout)");
    ended = child.has_ended();
    std::array<pollfd, 2> streams{
        {{output.ours.get(), POLLIN, 0}, {complaint.ours.get(), POLLIN, 0}}};
    {
      const AllowForks meanwhile;
      quiet = poll(streams.data(), streams.size(), ended ? 0 : (output.ours ? 20 : 1)) == 0;
    }
    if (streams[0].revents != 0) output.take_some();
    if (streams[1].revents != 0) complaint.take_some();
    complaint.text.resize(std::min(complaint.text.size(), most_complaint_bytes));
    if (output.text.size() > most_reply_bytes) fail("printed more than the limit of 32 MiB");
  }
}

std::string reply_of(const std::string& program, const List& arguments, const List& environment,
                     std::int64_t seconds) {
  const Descriptor nothing = lifted(open("/dev/null", O_RDONLY | O_CLOEXEC));
  Stream output;
  Stream complaint;
  Child child(program, arguments, environment,
              {nothing.get(), output.theirs.get(), complaint.theirs.get()});
  output.theirs = Descriptor();
  complaint.theirs = Descriptor();
  listen(child, output, complaint, seconds);
  if (const Text failure = child.failure()) {
    const std::string_view said = cut(trim(complaint.text), '\n').first;
    fail(*failure, said.empty() ? "" : ": ", printable(said, 120));
  }
  return std::move(output.text);
}

}  // namespace

Text find_program(const std::string& name, const std::vector<std::string_view>& environment) {
  const auto can_run = [](const std::string& program) {
    struct stat status{};
    return stat(program.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           access(program.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return can_run(name) ? Text(name) : std::nullopt;
  const auto path = std::find_if(environment.begin(), environment.end(),
                                 [](std::string_view entry) { return entry.starts_with("PATH="); });
  if (path == environment.end()) return std::nullopt;
  for (const std::string_view folder : split(cut(*path, '=').second, ":")) {
    if (std::string program = cat(folder, '/', name); can_run(program)) return program;
  }
  return std::nullopt;
}

std::optional<Reply> run_client(const Question& question,
                                const std::vector<std::string_view>& environment) {
  const auto name =
      std::find_if(question.words.begin(), question.words.end(),
                   [](const std::string& word) { return word.find('=') == std::string::npos; });
  if (name == question.words.end()) return std::nullopt;
  List variables(question.words.begin(), name);
  // Local times in the reply are then in the zone of the process that reads them.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): as libc does for local time
  if (const char* zone = std::getenv("TZ")) variables.push_back(cat("TZ=", zone));
  const std::size_t given = variables.size();
  for (const std::string_view entry : environment) {
    const auto replaces = [&](const std::string& own) {
      return cut(own, '=').first == cut(entry, '=').first;
    };
    const auto unsets = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), std::string(cut(entry, '=').first).c_str(), 0) == 0;
    };
    if (!entry.starts_with("TZ=") && std::ranges::none_of(question.unset, unsets) &&
        std::none_of(variables.begin(), variables.begin() + given, replaces))
      variables.emplace_back(entry);
  }
  const Text program = find_program(*name, {variables.begin(), variables.end()});
  if (!program) return std::nullopt;
  try {
    return Reply{reply_of(*program, {name, question.words.end()}, variables, question.seconds)};
  } catch (const Timeout& error) {
    return Reply{.failure = error.what(), .timed_out = true};
  } catch (const Error& error) {
    return Reply{.failure = error.what()};
  }
}

}  // namespace roster
