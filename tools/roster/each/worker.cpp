#include "worker.hpp"

#include <system_error>

#include "launch/own_job.hpp"
#include "log.hpp"
#include "os/signals.hpp"
#include "queue.hpp"
#include "supervise/task.hpp"
#include "text/signals.hpp"
#include "topology/cgroup.hpp"

namespace roster::command {
namespace {

// These two give this process the environment and the CPUs of its lines.
WorkerCounts enter_own_job(Supervisor& supervisor) {
  Session session;
  WorkerCounts counts;
  for (const auto& [key, number] : {std::pair{"task_node_rank", &counts.node},
                                    {"num_task_nodes", &counts.nodes},
                                    {"local_size", &counts.on_node},
                                    {"size", &counts.in_all}})
    check(roster_job_get_number(session.job(), key, number));
  session.take_warnings();
  session.apply(session.use(start_of_own_job));
  for (const std::string& warning : session.take_warnings())
    supervisor.send(Event::Kind::warning, warning);
  return counts;
}

WorkerCounts enter_part(const WorkOrder& order, std::int64_t part) {
  const Request request{
      .parameters = {{"part", cat(order.outer_part, part, '/', order.parts->size)}}};
  Session session(request);
  session.apply(session.use(start_of_own_part));
  return {.on_node = order.parts->size, .in_all = order.parts->size};
}

class Worker {
 public:
  Worker(Supervisor& supervisor, const WorkOrder& order, const WorkerCounts& counts)
      : supervisor_(supervisor),
        order_(order),
        queue_(supervisor.loop, order.work, order.token, counts),
        watchers_(supervisor.loop) {
    watchers_.at([this] { return queue_.next_check(); }, [this] { queue_.check_batch(); });
    watchers_.at(
        [this] { return held_.empty() ? Deadline() : after(Timeouts::sweep, held_.front().end); },
        [this] { send_result(); });
    // The scheduler may have signalled only this part's tasks. The parent stops all workers.
    watchers_.at(
        [this] { return tells_parent_ && supervisor_.asked_by() != 0 ? Time() : Deadline(); },
        [this] {
          tells_parent_ = false;
          if (const pid_t parent = getppid(); getpgid(parent) == getpgrp())
            kill(parent, supervisor_.asked_by());
        });
    watchers_.at([this] { return time_out_at_; },
                 [this] {
                   time_out_at_.reset();
                   supervisor_.runner.ask_to_end(
                       SIGTERM,
                       order_.parts ? static_cast<double>(order_.parts->grace) : Timeouts::cleanup);
                 });
  }

  TaskEnded run() {
    const auto waits = [this](double seconds) {
      return !supervisor_.loop.run_until([this] { return is_stopped(); }, after(seconds));
    };
    while (!queue_.has_begun() && waits(0.002)) {
    }
    for (std::optional<QueuedLine> line;
         !is_stopped() && (line = queue_.take([&] { return waits(0.02); })); queue_.finish()) {
      for (std::int64_t retries = order_.retries; run_once(*line, retries > 0);) --retries;
    }
    supervisor_.loop.run_until([this] { return held_.empty(); });
    if (const int error = queue_.claim_error()) {
      supervisor_.send(Event::Kind::warning, cat("cannot claim lines in '", order_.work, "' (",
                                                 std::generic_category().message(error), "), so ",
                                                 host_, " starts no more lines"));
    }
    const int signal = supervisor_.asked_by();
    return signal == 0 ? TaskEnded()
                       : TaskEnded{by_signal + signal, cat("was stopped by ", signal_name(signal))};
  }

 private:
  struct Held {
    LineResult result;
    std::int64_t number = 0;
    Time start;
    Time end;
  };

  bool is_stopped() const {
    return supervisor_.asked_by() != 0 || supervisor_.events->queue().error() != 0;
  }

  void warn_of(std::int64_t line, const char* what) {
    supervisor_.send(Event::Kind::warning, cat("line ", line, " on ", host_, what));
  }

