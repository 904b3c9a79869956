#include "srun.hpp"

#include <algorithm>

#include "common/mpi_kind.hpp"
#include "grant.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "hostlist/name.hpp"
#include "job.hpp"
#include "srun_mpi.hpp"
#include "srun_variables.hpp"

namespace roster::plugin::slurm {
namespace {

// One srun line. It has a step for each component of the job, and for each count of GPUs.
class Line {
 public:
  Line(const Host& host, const Job& job, List before_command, bool is_shell)
      : host_(host),
        start_(host),
        job_(job),
        before_command_(std::move(before_command)),
        is_shell_(is_shell) {}

  void write() {
    if (start_.is(ROSTER_LAUNCH_SHARES_NODE) && !is_shell_ && version() < 22)
      fail(
          "before Slurm 22.05, parts that share a node would run one after another; give each part "
          "whole nodes");
    forget_earlier_mpi_launch(host_, start_);
    is_plain() ? start_.unset("SLURM_HET_SIZE") : forget_launch_flags(host_, start_, "");
    std::vector<std::pair<std::size_t, Nodes>> steps;
    for (std::size_t group = 0; group < job_.components.size(); ++group) {
      const Component& part = job_.components[group];
      forget_launch_flags(host_, start_, part.suffix);
      const NameIndex index(part.names);
      Nodes nodes;
      for (std::size_t node = 0; node < start_.nodes(); ++node) {
        if (index.find(part.names, start_.names()[node])) nodes.push_back(node);
      }
      for (Nodes& step : split_by_gpus(nodes)) steps.emplace_back(group, std::move(step));
    }
    if (steps.size() > 1 && !start_.is_in_node_order())
      fail(
          "on nodes with unequal GPUs or of several components, it can number the tasks only in "
          "the nodes' order");
    for (const auto& [group, nodes] : steps) add_step(group, nodes);
  }

 private:
  using Nodes = std::vector<std::size_t>;  // indexes into the launch's

  bool is_plain() const { return job_.components.size() == 1; }

  // Then each task gets what the job asked for one, and otherwise all tasks share all of the node.
  bool keeps_task_size() const {
    return start_.is(ROSTER_LAUNCH_EACH_SLOT) && !start_.is(ROSTER_LAUNCH_SHARES_NODE);
  }

  // A request for each task may be left over from the job that submitted this one.
  bool fits(Count each, const std::int64_t* granted, bool may_be_unknown) const {
    for (std::size_t node = 0; node < start_.nodes(); ++node) {
      if (granted[node] < 0 ? !may_be_unknown
                            : each.value_or(0) * start_.tasks()[node] > granted[node])
        return false;
    }
    return each > 0;
  }

  bool gives_each_task_gpus() const {
    return keeps_task_size() && fits(gpus_per_task(host_), start_->job_gpus,
                                     !host_.variable("SLURMD_NODENAME") ||
                                         host_.variable("SLURM_GPUS_ON_NODE").exists());
  }

  // Unless it names them, a step takes the job's request. That fails after --gpus=N, since a step
  // cannot have a total that is spread unevenly.
  bool names_gpus() const {
    const bool is_as_granted = is_plain() &&
                               start_.is(ROSTER_LAUNCH_EACH_SLOT | ROSTER_LAUNCH_WHOLE_JOB) &&
                               !host_.variable("SLURM_GPUS");
    const std::span gpus(start_->job_gpus, start_.nodes());
    return !is_as_granted && !shares_gpus(host_) && !gives_each_task_gpus() &&
           std::ranges::min(gpus) >= 0 && std::ranges::max(gpus) > 0;
  }

  // The year of the release; a late one if srun does not tell.
  std::int64_t version() const {
    const std::string text = reply_to(host_, {"srun", "--version"}, ROSTER_ASK_LOCALLY);
    return to_integer(cut(cut(text, ' ').second, '.').first).value_or(INT32_MAX);
  }

  // It refuses --gres above the job's poorest node, but takes --gpus on one node, where later
  // releases can wait for ever.
  bool is_slurm_22() const { return version() <= 22; }

  // A shell on the login node lacks the variable that tells.
  bool orders_by_topology() const {
    if (may_order_by_topology(host_)) return true;
    if (host_.variable("SLURMD_NODENAME")) return false;
    const std::int64_t year = version();
    return year >= 26 && year < INT32_MAX;
  }

