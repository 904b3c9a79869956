// Parts as their tasks meet them. A made-up job is cut at random, and each part is launched as
// `roster run` does it, on replayed machines, since those can have any number of cores.
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "generators.hpp"
#include "launch/plan.hpp"
#include "launch/task.hpp"
#include "launch/variables.hpp"
#include "seats/cores.hpp"

namespace roster::test {
namespace {

constexpr const char* gpu_list = "CUDA_VISIBLE_DEVICES";

// All that a process can see: its environment variables, files, host and affinity.
using Process = Capture;

// Several hosts need an ssh on PATH, though nothing here runs it.
class StubPath {
 public:
  StubPath() {
    EXPECT_NE(mkdtemp(directory_.data()), nullptr);
    std::filesystem::create_symlink("/bin/false", directory_ + "/ssh");
  }
  StubPath(const StubPath&) = delete;
  StubPath& operator=(const StubPath&) = delete;
  ~StubPath() { std::filesystem::remove_all(directory_); }

  std::string variable() const { return "PATH=" + directory_; }

 private:
  std::string directory_ = testing::TempDir() + "roster-XXXXXX";
};

JobOptions options_of(const Process& process, const std::string& part, bool is_new_task = false) {
  static const StubPath path;
  static const std::string plugins =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../../plugins/.libs";
  JobOptions options{.environment = List{path.variable()},
                     .parameters = {{"mca_base_component_path", plugins}},
                     .replay_text = write_capture(process),
                     .arriving = is_new_task};
  if (!part.empty()) options.parameters.push_back({"part", part});
  return options;
}

Process child_of(Process process, const std::vector<Variable>& changes, const Ids& affinity) {
  for (const auto& [name, value] : changes) {
    process.variables.erase(name);
    if (value) process.variables[name] = *value;
  }
  if (!affinity.empty()) {
    process.cpus->bound = affinity;
    process.layout->bound = set_of(affinity);
  }
  return process;
}

std::string all_gpus(const Process& process) {
  List ids;
  for (std::int64_t gpu = 0; gpu < process.machine.gpus; ++gpu) ids.push_back(cat(gpu));
  return join(ids, ",");
}

// The job has some neighbouring cores of the machine, by a cgroup or only by its affinity.
Process on_random_machine() {
  const int domains = one_of({1, 2, 4});
  const int cores = domains * pick(1, 12 / domains);
  const int threads = one_of({1, 2, 2, 4});
  const int first = one_of({0, 0, pick(0, cores - 1)});
  Layout layout{.domains = std::vector<Layout::Domain>(domains)};
  for (int core = 0; core < cores; ++core) {
    Ids& cpus = layout.cores.emplace_back();
    for (int thread = 0; thread < threads; ++thread) cpus.push_back(core + thread * cores);
    const int domain = core * domains / cores;
    layout.domains[domain].numa = domain;
    layout.domains[domain].cpus |= set_of(cpus);
    layout.allowed |= set_of(cpus);
    if (core >= first) layout.bound |= set_of(cpus);
  }
  if (pick(0, 1) == 0) layout.allowed = layout.bound;
  for (int gpus = one_of({0, 0, 1, 2, 3, 4, 8}); gpus > 0; --gpus)
    layout.gpus.push_back({layout.domains[pick(0, domains - 1)].cpus});

  Process script{.hostname = "n0", .cpus = Cpus{layout.cores, ids_in(layout.bound)}};
  script.machine.cores = cores;
  script.machine.threads = std::int64_t{cores} * threads;
  script.machine.gpus = std::ssize(layout.gpus);
  if (!layout.gpus.empty()) {
    script.machine.gpu_vendor = "nvidia";
    script.variables[gpu_list] = all_gpus(script);
  }
  script.layout = std::move(layout);
  return script;
}

Process in_random_job() {
  Process script = on_random_machine();
  const int cpus = static_cast<int>(script.layout->bound.count());
  const int nodes = one_of({1, 1, 1, 2, 3});
  const int most_slots = pick(1, std::min(cpus, 8 / nodes));
  List slots;
  std::string node_file;
  for (int node = 0; node < nodes; ++node) {
    const int count = one_of({most_slots, pick(1, most_slots)});
    slots.push_back(cat(count));
    for (int slot = 0; slot < count; ++slot) node_file += cat('n', node, '\n');
  }
  const int scheduler = pick(0, 3);
  if (scheduler == 0) {
    script.variables.insert({{"PBS_JOBID", "7"}, {"PBS_NODEFILE", "@"}, {"NCPUS", cat(cpus)}});
    script.files["@"] = node_file;
  } else if (scheduler < 3 || cpus > 8) {
    script.variables.insert({{"SLURM_JOB_ID", "7"},
                             {"SLURM_JOB_NODELIST", cat("n[0-", nodes - 1, ']')},
                             {"SLURM_TASKS_PER_NODE", join(slots, ",")},
                             {"SLURM_JOB_CPUS_PER_NODE", cat(cpus, "(x", nodes, ')')}});
    if (scheduler == 1) script.variables["SLURM_CPUS_PER_TASK"] = cat(cpus / most_slots);
  }
  return script;
}

// What the tasks of one launch have on one node.
struct Holding {
  CpuSet cpus;
  std::set<std::string> gpus;
};

struct Launched {
  std::map<std::uint32_t, Holding> nodes;
  std::set<std::string> ports;
  bool all_are_bound = true;
};

// Unbound, it has one task on each node, and bound one on each slot.
Launched launch(const Process& script, const std::string& part, bool bind) {
  Job job(options_of(script, part));
  const LaunchPlan plan =
      plan_launch(job, {.self = "roster",
                        .programs = {{{"true"}}},
                        .per = bind ? RunRequest::Per::slot : RunRequest::Per::node,
                        .bind = bind,
                        .own_gpus = bind});
  Launched launched;
  Process started = child_of(script, plan.line.variables, {});
  started.variables["ROSTER_SIZE"] = cat(plan.tasks.size);
  std::int64_t rank = 0;
  for (std::uint32_t node = 0; node < job.nodes().size(); ++node) {
    const std::uint32_t in_job = job.allocation().in_reading(node);
    Process task = started;
    task.hostname = cat('n', in_job);
    // Another host has the scheduler's list of GPUs, and not the script's affinity.
    if (in_job > 0 && script.machine.gpus > 0) task.variables[gpu_list] = all_gpus(script);
    if (in_job > 0 && job.record().cpus && job.record().cpus->job_cpus)
      task = child_of(task, {}, *job.record().cpus->job_cpus);
    for (std::int64_t left = bind ? job.nodes().slots(node) : 1; left > 0; --left) {
      task.variables["ROSTER_RANK"] = cat(rank++);
      Job own(options_of(task, "", true));
      const TaskStart start = start_of_task(own, {"true"});
      Process program = child_of(task, start.line.variables, start.affinity.cpus);
      Holding& holding = launched.nodes[in_job];
      holding.cpus |= program.layout->bound;
      program.variables.try_emplace(gpu_list, all_gpus(script));
      for (const std::string_view gpu : split(program.variables[gpu_list], ","))
        holding.gpus.emplace(gpu);
      launched.ports.insert(program.variables.at("MASTER_PORT"));
      launched.all_are_bound &= !start.affinity.cpus.empty();
    }
  }
  return launched;
}

// As `roster --part PART exec` starts a script.
Process script_in_part(const Process& script, const std::string& part) {
  Job job(options_of(script, part));
  Changes changes = start_changes(job, nullptr);
  add_task_variables(job, std::nullopt, changes);
  const Affinity affinity = keep_to_part(job, changes);
  return child_of(script, std::move(changes).finish(), affinity.cpus);
}

// Cuts one job again and again, and holds each new part against all that are disjoint from it.
class Cutter {
 public:
  explicit Cutter(const Process& script)
      : layout_(*script.layout),
        whole_(options_of(script, "")),
        cores_(cores_within(layout_, layout_.bound)),
        job_binds_(launch(script, "", true).all_are_bound) {
    cut(script, "", Span::all_of(whole_.nodes()), launch(script, "", false), {}, 0);
  }

