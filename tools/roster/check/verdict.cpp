#include "verdict.hpp"

#include <algorithm>

#include "os/children.hpp"

namespace roster::command {
namespace {

struct BestTry {
  const ProbeLaunch* launch = nullptr;
  const ProbeReport* probe = nullptr;
};

// For each node, the first launch in which its probe finished, or else the last that tried it.
std::vector<BestTry> best_tries(const std::list<ProbeLaunch>& launches) {
  std::vector<BestTry> tries(launches.front().nodes().size());
  for (const ProbeLaunch& launch : launches) {
    for (std::size_t rank = 0; rank < launch.nodes().size(); ++rank) {
      BestTry& best = tries[launch.nodes()[rank]];
      if (best.probe == nullptr || !best.probe->has_checked)
        best = {&launch, &launch.probes()[rank]};
    }
  }
  return tries;
}

std::string describe_silence(const BestTry& best, bool is_everywhere) {
  const ProbeLaunch& launch = *best.launch;
  if (is_everywhere && !launch.is_running())
    return "no task could be started on any node, so the cause is likely the job or its launcher. "
           "See whether the job is still running, and try `roster run -- true`." +
           launch.launcher_quote();
  const std::string leave_out = "leave the node out of the job, and tell the site's staff.";
  if (best.probe->has_started)
    return std::string("the probe ") + (launch.is_running() ? "hung" : "ended") + " while " +
           best.probe->step + ". If that happens again, " + leave_out + launch.launcher_quote();
  if (launch.is_running())
    return "no task started in time. If the cluster is only slow, raise the parameter "
           "check_timeout; otherwise " +
           leave_out + launch.launcher_quote();
  return "no task could be started. The node must be up, let the launcher in, and have " +
         path_of_self() + "; otherwise " + leave_out + launch.launcher_quote();
}

// Where every node runs the script, each works out the job's size by itself.
void compare_with_first(const ProbeReport& probe, const ProbeReport& first, Row& row) {
  const auto differ = [](const Count& a, const Count& b) { return a && b && a != b; };
  const std::string advice =
      "` would wait for ranks that never start. Use --per node, or give all nodes the same.";
  if (!probe.twin.empty())
    row.problems.push_back("both " + probe.twin + " and " + probe.row.name +
                           " take themselves for this node. Give each its own index or rank.");
  if (differ(probe.nodes, first.nodes)) {
    row.problems.push_back("this node takes the job to have " + std::to_string(*probe.nodes) +
                           " nodes, and the first " + std::to_string(*first.nodes) +
                           ". Give all the same count; `roster info` shows where it comes from.");
  } else if (differ(probe.slots, first.slots)) {
    row.notes.push_back("its slots differ from the first node's, so `roster run" + advice);
  }
  if (first.nodes && differ(probe.row.gpus, first.row.gpus))
    row.notes.push_back("its GPUs differ from the first node's, so `roster run --per gpu" + advice);
}

}  // namespace

std::vector<Row> judge(const std::list<ProbeLaunch>& launches, const List& names, Count own_node) {
  const ProbeLaunch& whole = launches.front();
  const std::vector<BestTry> tries = best_tries(launches);
  // A node that could not get to the listener has heard nothing of the others.
  const bool hears_others = !own_node || whole.probes()[*own_node].row.connects == true;
  // Nobody is to blame for missing a listener that was not there, or not for long.
  const bool had_listener =
      own_node > 0 || (whole.listens() == true && !whole.has_launcher_failed());

  const bool is_none_started =
      tries.size() > 1 && !own_node &&
      std::ranges::none_of(tries, [](auto& best) { return best.probe->has_started; });

  std::vector<Row> rows;
  bool is_any_silent = false;
  for (std::size_t node = 0; node < tries.size(); ++node) {
    const ProbeReport& probe = *tries[node].probe;
    Row& row = rows.emplace_back(probe.row);
    row.name = names.empty() ? "node" + std::to_string(node) : names[node];
    row.was_checked = probe.has_checked;
    compare_with_first(probe, *tries.front().probe, row);
    const bool is_other = own_node && std::cmp_not_equal(node, *own_node);
    if (!probe.has_checked && !is_other) {
      is_any_silent = true;
      row.problems.push_back(describe_silence(tries[node], is_none_started));
    } else if (!probe.has_checked && hears_others) {
      is_any_silent = true;
      row.problems.emplace_back(
          "no report came in time. The node is not running yet, does not run `roster check`, or "
          "cannot reach the main address; its own log tells which. If it only starts late, raise "
          "the parameter check_timeout.");
    } else if (!row.connects && !probe.obstacle.empty() && had_listener) {
      row.connects = false;
      row.problems.push_back(probe.obstacle);
    }
  }
  // Nothing else may pass for a healthy job.
  const bool is_explained =
      is_any_silent || whole.listens() == false || whole.have_all_met() ||
      std::ranges::any_of(rows, [](const Row& row) { return row.connects == false; });
  for (Row& row : rows) {
    if (is_explained || row.connects == true) continue;
    row.problems.push_back(
        "a task can start here, but the launch on all nodes " +
        std::string(whole.is_running()
                        ? "did not get through in time. Raise the parameter check_timeout, or"
                        : "failed. Try another run_launcher, or") +
        " tell the site's staff." + whole.launcher_quote());
  }
  return rows;
}

}  // namespace roster::command
