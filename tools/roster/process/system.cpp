#include "system.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "process.hpp"

namespace roster::command {
namespace {

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  if (error == ENOENT && program.find('/') != std::string::npos &&
      access(program.c_str(), F_OK) == 0)
    throw StatusError(not_found,
                      "cannot run '" + program +
                          "': its interpreter is missing, or its #! line has a Windows line end");
  if (error == ENOENT && access(program.c_str(), X_OK) == 0)
    throw StatusError(not_found,
                      "cannot run '" + program + "': it is not on PATH; try ./" + program);
  throw StatusError(error == ENOENT ? not_found : cannot_run,
                    "cannot run '" + program + "': " + std::generic_category().message(error));
}

// posix_spawn can neither tie the child's life to ours nor run a script that has no #! line.
[[gnu::noinline]] pid_t start(char* const* arguments, const ChildOptions& options,
                              volatile int& error) {
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (id != 0) return id;
  prctl(PR_SET_PDEATHSIG, options.signal_if_orphaned);
  take_streams(options);
  const struct sigaction standard{};
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaction(signal, &standard, nullptr);
  pthread_sigmask(SIG_SETMASK, &standard.sa_mask, nullptr);
  execvp(arguments[0], arguments);
  error = errno;
  _exit(not_found);
}

}  // namespace

void fail_with(const std::string& what, int error) {
  fail(what + ": " + std::generic_category().message(error));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with("cannot make a pipe", errno);
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
}

Descriptor open_null() { return Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)); }

void allow_more_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void make_nonblocking(const Descriptor& descriptor) {
  fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
}

void open_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void close_leaked_channels(int kept) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    struct stat status{};
    if (descriptor <= STDERR_FILENO || descriptor == kept || fstat(descriptor, &status) != 0)
      continue;
    const bool writes = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    if (S_ISSOCK(status.st_mode) || (S_ISFIFO(status.st_mode) && writes)) close(descriptor);
  }
}

bool read_some(int descriptor, std::string& text, std::size_t most) {
  const std::size_t before = text.size();
  text.resize(before + most);
  const ssize_t got = read(descriptor, text.data() + before, most);
  text.resize(before + std::max<ssize_t>(got, 0));
  return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

bool write_some(int descriptor, std::string& text) {
  const ssize_t written = write(descriptor, text.data(), text.size());
  if (written > 0) text.erase(0, written);
  return written >= 0 || errno == EINTR || errno == EAGAIN;
}

std::size_t Poll::add(int descriptor, short events) {
  entries_.push_back({descriptor, events, 0});
  return entries_.size() - 1;
}

void Poll::wait(const Deadline& deadline) {
  constexpr std::int64_t a_minute = 60000;
  const std::int64_t left =
      deadline ? std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count() : 0;
  poll(entries_.data(), entries_.size(),
       deadline ? static_cast<int>(std::clamp<std::int64_t>(left, 0, a_minute)) : -1);
}

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

Signals::Signals() {
  sigset_t all;
  sigfillset(&all);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  descriptor_ = Descriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) fail_with("cannot wait for signals", errno);
}

int Signals::take(bool* is_typed) const {
  signalfd_siginfo event{};
  if (read(descriptor(), &event, sizeof event) <= 0) return 0;
  if (is_typed != nullptr) *is_typed = event.ssi_code == SI_KERNEL;
  return static_cast<int>(event.ssi_signo);
}

// The signal also comes when only the thread that forked has ended, so it is just a wake-up.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it needs the signals blocked
void Signals::watch_parent() { prctl(PR_SET_PDEATHSIG, SIGCHLD); }

void take_streams(const ChildOptions& options) {
  if (options.leads_group) setpgid(0, 0);
  if (options.input >= 0) dup2(options.input, STDIN_FILENO);
  if (options.output >= 0) dup2(options.output, STDOUT_FILENO);
  if (options.errors >= 0) dup2(options.errors, STDERR_FILENO);
}

pid_t start_child(const List& words, const ChildOptions& options) {
  const auto arguments = null_ended(words);
  volatile int error = 0;
  const pid_t id = start(const_cast<char* const*>(arguments.data()), options, error);
  if (id < 0) fail_with("cannot start '" + words[0] + "'", errno);
  if (error == 0) return id;
  waitpid(id, nullptr, 0);
  fail_to_run(words[0], error);
}

void become(const List& words) {
  const auto arguments = null_ended(words);
  execvp(arguments[0], const_cast<char* const*>(arguments.data()));
  fail_to_run(words[0], errno);
}

int status_of(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : by_signal + WTERMSIG(wait_status);
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

// Started as `ld.so roster`, the process's own file is the loader, and there is no AT_BASE.
std::string path_of_self() {
  return std::filesystem::canonical(getauxval(AT_BASE) != 0 ? "/proc/self/exe"
                                                            : program_invocation_name);
}

// The job has its own copy of the environment, so this one may change meanwhile.
void set_variable(const char* name, const char* value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
  if ((value != nullptr ? setenv(name, value, 1) : unsetenv(name)) != 0 && errno == ENOMEM)
    throw std::bad_alloc();
}

void set_variables(const std::vector<Variable>& variables) {
  for (const auto& [name, value] : variables) set_variable(name.c_str(), or_null(value));
}

}  // namespace roster::command
