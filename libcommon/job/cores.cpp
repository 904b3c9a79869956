#include "job/cores.hpp"

#include <algorithm>

namespace roster {
namespace {

Count least(Count a, Count b) { return a && b ? std::min(a, b) : std::max(a, b); }

}  // namespace

std::int64_t CoreLimits::usable() const {
  return std::max<std::int64_t>(least(least(grant, quota), bound).value_or(1), 1);
}

CoreLimits core_limits(const Allocation& allocation, const Task& task, const Cpus& cpus,
                       CoreQuery query) {
  CoreLimits limits{.allowed = cpus.allowed_count(query.physical),
                    .bound = cpus.bound_count(query.physical),
                    .quota = cpus.quota};
  const Count granted = allocation.cores_here();
  const Count per_task = allocation.task_cores_here();
  const std::int64_t machine =
      allocation.share.of(std::min(limits.allowed, cpus.quota.value_or(limits.allowed)));

  if (task.rank && !query.job) {
    // The tasks on a host share its grant or, where that is not known exactly, the machine.
    const std::int64_t shared = granted && !allocation.cores_at_least ? *granted : machine;
    const bool limited = granted || task.local_size > 1 || !allocation.share.whole();
    limits.grant = least(per_task, limited ? Count(shared / task.local_size.value_or(1)) : Count());
  } else if (granted) {
    limits.grant = granted;
  } else if (allocation.node_rank && per_task && !query.job) {
    limits.grant = per_task;
  } else if (!allocation.share.whole()) {
    limits.grant = machine;
  }
  if (limits.grant) limits.grant = std::max<std::int64_t>(*limits.grant, 1);
  return limits;
}

}  // namespace roster
