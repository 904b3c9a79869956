#include "srun.hpp"

#include <algorithm>

#include "adapter/start.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "hostlist/name.hpp"
#include "job.hpp"

namespace roster::plugin::slurm {
namespace {

// srun reads these as if they were its flags, and some of them beat its flags.
constexpr std::array layout_variables{"SLURM_NTASKS",
                                      "SLURM_NPROCS",
                                      "SLURM_NTASKS_PER_NODE",
                                      "SLURM_NTASKS_PER_CORE",
                                      "SLURM_NTASKS_PER_SOCKET",
                                      "SLURM_NTASKS_PER_GPU",
                                      "SLURM_DISTRIBUTION",
                                      "SLURM_HOSTFILE",
                                      "SLURM_GPUS",
                                      "SLURM_GPUS_PER_NODE"};
constexpr std::array task_size_variables{
    "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_GPUS_PER_TASK", "SLURM_TRES_PER_TASK",
    "SLURM_TRES_BIND",     "SLURM_GPU_BIND",     "SLURM_CPUS_PER_GPU"};
constexpr std::array memory_variables{"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU",
                                      "SLURM_MEM_PER_GPU"};

// Empty if there is none, since each question only refines the line.
std::string reply_to(const Host& host, const List& question, unsigned flags) {
  std::string text;
  try {
    host.ask(question, flags, [&](std::string_view reply) { return text = reply; });
  } catch (const Error& error) {
    host.warn(error.what());
  }
  return text;
}

// One srun line. It has a step for each component of the job, and for each count of GPUs.
class Line {
 public:
  Line(const Host& host, const Job& job, List before_command)
      : host_(host), start_(host), job_(job), before_command_(std::move(before_command)) {}

  void write() {
    if (!is_plain()) forget_jobs_flags("");
    for (std::size_t group = 0; group < job_.components.size(); ++group) {
      const Component& part = job_.components[group];
      forget_jobs_flags(part.suffix);
      const NameIndex index(part.names);
      Nodes nodes;
      for (std::size_t node = 0; node < start_.nodes(); ++node) {
        if (index.find(part.names, start_.names()[node])) nodes.push_back(node);
      }
      for (const Nodes& step : split_by_gpus(nodes)) add_step(group, step);
    }
  }

 private:
  using Nodes = std::vector<std::size_t>;  // indexes into the launch's

  bool is_plain() const { return job_.components.size() == 1; }

  // Then each task gets what the job asked for one, and otherwise all tasks share all of the node.
  bool keeps_task_size() const {
    return start_.is(ROSTER_LAUNCH_EACH_SLOT) && !start_.is(ROSTER_LAUNCH_SHARES_NODE);
  }

  // Not after --gpus=N, since a step cannot have a total that is spread unevenly.
  bool is_as_granted() const {
    return is_plain() && start_.is(ROSTER_LAUNCH_EACH_SLOT | ROSTER_LAUNCH_WHOLE_JOB) &&
           !host_.variable("SLURM_GPUS");
  }

  // Unless it names them, a step takes the job's request, such as one GPU for each task.
  bool names_gpus() const {
    const bool for_each_task =
        host_.variable("SLURM_GPUS_PER_TASK") ||
        host_.variable("SLURM_TRES_PER_TASK").text().find("gpu") != std::string_view::npos;
    const std::span gpus(start_->job_gpus, start_.nodes());
    return !is_as_granted() && !(keeps_task_size() && for_each_task) &&
           std::ranges::min(gpus) >= 0 && std::ranges::max(gpus) > 0;
  }

  // It refuses --gres above the job's poorest node, but takes --gpus on one node, where later
  // releases can wait for ever.
  bool is_slurm_22() const {
    const std::string version = reply_to(host_, {"srun", "--version"}, ROSTER_ASK_LOCALLY);
    const Count year = to_integer(cut(cut(version, ' ').second, '.').first);
    return year && year <= 22;
  }

  // Where none does, srun complains of every flag about binding.
  bool binds_tasks() const {
    const std::string config = reply_to(host_, {"scontrol", "show", "config"}, 0);
    const std::size_t at = config.find("\nTaskPlugin ");
    const std::string_view line = at == std::string::npos
                                      ? "affinity"
                                      : cut(std::string_view(config).substr(at + 1), '\n').first;
    return line.find("affinity") != std::string_view::npos ||
           line.find("cgroup") != std::string_view::npos;
  }

  static bool is_even(const Nodes& nodes, const std::int64_t* counts) {
    return std::all_of(nodes.begin(), nodes.end(),
                       [&](auto node) { return counts[node] == counts[nodes.front()]; });
  }

