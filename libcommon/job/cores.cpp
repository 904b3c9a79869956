#include "job/cores.hpp"

#include <algorithm>

namespace roster {
namespace {

Count share_of(Count cores, const Share& share) {
  return cores && !share.whole() ? std::max<std::int64_t>(share.of(*cores), 1) : cores;
}

}  // namespace

NodeCores::NodeCores(Job& job)
    : allocation_(job.allocation()),
      told_here_(job.number(ROSTER_FACT_CORES_HERE)),
      per_slot_(job.notes().quietly([&] { return job.number(ROSTER_FACT_CORES_PER_SLOT); })),
      reading_(job.scheduler().reading) {}

Count NodeCores::operator[](std::size_t node) const {
  return share_of(granted(node), allocation_.share(node));
}

Count NodeCores::granted(std::size_t node) const {
  const std::uint32_t told = allocation_.in_reading(node);
  const std::int64_t slots = reading_.nodes.slots(told);
  Count cores = reading_.cores[told];
  if (told_here_ && allocation_.is_readers_node(node)) {
    cores = std::max(*told_here_, reading_.has(ROSTER_TRAIT_CORES_AT_LEAST) ? slots : 0);
  } else if (!cores && per_slot_) {
    cores = std::min(slots * *per_slot_, max_ranks);
  }
  return cores;
}

Count granted_cores_here(Job& job) {
  const Allocation& allocation = job.allocation();
  if (const Position here = allocation.here()) return NodeCores(job).granted(*here);
  const Count told = job.number(ROSTER_FACT_CORES_HERE);
  return allocation.is_readers_unlisted_host() ? told : Count();
}

Count cores_here(Job& job) {
  return share_of(granted_cores_here(job), job.allocation().share_here());
}

Count task_cores_here(Job& job) {
  const Allocation& allocation = job.allocation();
  const Count everywhere = job.number(ROSTER_FACT_TASK_CORES);
  const Position here = allocation.here();
  // The job's figure is for one task a slot, and `roster run` may have started fewer or more.
  if (here && job.setup().carries_job() &&
      job.task_number(ROSTER_FACT_LOCAL_SIZE).value_or(allocation.nodes().slots(*here)) !=
          allocation.nodes().slots(*here))
    return std::nullopt;
  const Count own =
      here ? job.scheduler().reading.task_cores[allocation.in_reading(*here)] : Count();
  return own ? own : everywhere;
}

std::optional<Ids> part_cpus(Job& job) {
  const Allocation& allocation = job.allocation();
  const Share share = allocation.share_here();
  if (share.whole()) return std::nullopt;
  const std::vector<Ids> cores = job.world().cpus().bound_cores();
  Ids threads;
  for (const Ids& core : cores) threads.insert(threads.end(), core.begin(), core.end());
  // Where these are more than the job's, other jobs run on them too; where fewer, it is bound
  // already.
  const Count own = cores_here(job);
  const std::int64_t count = share.of(std::ssize(threads));
  const bool counts_slots = job.scheduler().reading[ROSTER_FACT_CORES_PER_SLOT].number.has_value();
  const bool are_jobs =
      !own || own == count || (counts_slots && own == share.of(std::ssize(cores)));
  if (count == 0 || !are_jobs) return std::nullopt;
  job.notes().cite("the part's share of the process's CPUs");
  const auto first = threads.begin() + share.start(std::ssize(threads));
  return Ids(first, first + count);
}

std::int64_t CoreLimits::usable() const {
  return std::max<std::int64_t>(least(least(grant, quota), bound).value_or(1), 1);
}

// `make -j"$(roster cores)"` has no limit if this fails, so a broken grant only warns.
CoreLimits core_limits(Job& job, CoreQuery query) {
  const Allocation& allocation = job.allocation();
  const CpuLimits own = job.world().cpu_limits();
  CoreLimits limits{.bound = query.physical ? job.world().cpus().bound_count(true) : own.bound,
                    .quota = own.quota};
  const Count granted = or_unknown(job, [&] { return cores_here(job); });
  const Share share = allocation.share_here();
  const auto per_task = [&] { return or_unknown(job, [&] { return task_cores_here(job); }); };
  const auto machine = [&] {
    return share.of(*least(job.world().cpus().allowed_count(query.physical), own.quota));
  };

  if (!query.job && or_unknown(job, [&] { return job.in_task(); })) {
    // The tasks on a host share its grant or, where that is not known exactly, the machine.
    const Count tasks = job.task_number(ROSTER_FACT_LOCAL_SIZE);
    const bool exact = granted && !job.has_trait(ROSTER_TRAIT_CORES_AT_LEAST);
    const bool limited = granted || tasks > 1 || !share.whole();
    limits.grant = least(
        per_task(), limited ? Count((exact ? *granted : machine()) / tasks.value_or(1)) : Count());
  } else if (granted) {
    limits.grant = granted;
  } else {
    const bool on_job = allocation.here() || allocation.is_readers_unlisted_host();
    if (on_job && !query.job) limits.grant = per_task();
    if (!limits.grant && !share.whole()) limits.grant = machine();
  }
  if (limits.grant) limits.grant = std::max<std::int64_t>(*limits.grant, 1);
  return limits;
}

}  // namespace roster
