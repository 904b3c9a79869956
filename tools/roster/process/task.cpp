// The process that a launcher starts for each task. It takes the task's row of the map, runs its
// program as a child, and makes signals, failures and the end look the same under every launcher.
#include "launch/task.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <set>
#include <system_error>

#include "descendants.hpp"
#include "process.hpp"
#include "task_streams.hpp"

namespace roster::command {
namespace {

// What a failed task leaves behind gets this long between SIGTERM and SIGKILL.
constexpr double seconds_for_leftovers = 2;
// What a successful task leaves behind gets this long to finish writing, as tee or gzip would.
constexpr double seconds_for_output = 5;
// `roster run` answers a failure within this time, unless the report did not reach it.
constexpr double seconds_for_answer = 6;

class Supervisor {
 public:
  explicit Supervisor(Session& session)
      : session_(session),
        job_(session.open_new_task()),
        launch_(job_.environment().record().launch.value_or(LaunchSection())) {}

  const LaunchSection& launch() const { return launch_; }

  List prepare(const List& words) const {
    const TaskStart start = session_.use([&](Job& job) { return start_of_task(job, words); });
    start.affinity.set(job_);
    session_.restore_environment();
    set_variables(start.line.variables);
    return start.line.words;
  }

  int run(const List& words) {
    signals_.emplace().watch_parent();
    adopt_orphans();
    const TaskIdentity self = identify_task(job_, launch_);
    pmi_ = self.abort_descriptor;
    abort_message_ = self.abort_message;
    // A launcher would wait for a task's daemon that has inherited any of its channels.
    if (pmi_) close_leaked_channels(*pmi_);
    rank_ = self.rank.value_or(-1);
    grace_ = static_cast<double>(options_.grace);
    if (options_.event_token && rank_ >= 0) {
      reports_.emplace(*options_.event_token, rank_, options_.shares_streams);
      reports_->send(Report::Kind::started, self.step);
    }
    Ending ending;
    try {
      ending = run_program(prepare(words));
    } catch (const Error& failure) {
      const auto* coded = dynamic_cast<const StatusError*>(&failure);
      ending = {.status = coded != nullptr ? coded->status : bad_input,
                .message = describe(std::string("could not start: ") + failure.what())};
    }
    const int status = reports_ ? report(ending) : end_unheard(ending);
    // A launcher would wait for them for ever.
    if (const Text name = end_holders_of_output(seconds_for_output); name && reports_)
      reports_->send(Report::Kind::warning,
                     "a task left '" + *name +
                         "' running with the launch's output open, so it was ended; have the task "
                         "wait for it, or redirect its output");
    if (pmi_ && has_descendants()) shutdown(*pmi_, SHUT_RDWR);
    return status;
  }

 private:
  std::string describe(const std::string& fate) const {
    return (rank_ >= 0 ? "rank " + std::to_string(rank_) : "a task") + " on " + host_name() + ' ' +
           fate;
  }

  Ending run_program(const List& program) {
    if (reports_) {
      for (const std::string& warning : session_.take_warnings())
        reports_->send(Report::Kind::warning, warning);
    }
    session_.report();
    const std::string directory = options_.directory;
    if (chdir(directory.c_str()) != 0) fail_with("cannot enter '" + directory + "'", errno);
    TaskStreams streams({.rank = rank_,
                         .label = options_.label,
                         .directory = options_.output,
                         .confirms_input = reports_ && options_.input_window > 0,
                         .whole_lines = program.size() > 1 && program[1] == "work"},
                        reports_ ? &*reports_ : nullptr);
    ChildOptions options = streams.for_child();
    // In a group of its own, the program gets only the signals that this process passes on. But
    // only the foreground group may read a terminal.
    options.leads_group = tcgetpgrp(STDIN_FILENO) < 0 || rank_ > 0;
    options.signal_if_orphaned = SIGKILL;
    child_ = start_child(program, options);
    streams.close_childs_ends();
    if (options.leads_group) kill_switch_.emplace(child_);
    if (const auto time = options_.warning_time)
      warn_at_ = after(static_cast<double>(time - std::time(nullptr)));

    while (!end_ || waits_for_more(streams)) wait_once(streams);
    const int status = status_of(*end_);
    if (status != 0 || kill_at_) end_descendants(has_passed(kill_at_) ? 0 : seconds_for_leftovers);
    streams.finish();
    if (const int error = streams.write_error())
      return {.status = bad_input,
              .message = describe("could not write its output: " +
                                  std::generic_category().message(error))};
    const char* signal = WIFSIGNALED(*end_) ? roster_signal_name(WTERMSIG(*end_)) : nullptr;
    return {
        .status = status,
        .was_asked = kill_at_ || was_warned_,
        .message = describe(signal != nullptr ? std::string("was killed by ") + signal
                                              : "exited with status " + std::to_string(status))};
  }

  // A wrapper may die of a signal while the program below it is still saving its work.
  bool waits_for_more(const TaskStreams& streams) {
    std::erase_if(handlers_, [](pid_t id) { return !is_running(id); });
    if (kill_at_) return !handlers_.empty() && !has_passed(kill_at_);
    if (!output_ends_at_) output_ends_at_ = after(seconds_for_output);
    return status_of(*end_) == 0 && streams.has_open_output() && !has_passed(output_ends_at_);
  }

