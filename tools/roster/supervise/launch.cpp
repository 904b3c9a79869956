#include "launch.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <cerrno>

#include "os/children.hpp"
#include "text/signals.hpp"
#include "text/writer.hpp"

namespace roster::command {
namespace {

// A launcher that cannot write passes on neither a signal nor the tasks' answers. So the backlog
// may then grow, but slowly enough that a flood does not use up the room.
constexpr std::uint64_t backlog_step = 1 << 20;
constexpr double seconds_between_steps = 0.02;
constexpr std::uint64_t most_backlog_for_signals = 1 << 30;

std::string describe_ranks(const Ids& ranks) {
  return cat(ranks.size() == 1 ? "rank " : "ranks ", printable(format_ids(ranks)));
}

}  // namespace

Launch::Launch(EventLoop& loop, LaunchPlan plan, std::vector<Observer*> observers, bool has_input)
    : loop_(loop),
      plan_(std::move(plan)),
      observers_(std::move(observers)),
      decoder_(plan_.tasks.event_token.value_or("none"),
               {[this](const Event& event) { take_event(event); },
                [this](std::string_view text) { take_errors(text); },
                [this](std::int64_t rank) {
                  fail(EXIT_FAILURE, cat("the launcher lost some of the output of rank ", rank));
                }}),
      route_(plan_.tasks, {[this](int carrier) { return run_signal_command(carrier); },
                           std::bind_front(&Launch::signal_launcher, this),
                           std::bind_front(&Launch::report_unreached, this)}),
      shutdown_(Timeouts(plan_.tasks.grace),
                {[this](int signal) {
                   sent_signals_.insert(signal);
                   route_.add(signal, Clock::now());
                 },
                 [this] { abort_launcher(); }, [this] { kill(launcher_, SIGKILL); }}),
      watchers_(loop) {
  write_files();
  start_launcher(has_input);
  const auto at = [this](std::function<Deadline()> time, Callback call) {
    watchers_.at([this, time = std::move(time)] { return has_ended_ ? Deadline() : time(); },
                 std::move(call));
  };
  const auto is_blocked = [this] {
    return !shutdown_.is_ending() && std::ranges::any_of(observers_, &Observer::has_failed);
  };
  at([is_blocked] { return is_blocked() ? Time() : Deadline(); },
     [this] { fail(EXIT_FAILURE, ""); });
  at([this] { return route_.next(); }, [this] { route_.advance(Clock::now()); });
  at([this] { return shutdown_.next(); }, [this] { shutdown_.advance(Clock::now()); });
  at(
      [this] {
        const bool is_stuck =
            (route_.is_busy() || shutdown_.is_ending()) && backlog() >= allowed_backlog_;
        return is_stuck && backlog() < most_backlog_for_signals ? next_step_ : Deadline();
      },
      [this] {
        allowed_backlog_ = backlog() + backlog_step;
        next_step_ = after(seconds_between_steps);
      });
  watchers_.on_exit([this](pid_t id, int end) {
    if (id == launcher_ && !has_ended_) finish(status_of(end));
    if (commands_.erase(id) > 0) note_command_end(end);
  });
}

void Launch::request(int signal, bool is_from_scheduler) {
  if (is_from_scheduler) {
    shutdown_.leave_to_scheduler();
    route_.hold_until(after(Timeouts::sweep));
  }
  shutdown_.request(signal, Clock::now());
  // A scheduler with a command for signals tells the tasks itself.
  if (is_from_scheduler && plan_.tasks.event_token && !plan_.tasks.signals_by_command)
    route_.add(release_signal, Clock::now());
}

void Launch::write_files() {
  for (const LaunchFile& wanted : plan_.line.files) {
    const Descriptor file(open(wanted.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    const auto check = [&](int error) {
      if (error != 0) fail_with(cat("cannot write '", wanted.path, "' for the launcher"), error);
    };
    check(file ? 0 : errno);
    files_.emplace_back(new std::string(wanted.path), [](std::string* path) {
      unlink(path->c_str());
      delete path;
    });
    Writer out([&](std::string_view piece) { check(write_all(file.get(), piece)); });
    for (std::int64_t left = wanted.repeats; left > 0; --left) out.write(wanted.text);
    out.flush();
    check(flush_file(file.get()));
  }
}

void Launch::start_launcher(bool has_input) {
  Pipe input;
  Pipe output;
  Pipe errors;
  const std::int64_t window = plan_.tasks.input_window;
  // Local tasks keep the terminal. A launcher is spared a reader that stalls, and may hide errors.
  const bool takes_output = plan_.tasks.event_token && !plan_.launcher_is_local;
  const List environment = changed_environment(own_environment(), plan_.line.variables);
  const Descriptor nothing = has_input ? Descriptor() : open_null();
  launcher_ = start_child(plan_.line.words,
                          {.input = has_input && window > 0 ? input.read.get() : nothing.get(),
                           .output = takes_output ? output.write.get() : -1,
                           .errors = errors.write.get(),
                           .signal_if_orphaned = ending_signal(),
                           .environment = &environment,
                           .is_shielded = plan_.launcher_is_shielded});
  for (const Pipe* pipe : {&output, &errors}) fcntl(pipe->read.get(), F_SETPIPE_SZ, backlog_step);
  const auto room = [this] { return backlog() < allowed_backlog_ ? SIZE_MAX : 0; };
  const auto take_output = [this](std::string_view text) {
    for (Observer* observer : observers_) observer->on_text(STDOUT_FILENO, text);
  };
  output_.emplace(loop_, takes_output ? std::move(output.read) : Descriptor(), take_output, room);
  errors_.emplace(
      loop_, std::move(errors.read), [this](std::string_view piece) { decoder_.take(piece); },
      room);
  if (!has_input || window == 0) return;
  launcher_input_.emplace(loop_, std::move(input.write));
  input_.emplace(
      loop_, Descriptor(STDIN_FILENO),
      [this](std::string_view piece) {
        input_sent_ += std::ssize(piece);
        piece.empty() ? launcher_input_->close_when_written() : launcher_input_->push(piece);
      },
      [this, window] {
        return result_.tasks.empty() || !launcher_input_->is_open()
                   ? 0
                   : input_taken_ + window - input_sent_;
      });
}

std::uint64_t Launch::backlog() const {
  std::uint64_t most = 0;
  for (const Observer* observer : observers_) most = std::max(most, observer->backlog());
  return most;
}

void Launch::take_event(const Event& event) {
  for (Observer* observer : observers_) observer->on_event(event);
  switch (event.kind) {
    case Event::Kind::started: {
      auto [host, step] = from_bytes<TaskStarted>(event.data);
      result_.tasks[event.rank].host = std::move(host);
      if (!step.empty()) steps_.insert(step);
      route_.note_start(event.rank);
      shutdown_.repeat_request();
      break;
    }
    case Event::Kind::input_taken: input_taken_ = from_bytes<std::int64_t>(event.data); break;
    case Event::Kind::signalled: {
      const auto receipt = from_bytes<SignalReceipt>(event.data);
      result_.tasks[event.rank].was_asked |= asks_to_end(receipt.meant);
      if (asks_to_end(receipt.meant)) note_signal(receipt.meant);
      route_.note_receipt(event.rank, receipt, Clock::now());
      break;
    }
    case Event::Kind::ended: take_end(event.rank, from_bytes<TaskEnded>(event.data)); break;
    default: break;
  }
}

void Launch::note_signal(int signal) {
  if (!sent_signals_.contains(signal) && !asks_to_end(result_.outside_signal))
    result_.outside_signal = signal;
}

void Launch::take_end(std::int64_t rank, const TaskEnded& end) {
  if (!std::exchange(result_.tasks[rank].end, end)) ++ended_tasks_;
  route_.note_end(rank, end.awaits_release);
  has_waiting_tasks_ |= end.awaits_release;
  for (const int signal : end.signals) note_signal(signal);
  if (rank == 0 && input_) {
    input_->close();
    launcher_input_->close_when_written();
  }
  if (end.status != 0 && !end.was_asked) fail(end.status, end.message);
  if (end.status != 0 && !first_asked_to_fail_) first_asked_to_fail_ = end;
  if (ended_tasks_ == plan_.tasks.size && has_waiting_tasks_) shutdown_.release();
}

// What a launcher says as it passes on a carrier would name the wrong signal.
void Launch::take_errors(std::string_view text) {
  std::string rest(text);
  for (const std::string& notice : sent_signals_.empty() ? List() : plan_.signal_notices) {
    for (std::size_t at = 0, end = 0; (at = rest.find(notice, at)) != std::string::npos &&
                                      (end = rest.find('\n', at)) != std::string::npos;)
      rest.erase(at, end + 1 - at);
  }
  for (Observer* observer : observers_) observer->on_text(STDERR_FILENO, rest);
}

// The first failure gives the status, and the others follow from it.
void Launch::fail(int status, const std::string& message) {
  if (result_.status == 0 && !message.empty()) say(message);
  if (result_.status == 0) result_.status = status;
  shutdown_.fail(Clock::now());
}

void Launch::say(const std::string& message) const {
  for (Observer* observer : observers_) observer->on_message(message);
}

// Hydra dies of a signal that interrupts its write to a full pipe.
void Launch::signal_launcher(int signal) {
  for (int tries = 64; tries > 0 && !(output_->drain() && errors_->drain());) --tries;
  kill(launcher_, signal == SIGTERM ? ending_signal() : signal);
}

bool Launch::run_signal_command(int signal) {
  // One that hung must not deliver its carrier behind a later one.
  for (const pid_t id : std::exchange(commands_, {})) kill(id, SIGKILL);
  has_command_failed_ = false;
  command_complaint_.clear();
  Pipe errors;
  command_errors_.emplace(loop_, std::move(errors.read), [this](std::string_view text) {
    command_complaint_ = cat(command_complaint_, text).substr(0, 1000);
  });
  const Descriptor nothing = open_null();
  List environment = own_environment();
  auto word = plan_.signal_command.begin();
  for (; word + 1 < plan_.signal_command.end() && word->starts_with('-'); ++word) {
    std::erase_if(environment, [&](const std::string& entry) {
      return fnmatch(cat(word->substr(1), "=*").c_str(), entry.c_str(), 0) == 0;
    });
  }
  try {
    for (const std::string& step : steps_) {
      List words(word, plan_.signal_command.end());
      for (std::string& each : words)
        each = replaced(replaced(each, "{signal}", cat(signal)), "{step}", step);
      commands_.insert(start_child(
          words, {nothing.get(), nothing.get(), errors.write.get(), false, SIGKILL, &environment}));
    }
  } catch (const Error& error) {
    say(cat("warning: ", error.what(), ", so the launcher gets the signal"));
  }
  return !commands_.empty();
}

void Launch::note_command_end(int status) {
  has_command_failed_ |= status != 0;
  if (!commands_.empty()) return;
  command_errors_->finish();
  const std::string_view said = cut(trim(command_complaint_), '\n').first;
  route_.note_command_end(
      has_command_failed_ ? Text(said.empty() ? "it gave no reason" : said) : Text(), Clock::now());
}

void Launch::report_unreached(int signal, const Ids& ranks, const std::string& cause) {
  // The launcher may not pass that signal on.
  if (signal == release_signal) {
    shutdown_.fail(Clock::now());
    return;
  }
  say(cat("warning: ", signal_name(signal), " has not reached ", describe_ranks(ranks),
          cause.empty()
              ? ""
              : cat(", since the command that sends it failed (", cause, "); ",
                    asks_to_end(signal) ? "trying again" : "the launcher gets it instead")));
}

void Launch::abort_launcher() {
  route_.clear();
  if (!plan_.signal_command.empty()) run_signal_command(SIGKILL);
  kill(launcher_, ending_signal());
}

// The launcher then signals the others, which must not look like the end of the job.
void Launch::note_lost_tasks() {
  Ids lost;
  for (const auto& [rank, task] : result_.tasks) {
    if (!task.end && !task.was_asked) lost.push_back(rank);
  }
  // A job that is being ended starts no more tasks.
  if (std::ssize(result_.tasks) < plan_.tasks.size && result_.outside_signal == 0)
    result_.outside_signal = SIGKILL;
  if (lost.empty()) return;
  result_.outside_signal = SIGKILL;
  say(cat(describe_ranks(lost),
          lost.size() == 1 ? " on " + result_.tasks[lost[0]].host + " was" : " were",
          " killed by SIGKILL, or lost with a node"));
}

void Launch::finish(int launcher_status) {
  // What a task left running may hold the streams open.
  output_->finish();
  errors_->finish();
  input_.reset();
  files_.clear();
  has_ended_ = true;
  result_.was_ended = shutdown_.is_ending();
  if (!result_.was_ended && launcher_status != 0) note_lost_tasks();
  if (result_.status == 0) result_.status = status_after(launcher_status);
}

int Launch::status_after(int launcher_status) {
  const bool have_all_ended = ended_tasks_ == plan_.tasks.size;
  const int status_of_asked = first_asked_to_fail_ ? first_asked_to_fail_->status : 0;
  if (const int signal = shutdown_.requested_by())
    return status_of_asked != 0 || have_all_ended ? status_of_asked : by_signal + signal;
  // The launcher ended the tasks itself, as after MPI_Abort.
  if (launcher_status != 0 && launcher_status != status_of_asked) return launcher_status;
  if (status_of_asked != 0) {
    say(first_asked_to_fail_->message);
    return status_of_asked;
  }
  if (have_all_ended || !plan_.tasks.event_token) return 0;
  if (result_.tasks.empty()) {
    say("warning: the launcher succeeded, but no task was heard from");
    result_.outside_signal = SIGKILL;
    return 0;
  }
  say(cat("the launcher ended early: only ", ended_tasks_, " of ", plan_.tasks.size,
          " tasks had ended"));
  return EXIT_FAILURE;
}

// An MPI launcher sends SIGTERM itself after an abort, so that need not be the end of the job.
int Launch::interruption() const {
  const int signal = result_.outside_signal;
  return asks_to_end(signal) && !plan_.tasks.signals_by_command ? SIGKILL : signal;
}

}  // namespace roster::command
