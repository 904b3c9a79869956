#include "worker.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>

#include "../process/descendants.hpp"
#include "../process/process.hpp"
#include "../process/task_streams.hpp"
#include "../session.hpp"
#include "launch/own_job.hpp"
#include "log.hpp"
#include "queue.hpp"

namespace roster::command {
namespace {

// Between SIGTERM and SIGKILL, for a line that ran past its time and for what a line left running.
constexpr double seconds_to_end = 2;
// What a successful line leaves running gets this long to finish, as tee or gzip would.
constexpr double seconds_for_leftovers = 5;

// A launch in a line ends its tasks within this time past their own, and must not be killed first.
constexpr double seconds_for_inner_launch = 14;

// Makes this process's environment and CPUs those of its lines.
Crew settle_in(const WorkOrder& order) {
  Request request;
  if (order.parts > 0) request.parameters.emplace_back("part", order.part);
  Session session(request);
  roster_job* job = session.job();
  Crew crew{.on_node = order.parts, .in_all = order.parts};
  if (order.parts > 0) {
    apply_variables(
        [&](auto visit, void* data) { return roster_job_variables(job, nullptr, visit, data); });
    apply_variables([&](auto visit, void* data) {
      return roster_job_bind(job, ROSTER_BIND_PART_ONLY, visit, data);
    });
  } else {
    for (const auto& [key, number] : {std::pair{"task_node_rank", &crew.node},
                                      {"num_task_nodes", &crew.nodes},
                                      {"local_size", &crew.on_node},
                                      {"size", &crew.in_all}})
      check(roster_job_get_number(job, key, number));
    const char* rank = nullptr;
    check(roster_job_get_text(job, "rank", &rank));
    session.take_warnings();
    const TaskStart start = session.use(start_of_own_job);
    start.affinity.set(job->job);
    set_variables(start.line.variables);
    if (std::string_view(rank) == "0") session.report();
  }
  session.restore_environment();
  return crew;
}

class Worker {
 public:
  Worker(const WorkOrder& order, const Crew& crew)
      : order_(order), queue_(order.run, order.token, crew) {
    // They then reach a line only through this process, which thus knows of them first.
    claim_ending_signals();
    adopt_orphans();
  }

  int run() {
    for (; !queue_.has_begun(); take_signals()) {
      if (asked_by_ != 0) return by_signal + asked_by_;
      poll(nullptr, 0, 2);
    }
    const auto waits = [&] {
      poll(nullptr, 0, 20);
      take_signals();
      return asked_by_ == 0;
    };
    for (take_signals(); asked_by_ == 0; take_signals()) {
      const auto command = queue_.take(waits);
      if (!command) break;
      run_with_retries(*command);
    }
    return asked_by_ == 0 ? 0 : by_signal + asked_by_;
  }

 private:
  // A line that was told to end has not finished, even if it saved its state and exited with 0.
  void run_with_retries(const Command& command) {
    for (std::int64_t retries = order_.retries;; --retries) {
      const auto start = Clock::now();
      const std::string fate = run_once(command);
      if (asked_by_ != 0) return;
      const bool is_last = fate == fate::succeeded || retries == 0;
      if (is_last)
        queue_.finish(record_of(command, fate, host_,
                                std::chrono::duration<double>(Clock::now() - start).count()));
      if (fate != fate::succeeded)
        say(name_of(command) + fate::describe(fate) + (is_last ? "" : "; trying again"));
      if (is_last) return;
    }
  }

  double grace() const { return order_.grace + (order_.parts > 0 ? seconds_for_inner_launch : 0); }

  std::string name_of(const Command& command) const {
    return "line " + std::to_string(command.line) + " on " + host_ + ' ';
  }

