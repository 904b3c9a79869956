#include "job.hpp"

#include <algorithm>

#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin::slurm {
namespace {

constexpr std::int64_t most_components = 128;  // Slurm's own limit
// Ids from here up, or negative, mark the batch script and the interactive shell.
constexpr std::int64_t first_special_step = 0xfffffff0;

HostList read_names(const Setting& list) {
  HostList names = list.parse(expand);
  if (names.empty()) fail(list.name(), " names no node");
  return names;
}

Component read_component(const Host& host, const Setting& list, const std::string& suffix) {
  return {read_names(list),
          list,
          host.variable("SLURM_JOB_NUM_NODES" + suffix),
          host.variable("SLURM_TASKS_PER_NODE" + suffix),
          host.variable("SLURM_JOB_CPUS_PER_NODE" + suffix),
          host.variable("SLURM_CPUS_PER_TASK" + suffix),
          suffix};
}

// False if the job is plain, or only inherited these variables from the job that submitted it.
bool read_components(const Host& host, Job& job) {
  const auto size =
      host.any_variable({"SLURM_HET_SIZE", "SLURM_PACK_SIZE"}).number(1, most_components);
  if (!size) return false;
  for (const char* group : {"_HET_GROUP_", "_PACK_GROUP_"}) {
    const Setting leader = host.variable(cat("SLURM_JOB_ID", group, 0));
    bool ours = !job.id || !leader;
    for (std::int64_t i = 0; i < *size; ++i) {
      ours |= host.variable(cat("SLURM_JOB_ID", group, i)).text() == job.id.text();
    }
    if (!ours || !host.variable(cat("SLURM_JOB_NODELIST", group, 0))) continue;
    for (std::int64_t i = 0; i < *size; ++i) {
      const std::string suffix = cat(group, i);
      job.components.push_back(
          read_component(host, host.variable("SLURM_JOB_NODELIST" + suffix), suffix));
    }
    if (leader) job.id = leader;
    return true;
  }
  return false;
}

// False if the step has a node that the job lacks.
bool find_places(const Job& job, Step& step) {
  constexpr std::uint32_t nowhere = UINT32_MAX;
  step.places.assign(step.names.size(), {nowhere, 0});
  for (std::uint32_t c = 0; c < job.components.size(); ++c) {
    const HostList& names = job.components[c].names;
    const bool whole = names == step.names;
    const NameIndex index = whole ? NameIndex() : NameIndex(step.names);
    for (std::uint32_t i = 0; i < names.size(); ++i) {
      const Position at = whole ? i : index.find(step.names, names[i]);
      if (at && step.places[*at].component == nowhere) step.places[*at] = {c, i};
    }
  }
  return std::none_of(step.places.begin(), step.places.end(),
                      [](const Place& place) { return place.component == nowhere; });
}

Position find_spelling(const HostList& names, std::string_view name) {
  Position alike;
  for (std::uint32_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return i;
    if (!alike && same_host(names[i], name)) alike = i;
  }
  return alike;
}

// A script that a task submitted can match that task's step in every count. But Slurm takes
// SLURM_UMASK out of a script's environment, and leaves it in a task's.
bool submitted_by_a_task(const Host& host, const Step& step) {
  return host.variable("SLURM_PROCID").text() == "0" && host.variable("SLURM_STEP_LAUNCHER_PORT") &&
         !host.variable("SLURM_UMASK") &&
         find_spelling(step.names, host.variable("SLURM_SUBMIT_HOST").text());
}

// slurmstepd leaves a task with no controlling terminal, unless it is task 0 of `srun --pty`.
// Nothing where /proc does not tell.
std::optional<bool> task_has_terminal(const Host& host) {
  const auto pid = host.variable("SLURM_TASK_PID").number();
  if (!pid) return std::nullopt;
  constexpr std::size_t terminal_field = 4;  // after "pid (name)": state, parent, group, session
  const std::string path = cat("/proc/", *pid, "/stat");
  std::optional<bool> found;
  const auto read_status = [&](const Line& line) {
    const auto fields = split(line.text.substr(line.text.rfind(')') + 1), " ");
    if (fields.size() > terminal_field) found = fields[terminal_field] != "0";
  };
  host.try_read_lines(Setting("SLURM_TASK_PID", path.c_str()), read_status, Comments::keep);
  return found;
}

// Steps and jobs inherit SLURM_PTY_PORT from the shell of `srun --pty`, and from salloc's, which
// does not use up step 0. So the step's number is only the last resort.
bool is_terminal_shell(const Host& host, std::int64_t step_id) {
  return host.variable("SLURM_PTY_PORT") && host.variable("SLURM_PROCID").text() == "0" &&
         host.variable("ENVIRONMENT").text() != "BATCH" &&
         task_has_terminal(host).value_or(step_id == 0);
}

}  // namespace

Job read_job(const Host& host) {
  Job job{host.any_variable({"SLURM_JOB_ID", "SLURM_JOBID"}), {}};
  if (read_components(host, job)) return job;
  const Setting list = host.any_variable({"SLURM_JOB_NODELIST", "SLURM_NODELIST"});
  const bool is_a_job = job.id && (list.exists() || host.variable("SLURM_TASKS_PER_NODE") ||
                                   host.variable("SLURM_JOB_CPUS_PER_NODE"));
  if (list || is_a_job) job.components.push_back(read_component(host, list, ""));
  return job;
}

// Only such releases set this variable.
bool may_order_by_topology(const Host& host) { return host.variable("SLURM_JOB_SLUID").exists(); }

std::optional<Step> read_step(const Host& host, const Job& job) {
  const auto id =
      host.any_variable({"SLURM_STEP_ID", "SLURM_STEPID"}).number(-max_ranks, UINT32_MAX);
  if (!id || *id < 0 || *id >= first_special_step) return std::nullopt;
  const Setting list = host.variable("SLURM_STEP_NODELIST");
  if (!list) return std::nullopt;

  Step step{.names = read_names(list), .is_shell = is_terminal_shell(host, *id)};
  if (!find_places(job, step) || submitted_by_a_task(host, step)) return std::nullopt;
  step.tasks = read_counts(host.any_variable({"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"}),
                           step.names.size());

  const Setting node = host.variable("SLURMD_NODENAME");
  const Position here = find_spelling(step.names, node ? node.text() : host.hostname());
  if (node && !here) return std::nullopt;
  if (here) {
    step.here = here;
    step.tasks_here = step.tasks[*here];
    step.component_here = step.places[*here].component;
  }
  if (const Setting ranks = host.variable("SLURM_GTIDS")) {
    const std::int64_t listed = std::ssize(split(ranks.text(), ","));
    if (step.tasks_here.value_or(listed) != listed) return std::nullopt;
    step.tasks_here = listed;
  }
  return step;
}

}  // namespace roster::plugin::slurm
