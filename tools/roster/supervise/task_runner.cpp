#include "task_runner.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

namespace roster::command {
namespace {

bool is_shell(const Process& process) {
  constexpr std::array shells{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "busybox"};
  return std::ranges::count(shells, process.program()) > 0;
}

// For an EXIT trap, bash catches every signal that would kill it, and dies once the trap has run.
bool hides_its_handlers(const Process& process) {
  return process.catches(SIGSYS) && process.catches(SIGVTALRM) && is_shell(process);
}

// A wrapper would die of the signal that the program below it is waiting for.
// NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the tree of processes
void add_nearest_handlers(ProcessTable& table, const Process& process, int signal,
                          std::vector<pid_t>& found) {
  const std::size_t before = found.size();
  if (!process.catches(signal) || hides_its_handlers(process)) {
    for (const Process& child : table.children_of(process.id))
      add_nearest_handlers(table, child, signal, found);
  }
  if (found.size() == before && process.catches(signal)) found.push_back(process.id);
}

// As after `exec > >(gzip > file)`. It ends by itself once the others have.
bool reads_its_parents_output(const Process& process) {
  const std::string input = process.open_file(STDIN_FILENO);
  const Process parent{process.parent};
  return input.starts_with("pipe:") &&
         (input == parent.open_file(STDOUT_FILENO) || input == parent.open_file(STDERR_FILENO));
}

// As Process::open_files() has it. Empty for a file or a terminal, whose end nothing waits for.
std::string name_of_stream(int descriptor) {
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0 ||
      (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)))
    return "";
  return cat(S_ISFIFO(status.st_mode) ? "pipe:[" : "socket:[", status.st_ino, ']');
}

}  // namespace

TaskRunner::TaskRunner(EventLoop& loop, Timeouts timeouts, Deadline witness_from)
    : loop_(loop), timeouts_(timeouts), witness_(loop, witness_from), watchers_(loop) {
  adopt_orphans();
  // If this process is killed, whichever end the kernel closes first has the other kill the
  // program.
  for (const int end : {kill_switch_.read.get(), kill_switch_.write.get()}) {
    fcntl(end, F_SETSIG, SIGKILL);
    fcntl(end, F_SETFL, O_ASYNC);
  }
  watchers_.on_exit([this](pid_t id, int end) {
    if (id == child_ && !end_) end_ = end;
  });
}

TaskRunner::~TaskRunner() { set_kill_switch(0); }

void TaskRunner::set_kill_switch(pid_t group) const {
  for (const int end : {kill_switch_.read.get(), kill_switch_.write.get()})
    fcntl(end, F_SETOWN, -group);
}

void TaskRunner::start(const List& words, ChildOptions options) {
  // In a group of its own, the program gets only the signals that this process passes on. But
  // only the foreground group may read a terminal.
  options.leads_group = options.input >= 0 || tcgetpgrp(STDIN_FILENO) < 0;
  options.signal_if_orphaned = SIGKILL;
  streams_ = {name_of_stream(std::max(options.input, STDIN_FILENO)), name_of_stream(options.output),
              name_of_stream(options.errors)};
  child_ = start_child(words, options);
  started_at_ = Clock::now();
  if (options.leads_group) set_kill_switch(child_);
  end_.reset();
  kill_at_.reset();
  handlers_.clear();
}

void TaskRunner::walk(const std::function<bool(const Process&)>& visit) const {
  ProcessTable().walk(getpid(), [&](const Process& process) {
    return process.id != witness_.id() && visit(process);
  });
}

void TaskRunner::wait() {
  loop_.run_until([this] { return end_ || kill_at_; });
  while (kill_at_ && !has_passed(kill_at_) &&
         (!end_ ||
          std::ranges::any_of(handlers_, [](pid_t id) { return read_process(id).has_value(); })))
    loop_.pause_briefly();
  if (!end_) kill(child_, SIGKILL);
  loop_.run_until([this] { return end_.has_value(); });
}

bool TaskRunner::signal(int number, bool needs_handler) {
  if (child_ == 0 || end_) return false;
  std::vector<pid_t> targets;
  ProcessTable table;
  if (const auto program = read_process(child_))
    add_nearest_handlers(table, *program, number, targets);
  if (targets.empty() && !needs_handler) targets.push_back(child_);
  for (const pid_t target : targets) kill(target, number);
  return !targets.empty();
}

