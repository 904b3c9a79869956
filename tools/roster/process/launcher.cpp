// `roster run` is two processes. The one that the user started only passes signals to its child,
// the keeper, which can thus clean up even after SIGKILL. The keeper runs the launcher.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>

#include "descendants.hpp"
#include "outcome.hpp"
#include "process.hpp"
#include "signal_sender.hpp"

namespace roster::command {
namespace {

// Past the tasks' own time to end, after which the launcher is told to end them.
constexpr double seconds_past_grace = 8;
constexpr double seconds_after_kill = 3;
constexpr double seconds_for_abort = 4;
// If the release has not ended the launcher by then, it may not pass that signal on.
constexpr double seconds_for_release = 10;

bool output_is_full() {
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  return poll(&output, 1, 0) == 0;
}

class TemporaryFiles {
 public:
  TemporaryFiles() = default;
  TemporaryFiles(const TemporaryFiles&) = delete;
  TemporaryFiles& operator=(const TemporaryFiles&) = delete;
  ~TemporaryFiles() {
    for (const std::string& path : paths_) unlink(path.c_str());
  }

  void write(const LaunchPlan& plan) {
    for (const LaunchFile& wanted : plan.line.files) {
      const Descriptor file(
          open(wanted.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
      int error = file ? 0 : errno;
      if (file) paths_.push_back(wanted.path);
      Writer out([&](std::string_view piece) {
        error = error != 0 ? error : write_all(file.get(), piece);
      });
      for (std::int64_t left = wanted.repeats; left > 0; --left) out.write(wanted.text);
      out.flush();
      if (error != 0) fail_with(cat("cannot write '", wanted.path, "' for the launcher"), error);
    }
  }

 private:
  List paths_;
};

class Keeper {
 public:
  Keeper(const LaunchPlan& plan, const List& warnings, const Signals& signals, Descriptor requests)
      : signals_(signals),
        requests_(std::move(requests)),
        grace_(plan.tasks.grace),
        window_(plan.tasks.input_window),
        reader_(plan.tasks.event_token.value_or("none")),
        outcome_(plan.tasks.size, warnings, plan.tasks.label) {
    files_.write(plan);
    Pipe errors;
    Pipe input;
    const bool feeds = window_ > 0;
    launcher_ = start_child(plan.line.words, {.input = feeds ? input.read.get() : -1,
                                              .errors = errors.write.get(),
                                              .signal_if_orphaned = SIGTERM});
    errors_ = std::move(errors.read);
    if (feeds) input_ = std::move(input.write);
    sender_.emplace(plan, launcher_);
  }

  int run() {
    while (!status_) wait_once();
    // What a task left running may hold the stream open.
    make_nonblocking(errors_);
    for (const auto last = after(1); errors_ && !has_passed(last) && read_errors() > 0;) {
    }
    if (!text_.empty()) outcome_.pass_on_errors(text_);
    const int status = outcome_.finish(*status_, asked_by_);
    if (status != 0 || abort_at_) end_descendants(1);
    return status;
  }

 private:
  void wait_once() {
    Poll poll;
    poll.add(signals_.descriptor());
    const std::size_t requests = poll.add(requests_.get());
    const std::size_t errors = poll.add(errors_.get());
    const bool wants_input = input_ && sender_->has_started() && unconfirmed_ < window_;
    const std::size_t input = poll.add(wants_input ? STDIN_FILENO : -1);
    poll.wait(earlier(earlier(sender_->send(), insist_at_), kill_at_ ? kill_at_ : abort_at_));

    if (poll.is_ready(requests)) take_requests();
    if (poll.is_ready(errors)) read_errors();
    if (poll.is_ready(input) && input_) feed_input();
    // Signals count only if they come through the parent, since a scheduler may signal both.
    while (signals_.take() != 0) {
    }
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (id == launcher_) status_ = status_of(status);
      sender_->note_exit(id);
    }
    if (!status_) keep_deadlines();
  }

  void keep_deadlines() {
    if (outcome_.have_all_ended() && outcome_.has_waiting_tasks() &&
        !std::exchange(has_released_, true)) {
      sender_->add(release_signal);
      insist_at_ = after(seconds_for_release);
    }
    if (has_passed(insist_at_)) {
      insist_at_.reset();
      sender_->add(SIGTERM);
    }
    // After a failure, the last lines may explain it, however slow their reader is.
    if (has_passed(abort_at_) && !kill_at_ && asked_by_ == 0 && requests_ && output_is_full())
      abort_at_ = after(seconds_past_grace);
    if (has_passed(kill_at_)) {
      kill(launcher_, SIGKILL);
    } else if (!kill_at_ && has_passed(abort_at_)) {
      sender_->abort();
      kill_at_ = after(seconds_for_abort);
    }
  }

  void end_tasks(int signal, double seconds) {
    sender_->add(signal);
    abort_at_ = earlier(abort_at_, after(seconds));
  }

  void take_requests() {
    std::string signals;
    if (!read_some(requests_.get(), signals)) {
      requests_ = Descriptor();
      end_tasks(SIGTERM, seconds_after_kill);
    }
    for (const unsigned char signal : signals) {
      if (!asks_to_end(signal)) {
        sender_->add(signal);
      } else if (signal == SIGINT && asked_by_ == SIGINT) {
        abort_at_ = Clock::now();
      } else {
        if (asked_by_ == 0) asked_by_ = signal;
        end_tasks(signal, grace_ + seconds_past_grace);
      }
    }
  }

  std::size_t read_errors() {
    const std::size_t before = text_.size();
    if (!read_some(errors_.get(), text_)) errors_ = Descriptor();
    const std::size_t got = text_.size() - before;
    reader_.take(
        text_,
        [&](const Report& report) {
          if (report.kind == Report::Kind::started) sender_->note_start(report.text);
          if (report.kind == Report::Kind::input_taken)
            unconfirmed_ -=
                std::min<std::size_t>(std::strtoull(report.text.data(), nullptr, 10), unconfirmed_);
          if (report.kind == Report::Kind::ended && report.rank == 0) input_ = Descriptor();
          outcome_.take(report);
        },
        [&](std::string_view text) { outcome_.pass_on_errors(sender_->without_notices(text)); });
    // As for any other program, a closed pipe is the end.
    if (!outcome_.flush() && asked_by_ == 0) asked_by_ = SIGPIPE;
    if (!abort_at_ && (outcome_.has_failed() || asked_by_ == SIGPIPE))
      end_tasks(SIGTERM, grace_ + seconds_past_grace);
    return got;
  }

  void feed_input() {
    std::string bytes;
    const bool has_more = read_some(STDIN_FILENO, bytes, window_ - unconfirmed_);
    unconfirmed_ += bytes.size();
    if (write_all(input_.get(), bytes) != 0 || !has_more) input_ = Descriptor();
  }

  const Signals& signals_;
  Descriptor requests_;  // a byte for each signal; it closes when the parent is gone
  double grace_;
  std::size_t window_;  // how much input may be on its way
  ReportReader reader_;
  Outcome outcome_;
  TemporaryFiles files_;
  std::optional<SignalSender> sender_;
  pid_t launcher_ = 0;
  std::optional<int> status_;
  Descriptor errors_;
  std::string text_;
  Descriptor input_;
  std::size_t unconfirmed_ = 0;
  int asked_by_ = 0;
  bool has_released_ = false;
  Deadline insist_at_;
  Deadline abort_at_;
  Deadline kill_at_;
};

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

int pass_on_signals(const Signals& signals, pid_t keeper, const Descriptor& requests,
                    bool ignores_hangup) {
  int status = 0;
  bool was_interrupted = false;
  while (waitpid(keeper, &status, WNOHANG) == 0) {
    Poll poll;
    poll.add(signals.descriptor());
    poll.wait(std::nullopt);
    bool is_typed = false;
    while (const int signal = signals.take(&is_typed)) {
      was_interrupted |= signal == SIGINT && is_typed;
      if (signal == SIGTSTP) suspend();
      const int meant = meaning_of(signal);
      if (is_passed_on(meant) && (meant != SIGHUP || !ignores_hangup))
        write_all(requests.get(), std::string(1, static_cast<char>(meant)));
    }
  }
  if (was_interrupted && status_of(status) == by_signal + SIGINT) die_of_interrupt();
  return status_of(status);
}

}  // namespace

void run_launcher(const LaunchPlan& plan, const List& warnings) {
  open_standard_streams();
  const bool ignores_hangup = is_ignored(SIGHUP);
  const Signals signals;
  Pipe requests;
  const pid_t keeper = fork();
  if (keeper < 0) fail_with("cannot start the launcher", errno);
  if (keeper > 0) {
    claim_ending_signals();
    throw Exit{pass_on_signals(signals, keeper, requests.write, ignores_hangup)};
  }
  requests.write = Descriptor();
  leave_foreground();
  adopt_orphans();
  throw Exit{Keeper(plan, warnings, signals, std::move(requests.read)).run()};
}

// No exception may leave the child, since it would undo what the parent still needs.
pid_t start_launch(const LaunchPlan& plan, const List& warnings, const ChildOptions& streams) {
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) fail_with("cannot start the launcher", errno);
  if (id > 0) return id;
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(bad_input);
    take_streams(streams);
    set_variables(plan.line.variables);
    run_launcher(plan, warnings);
  } catch (const Exit& exit) {
    _exit(exit.status);
  } catch (const std::exception& error) {
    say(error.what());
  }
  _exit(bad_input);
}

}  // namespace roster::command
