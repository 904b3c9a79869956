#include "job/gpus.hpp"

#include <algorithm>

#include "job/job_gpus.hpp"
#include "job/reshape.hpp"

namespace roster {
namespace {

// How many GPUs the launcher chose for this task, if it chose any.
Count launchers_gpus(Job& job) {
  return if_known(job, [&] { return job.task_number(ROSTER_FACT_TASK_GPUS); });
}

// A list that was left for another job, step or host counts only if it may have been set again.
TextMap without_inherited_list(Job& job, const TextMap& variables) {
  if (!job.record().writer) return variables;
  const Inheritance& inherited = job.inheritance();
  const auto& foreign = inherited.foreign_gpus;
  if (!foreign || foreign->variables != variables) return variables;
  const std::int64_t listed = count_listed_gpus(variables);
  if (!inherited.is_from_another_job)
    return launchers_gpus(job) == listed ? variables : foreign->found_variables;
  const Count granted = if_known(job, [&] { return granted_gpus_here(job); });
  const bool is_new = granted ? granted == listed && !foreign->found_variables.empty()
                              : foreign->found_variables == variables;
  return is_new ? variables : TextMap();
}

List at_positions(const List& all, const Ids& positions) {
  List chosen;
  for (const std::uint32_t position : positions) {
    if (position < all.size()) chosen.push_back(all[position]);
  }
  return chosen;
}

// The GPUs that the user chose in the job script, or those at the same positions of this node's.
Gpus find_launchs_gpus(Job& job, const LaunchSection& launch, const TextMap& variables) {
  const bool is_scripts_host = job.allocation().whereabouts().is_readers_host;
  const bool has_scripts_list =
      is_scripts_host ? variables.empty() || launch.gpu_positions
                      : job.has_trait(ROSTER_TRAIT_DECLARED) && !launch.gpu_variables.empty();
  if (has_scripts_list) return find_jobs_gpus(job, launch.gpu_variables);
  Gpus gpus = find_jobs_gpus(job, variables);
  GpuSection& list = gpus.origin;
  const bool has_own_list = launch.own_gpu_list_wins && !variables.empty();
  if (!launch.gpu_positions || list.job_ids.empty() || has_own_list) return gpus;
  list.job_entries = at_positions(list.job_entries, *launch.gpu_positions);
  list.job_ids = at_positions(list.job_ids, *launch.gpu_positions);
  list.job_variables[list.variable] = join(list.job_entries, ",");
  return gpus;
}

// A launcher that gave the task fewer than the job's has chosen for the part already.
List parts_entries(Job& job, const List& all) {
  Share share = share_of_this_host(job);
  if (const Count given = share.whole() || share.empty() ? Count() : launchers_gpus(job);
      given && given < if_known(job, [&] { return granted_gpus_here(job); }))
    share = {};
  const auto first = all.begin() + share.start_rounding_up(std::ssize(all));
  List entries(first, first + share.of_rounding_up(std::ssize(all)));
  if (entries.empty() && !all.empty() && !share.empty())
    job.warn("this part has no GPU, since more parts share its node than the job has GPUs there (",
             all.size(), ")");
  return entries;
}

// Completes a result whose origin has the job's GPUs. `variables` are to be changed no more than
// it takes to keep a runtime to the entries.
void use_entries(Gpus& gpus, const List& entries, const List& listed, TextMap variables) {
  GpuSection& origin = gpus.origin;
  gpus.entries = entries;
  gpus.ids.emplace();
  for (const std::string& entry : entries) {
    const auto known = std::ranges::find(origin.job_entries, entry);
    gpus.ids->push_back(known != origin.job_entries.end()
                            ? origin.job_ids[known - origin.job_entries.begin()]
                            : entry);
  }
  gpus.count = std::ssize(entries);
  if (entries != listed) variables[origin.variable] = join(entries, ",");
  origin.variables = std::move(variables);
}

// The user may have changed the list since, but cannot widen a part.
Gpus from_record(Job& job, const GpuSection& recorded, TextMap variables) {
  if (variables.empty()) variables = recorded.variables;
  Gpus gpus{.origin = recorded};
  GpuSection& origin = gpus.origin;
  const std::string& parts = job.allocation().parts_text();
  if (origin.parts != parts && origin.parts != anyone)
    origin.part_entries = parts_entries(job, origin.job_entries);
  origin.parts = parts;
  origin.is_tasks_own = recorded.is_tasks_own && variables == recorded.variables &&
                        holds_for(recorded.writer, to_task, job.inheritance().self);
  const auto visible = gpus_by_variables(job, variables);
  if (visible && visible->warning) job.warn(*visible->warning);
  const List listed = visible ? visible->entries : origin.job_entries;
  gpus.source = visible ? visible->variable : record_variable;

  if (share_of_this_host(job).whole() && variables != recorded.variables) {
    // The user's new list is now the job's, but keeps the machine's numbers.
    if (!visible || visible->variable != origin.variable) return {};
    use_entries(gpus, listed, listed, variables);
    origin.found_variables = origin.job_variables = variables;
    origin.job_entries = origin.part_entries = listed;
    origin.job_ids = *gpus.ids;
    return gpus;
  }
  List entries = listed;
  std::erase_if(entries, [&](const std::string& entry) {
    return std::ranges::count(origin.part_entries, entry) == 0;
  });
  use_entries(gpus, entries, listed, variables);
  return gpus;
}

Gpus without_record(Job& job, const TextMap& variables) {
  const LaunchSection* launch = job.setup().is_arriving() ? &*job.inheritance().arrival : nullptr;
  Gpus gpus = launch != nullptr ? find_launchs_gpus(job, *launch, variables)
                                : find_jobs_gpus(job, without_inherited_list(job, variables));
  GpuSection& origin = gpus.origin;
  origin.variables = origin.job_variables;
  if (origin.job_entries.empty()) return gpus;
  origin.parts = job.allocation().parts_text();
  origin.part_entries = parts_entries(job, origin.job_entries);
  const bool was_narrowed = launch != nullptr && launch->gpu_positions_in_part;
  use_entries(gpus,
              was_narrowed ? at_positions(origin.part_entries, *launch->gpu_positions_in_part)
                           : origin.part_entries,
              origin.job_entries, origin.job_variables);
  return gpus;
}

// Those of this host's node, where the scheduler has listed every node's.
std::optional<List> ids_among_nodes(Job& job) {
  const Text& runs = job.scheduler().reading.text(ROSTER_FACT_GPU_IDS_OF_NODES);
  const Position here = runs ? job.allocation().whereabouts().here : std::nullopt;
  if (!here) return std::nullopt;
  std::int64_t before = *here;
  for (const std::string_view run : split(*runs, ";")) {
    const auto [ids, nodes] = cut(run, '*');
    before -= parse_integer(nodes, 1);
    if (before >= 0) continue;
    List each;
    for (const std::uint32_t id : parse_ids(ids)) each.push_back(cat(id));
    return each;
  }
  return std::nullopt;
}

// A process sees only the first MIG instance of its list, so each task needs a list of its own.
void keep_own_instances(Job& job, Gpus& gpus) {
  const List all = gpus.entries;
  if (all.size() < 2 || std::ranges::none_of(all, is_mig_instance)) return;
  const auto own = if_known(job, [&] { return own_gpus(job, gpus); });
  if (!own || own->second - own->first == std::ssize(all)) return;
  use_entries(gpus, {all.begin() + own->first, all.begin() + own->second}, all,
              gpus.origin.variables);
  gpus.origin.is_tasks_own = gpus.needs_own_list = true;
}

}  // namespace

std::optional<List> granted_gpu_ids(Job& job) {
  const int fact = ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE);
  // The record has those of the script's host, and a step has its own.
  const Text steps =
      job_is_recorded(job) && launchers_gpus(job)
          ? if_known(job, [&] { return job.glance_at_scheduler().reading[fact].text; })
          : Text();
  const Text& told = steps ? steps : job.reported(fact).text;
  if (!told || !(steps || job.allocation().was_read_here())) return ids_among_nodes(job);
  const auto ids = split(*told, ",");
  return List(ids.begin(), ids.end());
}

