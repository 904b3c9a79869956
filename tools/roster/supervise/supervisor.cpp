#include "supervisor.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <system_error>

#include "commands/session.hpp"
#include "os/signals.hpp"

namespace roster::command {
namespace {

std::optional<EventSender> sender_for(EventLoop& loop, const TaskOptions& options, Count rank) {
  if (!options.event_token || !rank) return std::nullopt;
  return std::make_optional<EventSender>(loop, EventEncoder(*options.event_token, *rank),
                                         options.shares_streams);
}

bool is_carrier_pending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGWINCH) == 1 || sigismember(&pending, SIGURG) == 1;
}

}  // namespace

// A short task does not pay for a witness.
Supervisor::Supervisor(const TaskOptions& options, TaskIdentity self, Role role)
    : runner(loop, Timeouts(options.grace),
             options.has_nothing_to_save ? Deadline() : after(role == Role::worker ? 0 : 0.01)),
      events(sender_for(loop, options, self.rank)),
      output(loop, events ? &*events : nullptr),
      options_(options),
      self_(std::move(self)),
      timeouts_(options.grace),
      is_worker_(role == Role::worker),
      decoder_(options) {
  if (options.is_in_line && !is_worker_) memory_kills_.emplace();
  send(Event::Kind::started, to_bytes(TaskStarted{host_name(), self_.step}));
  watchers_.on_signal([this](const Signal& signal) {
    const int number = signal.ssi_signo;
    if (number == interruption_signal() && signal.ssi_code == SI_QUEUE) {
      signal.ssi_int == SIGKILL ? void(has_lost_tasks = true) : note_signal(signal.ssi_int);
    } else if (number != parent_exit_signal()) {
      if (is_from_scheduler(signal)) runner.leave_to_scheduler();
      receive(number);
    }
  });
  watchers_.on_parent_exit([this] {
    is_orphaned_ = true;
    note_signal(SIGTERM);
    runner.abandon();
  });
  watchers_.at([this] { return unjudged_.empty() ? Deadline() : unjudged_.front().first; },
               [this] {
                 const int signal = unjudged_.front().second;
                 unjudged_.pop_front();
                 pass_on(signal);
               });
  // All ranks go by the same second of the clock, however late each has started.
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  if (options.warning_signal != 0)
    warn_at_ = after(static_cast<double>(options.warning_time) - now.count());
  watchers_.at([this] { return warn_at_; },
               [this] {
                 warn_at_.reset();
                 was_warned_ = true;
                 if (runner.signal(options_.warning_signal, is_worker_))
                   signals_.insert(options_.warning_signal);
               });
}

void Supervisor::send(Event::Kind kind, std::string_view data) {
  if (events) events->send(kind, data);
  if (!events && kind == Event::Kind::warning) say(cat("warning: ", data));
}

void Supervisor::receive(int carrier) {
  const int signal = decoder_.take(carrier, !is_carrier_pending(), Clock::now());
  send(Event::Kind::signalled, to_bytes(SignalReceipt{carrier, signal}));
  has_heard_ = true;
  // A shell's `fg` sends the same signal, but not by its route.
  if (signal == release_signal && carrier == carriers_of(signal, options_.signal_routes).back()) {
    is_released_ = true;
    if (!options_.signals_by_command && (asked_by_ != 0 || !unjudged_.empty()))
      runner.leave_to_scheduler();
  }
  if (signal == SIGTSTP || signal == SIGCONT) {
    signal_descendants(signal == SIGTSTP ? SIGSTOP : SIGCONT);
  } else if (signal == carrier && runner.witness().id() != 0) {
    unjudged_.emplace_back(after(Timeouts::sweep / 5), signal);
  } else if (signal != 0) {
    if (signal == carrier && is_passed_on(signal)) last_doubt_ = Clock::now();
    pass_on(signal);
  }
}

void Supervisor::note_signal(int signal) {
  signals_.insert(signal);
  deliveries_.push_back(Clock::now());
  if (asks_to_end(signal) && asked_by_ == 0) asked_by_ = signal;
}

