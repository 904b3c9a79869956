#include "launch/task.hpp"

#include "job/cores.hpp"
#include "job/visible.hpp"
#include "launch/second_launcher.hpp"
#include "launch/variables.hpp"

namespace roster {
namespace {

bool names_container(const std::string& word) {
  return word.find("apptainer") != std::string::npos ||
         word.find("singularity") != std::string::npos || word.ends_with(".sif");
}

bool starts_clean(Job& job, const List& words) {
  for (const char* name : {"APPTAINER_CLEANENV", "APPTAINER_CONTAINALL", "SINGULARITY_CLEANENV"}) {
    if (job.environment()[name] != nullptr) return true;
  }
  const std::string code = join(words, " ");
  return std::ranges::any_of(split(code, " "), [](std::string_view word) {
    return word == "--cleanenv" || word == "--containall" || word == "--compat" ||
           (word.starts_with('-') && !word.starts_with("--") &&
            word.find_first_of("eC") != std::string_view::npos);
  });
}

// A copy beats the variable itself, so it would undo what is set on the way to the container.
void copy_into_containers(Job& job, const LaunchSection& launch, const List& command,
                          Changes& changes) {
  const auto container = std::ranges::find_if(command, names_container);
  const bool is_named = container != command.end();
  // Behind a wrapper, only a container that starts with a clean environment needs any.
  const bool is_direct =
      container == command.begin() ||
      (is_named && starts_clean(job, {container, command.end()}) &&
       !(launch.hides_device && names_node_launcher(job, {command.begin(), container + 1})));
  const bool has_ranks = is_direct || (!is_named && !launch.hides_device);
  List names{record_variable};
  for (const std::string_view name : user_variables()) {
    if (has_ranks || name.starts_with("PET_") || name.ends_with("_IFNAME") || name == "NODE_RANK")
      names.emplace_back(name);
  }
  if (is_direct) {
    names.insert(names.end(), visibility_variables().begin(), visibility_variables().end());
    names.insert(names.end(), {device_variable, thread_count_variable});
  }
  changes.copy_into_containers(names);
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
  copy_into_containers(job, launch, start.line.words, changes);
  start.line.variables = std::move(changes).finish();
  return start;
}

}  // namespace roster
