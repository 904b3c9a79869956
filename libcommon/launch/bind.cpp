#include "launch/bind.hpp"

#include "binding/in_job.hpp"
#include "job/cores.hpp"
#include "job/cpu_pool.hpp"
#include "job/host_gpus.hpp"
#include "launch/variables.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr const char* nic_variable = "ROSTER_NIC";
constexpr const char* places_variable = "OMP_PLACES";
constexpr const char* policy_variable = "OMP_PROC_BIND";

// OpenMP's lists have no ranges with a dash.
std::string places_of(const Cores& cores) {
  std::string places;
  for (const Core& core : cores) {
    const char* before = places.empty() ? "{" : ",{";
    for (const std::uint32_t thread : core.threads)
      places += cat(std::exchange(before, ","), thread);
    places += '}';
  }
  return places;
}

// With no value, it takes back what an outer binding set.
void set_unless_users(Job& job, Changes& changes, const char* name, const Text& value) {
  if (const char* own = job.environment()[name]; own != nullptr && *own != '\0') return;
  if (value) {
    changes.set(name, *value, true);
  } else if (job.environment().find_export(name) != nullptr) {
    changes.unset(name);
  }
}

// CPUs that are kept may be other tasks' too, so no thread is pinned there.
void tell_openmp(Job& job, const Cores& cores, bool is_kept, const BindOptions& options,
                 Changes& changes) {
  // A container with a quota of CPU time can still run on all of the machine's cores.
  const bool may_have_less = is_kept || job.world().cpu_limits().quota;
  const std::int64_t threads =
      may_have_less ? std::min(std::ssize(cores), core_limits(job, {.physical = true}).usable())
                    : std::ssize(cores);
  if (options.sets_threads) changes.set(thread_count_variable, cat(threads), true);
  const bool pins = options.pin_threads && !is_kept;
  set_unless_users(job, changes, places_variable, pins ? places_of(cores) : Text());
  set_unless_users(job, changes, policy_variable, pins ? "close" : Text());
}

void choose_gpus(Job& job, bool hide_others, Changes& changes) {
  Gpus gpus = find_gpus(job);
  const auto own = own_gpus(job, gpus);
  if (!own) {
    if (hide_others && gpus.count > 0)
      job.warn("cannot tell which GPUs are this task's, so none is hidden");
    return;
  }
  set_device(job, hide_others ? 0 : own->first, changes);
  if (!hide_others) return;
  GpuSection& list = gpus.origin;
  list.variables[list.variable] =
      join(List(gpus.entries.begin() + own->first, gpus.entries.begin() + own->second), ",");
  list.is_tasks_own = true;
  add_gpu_list(job, list, changes);
}

// A machine that is only described may be another, so its CPUs are never added to this process's.
bool is_this_machine(Job& job, const Layout& layout) {
  return !layout.is_described && !job.setup().replays(ROSTER_ROLE_TASK);
}

}  // namespace

void Affinity::set(Job& job) const {
  if (cpus.empty()) return;
  try {
    set_affinity(cpus, may_widen);
  } catch (const Error& error) {
    if (is_needed) throw;
    if (may_widen) job.warn("this part is not kept to its own CPUs: ", error.what());
  }
}

Affinity bind_self(Job& job, const BindOptions& options, Changes& changes) {
  const Layout& layout = job.world().layout();
  Affinity affinity{.may_widen = is_this_machine(job, layout), .is_needed = true};
  if (!is_bound_already(job, layout)) {
    const Binding binding = plan_for_self(job);
    const Count rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
    const Seat& seat = binding.seats.at(binding.seats.size() > 1 ? rank.value_or(0) : 0);
    const Ids cpus = threads_of(seat.cores);
    if (!binding.kept) affinity.cpus = cpus;
    tell_openmp(job, seat.cores, binding.kept.has_value(), options, changes);
    const std::optional<CpuSet> of_job = find_pool(job, layout).of_job;
    changes.record.cpus = {*changes.record.writer,
                           of_job && !job.in_task() ? std::optional(ids_in(*of_job)) : std::nullopt,
                           cpus, job.in_task()};
    seat.nic ? changes.set(nic_variable, *seat.nic, true) : changes.unset(nic_variable);
  }
  choose_gpus(job, options.own_gpus, changes);
  return affinity;
}

Affinity keep_to_part(Job& job, Changes& changes) {
  const Share share = job.allocation().share_here();
  if (share.whole() || share.empty()) return {};
  return or_unknown(job, [&]() -> Affinity {
    const Layout& layout = job.world().layout();
    const CpuPool pool = find_pool(job, layout);
    if (!pool.of_job) return {};
    // A launcher that bound the task within its part's CPUs has done better.
    const Ids cpus = ids_in((layout.bound & ~pool.cpus).none() ? layout.bound : pool.cpus);
    changes.record.cpus = {*changes.record.writer, ids_in(*pool.of_job), cpus};
    // The scheduler's own count of threads is for all of the node.
    if (job.environment()[thread_count_variable] != nullptr && !users_thread_count(job))
      changes.set(thread_count_variable,
                  cat(std::min(core_limits(job, {}).usable(), std::ssize(cpus))), true);
    return {cpus, is_this_machine(job, layout)};
  });
}

Text users_thread_count(Job& job) {
  const char* value = job.environment()[thread_count_variable];
  if (value == nullptr || *value == '\0') return std::nullopt;
  const Count schedulers = if_known(job, [&] { return job.number(ROSTER_FACT_THREADS); });
  return schedulers && to_integer(value) == schedulers ? Text() : value;
}

List binding_variables() {
  return {nic_variable,          "CUDA_DEVICE_ORDER", tiles_variable,
          thread_count_variable, places_variable,     policy_variable};
}

}  // namespace roster
