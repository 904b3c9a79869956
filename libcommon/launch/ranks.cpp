#include "launch/ranks.hpp"

#include <numeric>

#include "job/counts.hpp"
#include "job/gpus.hpp"
#include "job/host_gpus.hpp"
#include "launch/gpu_choice.hpp"
#include "placement/in_job.hpp"

namespace roster {
namespace {

using Per = RunRequest::Per;
using Counts = std::vector<std::int64_t>;  // of each node

const char* whole(Job& job) {
  if (job.allocation().is_cut()) return "part";
  return job.has_trait(ROSTER_TRAIT_NO_SCHEDULER) ? "machine" : "job";
}

Counts count_gpus(Job& job, const LaunchSection& launch) {
  const Allocation& allocation = job.allocation();
  const bool are_alike = job.has_trait(ROSTER_TRAIT_EVERY_NODE);
  if ((are_alike || job.has_trait(ROSTER_TRAIT_NO_SCHEDULER)) &&
      find_gpus(job).count.value_or(0) == 0) {
    job.warn("this ", are_alike ? "node" : whole(job),
             " has no GPU, so --per gpu acts as if it had one");
    return Counts(allocation.nodes().size(),
                  1);  // NOLINT(*-return-braced-init-list): not two counts
  }
  if (are_alike) {
    const LaunchSection in_part{.gpu_positions_in_part = launch.gpu_positions_in_part};
    const Gpus own = find_gpus(job);
    const std::int64_t of_job = std::max(std::ssize(own.origin.job_ids), *own.count);
    Counts all(allocation.nodes().size());
    for (std::uint32_t node = 0; node < all.size(); ++node)
      all[node] = count_chosen_gpus(in_part, of_job, allocation.share(node));
    return all;
  }
  const NodeCounts counts(
      job, {CountRule::Kind::gpus, 0, "ask the scheduler for some, or give --per slot"});
  const NodeGpus gpus(job);
  // A scheduler counts cards, and the other nodes' are taken to be like this host's.
  const std::int64_t tiles = host_gpus(job.world()).devices_per_card;
  Counts all(allocation.nodes().size());
  for (std::uint32_t node = 0; node < all.size(); ++node) {
    const Count granted = node != allocation.here() ? gpus.granted(node) : std::nullopt;
    all[node] = granted ? count_chosen_gpus(launch, *granted * tiles, allocation.share(node))
                        : counts[node];
  }
  return all;
}

// How many tasks each node is to have or, with only -c, has room for.
Counts count_tasks(Job& job, const RunRequest& request, const LaunchSection& launch) {
  const NodeTable& nodes = job.nodes();
  Counts tasks = request.per == Per::gpu ? count_gpus(job, launch) : Counts(nodes.size(), 1);
  if (request.per != Per::slot) {
    for (std::int64_t& count : tasks) count *= request.programs.front().context.ranks.value_or(1);
  }
  if (!request.cores_per_task) return tasks;
  const NodeCounts cores(job, {CountRule::Kind::cores, 0, "give -n instead of -c"});
  const Count on_each = job.has_trait(ROSTER_TRAIT_EVERY_NODE) ? granted_cores_here(job) : Count();
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    const std::int64_t cpus =
        on_each ? std::max<std::int64_t>(job.allocation().share(node).of_rounding_up(*on_each), 1)
                : cores[node];
    const std::int64_t room = cpus / *request.cores_per_task;
    if (request.per == Per::slot) tasks[node] = room;
    if (tasks[node] > room) {
      fail(job.why_unnamed() ? "a node" : nodes.name(node), " has ", cpus, " CPUs, too few for ",
           tasks[node], tasks[node] == 1 ? " task of " : " tasks of ", *request.cores_per_task);
    }
  }
  return tasks;
}

NodeTable with_slots(const NodeTable& nodes, const Counts& slots) {
  NodeTable table;
  std::int64_t total = 0;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    total += std::min(slots[node], max_ranks + 1);
    if (total >= max_ranks) fail("more tasks than the limit of ", max_ranks);
    table.set_slots(table.add(nodes.name(node), 1), slots[node]);
  }
  return table;
}

// Slurm can tell slots that do not match the GPUs that it has granted for each.
std::optional<NodeTable> slots_by_gpus(Job& job) {
  const std::int64_t each = job.scheduler().reading[ROSTER_FACT_TASK_GPUS].number.value_or(0);
  if (each == 0 || job.allocation().is_cut()) return std::nullopt;
  const NodeTable& nodes = job.nodes();
  const auto gpus = if_known(job, [&] { return std::optional(NodeGpus(job)); });
  Counts slots;
  bool differs = false;
  for (std::uint32_t node = 0; gpus && node < nodes.size(); ++node)
    differs |= slots.emplace_back(gpus->granted(node).value_or(0) / each) != nodes.slots(node);
  if (!differs || std::reduce(slots.begin(), slots.end()) != nodes.total_slots())
    return std::nullopt;
  return with_slots(nodes, slots);
}

void check_room(Job& job, const RunRequest& request, const std::vector<Context>& contexts,
                std::int64_t room) {
  std::int64_t wanted = 0;
  for (const Context& context : contexts) {
    if (context.oversubscribe == true) return;
    wanted += context.ranks.value_or(1);
  }
  if (wanted <= room) return;
  if (request.cores_per_task) {
    if (room == 0) {
      fail("no node has the ", *request.cores_per_task,
           " CPUs that a task needs; `roster hosts --format list --count cores` shows what each "
           "has");
    }
    fail("this ", whole(job), " has room for ", room, room == 1 ? " task of " : " tasks of ",
         *request.cores_per_task, " CPUs, not ", wanted,
         "; ask for fewer tasks or fewer CPUs each");
  }
  if (room == 0) fail("the list of GPUs leaves none for --per gpu; give --per slot");
  fail(wanted, " tasks do not fit into the ", room, " slots of this ", whole(job),
       job.has_trait(ROSTER_TRAIT_EVERY_NODE)
           ? "; give -n N --per node, or -c 1 for a task on each CPU"
           : "; start fewer, get more slots, or add --oversubscribe");
}

}  // namespace

Map place_tasks(Job& job, const RunRequest& request, LaunchSection& launch) {
  const bool on_slots = request.per == Per::slot && !request.cores_per_task;
  const std::optional<NodeTable> reshaped =
      on_slots ? slots_by_gpus(job) : with_slots(job.nodes(), count_tasks(job, request, launch));
  const NodeTable& slots = reshaped ? *reshaped : job.nodes();

  std::vector<Context> contexts;
  const bool has_policy = request.programs.front().context.policy.has_value();
  for (const Program& program : request.programs) {
    Context& context = contexts.emplace_back(program.context);
    if (request.per != Per::slot) context.ranks.reset();
    if (has_policy || context.policy) continue;
    // With no hosts of its own, a program follows the scheduler's order of slots.
    if (!reshaped && !context.hostfile && !context.hosts) {
      job.reported(ROSTER_FACT_ORDER);
      context.policy = {Policy::Kind::seq};
    } else if (contexts.size() > 1 && contexts.front().policy) {
      context.policy = {Policy::Kind::slot};
    }
  }
  check_room(job, request, contexts, slots.total_slots());
  Map map = place_on_slots(contexts, slots, job);
  launch.one_task_a_slot = on_slots && reshaped && map.size() == slots.total_slots();
  return map;
}

}  // namespace roster
