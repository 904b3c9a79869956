#include "job/gpus.hpp"

#include <algorithm>

#include "job/cores.hpp"
#include "job/visible.hpp"

namespace roster {
namespace {

List first_numbers(std::int64_t count) {
  List numbers;
  for (std::int64_t id = 0; id < std::min(count, most_gpus); ++id) numbers.push_back(cat(id));
  return numbers;
}

std::optional<List> granted_ids(Job& job) {
  const Text& told = job.text(ROSTER_FACT_GPU_IDS_HERE);
  if (!told || !job.allocation().was_read_here()) return std::nullopt;
  const auto ids = split(*told, ",");
  return List(ids.begin(), ids.end());
}

bool is_task(Job& job) {
  return job.notes().quietly([&] { return or_unknown(job, [&] { return job.in_task(); }); });
}

// A task spares itself the walk over a machine that has no GPU's driver.
Machine machine_of(Job& job) {
  return is_task(job) && !job.world().may_have_gpus() ? Machine() : job.world().machine();
}

// A step's variables are the scheduler's own, even where they equal what `roster env` had set.
void trust_steps_variables(Job& job) {
  if (!job.scheduler().reading[ROSTER_FACT_ENCLOSING_NODES].number ||
      !job.allocation().share_here().whole())
    return;
  for (const char* name : visibility_variables()) job.environment().disown(name);
}

std::optional<Visible> by_variables(Job& job) {
  Environment& environment = job.environment();
  const List vendors = vendors_with_variables(environment);
  if (vendors.empty()) return std::nullopt;
  // A task spares itself the look at the machine where the variables agree on the vendor.
  if (vendors.size() > 1 || !is_task(job)) {
    if (const Text vendor = machine_of(job).gpu_vendor) return visible_gpus(environment, *vendor);
  }
  // A site may blank one vendor's variable on the other's nodes.
  for (const std::string& vendor : vendors) {
    if (auto found = visible_gpus(environment, vendor); !found->ids.empty()) return found;
  }
  return visible_gpus(environment, vendors.front());
}

// Where a cgroup hides the other GPUs, the job's are numbered from 0 again.
void restore_machines_numbers(Job& job, Visible& visible) {
  if (visible.ids.empty() || visible.ids != first_numbers(std::ssize(visible.ids))) return;
  if (!job.scheduler().reading.text(ROSTER_FACT_GPU_IDS_HERE)) return;
  const auto granted =
      job.notes().quietly([&] { return or_unknown(job, [&] { return granted_ids(job); }); });
  if (granted && granted->size() == visible.ids.size()) visible.ids = *granted;
}

bool are_tasks_own(Job& job, const std::string& variable) {
  const char* own = job.environment()[own_gpus_variable];
  const char* value = job.environment()[variable];
  return own != nullptr && value != nullptr && std::string_view(own) == value;
}

Gpus take_share(Job& job, const Visible& visible, bool variable_is_set) {
  const Share share =
      are_tasks_own(job, visible.variable) ? Share() : job.allocation().share_here();
  const std::int64_t all = std::ssize(visible.ids);
  const auto shared = [&](const List& list) {
    const auto first = list.begin() + share.start_rounding_up(all);
    return List(first, first + share.of_rounding_up(all));
  };
  Gpus gpus{.ids = shared(visible.ids),
            .count = share.of_rounding_up(all),
            .variable = visible.variable,
            .entries = shared(visible.entries),
            .of_job = visible.ids};
  if (gpus.count == 0 && all > 0)
    job.warn("this part has no GPU, since more parts share its node than the job has GPUs there (",
             all, ")");
  const bool is_all_there_is = variable_is_set || all == machine_of(job).gpus;
  if (all > 0 && !(share.whole() && is_all_there_is))
    gpus.narrowed = {visible.variable, join(gpus.entries, ",")};
  return gpus;
}

Gpus take_share_of_ids(Job& job, const List& ids) {
  if (ids.empty()) return {List(), 0};
  return take_share(job, {usual_variable(machine_of(job).gpu_vendor), ids, ids}, false);
}

// Whether the job has the node to itself, as far as its CPUs tell.
bool holds_whole_node(Job& job, const Machine& machine) {
  if (job.has_trait(ROSTER_TRAIT_DECLARED | ROSTER_TRAIT_NO_SCHEDULER |
                    ROSTER_TRAIT_CORES_AT_LEAST))
    return true;
  const Count cores =
      job.notes().quietly([&] { return or_unknown(job, [&] { return cores_here(job); }); });
  // A scheduler that counts slots gives a node one for each core, and not for each thread.
  const bool counts_slots = job.scheduler().reading[ROSTER_FACT_CORES_PER_SLOT].number.has_value();
  return !cores ||
         *cores >= job.allocation().share_here().of(counts_slots ? machine.cores : machine.threads);
}

Gpus by_count(Job& job, std::int64_t granted) {
  const std::int64_t installed = granted > 0 ? machine_of(job).gpus : 0;
  if (granted >= installed)
    return take_share_of_ids(job, first_numbers(installed > 0 ? installed : granted));
  job.warn("the job has ", granted, " of this host's ", installed,
           " GPUs, but nothing tells which");
  return {std::nullopt, job.allocation().share_here().of_rounding_up(granted)};
}

Gpus by_machine(Job& job) {
  const Machine machine = machine_of(job);
  job.notes().cite("the machine");
  // hwloc cannot prove that a machine has none.
  if (machine.gpus == 0) return {List(), std::nullopt};
  if (!job.allocation().has_this_host()) return {std::nullopt, machine.gpus};
  return take_share_of_ids(job, first_numbers(holds_whole_node(job, machine) ? machine.gpus : 0));
}

}  // namespace

std::int64_t groups_of_tasks(Job& job, std::int64_t visible) {
  if (job.launcher().winner->plugin != job.scheduler().winner->plugin ||
      !job.allocation().share_here().whole())
    return 1;
  const Count on_node =
      job.notes().quietly([&] { return or_unknown(job, [&] { return granted_gpus_here(job); }); });
  return std::max<std::int64_t>(on_node.value_or(0) / visible, 1);
}

Count granted_gpus_here(Job& job) {
  const Allocation& allocation = job.allocation();
  const Count told = job.number(ROSTER_FACT_GPUS_HERE);
  const Position here = allocation.here();
  if (!here) return allocation.is_readers_unlisted_host() ? told : std::nullopt;
  if (!allocation.is_readers_node(*here)) job.reported(ROSTER_FACT_GPUS_ELSEWHERE);
  if (told && allocation.is_readers_node(*here)) return told;
  return job.scheduler().reading.gpus[allocation.in_reading(*here)];
}

Gpus find_gpus(Job& job) {
  trust_steps_variables(job);
  if (auto visible = by_variables(job)) {
    if (visible->warning) job.warn(*visible->warning);
    restore_machines_numbers(job, *visible);
    job.notes().cite(visible->variable);
    return take_share(job, *visible, true);
  }
  const Count granted = granted_gpus_here(job);
  if (const auto ids = granted != 0 ? granted_ids(job) : std::nullopt)
    return take_share_of_ids(job, *ids);
  return granted ? by_count(job, *granted) : by_machine(job);
}

Text gpu_vendor(Job& job) {
  if (Text vendor = job.world().machine().gpu_vendor) {
    job.notes().cite("the machine");
    return vendor;
  }
  List vendors = vendors_with_variables(job.environment());
  std::erase_if(vendors, [&](const std::string& vendor) {
    const Visible visible = *visible_gpus(job.environment(), vendor);
    job.notes().cite(visible.variable);
    return visible.ids.empty();
  });
  return vendors.size() == 1 ? Text(vendors.front()) : std::nullopt;
}

std::optional<std::pair<std::int64_t, std::int64_t>> own_gpus(Job& job, const Gpus& gpus) {
  if (!gpus.ids || gpus.ids->empty()) return std::nullopt;
  const std::int64_t visible = std::ssize(*gpus.ids);
  if (visible == 1 || !job.in_task() || are_tasks_own(job, gpus.variable))
    return std::pair(0, visible);
  const Count rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
  if (!rank) return std::nullopt;
  const Count tasks = job.task_number(ROSTER_FACT_LOCAL_SIZE);
  if (!tasks) return std::pair(*rank % visible, *rank % visible + 1);
  const std::int64_t groups = groups_of_tasks(job, visible);
  const std::int64_t in_group = (*tasks + groups - 1) / groups;
  return deal(visible, in_group, *rank % in_group);
}

Count device_of(Job& job, const Gpus& gpus) {
  const auto own = own_gpus(job, gpus);
  return own ? Count(own->first) : std::nullopt;
}

NodeGpus::NodeGpus(Job& job)
    : job_(job), allocation_(job.allocation()), told_here_(job.number(ROSTER_FACT_GPUS_HERE)) {
  if (allocation_.nodes().size() > (allocation_.here() ? 1 : 0))
    job.reported(ROSTER_FACT_GPUS_ELSEWHERE);
}

Count NodeGpus::granted(std::size_t node) const {
  if (told_here_ && allocation_.is_readers_node(node)) return told_here_;
  return job_.scheduler().reading.gpus[allocation_.in_reading(node)];
}

Count NodeGpus::operator[](std::size_t node) const {
  const Count granted = this->granted(node);
  // A task may see only its own.
  if (node == allocation_.here() && !(granted && or_unknown(job_, [&] { return job_.in_task(); })))
    return find_gpus(job_).count;
  return granted ? Count(allocation_.share(node).of_rounding_up(*granted)) : granted;
}

}  // namespace roster