Count granted_gpus_here(Job& job) {
  const Allocation& allocation = job.allocation();
  const Count told = job.number(ROSTER_FACT_GPUS_HERE);
  const Position here = allocation.whereabouts().here;
  if (!here) return allocation.is_readers_unlisted_host() ? told : std::nullopt;
  const bool is_readers = here == allocation.whereabouts().readers_node;
  if (!is_readers) job.reported(ROSTER_FACT_GPUS_ELSEWHERE);
  return told && is_readers ? told : job.scheduler().reading.gpus[*here];
}

Gpus find_gpus(Job& job) {
  const TextMap variables = gpu_variables_in(job.world());
  const auto& recorded = job.record().gpus;
  Gpus gpus = recorded ? from_record(job, *recorded, variables) : Gpus();
  if (!gpus.ids) gpus = without_record(job, variables);
  keep_own_instances(job, gpus);
  job.notes().cite(gpus.source);
  return gpus;
}

Text gpu_vendor(Job& job) {
  if (Text vendor = job.world().drivers(Uuids::if_free).vendor) {
    job.notes().cite("the driver's list");
    return vendor;
  }
  if (Text vendor = job.world().machine().gpu_vendor) {
    job.notes().cite("the machine");
    return vendor;
  }
  const auto& recorded = job.record().gpus;
  const TextMap variables = recorded ? recorded->job_variables : gpu_variables_in(job.world());
  List vendors = vendors_with_variables(variables);
  std::erase_if(vendors, [&](const std::string& vendor) {
    const Visible visible = *visible_gpus(variables, vendor);
    job.notes().cite(visible.variable);
    return visible.ids.empty();
  });
  return vendors.size() == 1 ? Text(vendors.front()) : std::nullopt;
}

