#include "job/cpu_pool.hpp"

#include "job/cores.hpp"
#include "seats/cores.hpp"

namespace roster {
namespace {

Count exact_grant(Job& job) {
  if (job.has_trait(ROSTER_TRAIT_NO_SCHEDULER | ROSTER_TRAIT_DECLARED |
                    ROSTER_TRAIT_CORES_AT_LEAST))
    return std::nullopt;
  return or_unknown(job, [&] { return granted_cores_here(job); });
}

std::int64_t count_of(const CpuSet& cpus) { return static_cast<std::int64_t>(cpus.count()); }

std::optional<CpuSet> told_by_launcher(Job& job, const Layout& layout) {
  const Text told = or_unknown(
      job, [&] { return job.reported_of_task(ROSTER_TEXT_FACT(ROSTER_FACT_LAUNCH_CPUS)).text; });
  if (!told) return std::nullopt;
  const CpuSet cpus = set_of(parse_ids(*told)) & layout.allowed;
  // Otherwise the variables are some other process's.
  return (layout.bound & ~cpus).none() ? std::optional(cpus) : std::nullopt;
}

// A task's own affinity is the pool only if all its neighbours have the same.
std::optional<CpuSet> of_all_tasks(Job& job, const Layout& layout, Count grant) {
  if (!job.in_task() || layout.bound == layout.allowed) return layout.bound;
  if (auto told = told_by_launcher(job, layout)) return told;
  if (job.launcher().reading.has(ROSTER_TRAIT_UNBOUND)) return layout.bound;
  // A cgroup of just the grant's size, in threads or in cores, is the job's.
  if (grant == count_of(layout.allowed) ||
      grant == std::ssize(cores_within(layout, layout.allowed)))
    return layout.allowed;
  if (grant && count_of(layout.bound) >= grant) return layout.bound;
  return std::nullopt;
}

}  // namespace

CpuPool find_pool(Job& job, const Layout& layout) {
  if (layout.is_described) return {layout.bound};
  const Count grant = exact_grant(job);
  const auto cpus = of_all_tasks(job, layout, grant);
  if (!cpus) {
    return {.doubt = cat(job.launcher().name(),
                         " may have bound this task, and nothing tells which other CPUs are the "
                         "job's; start it with `roster run --bind`, or with the launcher's "
                         "binding off")};
  }
  const std::int64_t cores = std::ssize(cores_within(layout, *cpus));
  if (grant && grant < cores) {
    return {.doubt = cat("the job has ", *grant, " of the ", count_of(*cpus),
                         " CPUs that it can run on, but nothing tells which; ask for whole nodes")};
  }
  const bool is_narrowed = !job.allocation().share_here().whole() && *cpus != layout.allowed &&
                           count_of(*cpus) <= or_unknown(job, [&] { return cores_here(job); });
  return {*cpus, is_narrowed};
}

}  // namespace roster