  std::string run_once(const Command& command) {
    TaskStreams streams({.rank = command.line,
                         .label = order_.label,
                         .directory = order_.output.empty() ? Text() : order_.output,
                         .whole_lines = true},
                        nullptr);
    ChildOptions options = streams.for_child();
    options.leads_group = true;
    options.signal_if_orphaned = SIGKILL;
    set_variable("ROSTER_LINE", std::to_string(command.line).c_str());
    child_ = start_child({"bash", "-c", "--", std::string(command.text)}, options);
    streams.close_childs_ends();
    // A task's own parent does this.
    std::optional<KillSwitch> kill_switch;
    if (order_.parts > 0) kill_switch.emplace(child_);

    end_.reset();
    kill_at_.reset();
    const Deadline limit = order_.timeout > 0 ? Deadline(after(order_.timeout)) : std::nullopt;
    bool timed_out = false;
    while (!end_) {
      wait_once(streams, has_passed(kill_at_) ? after(0.05) : kill_at_ ? kill_at_ : limit);
      if (!end_ && !kill_at_ && has_passed(limit)) {
        timed_out = true;
        end_line(SIGTERM, order_.parts > 0 ? grace() : seconds_to_end);
      }
      if (!end_ && has_passed(kill_at_)) signal_descendants(SIGKILL);
    }
    const bool has_lost_work = end_leftovers(command, streams);
    streams.finish();
    if (const int error = streams.write_error(); error == EPIPE) {
      // Every further line would lose its output too.
      if (asked_by_ == 0) asked_by_ = SIGPIPE;
    } else if (error != 0) {
      fail_with("cannot write the output of line " + std::to_string(command.line), error);
    }
    if (timed_out) return fate::timed_out;
    return has_lost_work ? fate::left_running : fate::of_process(*end_);
  }

  // They would share the next line's cores. A wrapper may die of a signal while the program below
  // it is still saving its work. True if that cut short a line that would pass for a success.
  bool end_leftovers(const Command& command, TaskStreams& streams) {
    if (!has_descendants()) return false;
    const Deadline end = kill_at_ ? kill_at_ : after(*end_ == 0 ? seconds_for_leftovers : 0);
    const auto waits = [&] {
      return has_descendants() && !has_passed(end) &&
             (!kill_at_ || std::ranges::any_of(handlers_, is_running));
    };
    while (waits()) wait_once(streams, after(0.05));
    const bool looks_done = *end_ == 0 && !kill_at_;
    const bool has_lost_work = looks_done && has_descendants_in_session();
    if (looks_done && !has_lost_work && has_descendants())
      say("warning: " + name_of(command) + "left a daemon running, which was ended");
    end_descendants(has_passed(kill_at_) ? 0 : seconds_to_end);
    return has_lost_work;
  }

  void wait_once(TaskStreams& streams, const Deadline& deadline) {
    Poll poll;
    poll.add(signals_.descriptor());
    streams.add_to(poll);
    poll.wait(earlier(deadline, queue_.next_check()));
    queue_.check_batch();
    streams.copy(poll);
    int status = 0;
    for (pid_t id = 0; !end_ && (id = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (id == child_) end_ = status;
    }
    const int before = asked_by_;
    take_signals();
    if (asked_by_ != before) end_line(asked_by_, grace());
    // Its SIGCHLD may have come with the signals that were just taken.
    if (!end_ && waitpid(child_, &status, WNOHANG) > 0) {
      end_ = status;
      take_signals();
    }
  }

  void take_signals() {
    while (const int signal = signals_.take()) {
      if (asks_to_end(signal) && asked_by_ == 0) asked_by_ = signal;
    }
  }

  void end_line(int signal, double seconds) {
    handlers_ = signal_task(getpid(), signal);
    kill_at_ = earlier(kill_at_, after(seconds));
  }

  const WorkOrder& order_;
  const std::string host_ = host_name();
  Signals signals_;
  Queue queue_;
  int asked_by_ = 0;
  pid_t child_ = 0;
  std::optional<int> end_;  // as waitpid() gave it
  Deadline kill_at_;
  std::vector<pid_t> handlers_;
};

}  // namespace

List WorkOrder::words() const {
  return {path_of_self(),
          "work",
          run,
          token,
          std::to_string(retries),
          std::to_string(timeout),
          std::to_string(grace),
          label ? "label" : "plain",
          output,
          std::to_string(parts),
          part};
}

WorkOrder WorkOrder::parse(const List& words) {
  if (words.size() != 9) fail<UsageError>("only `roster each` starts `roster work`");
  return {words[0],
          words[1],
          std::stoll(words[2]),
          std::stod(words[3]),
          std::stod(words[4]),
          words[5] == "label",
          words[6],
          std::stoll(words[7]),
          words[8]};
}

void work(const WorkOrder& order) {
  const Crew crew = settle_in(order);
  throw Exit{Worker(order, crew).run()};
}

}  // namespace roster::command