void Supervisor::pass_on(int signal) {
  // A scheduler that ends the job signals both `roster run` and the tasks.
  if (asks_to_end(signal) && !endings_.insert(signal).second) return;
  // A sweep misses a line that started while it went on. A task is older than its witness.
  const auto& sweeps = runner.witness().sweeps();
  const bool has_it =
      sweeps.contains(signal) && seconds_since(sweeps.at(signal)) < Timeouts::confirmation &&
      (!is_worker_ || sweeps.at(signal) > after(Timeouts::sweep, runner.started_at()));
  if (asks_to_end(signal)) runner.ask_to_end(signal, timeouts_.grace, has_it);
  const bool has_reached = asks_to_end(signal) || has_it || runner.signal(signal, is_worker_);
  if (has_reached && signal != SIGWINCH && signal != SIGURG) note_signal(signal);
}

bool Supervisor::was_signalled(Time start, Time end) const {
  Deadline sweep = last_doubt_;
  for (const auto& [signal, time] : runner.witness().sweeps())
    sweep = std::max<Deadline>(sweep, time);
  return (sweep && after(Timeouts::sweep, *sweep) >= start) ||
         std::ranges::any_of(deliveries_, [&](Time time) { return time >= start && time <= end; });
}

void Supervisor::start(const List& words, const OutputOptions& options, bool has_input) {
  const Descriptor input = has_input && self_.rank <= 0 ? open_input() : open_null();
  if (self_.abort_descriptor && options.label && !is_worker_) {
    abort_relay_.emplace(loop, *self_.abort_descriptor,
                         std::string(cut(self_.abort_message, ' ').first), output);
    self_.abort_descriptor = abort_relay_->to_launcher();
  }
  output.open(options, [&](ChildOptions streams) {
    if (events && streams.errors < 0) events->set_patience(0.1);
    streams.input = input.get();
    runner.start(words, streams);
  });
}

// A sweep may reach a wrapper before this process, while the program below it saves its work.
void Supervisor::wait() {
  runner.wait();
  if (const int end = runner.end(); WIFSIGNALED(end) && WTERMSIG(end) == SIGKILL)
    signals_.insert(SIGKILL);
  if (memory_kills_ && memory_kills_->take()) signals_.insert(SIGKILL);
  const bool is_in_doubt = options_.must_know_of_signals ||
                           was_signalled(runner.started_at(), Time()) ||
                           (runner.end() != 0 && runner.has_leftovers());
  if (is_in_doubt) loop.run_until([this] { return asked_by_ != 0; }, after(Timeouts::sweep));
  loop.run_until([this] { return unjudged_.empty(); });
  runner.wait();
}

// The launch sends more only once this has confirmed the last, so the launcher holds little.
Descriptor Supervisor::open_input() {
  if (options_.input_window == 0 || !events) return Descriptor();
  Pipe pipe;
  program_input_.emplace(loop, std::move(pipe.write), [this](std::size_t bytes) {
    send(Event::Kind::input_taken, to_bytes(input_taken_ += static_cast<std::int64_t>(bytes)));
  });
  input_.emplace(loop, Descriptor(STDIN_FILENO), [this](std::string_view piece) {
    piece.empty() ? program_input_->close_when_written() : program_input_->push(piece);
  });
  return std::move(pipe.read);
}

// Returns the failure, if output was lost.
std::optional<TaskEnded> Supervisor::clean_up() {
  const Leftovers ended = runner.end_leftovers(true);
  const int error = output.finish();
  if (ended.filter || error != 0 || (ended.background && runner.has_succeeded()))
    signals_.insert(SIGKILL);
  if (const Text name = ended.background ? ended.background : ended.daemon;
      name && runner.has_succeeded()) {
    const std::string deed = cat("left '", *name,
                                 "' running with its output open, so it was ended; have the task "
                                 "wait for it with `wait $!`, or redirect its output");
    if (options_.is_in_line && ended.background) return TaskEnded{EXIT_FAILURE, deed};
    send(Event::Kind::warning, "a task " + deed);
  }
  if (error == 0 && !ended.filter) return std::nullopt;
  const std::string loss =
      error != 0 ? "could not write its output: " + std::generic_category().message(error)
                 : cat("left '", *ended.filter,
                       "' still reading its output, which had to be ended; have the task wait "
                       "for it with `wait $!`, or start a daemon with setsid");
  // The failure of a task that was asked to end is not shown.
  if (asked_by_ != 0) send(Event::Kind::warning, "a task " + loss);
  return TaskEnded{EXIT_FAILURE, loss};
}

