// `roster each`: writes the list of lines that have yet to succeed, starts the workers, and
// watches.
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "../process/descendants.hpp"
#include "../process/process.hpp"
#include "files.hpp"
#include "launch/supervision.hpp"
#include "output_directory.hpp"
#include "progress.hpp"
#include "queue.hpp"
#include "run_directory.hpp"
#include "worker.hpp"

namespace roster::command {
namespace {

constexpr std::size_t failures_in_summary = 10;
// A launch ends its own tasks sooner than this.
constexpr double seconds_past_grace = 20;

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
  return log.is_done() ? 0 : bad_input;
}

class Manager {
 public:
  Manager(const Request& request, Session& session, const Commands& commands, Log& log)
      : request_(request), session_(session), commands_(commands), log_(log) {
    order_.token = std::to_string(std::random_device()()) + std::to_string(getpid());
    order_.retries = request.retries;
    order_.timeout = request.timeout;
    order_.label = request.label;
    if (request.output == "") fail<UsageError>("--output: expected a directory, found nothing");
    order_.output = request.output ? std::filesystem::absolute(*request.output).string() : "";
    order_.parts = request.parts;
  }

  int run() {
    if (!look_at_launch()) return 0;
    open_run();
    const bool had_nothing_left = log_.size() > 0 && log_.is_done();
    if (run_) work_through_run();
    if (refusal_) fail(*refusal_);
    for (const std::string& line : log_.describe_failures(failures_in_summary)) say(line);
    if (!log_.is_done()) {
      say(log_.counts() + "; the same command runs those that have not succeeded");
      return asked_by_ != 0 ? by_signal + asked_by_ : bad_input;
    }
    say(log_.counts() +
        (had_nothing_left ? "; nothing is left to run, but --again runs them all" : ""));
    // What failed then was the way of their output.
    return asked_by_ == 0 && launch_status_ != by_signal + SIGPIPE && launch_status_ != 0
               ? bad_input
               : 0;
  }

 private:
  void work_through_run() {
    order_.run = std::filesystem::absolute(run_->path());
    watch();
    shm_unlink(shared_memory_name(order_.token, own_node_.value_or(0)).c_str());
    log_.read();
    if (asked_by_ == 0) run_->await_other_readers();
    run_.reset();
  }

  LaunchPlan plan(const Settings& options) const {
    RunRequest run = request_for({{.options = options, .command = order_.words()}});
    run.tasks_meet = false;
    return session_.use([&](Job& job) { return plan_launch(job, run); });
  }

  // This also refuses a launch that cannot work, before the log is touched. False on a node
  // outside the part.
  bool look_at_launch() {
    const Settings& options = request_.contexts.front().options;
    if (order_.parts > 0 && !options.empty())
      fail<UsageError>(
          "--parts goes with none of --per, -n and -c; give those to `roster run` in the lines");
    const LaunchPlan line = plan(order_.parts > 0 ? Settings{{"per", "node"}} : options);
    Job& job = session_.job()->job;
    if (line.nodes_without_tasks > 0) {
      fail("under ", job.scheduler().name, " every node runs the script, but only ", line.nodes,
           " of ", line.nodes + line.nodes_without_tasks,
           " would get a worker, and the others would go on before the lines have run; "
           "give -n N --per node, or choose nodes with --part");
    }
    if (line.tasks.size == 0) return false;
    own_node_ = line.own_node;
    if (own_node_ && order_.parts > 0)
      fail(
          "--parts needs a script that runs once and starts tasks on the other nodes, "
          "but here every node runs it");
    nodes_ = order_.parts > 0 ? 1 : line.nodes;
    wait_ = seconds_of(job, "run_wait");
    order_.grace = line.tasks.grace;
    const char* id = nullptr;
    check(roster_job_get_text(session_.job(), "job_id", &id));
    job_ = id != nullptr ? id : "none";
    // A node must not join the run of another part.
    if (const std::string& part = job.allocation().parts_text(); own_node_ && !part.empty())
      job_ += " part " + part;
    warnings_ = session_.report();
    return true;
  }

  // It opens none if every line has succeeded. Nodes that each run the script meet even then, or a
  // late one would take the others' next `roster each` for this one.
  void open_run() {
    const Pause pause = [&](double seconds) {
      Poll poll;
      poll.add(signals_.descriptor());
      poll.wait(after(seconds));
      take_signals();
      if (asked_by_ != 0) throw Exit{by_signal + asked_by_};
    };
    const bool follows = own_node_ > 0;
    while (!run_) {
      const std::int64_t last = follows ? 0 : RunDirectory::await_end_of_last_run(log_, pause);
      log_.read();
      const bool is_alone = !own_node_ || nodes_ == 1;
      if (is_alone && log_.size() == (request_.again ? 0 : log_.successes())) return;
      if (request_.output && !follows && !output_) output_.emplace(*request_.output);
      log_.create();
      run_ = follows ? RunDirectory::join(log_, job_, *own_node_, wait_, pause)
                     : RunDirectory::create(log_, last + 1, job_);
    }
    if (own_node_) run_->compare_commands(commands_);
    if (output_) output_->assign(commands_, log_, request_.again);
    if (!follows) run_->write_list(commands_, log_, request_.again);
    log_.read();
    log_.forget_failures();
  }

