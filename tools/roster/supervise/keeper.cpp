#include "keeper.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <system_error>

#include "os/children.hpp"
#include "os/processes.hpp"
#include "os/signals.hpp"

namespace roster::command {
namespace {

// Added to the number of a signal that the keeper is told of.
constexpr int from_scheduler = 64;

// Ctrl-C must not reach the launcher, which would end the tasks in its own way. With no controlling
// terminal, the launcher can still read from it. The session stays, since PBS finds a job by that.
void leave_foreground() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  if (foreground >= 0 && foreground != getpgrp()) dup2(open_null().get(), STDIN_FILENO);
  setpgid(0, 0);
  if (const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC)); terminal)
    ioctl(terminal.get(), TIOCNOTTY);
}

// A shell goes on with its script after Ctrl-C, unless the command has died of that.
void die_of_interrupt() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  std::ignore = std::signal(SIGINT, SIG_DFL);
  std::ignore = raise(SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
}

// Ctrl-Z stops all that runs on this host, since the launcher would go on reading the terminal.
void suspend() {
  signal_descendants(SIGSTOP);
  std::ignore = raise(SIGSTOP);
  signal_descendants(SIGCONT);
}

int pass_on_signals(pid_t keeper, Descriptor requests, Descriptor typed) {
  // An enclosing task leaves the descendants of a process with handlers to that process.
  const bool ignores_hangup = std::signal(SIGHUP, [](int) {}) == SIG_IGN;
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1, SIGUSR2})
    std::ignore = std::signal(signal, [](int) {});
  EventLoop loop;
  PipeWriter writer(loop, std::move(requests));
  Descriptor terminal(typed ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1);
  PipeWriter input(loop, std::move(typed));
  const auto is_in_front = [] { return tcgetpgrp(STDIN_FILENO) == getpgrp(); };
  const PipeReader reader(
      loop, std::move(terminal),
      [&](std::string_view text) { text.empty() ? input.close_when_written() : input.push(text); },
      [&] { return input.is_open() && input.size() == 0 && is_in_front() ? SIZE_MAX : 0; });
  std::optional<int> status;
  bool was_interrupted = false;
  Watchers watchers(loop);
  // No signal tells of `fg` for a job that runs.
  Time next_look;
  watchers.at([&] { return reader.is_open() && !is_in_front() ? next_look : Deadline(); },
              [&] { next_look = after(0.2); });
  watchers.on_exit([&](pid_t id, int end) {
    if (id == keeper) status = status_of(end);
  });
  watchers.on_signal([&](const Signal& signal) {
    int meant = signal.ssi_signo;
    was_interrupted |= meant == SIGINT && signal.ssi_code == SI_KERNEL;
    if (meant == SIGTSTP) suspend();
    // Schedulers warn of a limit with SIGXCPU, and then end the job.
    if (meant == SIGQUIT || meant == SIGXCPU || meant == SIGALRM) meant = SIGTERM;
    if (is_passed_on(meant) && (meant != SIGHUP || !ignores_hangup))
      writer.push(std::string(
          1, static_cast<char>(meant + (is_from_scheduler(signal) ? from_scheduler : 0))));
  });
  loop.run_until([&] { return status.has_value(); });
  if (was_interrupted && status == by_signal + SIGINT) die_of_interrupt();
  return *status;
}

// In another PID namespace, the id may be a stranger's.
bool is_ancestor(pid_t id) {
  auto process = read_process(getppid());
  while (process && process->id != id) process = read_process(process->parent);
  return process.has_value();
}

}  // namespace

int Keeper::run(Session& session, const std::function<int(Keeper&)>& work, bool relays_terminal) {
  const auto& line = session.job()->job.record().line;
  const List warnings = session.report();
  session.restore_environment();
  open_standard_streams();
  block_signals();
  Pipe requests;
  Pipe typed;
  if (!relays_terminal || tcgetpgrp(STDIN_FILENO) < 0) typed.write = Descriptor();
  const pid_t keeper = fork();
  if (keeper < 0) fail_with("cannot start the launcher", errno);
  // All that was built so far is the keeper's to take down.
  if (keeper > 0) _exit(pass_on_signals(keeper, std::move(requests.write), std::move(typed.write)));
  if (std::exchange(typed.write, Descriptor())) dup2(typed.read.get(), STDIN_FILENO);
  requests.write = Descriptor();
  leave_foreground();
  adopt_orphans();
  return Keeper(std::move(requests.read), warnings, line ? line->worker : Count()).finish(work);
}

// Signals count only if they come through the parent, since a scheduler may signal both.
Keeper::Keeper(Descriptor requests, const List& warnings, Count worker)
    : console(loop, warnings),
      requests_(loop, std::move(requests),
                [this](std::string_view signals) {
                  if (signals.empty()) take_request(SIGKILL);
                  for (const char signal : signals) take_request(signal);
                }),
      worker_(worker) {}

void Keeper::take_request(int request) {
  const int signal = request % from_scheduler;
  if (asks_to_end(signal) || signal == SIGKILL) {
    if (asked_by_ == 0) asked_by_ = signal;
    has_no_patience_ |= signal == SIGKILL || launch_ == nullptr;
  }
  if (launch_ != nullptr) launch_->request(signal, request != signal);
}

void Keeper::pause(double seconds) {
  if (loop.run_until([this] { return asked_by_ != 0; }, after(seconds)))
    throw Exit{by_signal + asked_by_};
}

LaunchResult Keeper::wait_for(Launch& launch) {
  if (asked_by_ != 0) launch.request(asked_by_);
  launch_ = &launch;
  const std::unique_ptr<Launch*, void (*)(Launch**)> forget(&launch_,
                                                            [](Launch** own) { *own = nullptr; });
  for (int told = 0; launch.is_running(); told = launch.interruption()) {
    loop.run_until([&] { return !launch.is_running() || told != launch.interruption(); });
    if (told != launch.interruption() && worker_ && is_ancestor(*worker_))
      sigqueue(*worker_, interruption_signal(), {.sival_int = launch.interruption()});
  }
  const LaunchResult& result = launch.result();
  if (result.status != 0 || result.was_ended) end_descendants(loop, 1);
  return result;
}

void Keeper::flush() {
  const auto is_written = [this] { return console.backlog() == 0; };
  loop.run_until([&] { return is_written() || has_no_patience_; });
  while (!loop.run_until(is_written, after(Timeouts::stalled_output)) &&
         !std::exchange(has_dropped_output_, true))
    console.on_message("the reader of the output has stalled, so the rest of it is dropped");
}

int Keeper::finish(const std::function<int(Keeper&)>& work) {
  int status = 0;
  std::exception_ptr failure;
  try {
    status = work(*this);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  console.show_status("");
  flush();
  if (console.backlog() > 0) return by_signal + asked_by_;
  if (failure) std::rethrow_exception(failure);
  int error = console.error();
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    error = error != 0 ? error : flush_file(stream);
  // As for any other program, a closed pipe is the end.
  if (error == EPIPE) return status > EXIT_FAILURE ? status : by_signal + SIGPIPE;
  if (error == 0) return status;
  console.on_message("cannot write the tasks' output: " + std::generic_category().message(error));
  flush();
  return std::max(status, EXIT_FAILURE);
}

}  // namespace roster::command
