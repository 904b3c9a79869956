#include "mpi.hpp"

#include <unistd.h>

#include <algorithm>

#include "adapter/start.hpp"

namespace roster::plugin {
namespace {

bool version_has(const Host& host, const char* program, const List& marks) {
  bool found = false;
  try {
    host.ask({program, "--version"}, ROSTER_ASK_LOCALLY, [&](std::string_view reply) {
      found = std::any_of(marks.begin(), marks.end(), [&](const auto& mark) {
        return reply.find(mark) != std::string_view::npos;
      });
      return "";
    });
  } catch (const Error&) {
    return false;  // another launcher, which lacks the flag
  }
  return found;
}

// The user's programs are built for the MPI that has the plain name, so another name counts only
// if there is none such, or this launcher is asked for. Null if it is not there.
const char* find_launcher(const Host& host, const List& marks, const char* own_name) {
  const Start start(host);
  for (const char* plain : {"mpirun", "mpiexec"}) {
    if (start.find(plain).empty()) continue;
    if (version_has(host, plain, marks)) return plain;
    if (!host.asked_by_name()) return nullptr;
  }
  return start.find(own_name).empty() ? nullptr : own_name;
}

// "a:2,b:1" for so many turns, or "a,a,b".
std::string list_turns(const Start& start, std::int64_t turns, bool each_task) {
  List entries;
  for (std::int64_t turn = 0; turn < turns; ++turn) {
    const char* name = start.names()[start->turn_nodes[turn]];
    const std::int64_t tasks = start->turn_tasks[turn];
    entries.insert(entries.end(), each_task ? tasks : 1, each_task ? name : cat(name, ':', tasks));
  }
  return join(entries, ",");
}

// Hydra goes round its list again, but takes a name that comes twice for two hosts, each with a
// local rank 0.
std::string hydras_hosts(const Host& host, const Start& start) {
  const std::int64_t round = start->node_count;
  bool repeats = true;
  for (std::int64_t turn = round; turn < start->turn_count; ++turn) {
    repeats &= start->turn_nodes[turn] == start->turn_nodes[turn - round] &&
               start->turn_tasks[turn] == start->turn_tasks[turn - round];
  }
  if (repeats) return list_turns(start, round, false);
  host.warn("Hydra cannot follow this job's order of slots, so each node's ranks come together");
  List entries;
  std::vector<bool> listed(round);
  for (const std::int64_t node : Start::Counts(start->turn_nodes, start->turn_count)) {
    if (!listed[node]) entries.push_back(cat(start.names()[node], ':', start.tasks()[node]));
    listed[node] = true;
  }
  return join(entries, ",");
}

List passed_on(const Start& start) {
  List names;
  for (const char* const* name = start->variables; *name != nullptr; ++name)
    names.emplace_back(*name);
  return names;
}

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

}  // namespace

// Its mpiexec does not name PALS, but lies beside palstat.
Outcome start_by_pals(const Host& host) {
  const Start start(host);
  const std::string_view program = start.find("mpiexec");
  if (program.empty() ||
      (!host.asked_by_name() && folder_of(program) != folder_of(start.find("palstat"))))
    return not_on_path("its mpiexec");
  const auto tasks = start.tasks();
  const bool fills_in_order = std::all_of(tasks.begin(), tasks.end() - 1,
                                          [&](auto count) { return count == tasks.front(); }) &&
                              tasks.back() <= tasks.front();
  if (!fills_in_order) fail("it needs equally many tasks on each node; give --per node, or -n N");
  // It tells a task no size, and by default binds it to one CPU.
  start.set("PALS_WORLD_SIZE", cat(start.total()));
  start.add({"mpiexec", "-n", cat(start.total()), "--ppn", cat(tasks.front()), "--hosts",
             join(start.names(), ","), "--cpu-bind", "none"});
  start.add_command();
  return done();
}

Outcome start_by_open_mpi(const Host& host) {
  const char* program =
      find_launcher(host, {"Open MPI", "OpenRTE", "Spectrum MPI"}, "mpirun.openmpi");
  if (program == nullptr) return not_on_path("its mpirun");
  const Start start(host);
  // Its own mapper starts with mpirun's node, and joins a node's turns.
  const bool in_sequence = start->here > 0 || !start.is_in_node_order();
  start.add({program, "-n", cat(start.total()), "--host",
             list_turns(start, start->turn_count, in_sequence), "--map-by",
             cat(in_sequence ? "seq" : "slot",
                 start.is(ROSTER_LAUNCH_PAST_SLOTS) ? ":OVERSUBSCRIBE" : ""),
             "--bind-to", "none"});
  // It would cut the domains off the scheduler's list, but not off this one.
  if (std::string_view(start.names().front()).find('.') != std::string_view::npos)
    start.add({"--mca", "orte_keep_fqdn_hostnames", "1"});
  if (geteuid() == 0) start.add({"--allow-run-as-root"});
  // A scheduler ends a daemon that leaves its task, and lets only the first host start others.
  if (start->shell != nullptr) {
    if (std::string_view(start->shell).find_first_of(" :") != std::string_view::npos)
      fail("it cannot use a roster whose path has a blank or a colon: ", printable(start->shell));
    start.add({"--mca", "plm_rsh_agent", cat(start->shell, " shell"), "--mca",
               "plm_rsh_no_tree_spawn", "1", "--leave-session-attached"});
  }
  for (const std::string& name : start.nodes() > 1 || start->here < 0 ? passed_on(start) : List()) {
    if (!name.starts_with("OMPI_")) start.add({"-x", name});  // it passes on its own unasked
  }
  start.add_command();
  return done();
}

Outcome start_by_hydra(const Host& host) {
  const char* program = find_launcher(host, {"HYDRA", "Intel(R) MPI"}, "mpiexec.hydra");
  if (program == nullptr) return not_on_path("its mpiexec");
  const Start start(host);
  start.add({program, "-n", cat(start.total()), "-hosts", hydras_hosts(host, start)});
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_ABORT_BY_PMI);
  // By default it copies this host's GPUs and folders to the others.
  if (start.nodes() > 1 || start->here < 0) start.add({"-genvlist", join(passed_on(start), ",")});
  if (start->shell != nullptr) {
    start.add({"-bootstrap", "rsh", "-bootstrap-exec", start->shell});
    for (const char* name : {"HYDRA_LAUNCHER_EXTRA_ARGS", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"})
      start.set(name, "shell");
  }
  // MPICH 4.0's -genvlist never finds the last variable of its environment.
  start.unset("ROSTER_LAST");
  start.set("ROSTER_LAST", "");
  start.add_command();
  return done();
}

}  // namespace roster::plugin
