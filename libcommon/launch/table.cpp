#include "launch/table.hpp"

#include "job/cores.hpp"
#include "job/gpus.hpp"
#include "launch/gpu_choice.hpp"

namespace roster {
namespace {

// Up to here every turn is listed, as a plugin of release 1.0 expects.
constexpr std::int64_t most_plain_turns = 1 << 16;

}  // namespace

LaunchTable::LaunchTable(Job& job, const std::vector<Block>& blocks, const LaunchSection& launch) {
  const Allocation& allocation = job.allocation();
  const NodeTable& nodes = job.nodes();
  Counts tasks(nodes.size());
  for (const Block& block : blocks) {
    for (std::int64_t column = 0; column < block.nodes; ++column)
      tasks[block.first_node + column * block.node_step] += block.size() / block.nodes;
  }
  if (!allocation.is_cut()) flags_ |= ROSTER_LAUNCH_WHOLE_JOB;
  const auto cores = if_known(job, [&] { return std::optional(NodeCores(job)); });
  const auto gpus = if_known(job, [&] { return std::optional(NodeGpus(job)); });
  Counts places(nodes.size());
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    fills_slots_ &= tasks[node] == nodes.slots(node);
    if (tasks[node] == 0) continue;
    places[node] = std::ssize(names_);
    if (node == allocation.here()) here_ = places[node];
    if (!allocation.share(node).whole()) flags_ |= ROSTER_LAUNCH_SHARES_NODE;
    if (tasks[node] > nodes.slots(node)) flags_ |= ROSTER_LAUNCH_PAST_SLOTS;
    // A scheduler's launcher knows only the scheduler's own spelling.
    const bool is_localhost = node == allocation.here() && job.has_trait(ROSTER_TRAIT_EVERY_NODE);
    names_.emplace_back(is_localhost
                            ? "localhost"
                            : job.scheduler().reading.nodes.name(allocation.in_reading(node)));
    tasks_.push_back(tasks[node]);
    cores_.push_back(cores ? (*cores)[node].value_or(-1) : -1);
    const Count granted = gpus ? gpus->granted(node) : std::nullopt;
    job_gpus_.push_back(granted.value_or(-1));
    gpus_.push_back(granted ? count_chosen_gpus(launch, *granted, allocation.share(node)) : -1);
  }
  name_pointers_ = null_ended(names_);
  add_turns(blocks, places);
}

void LaunchTable::add_turns(const std::vector<Block>& blocks, const Counts& places) {
  Map map;
  map.blocks = blocks;
  if (Block& first = map.blocks.front();
      blocks.size() == 1 && std::int64_t{first.nodes} * first.rounds > most_plain_turns)
    rounds_ = std::exchange(first.rounds, 1);
  map.for_each_turn([&](std::uint32_t node, std::int64_t count) {
    if (turn_nodes_.empty() || turn_nodes_.back() != places[node]) {
      turn_nodes_.push_back(places[node]);
      turn_tasks_.push_back(0);
    }
    turn_tasks_.back() += count;
  });
}

roster_launch LaunchTable::table() const {
  static constexpr std::array<const char*, 1> none{};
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
          .turn_tasks = turn_tasks_.data(),
          .variables = none.data(),
          .rounds = rounds_,
          .libraries = none.data()};
}

}  // namespace roster
