#include "task.hpp"

#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <filesystem>

#include "launch/libraries.hpp"
#include "text/signals.hpp"

namespace roster::command {
namespace {

List take_row(Session& session, const List& words) {
  const TaskStart start = session.use([&](Job& job) { return start_of_task(job, words); });
  session.apply(start);
  return start.line.words;
}

// The command of `roster shell` is no task, and needs no one above it.
[[noreturn]] void become_shell(Session& session, const List& words) {
  List command = take_row(session, words);
  session.report();
  const char* shell = std::getenv("SHELL");  // NOLINT(concurrency-mt-unsafe): there is one thread
  if (shell != nullptr && (session.job()->job.inheritance().arrival->uses_login_shell ||
                           std::string_view(shell).ends_with("/bash")))
    command.front() = shell;
  become(command);
}

// The user's TMPDIR may exist only on the script's host.
void make_temporary_directory(Supervisor& supervisor) {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): none changes it
  std::error_code error;
  if (folder == nullptr || *folder == '\0') return;
  if (std::filesystem::create_directories(folder, error)) chmod(folder, S_IRWXU);
  if (!error) return;
  supervisor.send(Event::Kind::warning,
                  cat("cannot make TMPDIR '", printable(folder), "' on some host (",
                      error.message(), "), so it is /tmp there"));
  set_variable("TMPDIR", "/tmp");
}

// Returns when to look again, which is less often as the task ages.
Deadline look_for_mpi(Supervisor& supervisor) {
  Text user;
  ProcessTable().walk(getpid(), [&](const Process& process) {
    if (!user && has_mpi(libraries_in(process.mappings()))) user = process.name;
    return !user;
  });
  if (!user) return after(0.01 + seconds_since(supervisor.runner.started_at()) / 8);
  supervisor.send(
      Event::Kind::warning,
      cat("'", *user,
          "' has loaded an MPI library, but the tasks form no MPI world, since the "
          "command showed no sign of MPI; give --mpi, or --no-mpi if that is as meant"));
  return std::nullopt;
}

}  // namespace

std::string describe_end(int wait_status) {
  const char* signal = WIFSIGNALED(wait_status) ? signal_name(WTERMSIG(wait_status)) : nullptr;
  return signal != nullptr ? cat("was killed by ", signal)
                           : cat("exited with status ", status_of(wait_status));
}

TaskIdentity take_identity(Job& job) {
  block_signals();
  const auto& launch = job.environment().record().launch;
  if (!launch) fail(record_variable, " holds no launch; only roster itself starts this command");
  TaskIdentity self = identify_task(job, *launch);
  // Such a launcher would wait for a task's daemon that has inherited any of its channels.
  if (self.abort_descriptor) close_leaked_channels(*self.abort_descriptor);
  return self;
}

List enter_task(Session& session, Supervisor& supervisor, const List& words) {
  List program = take_row(session, words);
  for (const std::string& warning : session.take_warnings())
    supervisor.send(Event::Kind::warning, warning);
  session.report();
  const std::string& directory = session.job()->job.inheritance().arrival->tasks.directory;
  if (chdir(directory.c_str()) != 0) fail_with("cannot enter '" + directory + "'", errno);
  make_temporary_directory(supervisor);
  return program;
}

int run_task(const List& words) {
  Session session;
  Job& job = session.open_new_task();
  const auto& launch = job.environment().record().launch;
  if (launch && launch->shell_node) become_shell(session, words);
  const TaskIdentity self = take_identity(job);
  const TaskOptions& options = launch->tasks;
  Supervisor supervisor(options, self, Supervisor::Role::task);
  return supervisor.run([&] {
    supervisor.start(enter_task(session, supervisor, words),
                     {self.rank.value_or(0), options.label, options.output, false, options.appends},
                     true);
    Watchers watchers(supervisor.loop);
    Deadline next_look = self.looks_for_mpi ? after(0.01) : Deadline();
    watchers.at([&] { return next_look; }, [&] { next_look = look_for_mpi(supervisor); });
    supervisor.wait();
    return TaskEnded{status_of(supervisor.runner.end()), describe_end(supervisor.runner.end())};
  });
}

}  // namespace roster::command