 private:
  using Nodes = std::set<std::uint32_t>;

  Span span_of(const Span& within, Part part) {
    return cut_part(whole_.nodes(), within, part, [](std::uint32_t) { return Count(); });
  }

  // Adds to `split` the nodes on which a piece is less than a core. False if a node has fewer CPUs
  // than pieces, since those are refused or must share.
  bool fits(const Span& within, const Launched& outer, int count, Nodes& split) {
    std::map<std::uint32_t, std::int64_t> pieces;
    for (int index = 0; index < count; ++index) {
      const Span span = span_of(within, {index, index, count});
      for (std::uint32_t node = span.first_node; node < span.end_node; ++node) {
        ++pieces[node];
        const auto [first, end, total] = span.share(node);
        if ((end - first) * std::ssize(cores_) < total) split.insert(node);
      }
    }
    return std::ranges::all_of(pieces, [&](const auto& entry) {
      const auto [node, wanted] = entry;
      return std::cmp_less_equal(wanted, outer.nodes.at(node).cpus.count()) &&
             wanted <= within.share(node).of(std::ssize(threads_of(cores_)));
    });
  }

  // `path` is the part that is cut, as `script` names it. False if it cannot be cut.
  // NOLINTNEXTLINE(misc-no-recursion): parts nest
  bool cut(const Process& script, const std::string& path, const Span& within,
           const Launched& outer, const Nodes& split_before, int depth) {
    int count = pick(2, depth == 0 ? 9 : 4);
    Nodes split = split_before;
    while (count > 1 && !fits(within, outer, count, split = split_before)) --count;
    if (count == 1) return false;
    for (int first = 0, last = 0; first < count; first = last + 1) {
      last = one_of({first, pick(first, count - 1)});
      const std::string part = cat(path, path.empty() ? "" : ",", first, '-', last, '/', count);
      RC_LOG() << "depth " << depth << ", part " << part << '\n';
      const Launched unbound = launch(script, part, false);
      for (const auto& [node, holding] : unbound.nodes) expect_within(holding, outer, node);
      const Span span = span_of(within, {first, last, count});
      if (depth < 2 && pick(0, 2) == 0 &&
          (pick(0, 1) == 0
               ? cut(script, part, span, unbound, split, depth + 1)
               : cut(script_in_part(script, part), "", span, unbound, split, depth + 1)))
        continue;
      take(unbound, split);
      const Launched bound = launch(script, part, true);
      RC_ASSERT(bound.all_are_bound || !job_binds_);
      RC_ASSERT(bound.ports == unbound.ports);
      for (const auto& [node, holding] : bound.nodes) expect_within(holding, unbound, node);
    }
    return true;
  }