  void start_workers(ChildOptions streams) {
    const Descriptor nothing = open_null();
    streams.input = nothing.get();
    streams.leads_group = true;
    if (order_.parts == 0) {
      const LaunchPlan line = plan(request_.contexts.front().options);
      session_.restore_environment();
      children_.insert(start_launch(line, warnings_, streams));
      return;
    }
    session_.restore_environment();
    std::string outer;
    for (const auto& [key, value] : request_.parameters) {
      if (key == "part") outer = value + ',';
      if (key != "part") set_variable(("ROSTER_MCA_" + key).c_str(), value.c_str());
    }
    streams.signal_if_orphaned = SIGTERM;
    for (std::int64_t part = 0; part < order_.parts; ++part) {
      order_.part = outer + std::to_string(part) + '/' + std::to_string(order_.parts);
      children_.insert(start_child(order_.words(), streams));
    }
  }

  void watch() {
    Progress progress(log_, nodes_);
    adopt_orphans();
    claim_ending_signals();
    start_workers(progress.streams_for_child());
    // The launcher has its own patience, but nothing else waits for another pod.
    const Deadline begin_by = after(wait_);
    Deadline next_beat = after(0);
    bool has_begun = false;
    while (!children_.empty() ||
           (has_begun && asked_by_ == 0 && own_node_ && run_->others_are_at_work())) {
      Poll poll;
      poll.add(signals_.descriptor());
      progress.add_to(poll);
      poll.wait(has_begun ? earlier(next_beat, progress.next_update())
                          : after(std::min(0.002 * static_cast<double>(nodes_), 0.1)));
      progress.update(poll);
      take_signals();
      reap();
      has_begun = has_begun || run_->begin_if_all_are_there(nodes_);
      if (!has_begun && own_node_ && has_passed(begin_by) && !kill_at_) stop_waiting_for_nodes();
      if (has_passed(kill_at_)) signal_descendants(SIGKILL);
      if (!has_passed(next_beat)) continue;
      run_->beat();
      next_beat = after(has_begun && !children_.empty() ? 1 : 0.2);
    }
    if (kill_at_) end_descendants(1);
    if (!refusal_ && own_node_) refusal_ = run_->objection();
  }

  void stop_waiting_for_nodes() {
    refusal_ =
        "node " + std::to_string(run_->missing_node(nodes_).value_or(0)) + " did not come to '" +
        log_.directory() +
        "' within run_wait seconds; raise that if it comes later. All nodes must run `roster "
        "each`, and share that directory";
    end_workers(SIGTERM);
  }

  void reap() {
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
      // A launch ends the other workers itself.
      if (children_.erase(id) == 0 || status == 0 || kill_at_) continue;
      launch_status_ = status_of(status);
      end_workers(SIGTERM);
    }
  }

  void end_workers(int signal) {
    for (const pid_t child : children_) kill(child, signal);
    kill_at_ = earlier(kill_at_, after(order_.grace + seconds_past_grace));
  }

  void take_signals() {
    while (const int signal = signals_.take()) {
      if (signal == SIGTSTP) suspend();
      const int meant = meaning_of(signal);
      if (!is_passed_on(meant) || (meant == SIGHUP && ignores_hangup_)) continue;
      if (asks_to_end(meant)) {
        if (asked_by_ == 0) asked_by_ = meant;
        end_workers(meant);
      } else if (order_.parts == 0) {
        for (const pid_t child : children_) kill(child, meant);
      }
    }
  }

  const Request& request_;
  Session& session_;
  const Commands& commands_;
  Log& log_;
  WorkOrder order_;
  List warnings_;
  std::string job_;
  std::int64_t nodes_ = 1;
  std::optional<std::int64_t> own_node_;  // where every node runs this command
  double wait_ = 0;
  bool ignores_hangup_ = is_ignored(SIGHUP);
  Signals signals_;
  std::optional<OutputDirectory> output_;
  std::unique_ptr<RunDirectory> run_;
  std::set<pid_t> children_;
  Text refusal_;  // why the nodes could not work together
  int asked_by_ = 0;
  int launch_status_ = 0;
  Deadline kill_at_;
};

}  // namespace

void run_each(const Request& request, Session& session) {
  open_standard_streams();
  const std::string directory = log_directory(request);
  const Commands commands(request.words.front());
  Log log(directory, commands);
  const int status =
      request.status ? print_status(log) : Manager(request, session, commands, log).run();
  if (status != 0) throw Exit{status};
}

}  // namespace roster::command
