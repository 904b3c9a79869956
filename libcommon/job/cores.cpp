#include "job/cores.hpp"

#include <algorithm>

#include "job/reshape.hpp"

namespace roster {
namespace {

Count share_of(Count cores, const Share& share) {
  return cores && !share.whole() ? std::max<std::int64_t>(share.of_rounding_up(*cores), 1) : cores;
}

}  // namespace

NodeCores::NodeCores(Job& job)
    : allocation_(job.allocation()),
      told_here_(job.number(ROSTER_FACT_CORES_HERE)),
      per_slot_(job.notes().quietly([&] { return job.number(ROSTER_FACT_CORES_PER_SLOT); })),
      reading_(job.scheduler().reading) {}

Count NodeCores::operator[](std::size_t node) const {
  return share_of(granted(allocation_.in_reading(node)), allocation_.share(node));
}

Count NodeCores::granted(std::uint32_t job_node) const {
  const std::int64_t slots = reading_.nodes.slots(job_node);
  Count cores = reading_.cores[job_node];
  if (told_here_ && job_node == allocation_.whereabouts().readers_node) {
    cores = std::max(*told_here_, reading_.has(ROSTER_TRAIT_CORES_AT_LEAST) ? slots : 0);
  } else if (!cores && per_slot_) {
    cores = std::min(slots * *per_slot_, max_ranks);
  }
  return cores;
}

Count granted_cores_here(Job& job) {
  const Allocation& allocation = job.allocation();
  if (const Position here = allocation.whereabouts().here) return NodeCores(job).granted(*here);
  const Count told = job.number(ROSTER_FACT_CORES_HERE);
  return allocation.is_readers_unlisted_host() ? told : Count();
}

Count cores_here(Job& job) {
  const Share share = job.allocation().share_here();
  return share.empty() ? std::nullopt : share_of(granted_cores_here(job), share);
}

bool is_schedulers_default(Job& job) {
  const auto& task = job.record().task;
  return job.scheduler().reading[ROSTER_FACT_THREADS].number &&
         !(task && task->facts.contains(ROSTER_FACT_TASK_CORES));
}

Count task_cores_here(Job& job) {
  const Allocation& allocation = job.allocation();
  // The job's figure is for one task a slot, and `roster run` may have started fewer or more.
  if (const auto& task = job.record().task; task && task->facts.contains(ROSTER_FACT_TASK_CORES))
    return job.task_number(ROSTER_FACT_TASK_CORES);
  if (const Reading* step = allocation.step()) return (*step)[ROSTER_FACT_TASK_CORES].number;
  const Count everywhere = job.number(ROSTER_FACT_TASK_CORES);
  const Position here = allocation.here();
  const Count own =
      here ? job.scheduler().reading.task_cores[allocation.in_reading(*here)] : Count();
  Count of_slot = own ? own : everywhere;
  if (here && is_schedulers_default(job)) {
    const Count granted = if_known(job, [&] { return granted_cores_here(job); });
    const std::int64_t slots = job.scheduler().reading.nodes.slots(allocation.in_reading(*here));
    if (granted && !job.has_trait(ROSTER_TRAIT_CORES_AT_LEAST))
      of_slot = least(of_slot, std::max<std::int64_t>(*granted / slots, 1));
  }
  // A part can be less than a slot.
  const bool is_shared = of_slot && !allocation.share_here().whole();
  return is_shared ? least(of_slot, cores_here(job)) : of_slot;
}

std::int64_t CoreLimits::usable() const {
  return std::max<std::int64_t>(least(least(grant, quota), bound).value_or(1), 1);
}

// `make -j"$(roster cores)"` has no limit if this fails, so a broken grant only warns.
CoreLimits core_limits(Job& job, CoreQuery query) {
  const Allocation& allocation = job.allocation();
  const CpuLimits own = job.world().cpu_limits();
  job.notes().warn(job.scheduler().reading[ROSTER_FACT_USABLE_CORES].warnings);
  CoreLimits limits{.bound = query.physical ? job.world().cpus().bound_count(true) : own.bound,
                    .quota = own.quota};
  const Count granted = or_unknown(job, [&] { return cores_here(job); });
  const Share share = share_of_this_host(job);
  const auto per_task = [&] { return or_unknown(job, [&] { return task_cores_here(job); }); };
  const auto machine = [&] {
    // Tasks that their launcher left unbound share one affinity, which spares each a walk over the
    // machine.
    if (job.setup().is_arriving() && share.whole() && !query.physical &&
        job.launcher().reading.has(ROSTER_TRAIT_UNBOUND))
      return own.usable();
    return share.of_rounding_up(
        *least(job.world().cpus().allowed_count(query.physical), own.quota));
  };

  if (!query.job && or_unknown(job, [&] { return job.in_task(); })) {
    // The tasks on a host share its grant or, where that is not known exactly, the machine.
    const Count tasks = job.task_number(ROSTER_FACT_LOCAL_SIZE);
    const bool exact = granted && !job.has_trait(ROSTER_TRAIT_CORES_AT_LEAST);
    const bool limited = granted || tasks > 1 || !share.whole();
    // A site may keep some of the CPUs that it counts for the system.
    const bool may_be_kept = job.scheduler().reading[ROSTER_FACT_THREADS].number && share.whole() &&
                             job.launcher().reading.has(ROSTER_TRAIT_UNBOUND);
    const auto shared = [&] {
      return exact ? *least(granted, may_be_kept ? Count(own.usable()) : Count()) : machine();
    };
    limits.grant = least(per_task(), limited ? Count(shared() / tasks.value_or(1)) : Count());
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
