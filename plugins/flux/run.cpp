#include "run.hpp"

#include "common/mpi_kind.hpp"
#include "hostlist/expression.hpp"

namespace roster::plugin::flux {
namespace {

void begin_line(const Start& start) {
  start.unset("ROSTER_MCA_ras_flux_resources");
  start.add({"flux", "run", cat("--nodes=", start.nodes())});
  HostList names;
  for (const char* name : start.names()) names.push(name);
  // A list that is too long for a word can only be left out if it names every node.
  if (const std::string hosts = fold(names);
      hosts.size() <= longest_word || !start.is(ROSTER_LAUNCH_WHOLE_JOB | ROSTER_LAUNCH_EACH_SLOT))
    start.add({"--requires=host:" + hosts});
  // By default it holds input back until it has 128 KiB, and kills the job after 10 MiB.
  start.add({"--unbuffered", "--setopt=input.limit=32M"});
}

// RFC 34: a block is the first node, how many nodes, the tasks on each, and the repeats.
std::string task_map(const Start& start) {
  const auto [turns, repeats] = start.round();
  std::vector<std::array<std::int64_t, 3>> blocks;
  for (const auto& [node, tasks] : turns) {
    if (blocks.empty() || blocks.back()[0] + blocks.back()[1] != node || blocks.back()[2] != tasks)
      blocks.push_back({node, 0, tasks});
    ++blocks.back()[1];
  }
  const bool is_one = blocks.size() == 1;
  List texts;
  for (std::int64_t left = is_one ? 1 : repeats; left > 0; --left) {
    for (const auto& [first, nodes, tasks] : blocks)
      texts.push_back(cat('[', first, ',', nodes, ',', tasks, ',', is_one ? repeats : 1, ']'));
  }
  return cat("--taskmap=manual:[", join(texts, ","), ']');
}

// Open MPI 5 speaks only PMIx, and Flux's plugin for that is a package apart.
bool needs_pmix(const Host& host, const Start& start) {
  if (!start.is(ROSTER_LAUNCH_MPI)) return false;
  if (const Mpi linked = linked_mpi(start); linked != Mpi::unknown)
    return linked == Mpi::open_mpi && start.library("libopen-rte").empty();
  const MpiLauncher found = mpi_on_path(host);
  return found.kind == Mpi::open_mpi && found.version.find(") 4.") == std::string::npos;
}

bool has_pmix(const Host& host) {
  bool found = false;
  host.ask({"flux", "config", "builtin", "shell_pluginpath"}, ROSTER_ASK_LOCALLY,
           [&](std::string_view reply) {
             for (const std::string_view folder : split(reply, ":"))
               found |= host.can_open({"Flux's plugin", cat(folder, "/pmix.so").c_str()});
             return "";
           });
  return found || host.variable("FLUX_SHELL_RC_PATH").text().find("pmix") != std::string_view::npos;
}

}  // namespace

Outcome start_tasks(const Host& host) {
  const Start start(host);
  if (start.find("flux").empty()) return not_on_path("flux");
  const bool by_pmix = needs_pmix(host, start);
  if (by_pmix && !has_pmix(host))
    return not_mine("Open MPI 5 needs flux-pmix, which is not installed");
  forget_earlier_mpi_launch(host, start);
  // It exits with 1 if it still holds input when the tasks end.
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_NEW_JOB | start.redirected_by({"--output", "--error"}) |
                                   ROSTER_TRAIT_HIGHEST_STATUS | ROSTER_TRAIT_COPIES_ENVIRONMENT |
                                   ROSTER_TRAIT_UNBOUND | ROSTER_TRAIT_SMALL_INPUT);
  host.set_text(ROSTER_FACT_SIGNAL_COMMAND, "flux job kill --signal={signal} {step}");
  host.set_text(ROSTER_FACT_RESERVED_WORDS, "*{{*");
  begin_line(start);
  // By default it kills the job 30 s after the first task has ended, and gives all tasks the input.
  start.add({"--setopt=exit-on-error", "--setopt=exit-timeout=none", "--input=0"});
  // Unbuffered, the tasks' lines would be mixed.
  start.add({"--setopt=output.stdout.buffer.type=line"});
  if (by_pmix) start.add({"--setopt=pmi=pmix"});
  if (!start.is(ROSTER_LAUNCH_SHARES_NODE)) {
    start.add({"--exclusive", cat("--ntasks=", start.total())});
    if (!start.is_even() || !start.is_in_node_order()) start.add({task_map(start)});
  } else if (start.nodes() == 1 && start->cores[0] > 0) {
    start.add({cat("--cores=", start->cores[0]), cat("--tasks-per-node=", start.total())});
    if (start->gpus[0] > 0) start.add({cat("--gpus-per-node=", start->gpus[0])});
  } else {
    fail(
        "it cannot start a part that has only some of a node beside other nodes; join parts up to "
        "a node's end");
  }
  start.add_command();
  return done();
}

// It takes one of the node's cores.
Outcome start_shell(const Host& host) {
  const Start start(host);
  if (start.find("flux").empty()) return not_on_path("flux");
  begin_line(start);
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_COPIES_ENVIRONMENT);
  if (start.is(ROSTER_LAUNCH_DAEMON)) start.add({"--input=/dev/null"});
  start.add({"--ntasks=1", "/bin/sh", "-c"});
  start.add_command();
  return done();
}

}  // namespace roster::plugin::flux
