#include "job/arrival.hpp"

#include "hostlist/name.hpp"
#include "job/job.hpp"

namespace roster {
namespace {

// Each node's first rank lies in the first round of a block.
bool opens_nodes(const Block& block) { return block.first_local_rank == 0; }

void add_row(const Map& map, const Rank& own, ReportedFacts& facts) {
  const auto add = [&](int fact, std::int64_t value) {
    facts[fact] = {.number = value, .source = "the map of roster run"};
  };
  std::int64_t local_size = 0;
  std::int64_t first_rank = own.rank;
  map.for_each_rank_on(own.node, [&](const Rank& neighbour) {
    ++local_size;
    first_rank = std::min(first_rank, neighbour.rank);
  });
  // The launch's nodes are numbered in the order of their first ranks.
  std::int64_t nodes = 0;
  std::int64_t nodes_before = 0;
  for (const Block& block : map.blocks) {
    if (!opens_nodes(block)) continue;
    nodes += block.nodes;
    nodes_before +=
        std::clamp<std::int64_t>((first_rank - block.first_rank) / block.per_node, 0, block.nodes);
  }
  add(ROSTER_FACT_RANK, own.rank);
  add(ROSTER_FACT_SIZE, map.size());
  add(ROSTER_FACT_LOCAL_RANK, own.local_rank);
  add(ROSTER_FACT_LOCAL_SIZE, local_size);
  add(ROSTER_FACT_LAUNCH_NODE_RANK, nodes_before);
  add(ROSTER_FACT_LAUNCH_NODES, nodes);
}

// A launcher that ignored its line would give the task another node's GPUs and address.
void check_host(Job& job, const Map& map, const Rank& own, const std::string& launcher) {
  const std::string& hostname = job.setup().hostname();
  const std::string expected = map.names->at(own.node);
  if (same_host(expected, hostname) || !map.names->find(hostname)) return;
  fail(launcher, " started rank ", own.rank, " on ", hostname, " instead of ", expected,
       "; check the parameter run_flags and the launcher's own settings");
}

std::uint32_t take_task(Job& job, Inheritance& inheritance, TaskSection& task) {
  const LaunchSection& launch = *inheritance.arrival;
  const Map& map = inheritance.nodes->map;
  const Reading launchers = job.read_launcher(launch.launcher);
  const Count rank = launchers[ROSTER_FACT_RANK].number;
  const Count size = launchers[ROSTER_FACT_SIZE].number;
  if (!rank) fail(launch.launcher, " gave this task no rank: ", launchers.explanation);
  if (*rank >= map.size() || size.value_or(map.size()) != map.size()) {
    fail(launch.launcher, " started ", size.value_or(*rank + 1), " tasks instead of ", map.size(),
         "; check the parameter run_flags and the launcher's own settings");
  }
  const Rank own = map.rank(*rank);
  check_host(job, map, own, launch.launcher);
  inheritance.program = own.context;

  for (const int fact :
       {int{ROSTER_FACT_TASK_GPUS}, int{ROSTER_FACT_GPUS_HERE},
        ROSTER_TEXT_FACT(ROSTER_FACT_LAUNCH_CPUS), ROSTER_TEXT_FACT(ROSTER_FACT_STEP_ID)}) {
    if (launchers.facts.contains(fact)) task.facts[fact] = launchers[fact];
  }
  const bool is_unbound =
      launchers.has(ROSTER_TRAIT_UNBOUND) || (launch.traits & ROSTER_TRAIT_UNBOUND) != 0;
  task.facts[ROSTER_FACT_TRAITS].number = is_unbound ? ROSTER_TRAIT_UNBOUND : 0;
  add_row(map, own, task.facts);
  task.facts[ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST)].text = launch.main_address;
  task.facts[ROSTER_FACT_MAIN_PORT].number = launch.main_port;
  // With no number, the task has an even share of the node.
  if (launch.cores_per_task || !launch.one_task_a_slot)
    task.facts[ROSTER_FACT_TASK_CORES].number = launch.cores_per_task;
  return own.node;
}

}  // namespace

void take_own_row(Job& job, Inheritance& inheritance) {
  Record& record = inheritance.record;
  const Identity& self = inheritance.self;
  const LaunchSection& launch = inheritance.arrival.emplace(std::move(*record.launch));
  record.launch.reset();
  record.gpus.reset();

  TaskSection task{self, launch.launcher, {}, launch.hides_device};
  const std::int64_t node =
      launch.shell_node ? *launch.shell_node : take_task(job, inheritance, task);
  record.task = std::move(task);
  record.node = {self, node};
  record.job->writer = self;
  if (record.part) record.part->writer = self;
  if (record.cpus && record.cpus->writer.host == self.host) {
    record.cpus->writer = self;
    record.cpus->is_bound = false;
  } else {
    record.cpus.reset();
  }
}

}  // namespace roster
