#include "job/cpu_pool.hpp"

#include "job/cores.hpp"
#include "job/gpu_places.hpp"
#include "job/reshape.hpp"
#include "seats/plan.hpp"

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

// An outer part has narrowed this process, so its own affinity no longer shows the job's CPUs.
std::optional<CpuSet> recorded_cpus(Job& job, const Layout& layout) {
  const auto& recorded = job.record().cpus;
  if (!recorded || !recorded->job_cpus || recorded->is_bound ||
      layout.bound != set_of(recorded->cpus))
    return std::nullopt;
  return set_of(*recorded->job_cpus) & layout.allowed;
}

// Those that the scheduler names, where nothing may keep the job to them. A record has only the
// script's host's.
std::optional<CpuSet> named_cpus(Job& job, const Layout& layout) {
  const Text named = if_known(job, [&]() -> Text {
    if (!job.scheduler().reading.text(ROSTER_FACT_CPUS_HERE)) return std::nullopt;
    if (job.allocation().was_read_here()) return job.text(ROSTER_FACT_CPUS_HERE);
    if (job.setup().allocation_is_from_elsewhere()) return std::nullopt;
    return job.live_scheduler().reading.text(ROSTER_FACT_CPUS_HERE);
  });
  if (!named) return std::nullopt;
  const CpuSet cpus = set_of(parse_ids(*named)) & layout.allowed;
  // A launcher may have bound a task anywhere, but a script's affinity is the user's choice.
  if (!job.in_task() && meet(cpus, layout.bound)) return cpus & layout.bound;
  return cpus.any() ? std::optional(cpus) : std::nullopt;
}

CpuPool find_jobs_cpus(Job& job, const Layout& layout) {
  const auto named = named_cpus(job, layout);
  if (layout.is_described) return {named.value_or(layout.bound)};
  if (const auto recorded = recorded_cpus(job, layout)) return {*recorded, recorded};
  const Count grant = exact_grant(job);
  const auto cpus = of_all_tasks(job, layout, grant);
  if (named) return {cpus && meet(*cpus, *named) ? *cpus & *named : *named};
  if (!cpus) {
    return {.doubt = cat(job.launcher().name,
                         " may have bound this task, and nothing tells which other CPUs are the "
                         "job's; start it with `roster run --bind`, or with the launcher's "
                         "binding off")};
  }
  const std::int64_t cores = std::ssize(cores_within(layout, *cpus));
  if (grant && grant < cores) {
    return {.doubt = cat("the job has ", *grant, " of the ", count_of(*cpus),
                         " CPUs that it can run on, but nothing tells which; ask for whole nodes")};
  }
  return {*cpus};
}

// A launcher or a binding has left no more than the part's share, so nothing is left to divide.
bool is_narrowed_already(Job& job, const Layout& layout, const CpuPool& pool) {
  if (layout.is_described || pool.of_job || pool.cpus == layout.allowed) return false;
  const auto& recorded = job.record().cpus;
  if (recorded && recorded->is_bound && (layout.bound & ~set_of(recorded->cpus)).none())
    return true;
  return exact_grant(job) &&
         count_of(pool.cpus) <= or_unknown(job, [&] { return cores_here(job); });
}

Cores cores_in_order_of_gpus(Job& job, const Layout& layout, const CpuSet& cpus) {
  const Gpus gpus = if_known(job, [&] { return find_gpus(job); });
  const Devices devices = locate_gpus(job, layout, gpus.origin.job_ids);
  // Other parts may not see the same doubt, but they all see the machine's own order.
  return order_by_gpus(layout, cpus, devices.doubt ? std::vector<CpuSet>() : devices.near);
}

// The odd ones go where the odd GPUs do. Where pieces outnumber the things, some must have the
// same.
template <typename Thing>
std::vector<Thing> taken_from(const std::vector<Thing>& things, const Share& share) {
  const std::int64_t count = share.of_rounding_up(std::ssize(things));
  const auto first = things.begin() + (count > 0 ? share.start_rounding_up(std::ssize(things))
                                                 : share.start(std::ssize(things)));
  return {first, first + std::max<std::int64_t>(count, 1)};
}

// A cut that would leave a piece without a core divides threads instead. All its pieces must do so,
// and only within what the part above has, or one piece's whole core would hold another's thread.
CpuSet share_of_cores(const Cores& cores, const std::vector<Cut>& cuts) {
  Share share;
  auto cut = cuts.begin();
  for (; cut != cuts.end() && cut->leaves_none_empty(share, std::ssize(cores)); ++cut)
    share = cut->of(share);
  Ids threads;
  for (const Core& core : taken_from(cores, share))
    threads.insert(threads.end(), core.threads.begin(), core.threads.end());
  for (; cut != cuts.end(); ++cut) {
    const Cut even{cut->pieces, cut->pieces, cut->first, cut->end};
    const bool fits_slots = cut->leaves_none_empty({}, std::ssize(threads));
    threads = taken_from(threads, (fits_slots ? *cut : even).of({}));
  }
  return set_of(threads);
}

}  // namespace

CpuPool find_pool(Job& job, const Layout& layout) {
  const Share share = job.allocation().share_here();
  if (share.empty()) {
    fail(printable(job.setup().hostname()), " is outside the part ", job.allocation().parts_text(),
         ", so there are no CPUs to bind to; `roster hosts` lists its nodes");
  }
  CpuPool pool = find_jobs_cpus(job, layout);
  if (pool.doubt || cores_within(layout, pool.cpus).empty() || share.whole() ||
      is_narrowed_already(job, layout, pool))
    return pool;
  const Cores cores = cores_in_order_of_gpus(job, layout, pool.cpus);
  return {share_of_cores(cores, job.allocation().cuts_here()), pool.cpus};
}

std::optional<Ids> part_cpus(Job& job) {
  const Share share = job.allocation().share_here();
  if (share.whole() || share.empty()) return std::nullopt;
  const CpuPool pool = find_pool(job, job.world().layout());
  if (pool.doubt) return std::nullopt;
  job.notes().cite("the part's share of the job's cores");
  return ids_in(pool.cpus);
}

}  // namespace roster
