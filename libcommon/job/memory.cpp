#include "job/memory.hpp"

#include "job/cores.hpp"
#include "job/gpus.hpp"
#include "job/reshape.hpp"

namespace roster {
namespace {

Count granted_on_host(Job& job) {
  const Allocation& allocation = job.allocation();
  const Count told = job.number(ROSTER_FACT_MEMORY_HERE);
  if (told && allocation.was_read_here()) return told;
  const Position here = allocation.here();
  if (!here) return std::nullopt;
  const Count on_each = job.number(ROSTER_FACT_MEMORY_PER_NODE);
  const auto& of_nodes = job.scheduler().reading.memory;
  const std::uint32_t node = allocation.in_reading(*here);
  return node < of_nodes.size() && of_nodes[node] >= 0 ? of_nodes[node] : on_each;
}

Count granted_for_each(Job& job, int fact, Count (*count_here)(Job&)) {
  const Count each = job.number(fact);
  const Count count = each ? job.notes().quietly([&] { return count_here(job); }) : std::nullopt;
  std::int64_t bytes = 0;
  if (count.value_or(0) == 0 || __builtin_mul_overflow(*each, *count, &bytes)) return std::nullopt;
  return bytes;
}

Count share_of(Count bytes, const Share& share) { return bytes ? Count(share.of(*bytes)) : bytes; }

}  // namespace

Count memory_here(Job& job) {
  const Share share = job.allocation().share_here();
  if (share.empty()) return std::nullopt;
  const Count on_host = granted_on_host(job);
  const Count by_gpus = granted_for_each(job, ROSTER_FACT_MEMORY_PER_GPU, granted_gpus_here);
  return least(share_of(least(on_host, by_gpus), share),
               granted_for_each(job, ROSTER_FACT_MEMORY_PER_CORE, cores_here));
}

// A heap's size has to come from somewhere, so a broken grant only warns.
MemoryLimits memory_limits(Job& job, bool of_job) {
  MemoryLimits limits{or_unknown(job, [&] { return memory_here(job); }), job.world().memory()};
  const Count machine = least(limits.machine.installed, limits.machine.cgroup);
  limits.usable = least(limits.grant, share_of(machine, share_of_this_host(job)));
  if (of_job || !limits.usable || !or_unknown(job, [&] { return job.in_task(); })) return limits;

  if (const Count own = or_unknown(job, [&] { return job.task_number(ROSTER_FACT_TASK_MEMORY); })) {
    limits.grant = own;
    limits.usable = least(own, machine);
    return limits;
  }
  Count tasks = job.task_number(ROSTER_FACT_LOCAL_SIZE);
  if (const Position here = job.allocation().here();
      !tasks && job.task_number(ROSTER_FACT_SIZE) != 1) {
    const bool has_slots = here && !job.has_trait(ROSTER_TRAIT_NO_SCHEDULER);
    tasks = least(has_slots ? Count(job.nodes().slots(*here)) : Count(),
                  job.task_number(ROSTER_FACT_SIZE));
    job.warn(job.launcher().name, " does not tell how many tasks share this host; assuming ",
             tasks.value_or(1));
  }
  *limits.usable /= std::max<std::int64_t>(tasks.value_or(1), 1);
  return limits;
}

}  // namespace roster