  std::vector<Nodes> split_by_gpus(const Nodes& nodes) const {
    if (nodes.empty()) return {};
    if (!is_plain() || !names_gpus() || is_even(nodes, start_->job_gpus)) return {nodes};
    const bool one_a_step = is_slurm_22();
    std::vector<Nodes> steps;
    for (const std::size_t node : nodes) {
      if (steps.empty() || one_a_step ||
          start_->job_gpus[steps.back().back()] != start_->job_gpus[node])
        steps.emplace_back();
      steps.back().push_back(node);
    }
    return steps;
  }

  void place_tasks(const Nodes& nodes) const {
    const bool even = is_even(nodes, start_->tasks);
    HostList names;
    for (const std::size_t node : nodes) {
      for (std::int64_t i = 0; i < (even ? 1 : start_->tasks[node]); ++i)
        names.push(start_.names()[node]);
    }
    start_.add(
        {"--nodelist=" + fold(names), even ? "--distribution=block" : "--distribution=arbitrary"});
    if (even)
      start_.add(
          {cat("--nodes=", nodes.size()), cat("--ntasks-per-node=", start_->tasks[nodes.front()])});
  }

  void add_gpus(const Nodes& nodes) const {
    if (!names_gpus() || !is_even(nodes, start_->job_gpus)) return;
    const std::int64_t gpus = start_->job_gpus[nodes.front()];
    start_.add({gpus == 0
                    ? "--gres=none"
                    : cat(nodes.size() == 1 && is_slurm_22() ? "--gpus=" : "--gres=gpu:", gpus)});
  }

  void add_step(std::size_t group, const Nodes& nodes) {
    std::int64_t total = 0;
    bool past_cpus = false;
    for (const std::size_t node : nodes) {
      total += start_->tasks[node];
      past_cpus |= start_->cores[node] >= 0 && start_->tasks[node] > start_->cores[node];
    }
    start_.add({std::exchange(opening_, ":")});
    if (!is_plain()) start_.add({cat("--het-group=", group)});
    // Steps that divide a node wait for each other wherever two of them would share a core, so
    // parts overlap, and each task narrows itself.
    start_.add({"--overlap", "--kill-on-bad-exit=1", "--export=ALL", cat("--ntasks=", total)});
    if (past_cpus) start_.add({"--overcommit"});
    if (!is_as_granted()) place_tasks(nodes);
    add_gpus(nodes);
    if (!keeps_task_size()) {
      if (binds_tasks()) start_.add({"--cpu-bind=none"});
    } else if (const Setting& cpus = job_.components[group].cpus_per_task) {
      // 22.05's srun does not take it from the job.
      start_.add({cat("--cpus-per-task=", cpus.text())});
    }
    start_.add(before_command_);
    start_.add_command();
  }

  void forget_jobs_flags(const std::string& suffix) const {
    const auto unset = [&](const auto& names) {
      for (const char* name : names) start_.unset(name + suffix);
    };
    if (!is_as_granted()) unset(layout_variables);
    if (!keeps_task_size()) unset(task_size_variables);
    // srun refuses two of them, which a job has if another job submitted it.
    const auto is_set = [&](const char* name) { return host_.variable(name + suffix).exists(); };
    if (std::count_if(memory_variables.begin(), memory_variables.end(), is_set) > 1)
      unset(memory_variables);
  }

  const Host& host_;
  Start start_;
  const Job& job_;
  List before_command_;
  const char* opening_ = "srun";
};

// A node's name need not resolve, but its address does.
void report_main_host(const Host& host, const Start& start) {
  const std::int64_t first = start->turn_nodes[0];
  const std::string name = start.names()[first];
  const std::string reply =
      first == start->here ? std::string(host.hostname())
                           : reply_to(host, {"sinfo", "-h", "-a", "-N", "-n", name, "-o", "%o"}, 0);
  std::string_view lines = reply;
  const std::string_view address = take_word(lines);
  if (!same_host(address, name)) host.set_text(ROSTER_FACT_MAIN_HOST, address);
}

Outcome write_line(const Host& host, const List& before_command) {
  const Start start(host);
  if (start.find("srun").empty()) return not_on_path("srun");
  const Job job = read_job(host);
  if (job.components.empty()) return not_mine("SLURM_JOB_NODELIST is not set");
  Line(host, job, before_command).write();
  return done();
}

}  // namespace

Outcome start_tasks(const Host& host) {
  Outcome outcome = write_line(host, {});
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_HIGHEST_STATUS);
  if (!outcome.why_not_mine) report_main_host(host, Start(host));
  return outcome;
}

Outcome start_shell(const Host& host) {
  return write_line(host, {"--input=none", "--mpi=none", "/bin/sh", "-c"});
}

}  // namespace roster::plugin::slurm
