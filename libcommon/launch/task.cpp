#include "launch/task.hpp"

#include "job/cores.hpp"
#include "job/visible.hpp"
#include "launch/variables.hpp"

namespace roster {
namespace {

// A copy of the GPU list would undo a later change of it, so only a container's task gets one.
bool names_container(const List& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    return word.find("apptainer") != std::string::npos ||
           word.find("singularity") != std::string::npos || word.ends_with(".sif");
  });
}

void restore_variables(Job& job, const LaunchSection& launch, Changes& changes) {
  for (const auto& [name, value] : launch.variables) changes.put(name, value);
  if (!job.allocation().whereabouts().is_readers_host) return;
  for (const auto& [name, value] : launch.script_host_variables) {
    if (job.environment()[name] == nullptr) changes.put(name, value);
  }
}

}  // namespace

TaskIdentity identify_task(Job& job, const LaunchSection& launch) {
  return job.notes().quietly([&] {
    Reading read = job.read_launcher(launch.launcher);
    TaskIdentity task{read[ROSTER_FACT_RANK].number, read.text(ROSTER_FACT_STEP_ID).value_or("")};
    // One task looks for all, and a program that only rank 0 runs needs no world.
    task.looks_for_mpi = launch.tasks.may_hide_mpi && task.rank == 1;
    if (!launch.tasks.needs_abort_message && !task.looks_for_mpi) return task;
    // If the launcher speaks a protocol such as PMI, that has a reader of its own.
    for (const Candidate& other : job.live_launcher().unasked) {
      Reading protocol = job.read_launcher(other.reader->name);
      task.looks_for_mpi &= protocol[ROSTER_FACT_RANK].number != task.rank;
      if (!read[ROSTER_FACT_ABORT_DESCRIPTOR].number) read = std::move(protocol);
    }
    if (!launch.tasks.needs_abort_message) return task;
    task.abort_descriptor = read[ROSTER_FACT_ABORT_DESCRIPTOR].number;
    task.abort_message = read.text(ROSTER_FACT_ABORT_MESSAGE).value_or("");
    return task;
  });
}

TaskStart start_of_task(Job& job, const List& words) {
  const Inheritance& inheritance = job.inheritance();
  const LaunchSection& launch = *inheritance.arrival;
  TaskStart start{{.words = decode_program(words, inheritance.program)}};
  Changes changes = start_changes(job, nullptr);
  if (launch.shell_node) {
    add_part_variables(job, changes);
    changes.clear_exports(true);
    start.affinity = keep_to_part(job, changes);
    start.line.variables = std::move(changes).finish();
    return start;
  }

  restore_variables(job, launch, changes);
  add_task_variables(job, std::nullopt, changes);
  if (launch.bind) {
    start.affinity =
        bind_self(job, {launch.own_gpus, launch.pin_threads, launch.sets_threads}, changes);
  } else {
    start.affinity = keep_to_part(job, changes);
    if (launch.sets_threads) {
      const Count narrowed =
          start.affinity.cpus.empty() ? Count() : std::ssize(start.affinity.cpus);
      changes.set(thread_count_variable, cat(*least(core_limits(job, {}).usable(), narrowed)),
                  true);
    }
  }
  changes.copy_into_containers({user_variables().begin(), user_variables().end()});
  if (names_container(start.line.words)) {
    changes.copy_into_containers({visibility_variables().begin(), visibility_variables().end()});
    changes.copy_into_containers({device_variable, thread_count_variable});
  }
  start.line.variables = std::move(changes).finish();
  return start;
}

}  // namespace roster