  // Returns whether to try the line again.
  bool run_once(const QueuedLine& line, bool may_retry) {
    TaskRunner& runner = supervisor_.runner;
    const Time start = Clock::now();
    set_variable("ROSTER_LINE", cat(line.number));
    memory_kills_.take();
    supervisor_.start({"bash", "-c", "--", std::string(line.text)},
                      {line.number, order_.label, order_.output, true}, false);
    const auto timeout = std::chrono::milliseconds(order_.timeout_milliseconds);
    if (timeout.count() > 0) time_out_at_ = start + timeout;
    supervisor_.wait();
    // They would share the next line's cores.
    const Leftovers ended = runner.end_leftovers(false);
    const bool timed_out = timeout.count() > 0 && !std::exchange(time_out_at_, {});
    if (const int error = supervisor_.output.finish())
      fail_with(cat("cannot write the output of line ", line.number), error);

    std::string fate = timed_out ? fate::timed_out : fate::of_process(runner.end());
    // A pipeline exits with 0 though its first program was killed.
    if (memory_kills_.take() && fate == fate::succeeded) {
      warn_of(line.number,
              " has failed, since the kernel killed a process in its cgroup for lack of memory");
      fate = fate::of_process(SIGKILL);
    }
    if (std::exchange(supervisor_.has_lost_tasks, false) && fate == fate::succeeded)
      fate = fate::of_process(SIGKILL);
    if (fate == fate::succeeded && (ended.background || ended.filter)) fate = fate::left_running;
    if (fate == fate::succeeded && ended.daemon)
      warn_of(line.number, " left a daemon running, which was ended");
    const Time end = Clock::now();
    const bool is_retried =
        may_retry && fate != fate::succeeded && !supervisor_.was_signalled(start, end);
    held_.push_back(
        {{static_cast<std::size_t>(line.index), fate, host_,
          std::chrono::round<std::chrono::milliseconds>(end - start).count(), is_retried},
         line.number,
         start,
         end});
    supervisor_.loop.run_until(
        [this] { return !supervisor_.output.is_backed_up() || is_stopped(); });
    return is_retried && !is_stopped();
  }

  // A line that was signalled has not finished, even if it saved its state and exited with 0.
  void send_result() {
    const Held& line = held_.front();
    if (!supervisor_.was_signalled(line.start, line.end)) {
      supervisor_.send(Event::Kind::result, to_bytes(line.result));
    } else if (!is_stopped()) {
      warn_of(line.number, " got a signal, so it counts as not finished");
    }
    held_.pop_front();
  }

  Supervisor& supervisor_;
  const WorkOrder& order_;
  const std::string host_ = host_name();
  Queue queue_;
  MemoryKills memory_kills_;
  std::deque<Held> held_;
  Deadline time_out_at_;
  bool tells_parent_ = order_.parts.has_value();
  Watchers watchers_;
};

}  // namespace

int run_worker(const List& words) {
  const auto order = from_word<WorkOrder>(decode_program(words, 0).front());
  Session session;
  TaskIdentity self;
  if (order.parts) {
    const char* rank =
        std::getenv("ROSTER_RANK");  // NOLINT(concurrency-mt-unsafe): there is one thread
    self.rank = parse_integer(rank != nullptr ? rank : "", 0);
    for (const char* name : {"ROSTER_RANK", "ROSTER_SIZE"}) set_variable(name, std::nullopt);
    session.restore_environment();
  } else {
    self = take_identity(session.open_new_task());
  }
  Supervisor supervisor(
      order.parts ? *order.parts : session.job()->job.environment().record().launch->tasks, self,
      Supervisor::Role::worker);
  return supervisor.run([&] {
    if (!order.parts) enter_task(session, supervisor, words);
    return Worker(supervisor, order,
                  order.parts ? enter_part(order, *self.rank) : enter_own_job(supervisor))
        .run();
  });
}

}  // namespace roster::command