  void wait_once(TaskStreams& streams) {
    Poll poll;
    poll.add(signals_->descriptor());
    streams.add_to(poll);
    // No signal tells when a process ends that is not a child.
    const Deadline next_look = (end_ && kill_at_) || has_passed(kill_at_) ? after(0.05) : kill_at_;
    poll.wait(earlier(earlier(next_look, warn_at_), kill_at_ ? Deadline() : output_ends_at_));
    streams.copy(poll);
    while (const int signal = next_signal()) pass_on(signal);
    if (has_passed(warn_at_)) {
      warn_at_.reset();
      was_warned_ = true;
      if (!end_) signal_task(child_, options_.warning_signal);
    }
    if (signals_->parent_is_gone()) kill_at_ = Clock::now();
    if (has_passed(kill_at_)) {
      if (!end_) kill(child_, SIGKILL);
      signal_descendants(SIGKILL);
    }
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (id == child_) end_ = status;
    }
  }

  // 0 if there is none that is meant for the task.
  int next_signal() {
    while (const int carrier = signals_->take()) {
      if (carrier == SIGCHLD || carrier == SIGPIPE) continue;
      if (const int signal = routes_.receive(carrier)) return signal;
    }
    return 0;
  }

  void pass_on(int signal) {
    if (!asks_to_end(signal)) {
      const bool is_job_control = signal == SIGTSTP || signal == SIGCONT;
      if (is_job_control) signal_descendants(signal == SIGTSTP ? SIGSTOP : SIGCONT);
      if (!is_job_control && !end_) signal_task(child_, signal);
      return;
    }
    // A scheduler that ends the job signals both `roster run` and the tasks.
    if (!sent_.insert(signal).second) return;
    if (!kill_at_) kill_at_ = after(grace_);
    if (end_) return;
    for (const pid_t handler : signal_task(child_, signal)) handlers_.push_back(handler);
  }

  // The next signal, or 0 once the time is up, the launcher is gone or `is_over` says so.
  int await_signal(const Deadline& deadline, bool (*is_over)() = [] { return false; }) {
    for (;;) {
      if (const int signal = next_signal()) return signal;
      if (has_passed(deadline) || signals_->parent_is_gone() || is_over()) return 0;
      Poll poll;
      poll.add(signals_->descriptor());
      poll.wait(deadline);
    }
  }

  // What a successful task has left running stays, unless the launch then fails or is ended.
  void await_release(bool is_held, Deadline deadline) {
    const auto needs_no_release = [] { return !has_descendants(); };
    for (int signal = 0; signal != release_signal;) {
      signal = is_held ? await_signal(deadline) : await_signal(deadline, needs_no_release);
      if (signal == 0 || asks_to_end(signal)) end_descendants(seconds_for_leftovers);
      if (signal == 0) return;
      if (asks_to_end(signal) && !deadline) deadline = after(grace_ + seconds_for_answer);
    }
  }

  // A launcher would kill the other tasks at once, so it learns of a failure only if `roster run`
  // does not answer, or for the scheduler's accounts once every task has ended.
  int report(Ending ending) {
    const bool is_to_blame = ending.status != 0 && !ending.was_asked;
    const bool is_alone = options_.size == 1;
    const bool keeps_status = (is_to_blame || is_alone) && options_.keeps_highest_status;
    const bool is_held = keeps_status || options_.needs_all_hosts;
    ending.waits = !is_alone && (is_held || has_descendants());
    reports_->send(Report::Kind::ended, ending.text());
    if (rank_ == 0 && options_.input_window > 0) TaskStreams::discard_input();
    const int answer = is_to_blame && !is_alone ? await_signal(after(seconds_for_answer)) : -1;
    if (answer == 0) return end_unheard(ending);
    if (ending.waits && answer != release_signal)
      await_release(is_held, is_to_blame || kill_at_ ? Deadline(after(grace_ + seconds_for_answer))
                                                     : std::nullopt);
    return keeps_status ? ending.status : 0;
  }

  // With no `roster run` above it, the launcher has to end the others and give the status.
  int end_unheard(const Ending& ending) const {
    if (ending.status == 0) return 0;
    if (ending.was_asked)
      return options_.keeps_highest_status && options_.size != 1 ? 1 : ending.status;
    if (!reports_) say(ending.message);
    if (pmi_) write_all(*pmi_, cat(cut(abort_message_, '{').first, ending.status, '\n'));
    return ending.status;
  }

  Session& session_;
  Job& job_;
  const LaunchSection launch_;
  const TaskOptions& options_ = launch_.tasks;
  std::string abort_message_;
  std::optional<Signals> signals_;
  std::optional<ReportWriter> reports_;
  std::optional<KillSwitch> kill_switch_;
  Routes routes_{options_.signal_routes};
  std::optional<int> pmi_;  // the descriptor of Hydra's channel
  std::int64_t rank_ = -1;
  double grace_ = 0;
  pid_t child_ = 0;
  std::optional<int> end_;  // as waitpid() gave it
  std::set<int> sent_;
  std::vector<pid_t> handlers_;  // of the signal that asked the task to end
  Deadline kill_at_;
  Deadline warn_at_;
  Deadline output_ends_at_;
  bool was_warned_ = false;
};

}  // namespace

void supervise_task(const List& words) {
  open_standard_streams();
  const Request request;
  Session session(request);
  Supervisor supervisor(session);
  if (supervisor.launch().tasks.size > 0) throw Exit{supervisor.run(words)};

  // The command of `roster shell` is no task, and needs no one above it.
  List command = supervisor.prepare(words);
  session.report();
  const char* shell = std::getenv("SHELL");  // NOLINT(concurrency-mt-unsafe)
  if (shell != nullptr &&
      (supervisor.launch().uses_login_shell || std::string_view(shell).ends_with("/bash")))
    command.front() = shell;
  become(command);
}

}  // namespace roster::command
