// `roster check`: starts a probe on each node, and hears them out within the time limit.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "launch/bind.hpp"
#include "launch/supervision.hpp"
#include "probe.hpp"
#include "verdict.hpp"

namespace roster::command {
namespace {

// Once every probe is calling the main address, those that get through do so within this time.
constexpr double seconds_for_connections = 5;
// This much of the time limit is kept for ending the launches.
constexpr double seconds_to_end = 2;
constexpr std::size_t most_groups = 16;
constexpr std::size_t most_launches = 100;

class Check {
 public:
  Check(const Request& request, Session& session) : session_(session) {
    order_.look_for(request.words);
  }

  std::vector<Row> run() {
    const LaunchPlan line = plan({});
    if (line.tasks.size == 0) return {};
    prepare(line);
    std::vector<std::size_t> all(line.nodes);
    std::iota(all.begin(), all.end(), 0);
    const LaunchPlan with_order = plan({});
    session_.restore_environment();
    launches_.emplace_back(with_order, warnings_, all);
    order_.network = ProbeOrder::Network::untried;

    while (!has_passed(last_moment_) && asked_by_ == 0 && !knows_enough()) {
      wait_once(earlier(last_moment_, after(0.2)));
      if (!own_node_) retry_silent_nodes();
    }
    std::vector<Row> rows = judge(launches_, names_, own_node_);
    end_launches();
    if (asked_by_ != 0) throw Exit{by_signal + asked_by_};
    return rows;
  }

 private:
  // A probe has nothing to save, and enters the directory itself, so that it can tell of that.
  LaunchPlan plan(Settings options) const {
    const bool meets = options.empty();
    options.insert(options.end(), {{"per", "node"}, {"label", "true"}});
    RunRequest run = request_for({{.options = options, .command = order_.words()}});
    run.tasks_meet = meets;
    run.directory = "/";
    run.grace = 1;
    return session_.use([&](Job& job) { return plan_launch(job, run); });
  }

  void prepare(const LaunchPlan& plan) {
    Job& job = session_.job()->job;
    order_.threads = users_thread_count(job).value_or("");
    timeout_ = seconds_of(job, "check_timeout", 1);
    ending_ = std::min(seconds_to_end, timeout_ / 2);
    last_moment_ = after(timeout_ - ending_) - (Clock::now() - start_);
    order_.seconds = std::llround(timeout_);
    order_.directory = working_directory(job);
    order_.token = std::to_string(std::random_device()()) + std::to_string(std::random_device()());
    if (plan.own_node) {
      // Such nodes have nothing else in common.
      const char* id = nullptr;
      check(roster_job_get_text(session_.job(), "job_id", &id));
      order_.token = std::to_string(std::hash<std::string>()(id != nullptr ? id : ""));
      order_.network = ProbeOrder::Network::shares;
      own_node_ = plan.own_node;
    }
    const char* const* names = nullptr;
    if (plan.has_node_names) check(roster_job_get_list(session_.job(), "nodes", &names));
    while (names != nullptr && *names != nullptr) names_.emplace_back(*names++);
    warnings_ = session_.report();
  }

  void wait_once(const Deadline& deadline) {
    Poll poll;
    poll.add(signals_.descriptor());
    for (ProbeLaunch& launch : launches_) launch.add_to(poll);
    poll.wait(deadline);
    while (const int signal = signals_.take()) {
      if (asks_to_end(meaning_of(signal)) && asked_by_ == 0) asked_by_ = meaning_of(signal);
    }
    for (ProbeLaunch& launch : launches_) launch.update(poll, said_);
  }

  bool is_any_running() const { return std::ranges::any_of(launches_, &ProbeLaunch::is_running); }

  // Where all have met, the launch ends by itself, and the port is free by then.
  bool knows_enough() const {
    const ProbeLaunch& whole = launches_.front();
    if (!is_any_running() || (whole.have_all_met() && !whole.is_running())) return true;
    if (own_node_ || whole.have_all_met() || !whole.nodes_without(&ProbeState::has_checked).empty())
      return false;
    return whole.listens() == false || whole.seconds_of_silence() > seconds_for_connections;
  }

  // mpirun starts no task unless it can start all, and every launcher ends all where one fails. So
  // the silent nodes are tried again in smaller groups, until the bad ones stand alone.
  void retry_silent_nodes() {
    for (const ProbeLaunch& launch : launches_) {
      const bool has_stalled = launch.is_running() && launch.seconds_of_silence() > timeout_ / 4;
      if (launch.nodes().size() == 1 || names_.empty() || retried_.contains(&launch) ||
          (launch.is_running() && !has_stalled))
        continue;
      const auto silent =
          launch.nodes_without(has_stalled ? &ProbeState::has_started : &ProbeState::has_checked);
      if (has_stalled && silent.size() < 2) continue;
      retried_.insert(&launch);
      const std::size_t groups = std::min(silent.size(), most_groups);
      for (std::size_t group = 0; group < groups && launches_.size() < most_launches; ++group) {
        const auto start = [&](std::size_t index) {
          return silent.begin() + static_cast<std::ptrdiff_t>(silent.size() * index / groups);
        };
        if (!has_passed(last_moment_)) retry({start(group), start(group + 1)});
      }
    }
  }

  // Some launchers allow no launch on only some nodes.
  void retry(const std::vector<std::size_t>& nodes) {
    std::string hosts;
    for (const std::size_t node : nodes) hosts += (hosts.empty() ? "" : ",") + names_[node];
    try {
      const LaunchPlan line = plan({{"host", hosts}});
      session_.take_warnings();
      launches_.emplace_back(line, warnings_, nodes);
    } catch (const Error& failure) {
      if (said_.insert("retry").second)
        say(std::string("cannot try the silent nodes one by one: ") + failure.what());
    }
  }

  // The second SIGINT has the launcher end the tasks. What is still stuck after that is ended by
  // the launch's keeper, a few seconds later.
  void end_launches() {
    for (const auto& [signal, share] : {std::pair{SIGINT, 0.6}, {SIGINT, 0.3}, {SIGKILL, 0.0}}) {
      for (ProbeLaunch& launch : launches_) launch.signal(signal);
      for (const Deadline end = after(share * ending_); is_any_running() && !has_passed(end);)
        wait_once(end);
    }
  }

  Session& session_;
  const Clock::time_point start_ = Clock::now();
  ProbeOrder order_;
  List names_;  // empty where the nodes have none
  List warnings_;
  Count own_node_;
  double timeout_ = 0;
  double ending_ = 0;
  Deadline last_moment_;
  Signals signals_;
  int asked_by_ = 0;
  std::list<ProbeLaunch> launches_;
  std::set<const ProbeLaunch*> retried_;
  std::set<std::string> said_;
};

}  // namespace

void run_check(const Request& request, Session& session) {
  open_standard_streams();
  const std::vector<Row> rows = Check(request, session).run();
  try {
    if (request.json) print_json(rows);
    if (!request.json && !rows.empty()) print_table(rows);
  } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the status must still tell
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return !row.problems.empty(); }))
    throw Exit{bad_input};
}

}  // namespace roster::command
