#include "os/children.hpp"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "os/descriptors.hpp"

namespace roster {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  std::string why = std::generic_category().message(error);
  if (error == ENOENT && program.find('/') != std::string::npos &&
      access(program.c_str(), F_OK) == 0) {
    why = "its interpreter is missing, or its #! line has a Windows line end";
  } else if (error == ENOENT && access(program.c_str(), X_OK) == 0) {
    why = "it is not on PATH; try ./" + program;
  }
  throw StatusError(error == ENOENT ? not_found : cannot_run,
                    cat("cannot run '", program, "': ", why));
}

sigset_t shield() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT}) sigaddset(&signals, signal);
  return signals;
}

// posix_spawn can neither tie the child's life to ours nor run a script that has no #! line.
[[gnu::noinline]] pid_t start(char* const* arguments, char* const* environment,
                              const ChildOptions& options, volatile int& error) {
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (id != 0) return id;
  prctl(PR_SET_PDEATHSIG, options.signal_if_orphaned);
  if (options.leads_group) setpgid(0, 0);
  if (options.input >= 0) dup2(options.input, STDIN_FILENO);
  if (options.output >= 0) dup2(options.output, STDOUT_FILENO);
  if (options.errors >= 0) dup2(options.errors, STDERR_FILENO);
  if (options.open_files != nullptr) setrlimit(RLIMIT_NOFILE, options.open_files);
  const struct sigaction standard{};
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaction(signal, &standard, nullptr);
  const sigset_t blocked = options.is_shielded ? shield() : standard.sa_mask;
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  execvpe(arguments[0], arguments, environment);
  error = errno;
  _exit(not_found);
}

char* const* for_exec(const std::vector<const char*>& pointers) {
  return const_cast<char* const*>(pointers.data());
}

}  // namespace

int status_of(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : by_signal + WTERMSIG(wait_status);
}

void raise_shield() {
  const sigset_t signals = shield();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool is_shielded() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, SIGTERM) == 1;
}

pid_t start_child(const List& words, const ChildOptions& options) {
  volatile int error = 0;
  const pid_t id =
      start(for_exec(null_ended(words)),
            options.environment != nullptr ? for_exec(null_ended(*options.environment)) : environ,
            options, error);
  if (id < 0) fail_with("cannot start '" + words[0] + "'", errno);
  if (error == 0) return id;
  waitpid(id, nullptr, 0);
  fail_to_run(words[0], error);
}

void become(const List& words) {
  execvp(words[0].c_str(), for_exec(null_ended(words)));
  fail_to_run(words[0], errno);
}

rlimit allow_more_descriptors() {
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit most{before.rlim_max, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  return before;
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

List own_environment() {
  List entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

// A job has its own copy of the environment, so this one may change meanwhile.
void set_variable(const std::string& name, const Text& value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment
  if ((value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str())) != 0 &&
      errno == ENOMEM)
    throw std::bad_alloc();
}

}  // namespace roster
