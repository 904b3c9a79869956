#include "launch/own_job.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include "job/cores.hpp"
#include "job/gpus.hpp"
#include "job/job_section.hpp"
#include "job/memory.hpp"
#include "job/rendezvous.hpp"
#include "launch/line.hpp"
#include "launch/passing.hpp"
#include "launch/variables.hpp"

namespace roster {
namespace {

constexpr std::array facts_that_stay{
    ROSTER_TEXT_FACT(ROSTER_FACT_JOB_ID), ROSTER_TEXT_FACT(ROSTER_FACT_JOB_NAME),
    ROSTER_TEXT_FACT(ROSTER_FACT_QUEUE),  ROSTER_TEXT_FACT(ROSTER_FACT_SUBMIT_DIR),
    int{ROSTER_FACT_ARRAY_INDEX},         int{ROSTER_FACT_ARRAY_ELEMENT},
    int{ROSTER_FACT_RESTART_COUNT},       int{ROSTER_FACT_END_TIME}};

// An MPI or PyTorch program would wait for the other tasks, and mpirun would use the other nodes.
void forget_launch(Job& job, Changes& changes) {
  for (const std::string& name : names_of_a_task()) changes.unset(name);
  for (const Plugin& plugin : job.selector().loaded_plugins()) {
    const bool names_some = ROSTER_HAS(plugin.table, placing_variables);
    if (!names_some) continue;
    const auto patterns = split(plugin.table->placing_variables, " ");
    for (const std::string_view pattern : patterns) {
      if (const auto [name, value] = cut(pattern, '='); !value.empty())
        changes.offer(std::string(name), Text(value));
    }
    for (const std::string_view entry : job.setup().live().entries()) {
      const std::string name(cut(entry, '=').first);
      const auto fits = [&](std::string_view pattern) {
        return fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0;
      };
      if (std::ranges::any_of(patterns, fits)) changes.unset(name);
    }
  }
}

// Where it cannot be bound, the task still knows how many cores are its own.
Affinity own_cpus(Job& job) {
  return if_known(job, [&] {
    Changes dropped = start_changes(job, nullptr);
    Affinity affinity = bind_self(job, {.sets_threads = false}, dropped);
    return affinity.may_widen ? Affinity{affinity.cpus, true} : Affinity();
  });
}

// Returns how many are left.
Count keep_own_gpus(Job& job, Changes& changes) {
  const Gpus gpus = find_gpus(job);
  const auto own = own_gpus(job, gpus);
  if (!own) {
    if (gpus.count > 0) job.warn("cannot tell which GPUs are each worker's, so none is hidden");
    return gpus.count;
  }
  GpuSection list{
      .variables = gpus.origin.variables,
      .variable = gpus.origin.variable,
      .job_entries = {gpus.entries.begin() + own->first, gpus.entries.begin() + own->second},
      .job_ids = {gpus.ids->begin() + own->first, gpus.ids->begin() + own->second}};
  list.variables[list.variable] = join(list.job_entries, ",");
  list.found_variables = list.job_variables = list.variables;
  list.part_entries = list.job_entries;
  for (const auto& [name, value] : list.variables) changes.put(name, value);
  if (list.job_ids.size() == 1 || std::ssize(list.job_ids) < gpus.count)
    changes.copy_into_containers({list.variable});
  // With several, the workers that a line starts on them would all inherit the first.
  if (list.job_ids.size() == 1) changes.set(device_variable, "0", true);
  return std::ssize(changes.record.gpus.emplace(std::move(list)).job_ids);
}

// With no plugin, `roster run` there does not ask the scheduler for a launch.
JobSection describe_job(Job& job, std::int64_t cores, Count gpus, std::int64_t port) {
  Detection own{.name = job.scheduler().name};
  Reading& reading = own.reading;
  for (const int fact : facts_that_stay)
    (reading.facts[fact] = job.scheduler().reading[fact]).askable = false;
  const bool is_machine = job.has_trait(ROSTER_TRAIT_NO_SCHEDULER);
  reading.facts[ROSTER_FACT_TRAITS].number =
      is_machine ? ROSTER_TRAIT_NO_SCHEDULER : ROSTER_TRAIT_EVERY_NODE;
  reading.facts[ROSTER_FACT_CORES_HERE].number = cores;
  reading.facts[ROSTER_FACT_MEMORY_HERE].number =
      if_known(job, [&] { return memory_limits(job, false).usable; });
  reading.facts[ROSTER_FACT_MAIN_PORT].number = port;
  reading.nodes.add(is_machine ? "localhost" : job.setup().hostname(), cores);
  reading.gpus.set(0, gpus);
  JobSection section = section_of(own);
  section.hostname = job.setup().hostname();
  section.node = 0;
  section.nodes = pack_nodes(reading, {});
  return section;
}

void set_writer(Record& record, const Identity& writer) {
  record.writer = record.job->writer = record.node->writer = record.line->writer = writer;
  if (record.gpus) record.gpus->writer = writer;
}

// Who the job's programs will take themselves for, once the launch's variables are gone.
Identity identity_after(Job& job, Changes changes) {
  set_writer(changes.record, {anyone, anyone, anyone, anyone, anyone});
  TextMap variables;
  for (const std::string_view entry : job.setup().live().entries())
    variables.emplace(cut(entry, '='));
  for (const auto& [name, value] : std::move(changes).finish()) {
    variables.erase(name);
    if (value) variables[name] = *value;
  }
  JobOptions options{.environment = List()};
  for (const auto& [name, value] : variables) options.environment->push_back(cat(name, '=', value));
  return Job(options).inheritance().self;
}

}  // namespace

TaskStart start_of_own_job(Job& job) {
  const Count local_rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
  if (!local_rank) fail("this process is no task of `roster run`");
  const std::int64_t cores = core_limits(job, {}).usable();
  constexpr std::int64_t lowest_port = 1024;
  const std::int64_t port =
      lowest_port + (std::max(main_port(job), lowest_port) - lowest_port + *local_rank) %
                        (UINT16_MAX - lowest_port);

  Changes changes(job.environment(), {});
  forget_launch(job, changes);
  const Count gpus = keep_own_gpus(job, changes);
  for (const char* prefix : {"", "PET_"}) {
    changes.set(cat(prefix, "MASTER_ADDR"), "localhost");
    changes.set(cat(prefix, "MASTER_PORT"), cat(port));
  }
  // Open MPI 4 programs that start side by side fail now and then over their common directory.
  const char* temporary = job.setup().live().variable("TMPDIR");
  changes.set("OMPI_MCA_orte_top_session_dir",
              cat(temporary != nullptr && *temporary == '/' ? temporary : "/tmp", "/ompi.roster-",
                  new_token()));
  if (!users_thread_count(job)) changes.set(thread_count_variable, cat(cores), true);
  changes.clear_exports(true);
  changes.stop_copying_into_containers();
  changes.record.job = describe_job(job, cores, gpus, port);
  changes.record.node.emplace();
  changes.record.line = {.worker = getpid()};
  set_writer(changes.record, identity_after(job, changes));
  // In one nested initializer, g++ 12 would destroy the line twice if own_cpus() threw.
  TaskStart start;
  start.line.variables = std::move(changes).finish();
  start.affinity = own_cpus(job);
  return start;
}

TaskStart start_of_own_part(Job& job) {
  Changes changes = start_changes(job, nullptr);
  add_task_variables(job, std::nullopt, changes);
  TaskStart start;
  start.affinity = keep_to_part(job, changes);
  changes.record.line = {*changes.record.writer, getpid()};
  start.line.variables = std::move(changes).finish();
  return start;
}

}  // namespace roster