  // Without a task plugin that binds, srun warns about any --cpu-bind flag.
  bool binds_tasks() const {
    const std::string plugins = configured(host_, "TaskPlugin").value_or("affinity");
    return plugins.find("affinity") != std::string::npos ||
           plugins.find("cgroup") != std::string::npos;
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

  // A file that is given in the place of the list has lines such as "n1*4".
  void name_nodes(const std::vector<Start::Turn>& turns, std::int64_t repeats) const {
    constexpr std::int64_t most_in_a_word = 1 << 16;
    std::string lines;
    std::int64_t entries = 0;
    for (const auto& [node, tasks] : turns) {
      lines +=
          tasks > 1 ? cat(start_.names()[node], '*', tasks, '\n') : cat(start_.names()[node], '\n');
      entries += tasks * repeats;
    }
    HostList names;
    for (std::int64_t round = 0;
         round < repeats && entries <= std::max(most_in_a_word, std::ssize(turns)); ++round) {
      for (const auto& [node, tasks] : turns) {
        for (std::int64_t task = 0; task < tasks; ++task) names.push(start_.names()[node]);
      }
    }
    const std::string list = fold(names);
    start_.add(
        {"--nodelist=" +
         (!names.empty() && list.size() <= longest_word ? list : start_.file(lines, repeats))});
  }

  // Such as ":block", from the job's "cyclic:block,Pack".
  std::string distribution_within_nodes() const {
    const std::string_view asked = cut(host_.variable("SLURM_DISTRIBUTION").text(), ',').first;
    return lowered(asked.substr(std::min(asked.find(':'), asked.size())));
  }

  // Whether srun would arrive at this order by itself, from the job's distribution.
  bool is_jobs_layout(const Nodes& nodes, const std::vector<Start::Turn>& turns) const {
    if (!start_.is(ROSTER_LAUNCH_EACH_SLOT | ROSTER_LAUNCH_WHOLE_JOB) || !is_plain() ||
        nodes.size() < start_.nodes() ||
        host_.any_variable({"SLURM_NTASKS_PER_NODE", "SLURM_STEP_NODELIST"}) ||
        orders_by_topology())
      return false;
    if (host_.variable("SLURM_DISTRIBUTION").text().starts_with("block"))
      return start_.is_in_node_order();
    std::vector<std::int64_t> taken(nodes.size());
    std::vector<std::pair<std::int64_t, std::size_t>> rounds;
    for (const auto& [node, tasks] : turns) {
      for (std::int64_t task = 0; task < tasks; ++task) rounds.emplace_back(taken[node]++, node);
    }
    return host_.variable("SLURM_DISTRIBUTION").text().starts_with("cyclic") &&
           std::ranges::is_sorted(rounds);
  }

  // An arbitrary order would lose the job's order of sockets. Otherwise the line states the layout,
  // since the tasks are told that it is the map's.
  void place_tasks(const Nodes& nodes) const {
    auto [turns, repeats] = start_.round();
    std::erase_if(turns, [&](const Start::Turn& turn) {
      return !std::ranges::binary_search(nodes, turn.node);
    });
    const bool in_order =
        turns.size() == nodes.size() && std::ranges::is_sorted(turns, {}, &Start::Turn::node);
    const bool is_cyclic =
        repeats > 1 && std::ranges::all_of(turns, [](auto turn) { return turn.tasks == 1; });
    const std::int64_t each = start_->tasks[nodes.front()];
    const std::string within_nodes = distribution_within_nodes();
    // A plane keeps the list's order, and fills one socket after another. An arbitrary order uses
    // the sockets as is the default.
    const bool may_reorder = nodes.size() > 1 && each > 1 && !is_cyclic && orders_by_topology();
    if (!is_even(nodes, start_->tasks) && repeats == 1 && !within_nodes.empty() &&
        is_jobs_layout(nodes, turns)) {
      start_.add({cat("--distribution=", host_.variable("SLURM_DISTRIBUTION").text()),
                  cat("--nodes=", nodes.size())});
      return;
    }
    if (!in_order || !is_even(nodes, start_->tasks) || (repeats > 1 && !is_cyclic) ||
        (may_reorder && !within_nodes.starts_with(":block"))) {
      name_nodes(turns, repeats);
      start_.add({"--distribution=arbitrary"});
      return;
    }
    for (Start::Turn& turn : turns) turn.tasks = 1;
    name_nodes(turns, 1);
    const bool goes_round = is_cyclic || (each == 1 && nodes.size() > 1);
    start_.add(
        {"--distribution=" +
             (may_reorder ? cat("plane=", each) : (goes_round ? "cyclic" : "block") + within_nodes),
         cat("--nodes=", nodes.size()), cat("--ntasks-per-node=", each)});
  }

  // Under 22.05, a step whose tasks leave half of a core over waits for ever for more CPUs.
  Count in_whole_cores(Count cpus) const {
    const auto is_odd = [](std::int64_t count) { return count > 1 && count % 2 == 1; };
    if (!is_odd(cpus.value_or(1)) ||
        (!is_odd(start_.total()) &&
         std::none_of(start_->tasks, start_->tasks + start_.nodes(), is_odd)) ||
        !is_slurm_22())
      return cpus;
    const std::string reply =
        reply_to(host_, {"sinfo", "-h", "-a", "-N", "-n", start_.names()[0], "-o", "%Z"}, 0);
    std::string_view lines = reply;
    const std::int64_t threads =
        std::max<std::int64_t>(to_integer(take_word(lines)).value_or(1), 1);
    return (*cpus + threads - 1) / threads * threads;
  }

  void size_tasks(const Component& part) const {
    if (gives_each_task_gpus()) {
      if (!host_.variable("SLURM_GPUS_PER_TASK"))
        start_.add({cat("--gpus-per-task=", *gpus_per_task(host_))});
    } else if (!keeps_task_size() || gpus_per_task(host_) > 0) {
      for (const std::string& suffix : {std::string(), part.suffix})
        forget_task_gpus(start_, suffix);
    }
    // It implies this binding, which srun would not apply beside the line's own layout.
    if (const Count sharers = host_.variable("SLURM_NTASKS_PER_GPU").number(1);
        sharers && keeps_task_size() && *sharers * start_->job_gpus[0] == start_->tasks[0] &&
        !host_.any_variable({"SLURM_GPU_BIND", "SLURM_TRES_BIND"}))
      start_.add({cat("--gpu-bind=single:", *sharers)});
    const Count cpus = part.cpus_per_task.number(1);
    if (keeps_task_size() &&
        (!is_plain() ? cpus.has_value() : fits(in_whole_cores(cpus), start_->cores, true))) {
      // 22.05's srun does not take it from the job.
      start_.add({cat("--cpus-per-task=", *cpus)});
      return;
    }
    if (keeps_task_size() && !cpus) return;
    for (const std::string& suffix : {std::string(), part.suffix}) forget_task_cpus(start_, suffix);
    if (!keeps_task_size() && binds_tasks()) start_.add({"--cpu-bind=none"});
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
    start_.add(
        {"--overlap", "--kill-on-bad-exit=1", "--wait=0", "--export=ALL", cat("--ntasks=", total)});
    if (past_cpus) start_.add({"--overcommit"});
    place_tasks(nodes);
    add_gpus(nodes);
    size_tasks(job_.components[group]);
    start_.add(before_command_);
    start_.add_command();
  }

  const Host& host_;
  Start start_;
  const Job& job_;
  List before_command_;
  bool is_shell_;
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

Outcome write_line(const Host& host, const List& before_command, bool is_shell) {
  const Job job = read_job(host);
  if (job.components.empty()) return not_mine("SLURM_JOB_NODELIST is not set");
  Line(host, job, before_command, is_shell).write();
  host.set(ROSTER_FACT_TRAITS,
           ROSTER_TRAIT_HIGHEST_STATUS | ROSTER_TRAIT_FAILS_AFTER_OOM |
               Start(host).redirected_by({"-o", "-e", "--output", "--error", "--pty"}) |
               ROSTER_TRAIT_COPIES_ENVIRONMENT);
  return done();
}

}  // namespace

Outcome start_tasks(const Host& host) {
  const Start start(host);
  if (start.find("srun").empty()) return not_on_path("srun");
  const MpiChoice mpi = choose_mpi(host, start);
  if (mpi.refusal) return not_mine(*mpi.refusal);
  // By default every task gets the input, and one that does not read it blocks the others.
  List flags{"--input=0"};
  if (start->name != nullptr) flags.push_back(cat("--job-name=", start->name));
  if (mpi.type) flags.push_back("--mpi=" + *mpi.type);
  Outcome outcome = write_line(host, flags, false);
  if (outcome.why_not_mine) return outcome;
  report_main_host(host, start);
  host.set_text(ROSTER_FACT_KEPT_VARIABLES,
                start.is(ROSTER_LAUNCH_EACH_SLOT) &&
                        !host.any_variable({"SLURM_HET_SIZE", "SLURM_STEP_NODELIST"})
                    ? "SLURM_JOB_NAME SLURM_CPUS_PER_TASK"
                    : "SLURM_JOB_NAME");
  // Slurm sets no directory of its own, so this is the user's even if it is the site's scratch.
  if (const Setting folder = host.variable("TMPDIR"))
    start.set("TMPDIR", std::string(folder.text()));
  // pyxis adds the GPU driver only if this is set. The script's own list may not hold elsewhere.
  if (const Setting gpus = host.variable("NVIDIA_VISIBLE_DEVICES");
      gpus && gpus.text() != "void" && gpus.text() != "none")
    start.set("NVIDIA_VISIBLE_DEVICES", "all");
  if (start.is(ROSTER_LAUNCH_INDEPENDENT)) start.set("SLURM_OOM_KILL_STEP", "0");
  // srun answers SIGTERM by killing the tasks, and ignores one SIGINT. Without --ctld,
  // scancel signals only the first component of a heterogeneous step.
  host.set_text(ROSTER_FACT_SIGNAL_COMMAND,
                "-SCANCEL_* -SLURM_CLUSTERS scancel --quiet --ctld --signal={signal} {step}");
  host.set_text(ROSTER_FACT_RESERVED_WORDS, ":");
  return outcome;
}

Outcome start_shell(const Host& host) {
  const Start start(host);
  if (start.find("srun").empty()) return not_on_path("srun");
  List flags{"--mpi=none", "/bin/sh", "-c"};
  if (start.is(ROSTER_LAUNCH_DAEMON)) flags.insert(flags.begin(), "--input=none");
  return write_line(host, flags, true);
}

}  // namespace roster::plugin::slurm