// The groups are dealt to the tasks as GPUs are: task k of n is in group k * groups / n.
TaskGroup group_of_task(Job& job, std::int64_t local_rank, std::int64_t local_size) {
  const std::int64_t given =
      job.allocation().share_here().whole() ? launchers_gpus(job).value_or(0) : 0;
  const auto of_all_tasks = [&] {
    const Count of_launch = job.task_number(ROSTER_FACT_GPUS_HERE);
    return of_launch ? of_launch : granted_gpus_here(job);
  };
  const Count on_node = given > 0 ? if_known(job, of_all_tasks) : Count();
  const std::int64_t groups = on_node > given ? *on_node / given : 1;
  const std::int64_t index = local_rank * groups / local_size;
  const auto first_of = [&](std::int64_t group) {
    return (group * local_size + groups - 1) / groups;
  };
  return {groups, index, first_of(index), first_of(index + 1) - first_of(index)};
}

std::optional<std::pair<std::int64_t, std::int64_t>> own_gpus(Job& job, const Gpus& gpus) {
  if (!gpus.ids || gpus.ids->empty()) return std::nullopt;
  const std::int64_t visible = std::ssize(*gpus.ids);
  if (visible == 1 || !job.in_task() || gpus.origin.is_tasks_own) return std::pair(0, visible);
  const Count rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
  if (!rank) return std::nullopt;
  const Count tasks = job.task_number(ROSTER_FACT_LOCAL_SIZE);
  if (!tasks) return std::pair(*rank % visible, *rank % visible + 1);
  const TaskGroup group = group_of_task(job, *rank, *tasks);
  return deal(visible, group.size, *rank - group.first_rank);
}

Count device_of(Job& job, const Gpus& gpus) {
  const auto own = own_gpus(job, gpus);
  return own ? Count(own->first) : std::nullopt;
}

NodeGpus::NodeGpus(Job& job)
    : job_(job),
      allocation_(job.allocation()),
      told_here_(job.number(ROSTER_FACT_GPUS_HERE)),
      reading_(job.scheduler().reading) {
  if (allocation_.nodes().size() > (allocation_.here() ? 1 : 0))
    job.reported(ROSTER_FACT_GPUS_ELSEWHERE);
}

Count NodeGpus::granted(std::size_t node) const {
  if (told_here_ && allocation_.is_readers_node(node)) return told_here_;
  return reading_.gpus[allocation_.in_reading(node)];
}

Count NodeGpus::operator[](std::size_t node) const {
  const Count granted = this->granted(node);
  // A task may see only its own.
  if (node == allocation_.here() && !(granted && or_unknown(job_, [&] { return job_.in_task(); })))
    return find_gpus(job_).count;
  return granted ? Count(allocation_.share(node).of_rounding_up(*granted)) : granted;
}

}  // namespace roster
