#include "launch/tasks.hpp"

#include <numeric>

#include "job/counts.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

using Counts = std::vector<std::int64_t>;

// Visits the first `total` slots in rank order. Those that no turn names come last.
void take_slots(const NodeTable& nodes, Counts left, std::int64_t total, const auto& visit) {
  const auto take = [&](std::uint32_t node, std::int64_t slots) {
    const std::int64_t taken = std::min({slots, left[node], total});
    if (taken > 0) visit(node, taken);
    left[node] -= taken;
    return (total -= taken) > 0;
  };
  nodes.turns.for_each(take);
  for (std::uint32_t node = 0; node < nodes.size(); ++node) take(node, max_ranks);
}

Counts counts_by(Job& job, CountRule rule) {
  const NodeCounts counts(job, rule);
  Counts all(job.nodes().size());
  for (std::size_t node = 0; node < all.size(); ++node) all[node] = counts[node];
  return all;
}

Counts first_slots(Job& job, std::string_view number) {
  const NodeTable& nodes = job.nodes();
  const std::int64_t total = to_integer(number).value_or(0);
  if (total < 1) fail<UsageError>("-n: expected a number from 1, found ", excerpt(number));
  if (total > nodes.total_slots()) {
    fail(total, " tasks do not fit into the ", nodes.total_slots(), " slots of this ",
         job.allocation().is_cut()                  ? "part"
         : job.has_trait(ROSTER_TRAIT_NO_SCHEDULER) ? "machine"
                                                    : "job",
         "; start fewer, or get more slots");
  }
  Counts tasks(nodes.size());
  take_slots(nodes, counts_by(job, {}), total,
             [&](std::uint32_t node, std::int64_t taken) { tasks[node] += taken; });
  return tasks;
}

}  // namespace

TaskLayout::TaskLayout(Job& job, std::string_view per) {
  using Kind = CountRule::Kind;
  if (to_integer(per)) {
    lay_out(job, first_slots(job, per), true);
    return;
  }
  const std::array rules{
      CountRule{Kind::slots}, CountRule{Kind::fixed, 1},
      CountRule{Kind::gpus, 0, "ask the scheduler for some, or give --per slot"}};
  const CountRule& rule = rules[choose("kind of --per", per, {"slot", "node", "gpu"})];
  lay_out(job, counts_by(job, rule), rule.kind == Kind::slots);
  if (rule.kind == Kind::slots) flags_ |= ROSTER_LAUNCH_EACH_SLOT;
}

TaskLayout::TaskLayout(Job& job, std::uint32_t node) {
  Counts tasks(job.nodes().size());
  tasks[node] = 1;
  lay_out(job, tasks, false);
}

void TaskLayout::lay_out(Job& job, const Counts& tasks, bool in_turns) {
  const Allocation& allocation = job.allocation();
  const NodeTable& nodes = job.nodes();
  if (!allocation.is_cut()) flags_ |= ROSTER_LAUNCH_WHOLE_JOB;
  const auto if_known = [&](const auto& read) {
    return job.notes().quietly([&] { return or_unknown(job, read); }).value_or(-1);
  };
  Counts places(nodes.size());
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (tasks[node] == 0) continue;
    places[node] = std::ssize(names_);
    if (node == allocation.here()) here_ = places[node];
    if (!allocation.share(node).whole()) flags_ |= ROSTER_LAUNCH_SHARES_NODE;
    if (tasks[node] > nodes.slots(node)) flags_ |= ROSTER_LAUNCH_PAST_SLOTS;
    // A scheduler's launcher knows only the scheduler's own spelling.
    names_.emplace_back(job.scheduler().reading.nodes.name(allocation.in_reading(node)));
    tasks_.push_back(tasks[node]);
    cores_.push_back(if_known([&] { return NodeCores(job)[node]; }));
    gpus_.push_back(if_known([&] { return NodeGpus(job)[node]; }));
    job_gpus_.push_back(if_known([&] { return NodeGpus(job).granted(node); }));
  }
  for (const std::string& name : names_) name_pointers_.push_back(name.c_str());

  const auto add_turn = [&](std::uint32_t node, std::int64_t count) {
    if (turn_nodes_.empty()) first_node_ = node;
    if (turn_nodes_.empty() || turn_nodes_.back() != places[node]) {
      turn_nodes_.push_back(places[node]);
      turn_tasks_.push_back(0);
    }
    turn_tasks_.back() += count;
  };
  if (in_turns) {
    job.reported(ROSTER_FACT_ORDER);
    take_slots(nodes, tasks, total(), add_turn);
    return;
  }
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (tasks[node] > 0) add_turn(node, tasks[node]);
  }
}

std::int64_t TaskLayout::total() const {
  return std::accumulate(tasks_.begin(), tasks_.end(), std::int64_t{});
}

roster_launch TaskLayout::table() const {
  return {.size = sizeof(roster_launch),
          .flags = flags_,
          .node_count = std::ssize(names_),
          .names = name_pointers_.data(),
          .tasks = tasks_.data(),
          .cores = cores_.data(),
          .gpus = gpus_.data(),
          .job_gpus = job_gpus_.data(),
          .here = here_,
          .turn_count = std::ssize(turn_nodes_),
          .turn_nodes = turn_nodes_.data(),
          .turn_tasks = turn_tasks_.data()};
}

}  // namespace roster