  static void expect_within(const Holding& inner, const Launched& outer, std::uint32_t node) {
    RC_ASSERT(ids_in(inner.cpus & ~outer.nodes.at(node).cpus) == Ids());
    RC_ASSERT(std::ranges::includes(outer.nodes.at(node).gpus, inner.gpus));
  }

  void take(const Launched& part, const Nodes& split) {
    RC_ASSERT(part.ports.size() == 1U);
    RC_ASSERT(ports_.insert(*part.ports.begin()).second);
    for (const auto& [node, holding] : part.nodes) {
      RC_LOG() << "  n" << node << " CPUs " << format_ids(ids_in(holding.cpus)) << '\n';
      Holding& taken = taken_[node];
      RC_ASSERT(ids_in(holding.cpus & taken.cpus) == Ids());
      taken.cpus |= holding.cpus;
      for (const std::string& gpu : holding.gpus) RC_ASSERT(taken.gpus.insert(gpu).second);
      for (const Core& core : split.contains(node) ? Cores() : cores_) {
        const CpuSet threads = set_of(core.threads);
        RC_ASSERT(!meet(threads, holding.cpus) || (threads & holding.cpus) == threads);
      }
    }
  }

  Layout layout_;
  Job whole_;
  Cores cores_;
  bool job_binds_;
  std::map<std::uint32_t, Holding> taken_;
  std::set<std::string> ports_;
};

void cut_random_job() {
  const Process script = in_random_job();
  RC_LOG() << write_capture(script);
  const Cutter cutter(script);
}

// One case opens about fifty jobs, so there are fewer than of the other properties.
TEST(Parts, ShareNothingAndBindWhereTheirJobDoes) {
  auto parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = (parameters.maxSuccess + 2) / 3;
  const auto result =
      rc::detail::checkTestable(cut_random_job, rc::detail::TestMetadata(), parameters);
  rc::detail::printResultMessage(result, std::cerr);
  std::cerr << '\n';
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>());
}

}  // namespace
}  // namespace roster::test
