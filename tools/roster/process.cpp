#include "process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <system_error>

#include "session.hpp"

namespace roster::command {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;
constexpr int by_signal = 128;
constexpr unsigned seconds_to_end = 5;

[[noreturn]] void fail(int status, const std::string& what, int error) {
  throw Failure(status, what + ": " + std::generic_category().message(error));
}

int status_of(int end) { return WIFEXITED(end) ? WEXITSTATUS(end) : by_signal + WTERMSIG(end); }

void set_rank(std::int64_t rank, std::int64_t size) {
  if (!set_variable("ROSTER_RANK", std::to_string(rank).c_str()) ||
      !set_variable("ROSTER_SIZE", std::to_string(size).c_str()))
    throw std::bad_alloc();
}

class Tasks {
 public:
  Tasks() {
    sigemptyset(&awaited_);
    for (const int signal : {SIGCHLD, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
      sigaddset(&awaited_, signal);
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &awaited_, &before_);
  }

  // Returns true in the task. Only the first has the input, and stays with the terminal to read it;
  // the others lead groups, so that a signal also reaches what they started.
  bool start(bool is_first) {
    const bool leads = !is_first || isatty(STDIN_FILENO) == 0;
    const pid_t id = fork();
    if (id < 0) fail(bad_input, "cannot start a task", errno);
    if (leads) setpgid(id, id);
    if (id > 0) {
      targets_.insert(leads ? -id : id);
      ++running_;
      return false;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    if (!is_first) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    return true;
  }

  int wait() {
    while (running_ > 0) {
      siginfo_t event{};
      const int signal = sigwaitinfo(&awaited_, &event);
      if (signal == SIGCHLD) {
        reap();
      } else if (signal > 0) {
        send(signal == SIGALRM ? SIGKILL : signal, event.si_code == SI_KERNEL && signal != SIGALRM);
      }
    }
    return status_;
  }

 private:
  void send(int signal, bool from_terminal = false) const {
    for (const pid_t target : targets_) {
      if (target < 0 || !from_terminal) kill(target, signal);
    }
  }

  void reap() {
    int end = 0;
    for (pid_t id = 0; (id = waitpid(-1, &end, WNOHANG)) > 0;) {
      if (!targets_.contains(id) && !targets_.contains(-id)) continue;
      --running_;
      targets_.erase(id);
      const int status = status_of(end);
      if (status != 0 && status_ == 0) {
        status_ = status;
        send(SIGTERM);
        alarm(seconds_to_end);
      }
      targets_.erase(-id);
    }
  }

  sigset_t awaited_{};
  sigset_t before_{};
  std::set<pid_t> targets_;  // as kill() takes them
  std::int64_t running_ = 0;
  int status_ = 0;
};

}  // namespace

// The job has its own copy of the environment, so this one may change meanwhile.
bool set_variable(const char* name, const char* value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
  return (value != nullptr ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

void become(const Words& words) {
  const auto arguments = null_ended(words);
  execvp(arguments[0], const_cast<char* const*>(arguments.data()));
  const int error = errno;
  fail(error == ENOENT ? not_found : cannot_run, "cannot run '" + words[0] + "'", error);
}

void watch(const Words& words, bool abort_by_pmi) {
  // The launcher signals the child itself.
  sigset_t signals{};
  sigset_t before{};
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) fail(bad_input, "cannot start the task", errno);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    become(words);
  }
  int end = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &end, 0));
  const int status = status_of(end);
  sigpending(&signals);
  if (status != 0 && sigismember(&signals, SIGTERM) == 1) throw Exit{1};
  if (WIFSIGNALED(end))
    say("'" + words[0] + "' was ended by signal " + std::to_string(WTERMSIG(end)));
  const char* channel = std::getenv("PMI_FD");  // NOLINT(concurrency-mt-unsafe)
  if (status != 0 && abort_by_pmi && channel != nullptr)
    dprintf(static_cast<int>(std::strtol(channel, nullptr, 10)), "cmd=abort exitcode=%d\n", status);
  throw Exit{status};
}

void become_copies(const Words& words, std::int64_t copies) {
  if (copies == 1) {
    set_rank(0, 1);
    become(words);
  }
  Tasks tasks;
  for (std::int64_t rank = 0; rank < copies; ++rank) {
    set_rank(rank, copies);
    if (tasks.start(rank == 0)) become(words);
  }
  throw Exit{tasks.wait()};
}

}  // namespace roster::command