// A program with a handler looks after its own children. A shell runs its trap only once the
// command that it waits for has ended, so that command gets the signal too.
void TaskRunner::ask_to_end(int number, double seconds, bool has_it) {
  kill_at_ = earlier(kill_at_, std::max(after(seconds), no_kill_before_));
  if (child_ == 0 || (end_ && !has_it)) return;
  std::vector<pid_t> targets;
  walk([&](const Process& process) {
    if (process.id != child_ && reads_its_parents_output(process)) return false;
    targets.push_back(process.id);
    if (process.catches(number)) handlers_.push_back(process.id);
    return !process.catches(number) || is_shell(process);
  });
  // A container may have no /proc.
  if (targets.empty() && !end_) targets.push_back(getpgid(child_) == child_ ? -child_ : child_);
  for (const pid_t target : has_it ? std::vector<pid_t>() : targets) kill(target, number);
}

void TaskRunner::leave_to_scheduler() {
  if (end_ && !kill_at_) return;
  no_kill_before_ = after(Timeouts::longest_grace);
  if (kill_at_) kill_at_ = no_kill_before_;
}

// A launcher in another process group gets the time to end its tasks, which would outlive it.
void TaskRunner::abandon() {
  kill_at_ = earlier(kill_at_, after(Timeouts::cleanup));
  if (child_ != 0 && !end_) kill(getpgid(child_) == child_ ? -child_ : child_, SIGKILL);
  handlers_.clear();
}

// A filter reads from a pipe that the program made, as in `> >(gzip > file)`. The others are in the
// way if they hold such a pipe or the launch's output, whose readers would wait for them for ever.
TaskRunner::Sorted TaskRunner::sort_leftovers(bool only_in_the_way) const {
  Sorted sorted;
  std::set<pid_t> filters;
  std::set<std::string> awaited{streams_[1], streams_[2], name_of_stream(STDOUT_FILENO),
                                name_of_stream(STDERR_FILENO)};
  awaited.erase("");
  std::map<pid_t, std::map<int, std::string>> files;
  walk([&](const Process& process) {
    const std::string input = (files[process.id] = process.open_files())[STDIN_FILENO];
    const bool reads_pipe = input.starts_with("pipe:") && input != streams_[0];
    const bool is_filter =
        process.session == getsid(0) && (reads_pipe || filters.contains(process.parent));
    (is_filter ? sorted.filters : sorted.others).push_back(process);
    if (is_filter) filters.insert(process.id);
    if (is_filter && reads_pipe) awaited.insert(input);
    return true;
  });
  std::erase_if(sorted.others, [&](const Process& process) {
    return only_in_the_way && std::ranges::none_of(files[process.id], [&](const auto& file) {
             return awaited.contains(file.second);
           });
  });
  return sorted;
}

Leftovers TaskRunner::end_leftovers(bool keeps_daemons) {
  Leftovers ended;
  const bool has_failed = end_ != 0;
  Time ask_at = after(Timeouts::background);
  Time filters_alone_since = Clock::now();
  std::map<pid_t, std::pair<double, double>> filter_cpu;  // when first seen, and now
  std::set<pid_t> asked;
  for (Deadline give_up_at; has_leftovers() && !has_passed(give_up_at); loop_.pause_briefly()) {
    const bool is_ending = has_failed || kill_at_;
    const auto [filters, others] = sort_leftovers(keeps_daemons && !is_ending);
    if (filters.empty() && others.empty()) break;
    if (is_ending) ask_at = std::min(ask_at, Clock::now());
    const bool kills_others = has_passed(earlier(after(Timeouts::cleanup, ask_at), kill_at_));
    for (const Process& other : has_passed(ask_at) ? others : std::vector<Process>()) {
      if (Text& name = other.session == getsid(0) ? ended.background : ended.daemon; !name)
        name = other.name;
      if (kills_others || asked.insert(other.id).second)
        kill(other.id, kills_others ? SIGKILL : SIGTERM);
    }
    if (!others.empty() && !kills_others) filters_alone_since = Clock::now();
    // A filter that is busy, as sort is after its last line, gets all the time that it needs.
    double seconds = std::max(timeouts_.grace, Timeouts::background);
    for (const Process& filter : filters)
      filter_cpu.try_emplace(filter.id, filter.cpu_seconds, 0).first->second.second =
          filter.cpu_seconds;
    for (const auto& [id, cpu] : filter_cpu)
      seconds += has_failed ? 0 : 10 * (cpu.second - cpu.first);
    const bool kills_filters = has_passed(earlier(after(seconds, filters_alone_since), kill_at_));
    for (const Process& filter : kills_filters ? filters : std::vector<Process>()) {
      ended.filter = filter.name;
      kill(filter.id, SIGKILL);
    }
    if (kills_others && (kills_filters || filters.empty()) && !give_up_at)
      give_up_at = after(seconds_to_die);
  }
  return ended;
}

}  // namespace roster::command
