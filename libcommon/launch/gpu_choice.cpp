#include "launch/gpu_choice.hpp"

#include <numeric>

#include "job/gpus.hpp"
#include "job/visible.hpp"

namespace roster {
namespace {

std::optional<Ids> positions_in(const List& all, const List& chosen) {
  Ids positions;
  for (const std::string& entry : chosen) {
    const auto found = std::ranges::find(all, entry);
    if (found == all.end()) return std::nullopt;
    positions.push_back(found - all.begin());
  }
  return positions;
}

std::optional<Ids> as_positions(const List& entries, std::int64_t count) {
  Ids positions;
  for (const std::string& entry : entries) {
    const Count number = to_integer(entry);
    if (!number || number >= count) return std::nullopt;
    positions.push_back(*number);
  }
  return positions;
}

// Where a cgroup hides the other jobs' GPUs, a list counts just this job's.
Ids positions_in_grant(Job& job, const GpuSection& list, std::int64_t granted) {
  const auto ids = granted_gpu_ids(job);
  const auto by_id = ids ? positions_in(*ids, list.job_ids) : std::nullopt;
  const auto by_number = as_positions(list.job_entries, granted);
  if (by_id && by_number && by_id != by_number && host_gpus(job.world()).hides_some)
    return *by_number;
  if (by_id || by_number) return by_id ? *by_id : *by_number;
  // A UUID says nothing of its place, so the other nodes use their first ones.
  Ids first(list.job_entries.size());
  std::iota(first.begin(), first.end(), 0);
  return first;
}

std::int64_t count_below(const std::optional<Ids>& positions, std::int64_t count) {
  return positions ? std::ranges::count_if(*positions, [&](auto at) { return at < count; }) : count;
}

}  // namespace

void note_chosen_gpus(Job& job, LaunchSection& launch) {
  // With no list there is no choice, and no reason to walk over the machine.
  if (!job.record().gpus && gpu_variables_in(job.world()).empty()) return;
  const Gpus gpus = if_known(job, [&] { return find_gpus(job); });
  const GpuSection& list = gpus.origin;
  launch.gpu_variables = list.found_variables;
  if (gpus.entries != list.part_entries)
    launch.gpu_positions_in_part = positions_in(list.part_entries, gpus.entries);
  if (list.found_variables.empty() || !job.scheduler().reading.is_granted()) return;

  const Allocation& allocation = job.allocation();
  if (!allocation.whereabouts().here) {
    // A login node's list is none of the scheduler's, but sites blank it there.
    if (!list.job_entries.empty()) launch.gpu_positions = as_positions(list.job_entries, most_gpus);
    return;
  }
  Count granted = if_known(job, [&] { return granted_gpus_here(job); });
  if (granted) *granted *= host_gpus(job.world()).devices_per_card;
  if (!granted) {
    launch.gpu_positions = as_positions(list.job_entries, most_gpus);
    launch.own_gpu_list_wins = true;
  } else if (std::ssize(list.job_entries) <= granted) {
    Ids positions = if_known(job, [&] { return positions_in_grant(job, list, *granted); });
    if (std::ssize(positions) < granted || !std::ranges::is_sorted(positions))
      launch.gpu_positions = std::move(positions);
  }
}

std::int64_t count_chosen_gpus(const LaunchSection& launch, std::int64_t granted,
                               const Share& share) {
  const std::int64_t of_job =
      launch.own_gpu_list_wins ? granted : count_below(launch.gpu_positions, granted);
  return count_below(launch.gpu_positions_in_part, share.of_rounding_up(of_job));
}

}  // namespace roster