void Supervisor::complete(TaskEnded& end) const {
  end.was_asked = asked_by_ != 0 || was_warned_;
  end.message = cat(is_worker_   ? "a worker"
                    : self_.rank ? cat("rank ", *self_.rank)
                                 : "a task",
                    " on ", host_name(), ' ', end.message);
  end.signals = {signals_.begin(), signals_.end()};
  for (const auto& [signal, time] : runner.witness().sweeps()) end.signals.push_back(signal);
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  for (const timeval& time : {used.ru_utime, used.ru_stime})
    end.cpu_milliseconds += time.tv_sec * 1000 + time.tv_usec / 1000;
  end.largest_process_bytes = used.ru_maxrss * 1024;
}

void Supervisor::await_release_or_request() {
  loop.run_until([this] { return is_released_ || asked_by_ != 0; });
}

// A launcher would kill the other tasks at once, so it learns of a failure only if `roster run`
// does not answer, or for the scheduler's accounts once every task has ended.
int Supervisor::report(TaskEnded end) {
  // The others must hear of a failure at once, and may need what a success has left running.
  const bool cleans_up_later = events && runner.has_leftovers();
  if (events) events->set_patience(cleans_up_later ? timeouts_.release() : INFINITY);
  output.drain();
  if (const auto failure = cleans_up_later ? std::nullopt : clean_up(); failure && end.status == 0)
    end = *failure;
  complete(end);
  const bool is_alone = options_.size == 1;
  const bool is_to_blame = end.status != 0 && !end.was_asked;
  const bool keeps_status = (is_to_blame || is_alone) && options_.keeps_highest_status;
  const bool is_held = !is_alone && (keeps_status || options_.needs_all_hosts ||
                                     (oom_kills_ && out_of_memory_kills() != oom_kills_));
  bool is_heard = events.has_value();
  if (events) {
    end.awaits_release = is_held || (!is_alone && (cleans_up_later || is_to_blame));
    has_heard_ = is_released_ = false;
    send(Event::Kind::ended, to_bytes(end));
    flush_events();
    // A launcher can crash if it still holds input for a task that is gone.
    if (input_) loop.run_until([this] { return !input_->is_open(); }, after(Timeouts::cleanup));
    if (is_to_blame && !is_alone)
      is_heard = loop.run_until([this] { return has_heard_; }, after(Timeouts::answer));
    if (end.awaits_release && end.status == 0) await_release_or_request();
    if (const auto failure = cleans_up_later ? clean_up() : std::nullopt;
        failure && end.status == 0) {
      complete(end = *failure);
      send(Event::Kind::ended, to_bytes(end));
    }
    if (is_held && is_heard) {
      await_release_or_request();
      loop.run_until([this] { return is_released_ || is_orphaned_; }, after(timeouts_.release()));
    }
    flush_events();
  }
  if (is_heard || end.status == 0) return keeps_status ? end.status : 0;

  // With no `roster run` above it, the launcher has to end the others and give the status.
  if (end.was_asked) return options_.keeps_highest_status && !is_alone ? 1 : end.status;
  if (!events) say(end.message);
  if (self_.abort_descriptor)
    write_all(*self_.abort_descriptor,
              replaced(self_.abort_message, "{status}", cat(end.status)) + '\n');
  return end.status;
}

void Supervisor::flush_events() {
  loop.run_until([this] { return events->queue().size() == 0 || is_orphaned_; });
}

int Supervisor::run(const std::function<TaskEnded()>& work) {
  TaskEnded end;
  try {
    end = work();
  } catch (const Error& error) {
    const auto* with_status = dynamic_cast<const StatusError*>(&error);
    end = {with_status != nullptr ? with_status->status : EXIT_FAILURE,
           cat(runner.started_at() == Time() ? "could not start: " : "could not go on: ",
               error.what())};
  }
  const int status = report(end);
  // The launcher would wait for a daemon that has inherited its channel.
  if (self_.abort_descriptor && runner.has_leftovers())
    shutdown(*self_.abort_descriptor, SHUT_RDWR);
  return status;
}

}  // namespace roster::command
