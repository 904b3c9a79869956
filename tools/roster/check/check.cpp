// `roster check`: starts a probe on each node, and hears them out within the time limit.
#include <numeric>

#include "launch/bind.hpp"
#include "launch/supervision.hpp"
#include "os/processes.hpp"
#include "supervise/run.hpp"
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
  Check(const Request& request, Session& session) : session_(session), job_(session.job()->job) {
    order_.look_for(request.words);
    order_.seconds = seconds_of(job_, "check_timeout", 1);
    order_.directory = working_directory(job_);
    order_.threads = users_thread_count(job_).value_or("");
    timeout_ = static_cast<double>(order_.seconds);
    ending_ = std::min(seconds_to_end, timeout_ / 2);
    last_moment_ = after(timeout_ - ending_, start_);
    whole_ = plan({});
    if (!whole_.own_node) return;
    // Such nodes have nothing else in common.
    order_.password = cat(checksum_of(job_.text(ROSTER_FACT_JOB_ID).value_or("")));
    order_.network = ProbeOrder::Network::shares;
    whole_ = plan({});
  }

  bool has_probes() const { return whole_.tasks.size > 0; }

  std::vector<Row> run(Keeper& keeper) {
    const char* const* names = nullptr;
    if (whole_.has_node_names) check(roster_job_get_list(session_.job(), "nodes", &names));
    while (names != nullptr && *names != nullptr) names_.emplace_back(*names++);
    std::vector<std::size_t> all(whole_.nodes);
    std::iota(all.begin(), all.end(), 0);
    launches_.emplace_back(keeper, whole_, all);
    order_.network = ProbeOrder::Network::untried;

    const auto is_over = [&] {
      return has_passed(last_moment_) || keeper.asked_by() != 0 || knows_enough();
    };
    do {
      keeper.loop.run_until(is_over, earlier(last_moment_, after(0.2)));
      if (!whole_.own_node && keeper.asked_by() == 0) retry_silent_nodes(keeper);
    } while (!is_over());
    std::vector<Row> rows = judge(launches_, names_, whole_.own_node);
    end_launches(keeper.loop);
    keeper.pause(0);
    return rows;
  }

 private:
  // A probe enters the directory itself, so that it can tell of that.
  LaunchPlan plan(Settings options) {
    const bool has_all_nodes = options.empty();
    options.emplace_back("per", "node");
    RunRequest run = request_for({{.options = options}});
    order_.event_token = *run.event_token;
    run.programs.front().words = {run.self, "probe", to_word(order_)};
    run.tasks_meet = has_all_nodes;
    run.directory = "/";
    run.has_nothing_to_save = true;
    return session_.use([&](Job& job) { return plan_launch(job, run); });
  }

  bool is_any_running() const { return std::ranges::any_of(launches_, &ProbeLaunch::is_running); }

  // Where all have met, the launch ends by itself, and the port is free by then.
  bool knows_enough() const {
    const ProbeLaunch& whole = launches_.front();
    if (!is_any_running() || (whole.have_all_met() && !whole.is_running())) return true;
    if (whole_.own_node || whole.have_all_met() ||
        !whole.nodes_without(&ProbeReport::has_checked).empty())
      return false;
    return whole.listens() == false || whole.seconds_of_silence() > seconds_for_connections;
  }

  // Some launchers start no task unless they can start all, and every launcher ends all where one
  // fails. So the silent nodes are tried again in smaller groups, until the bad ones stand alone.
  void retry_silent_nodes(Keeper& keeper) {
    for (const ProbeLaunch& launch : launches_) {
      const bool has_stalled = launch.is_running() && launch.seconds_of_silence() > timeout_ / 4;
      if (launch.nodes().size() == 1 || names_.empty() || retried_.contains(&launch) ||
          (launch.is_running() && !has_stalled))
        continue;
      const auto silent =
          launch.nodes_without(has_stalled ? &ProbeReport::has_started : &ProbeReport::has_checked);
      if (has_stalled && silent.size() < 2) continue;
      retried_.insert(&launch);
      const std::size_t groups = std::min(silent.size(), most_groups);
      for (std::size_t group = 0; group < groups && launches_.size() < most_launches; ++group) {
        const auto start = [&](std::size_t index) {
          return silent.begin() + static_cast<std::ptrdiff_t>(silent.size() * index / groups);
        };
        if (!has_passed(last_moment_)) retry(keeper, {start(group), start(group + 1)});
      }
    }
  }

  // Some launchers allow no launch on only some nodes.
  void retry(Keeper& keeper, const std::vector<std::size_t>& nodes) {
    List hosts;
    for (const std::size_t node : nodes) hosts.push_back(names_[node]);
    try {
      launches_.emplace_back(keeper, plan({{"host", join(hosts, ",")}}), nodes);
      session_.take_warnings();
    } catch (const Error& error) {
      if (!std::exchange(has_complained_, true))
        keeper.console.on_message(cat("cannot try the silent nodes one by one: ", error.what()));
    }
  }

  // The second interrupt has the launcher end the tasks.
  void end_launches(EventLoop& loop) {
    for (const double share : {0.5, 0.3}) {
      for (ProbeLaunch& launch : launches_) launch.interrupt();
      loop.run_until([this] { return !is_any_running(); }, after(share * ending_));
    }
    end_descendants(loop, 0.1 * ending_);
  }

  const Time start_ = Clock::now();
  Session& session_;
  Job& job_;
  ProbeOrder order_{.password = new_token()};
  LaunchPlan whole_;
  List names_;  // empty where the nodes have none
  double timeout_ = 0;
  double ending_ = 0;
  Deadline last_moment_;
  std::list<ProbeLaunch> launches_;
  std::set<const ProbeLaunch*> retried_;
  bool has_complained_ = false;
};

}  // namespace

void run_check(const Request& request, Session& session) {
  Check check(request, session);
  if (!check.has_probes()) {
    if (request.json) print(as_json({}));
    return;
  }
  throw Exit{Keeper::run(session, [&](Keeper& keeper) {
    const std::vector<Row> rows = check.run(keeper);
    keeper.flush();
    try {
      print(request.json ? as_json(rows) : as_table(rows));
    } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the status must still tell
    }
    return std::ranges::all_of(rows, [](const Row& row) { return row.problems.empty(); })
               ? 0
               : EXIT_FAILURE;
  })};
}

}  // namespace roster::command
