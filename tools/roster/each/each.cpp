// `roster each`: writes the list of lines that have yet to succeed, starts the workers, and
// watches.
#include <sys/mman.h>

#include <cmath>
#include <filesystem>

#include "launch/supervision.hpp"
#include "os/signals.hpp"
#include "output_directory.hpp"
#include "progress.hpp"
#include "queue.hpp"
#include "recorder.hpp"
#include "run_directory.hpp"
#include "supervise/run.hpp"

namespace roster::command {
namespace {

constexpr std::size_t failures_in_summary = 10;

std::string log_directory(const Request& request) {
  const std::string& file = request.words.front();
  std::error_code unknown;
  if (!request.log && (file == "-" || std::filesystem::is_fifo(file, unknown)))
    fail<UsageError>("lines from standard input or a pipe need --log DIR");
  if (request.log == "") fail<UsageError>("--log: expected a directory, found nothing");
  return request.log.value_or(file + ".log");
}

int print_status(Log& log) {
  if (!log.exists()) fail("there is no log '" + log.directory() + "', so no line has run");
  log.read();
  std::string text;
  for (const std::string& line : log.describe_failures(log.size())) text += line + '\n';
  if (!names_in(log.path_of_run(log.last_run()) + "/work").empty())
    text += "the last run is still going, or was killed\n";
  print(text + log.counts() + '\n');
  return log.is_done() ? 0 : EXIT_FAILURE;
}

class Manager {
 public:
  Manager(const Request& request, Session& session, const Commands& commands, Log& log)
      : request_(request), session_(session), commands_(commands), log_(log) {
    if (request.output == "") fail<UsageError>("--output: expected a directory, found nothing");
    if (request.output) order_.output = std::filesystem::absolute(*request.output);
  }

  int run() {
    if (!look_at_launch()) return 0;
    return Keeper::run(session_, [this](Keeper& keeper) {
      open_run(keeper);
      const bool had_nothing_left = log_.size() > 0 && log_.is_done();
      const LaunchResult result = run_ ? work_through_run(keeper) : LaunchResult();
      for (const std::string& line : log_.describe_failures(failures_in_summary))
        keeper.console.on_message(line);
      const char* advice = !log_.is_done() ? "; the same command runs those that have not succeeded"
                           : had_nothing_left
                               ? "; nothing is left to run, but --again runs them all"
                               : "";
      keeper.console.on_message(log_.counts() + advice);
      if (log_.is_done()) return 0;
      const int signal = keeper.asked_by() != 0 ? keeper.asked_by() : result.outside_signal;
      return asks_to_end(signal) ? by_signal + signal : EXIT_FAILURE;
    });
  }

 private:
  LaunchPlan plan_workers(const Settings& options) const {
    RunRequest run = request_for({{.options = options, .command = {to_word(order_)}}});
    run.subcommand = "work";
    run.tasks_meet = false;
    return session_.use([&](Job& job) { return plan_launch(job, run); });
  }

  // These workers are no tasks, since their lines start tasks themselves.
  LaunchPlan plan_parts() {
    LaunchPlan plan{.launcher_is_local = true};
    const auto grace = static_cast<std::int64_t>(
        Timeouts(seconds_of(session_.job()->job, "run_grace")).enclosing_grace());
    order_.parts = plan.tasks = {.size = request_.parts,
                                 .grace = grace,
                                 .event_token = order_.token,
                                 .shares_streams = true};
    for (const auto& [key, value] : request_.parameters) {
      if (key == "part") order_.outer_part = value + ',';
      if (key != "part") plan.line.variables.push_back({"ROSTER_MCA_" + key, value});
    }
    plan.line.words = {path_of_self(), "spawn", cat("--tasks=", request_.parts),
                       "--",           "work",  to_word(order_)};
    return plan;
  }

  // This also refuses a launch that cannot work, before the log is touched. False on a node
  // outside the part.
  bool look_at_launch() {
    const Settings& options = request_.contexts.front().options;
    const bool has_parts = request_.parts > 0;
    if (has_parts && !options.empty())
      fail<UsageError>(
          "--parts goes with none of --per, -n and -c; give those to `roster run` in the lines");
    const LaunchPlan plan = plan_workers(has_parts ? Settings{{"per", "node"}} : options);
    Job& job = session_.job()->job;
    if (plan.nodes_without_tasks > 0) {
      fail("under ", job.scheduler().name, " every node runs the script, but only ", plan.nodes,
           " of ", plan.nodes + plan.nodes_without_tasks,
           " would get a worker, and the others would go on before the lines have run; "
           "give -n N --per node, or choose nodes with --part");
    }
    if (plan.tasks.size == 0) return false;
    own_node_ = plan.own_node;
    if (own_node_ && has_parts)
      fail(
          "--parts needs a script that runs once and starts tasks on the other nodes, but here "
          "every node runs it");
    if (!plan.tasks.event_token)
      fail("run_flags takes the lines' output and results from roster; use --output instead");
    nodes_ = has_parts ? 1 : plan.nodes;
    wait_ = static_cast<double>(seconds_of(job, "run_wait"));
    job_ = job.text(ROSTER_FACT_JOB_ID).value_or("none");
    // A node must not join the run of another part.
    if (const std::string& part = job.allocation().parts_text(); own_node_ && !part.empty())
      job_ += " part " + part;
    return true;
  }

