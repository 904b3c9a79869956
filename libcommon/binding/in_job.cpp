#include "binding/in_job.hpp"

#include "job/cores.hpp"
#include "job/cpu_pool.hpp"
#include "job/gpu_places.hpp"

namespace roster {
namespace {

CpuPool chosen_pool(const Layout& layout, const std::string& list) {
  return within("the list of CPUs", [&]() -> CpuPool {
    const CpuSet cpus = set_of(parse_ids(list));
    const CpuSet foreign = cpus & ~set_of(threads_of(cores_within(layout, cpus)));
    if (foreign.any()) fail("the machine has no CPU ", ids_in(foreign).front());
    return {cpus};
  });
}

// With one domain, every core is as near to a GPU as any other.
bool nearness_matters(const Layout& layout, const CpuSet& cpus) {
  return split_by(cores_within(layout, cpus), &Core::domain).size() > 1;
}

Count slots_here(Job& job) {
  const Position here = job.allocation().here();
  return here ? Count(job.allocation().nodes().slots(*here)) : std::nullopt;
}

Count tasks_here(Job& job, const Layout& layout, const CpuPool& pool) {
  if (job.in_task()) {
    if (job.task_number(ROSTER_FACT_SIZE) == 1) return 1;
    return job.task_number(ROSTER_FACT_LOCAL_RANK) ? job.task_number(ROSTER_FACT_LOCAL_SIZE)
                                                   : std::nullopt;
  }
  const NodeTable& nodes = job.nodes();
  const std::int64_t slots = nodes.slots(job.allocation().here().value_or(0));
  // With no scheduler, the slots are hardware threads.
  if (!job.has_trait(ROSTER_TRAIT_NO_SCHEDULER) || pool.cpus.none()) return slots;
  return std::min(slots, std::ssize(cores_within(layout, pool.cpus)));
}

// The scheduler's figure is for its own tasks, not for the workers that one of those starts.
void take_schedulers_task_size(Job& job, const Layout& layout, Demand& demand) {
  const Count cpus = or_unknown(job, [&] { return task_cores_here(job); });
  const bool is_from_run = job.record().task.has_value();
  if (!cpus || (!is_from_run && demand.tasks > slots_here(job).value_or(demand.tasks))) return;
  const Cores cores = cores_within(layout, demand.cpus);
  const std::int64_t threads = std::ssize(threads_of(cores));
  if (*cpus * demand.tasks > threads && is_schedulers_default(job)) return;
  if (*cpus > threads && job.allocation().share_here().whole())
    fail("the job asks for ", *cpus, " CPUs a task, but there are only ", threads, " to bind to");
  const std::int64_t size = cores_for_cpus(*cpus, demand.tasks, cores);
  if (size * demand.tasks <= std::ssize(cores)) {
    demand.cores_per_task = size;
  } else if (*cpus * demand.tasks > threads) {
    job.warn("the job asks for ", *cpus, " CPUs for each of ", demand.tasks,
             " tasks, but there are only ", threads, ", which they share evenly");
  } else if (*cpus > 1) {
    demand.cores_per_task = cpus;
    demand.counts_threads = true;
  }
}

Binding keeping(Binding binding, const std::string& reason) {
  binding.kept = reason;
  binding.demand.cpus = binding.layout.bound;
  binding.seats = deal_gpus(binding.demand.tasks, std::ssize(binding.gpu_ids));
  const Cores cores = cores_within(binding.layout, binding.layout.bound);
  for (Seat& seat : binding.seats) seat.cores = cores;
  return binding;
}

Binding plan(Job& job, const BindChoices& choices, bool is_alone) {
  const Layout& layout = job.world().layout();
  if (layout.domains.empty())
    job.warn(
        "the capture tells only of cores; add --mca topology FILE for the rest of the machine");
  const Gpus gpus = find_gpus(job);
  const CpuPool pool = choices.cpus ? chosen_pool(layout, *choices.cpus) : find_pool(job, layout);
  const Count tasks = choices.tasks ? choices.tasks : tasks_here(job, layout, pool);
  check_task_count(tasks.value_or(1));
  const Devices devices = locate_tasks_gpus(job, layout, gpus, tasks.value_or(1));
  Binding binding{
      layout, {tasks.value_or(1), choices.cores_per_task, pool.cpus, devices.near}, devices.ids};
  if (!choices.cpus && is_bound_already(job, layout))
    return keeping(binding, "roster has bound this task already");

  Text doubt = pool.doubt;
  if (!doubt && !tasks)
    doubt = cat(job.launcher().name, " does not tell how many tasks share this host");
  if (!doubt && !choices.cores_per_task && !is_alone)
    take_schedulers_task_size(job, layout, binding.demand);
  const bool takes_all = tasks == 1 && !binding.demand.cores_per_task;
  if (!doubt && !takes_all && nearness_matters(layout, pool.cpus)) doubt = devices.doubt;
  if (doubt) {
    job.warn("the CPUs stay as they are: ", *doubt);
    return keeping(binding, *doubt);
  }
  binding.seats = plan_seats(layout, binding.demand);
  return binding;
}

}  // namespace

bool is_bound_already(Job& job, const Layout& layout) {
  const auto& recorded = job.record().cpus;
  return recorded && recorded->is_bound && job.in_task() &&
         holds_for(recorded->writer, to_task, job.inheritance().self) &&
         (layout.bound & ~set_of(recorded->cpus)).none();
}

Binding plan_for_host(Job& job, const BindChoices& choices) {
  if (choices.cores_per_task && choices.cores_per_task < 1)
    fail("expected at least 1 core a task, found ", *choices.cores_per_task);
  return plan(job, choices, false);
}

Binding plan_for_self(Job& job) {
  return job.in_task() ? plan(job, {}, false) : plan(job, {.tasks = 1}, true);
}

}  // namespace roster