  // It opens none if every line has succeeded. Nodes that each run the script meet even then, or a
  // late one would take the others' next `roster each` for this one.
  void open_run(Keeper& keeper) {
    const bool follows = own_node_ > 0;
    while (!run_) {
      const std::int64_t last = follows ? 0 : RunDirectory::await_end_of_last_run(log_, keeper);
      log_.read();
      const bool is_alone = !own_node_ || nodes_ == 1;
      if (is_alone && log_.size() == (request_.again ? 0 : log_.successes())) return;
      if (request_.output && !follows && !output_) output_.emplace(*request_.output);
      log_.create();
      run_ = follows ? RunDirectory::join(log_, job_, *own_node_, wait_, keeper)
                     : RunDirectory::create(log_, last + 1, job_);
    }
    if (own_node_) run_->compare_commands(commands_);
    if (const Text warning = output_ ? output_->assign(commands_, log_, request_.again) : Text())
      keeper.console.on_message(*warning);
    if (!follows) run_->write_list(commands_, log_, request_.again);
    log_.read();
    log_.forget_failures();
  }

  LaunchResult work_through_run(Keeper& keeper) {
    EventLoop& loop = keeper.loop;
    order_.work = std::filesystem::absolute(run_->work());
    const std::int64_t writers = own_node_ ? nodes_ : 1;
    Recorder recorder(loop, keeper.console, commands_, log_,
                      cat(run_->path(), "/node-", own_node_.value_or(0)), writers);
    const Progress progress(loop, keeper.console, log_, writers - 1);
    Launch launch(
        loop, request_.parts > 0 ? plan_parts() : plan_workers(request_.contexts.front().options),
        {&keeper.console, &recorder}, false);
    Watchers watchers(loop);

    // The launcher has its own patience, but nothing else waits for another pod.
    const Deadline begin_by = own_node_ ? after(wait_) : Deadline();
    Deadline next_look = after(0);
    bool has_begun = false;
    Text refusal;
    watchers.at([&] { return next_look; },
                [&] {
                  has_begun = run_->begin_if_all_are_there(nodes_);
                  next_look = has_begun || has_passed(begin_by)
                                  ? Deadline()
                                  : after(std::min(0.002 * static_cast<double>(nodes_), 0.1));
                  if (has_begun || next_look) return;
                  refusal = cat("node ", run_->missing_node(nodes_).value_or(0),
                                " did not come to '", log_.directory(),
                                "' within run_wait seconds; raise that if it comes later. All "
                                "nodes must run `roster each`, and share that directory");
                  launch.request(SIGTERM);
                });
    // A command that was killed must not look alive to the next one.
    OutputQueue beats(loop, run_->heartbeat());
    Time next_beat = after(0);
    watchers.at(
        [&] {
          return launch.is_running() && !keeper.is_orphaned() && beats.size() == 0 ? next_beat
                                                                                   : Deadline();
        },
        [&] {
          beats.push(-1, cat(Clock::now().time_since_epoch().count(), '\n'));
          next_beat = after(has_begun ? 1 : 0.2);
        });

    LaunchResult result = keeper.wait_for(launch);
    next_look.reset();
    shm_unlink(shared_memory_name(order_.token, own_node_.value_or(0)).c_str());
    recorder.finish(keeper);
    loop.run_until([&] { return beats.size() == 0; });
    // A node's workers can come and go between two looks.
    const bool waits = own_node_ && !refusal && (has_begun || run_->begin_if_all_are_there(nodes_));
    while (waits && keeper.asked_by() == 0 && run_->others_are_at_work(keeper.console))
      loop.run_for(0.2);
    if (!refusal && own_node_) refusal = run_->objection();
    log_.read();
    if (keeper.asked_by() == 0) run_->await_other_readers(loop);
    run_.reset();
    keeper.console.show_status("");
    if (refusal) fail(*refusal);
    return result;
  }

  const Request& request_;
  Session& session_;
  const Commands& commands_;
  Log& log_;
  WorkOrder order_{.token = new_token(),
                   .retries = request_.retries,
                   .timeout_milliseconds = std::llround(request_.timeout * 1000),
                   .label = request_.label};
  std::string job_;
  std::int64_t nodes_ = 1;
  Count own_node_;  // where every node runs this command
  double wait_ = 0;
  std::optional<OutputDirectory> output_;
  std::unique_ptr<RunDirectory> run_;
};

}  // namespace

void run_each(const Request& request, Session& session) {
  open_standard_streams();
  const std::string directory = log_directory(request);
  refresh_names(directory);
  const Commands commands(request.words.front());
  Log log(directory, commands);
  throw Exit{request.status ? print_status(log) : Manager(request, session, commands, log).run()};
}

}  // namespace roster::command
