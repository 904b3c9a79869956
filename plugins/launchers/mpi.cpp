#include "mpi.hpp"

#include <unistd.h>

#include <filesystem>

#include "common/mpi_kind.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin {
namespace {

// A script's MPI is the one that has the plain name. Another name counts only if there is none
// such, if a program is linked to that other MPI, or if its launcher is asked for.
MpiLauncher find_launcher(const Host& host, bool wants_open_mpi, const char* own_name) {
  const auto fits = [&](Mpi kind) {
    return kind != Mpi::unknown && (kind == Mpi::open_mpi) == wants_open_mpi;
  };
  const Mpi linked = linked_mpi(Start(host));
  if (linked != Mpi::unknown && !fits(linked)) return {};
  // The one on PATH may be another MPI's, as where a conda environment is not activated.
  const Start start(host);
  std::error_code unknown;
  if (const std::string own = beside_mpi(start, "bin/mpiexec");
      !own.empty() && !std::filesystem::equivalent(own, start.find("mpiexec"), unknown)) {
    if (MpiLauncher found = mpi_on_path(host, {own}); fits(found.kind)) return found;
  }
  MpiLauncher plain = mpi_on_path(host);
  if (fits(plain.kind)) return plain;
  if (!plain.program.empty() && !fits(linked) && !host.asked_by_name()) return {};
  return mpi_on_path(host, {own_name});
}

Outcome not_found(const Start& start, std::string_view program) {
  if (linked_mpi(start) == Mpi::unknown) return not_on_path(program);
  return not_mine(cat(program, " is not on PATH, or the program is linked to another MPI"));
}

// An entry for each turn, such as "a:2", or with no `before_count` one for each task.
std::string list_turns(const Start& start, const std::vector<Start::Turn>& turns,
                       const char* before_count, char end, bool cuts_domains = false) {
  std::string text;
  for (const auto& [node, tasks] : turns) {
    const std::string_view name =
        cuts_domains ? first_label(start.names()[node]) : start.names()[node];
    const std::string entry =
        before_count != nullptr ? cat(name, before_count, tasks, end) : cat(name, end);
    for (std::int64_t left = before_count != nullptr ? 1 : tasks; left > 0; --left) text += entry;
  }
  return text;
}

std::string without_last(std::string text) {
  text.pop_back();
  return text;
}

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

// Its own mappers start with mpirun's node, and join a node's turns.
void place_open_mpi_ranks(const Start& start, bool cuts_domains) {
  auto [turns, repeats] = start.round();
  const bool starts_here = start->here <= 0;
  const bool by_slot = starts_here && start.is_in_node_order();
  const bool by_node = starts_here && !by_slot && turns.size() == start.nodes() &&
                       start.total() == std::ssize(turns) * repeats &&
                       std::ranges::is_sorted(turns, {}, &Start::Turn::node);
  if (by_node) {
    for (Start::Turn& turn : turns) turn.tasks = repeats;
    repeats = 1;
  }
  const bool has_counts = by_slot || by_node;
  const std::string lines =
      list_turns(start, turns, has_counts ? " slots=" : nullptr, '\n', cuts_domains);
  if (lines.size() * repeats > longest_word) {
    start.add({"--hostfile", start.file(lines, repeats)});
  } else {
    std::string hosts;
    for (; repeats > 0; --repeats)
      hosts += list_turns(start, turns, has_counts ? ":" : nullptr, ',', cuts_domains);
    start.add({"--host", without_last(hosts)});
  }
  start.add({"--map-by", cat(by_slot   ? "slot"
                             : by_node ? "node"
                                       : "seq",
                             start.is(ROSTER_LAUNCH_PAST_SLOTS) ? ":OVERSUBSCRIBE" : "")});
  if (by_node) start.add({"--rank-by", "node"});
}

std::filesystem::path real_folder(const Start& start, const char* program) {
  std::error_code ignored;
  return std::filesystem::canonical(start.find(program), ignored).parent_path();
}

void reach_open_mpi_hosts(const Start& start, const char* program) {
  // A remote shell passes no PATH, and version 4 looks for its daemon there.
  std::error_code ignored;
  const auto folder = real_folder(start, program);
  if (folder.filename() == "bin" && folder != "/usr/bin" &&
      std::filesystem::exists(folder / "orted", ignored))
    start.add({"--prefix", folder.parent_path()});
  // A scheduler ends a daemon that leaves its task, and lets only the first host start others.
  if (start->shell != nullptr) {
    if (std::string_view(start->shell).find_first_of(" :") != std::string_view::npos)
      fail("it cannot use a roster whose path has a space or a colon: ", printable(start->shell));
    start.add({"--mca", "plm_rsh_agent", cat(start->shell, " shell"), "--mca",
               "plm_rsh_no_tree_spawn", "1", "--leave-session-attached"});
  }
}

// The user's or the site's value of the parameter mca_base_env_list.
Text listed_variables(const Host& host, const Start& start, const char* program) {
  if (const Setting own = host.variable("OMPI_MCA_mca_base_env_list"); own.exists())
    return std::string(own.text());
  Text list;
  const std::string prefix = real_folder(start, program).parent_path();
  for (const std::string& file : {prefix == "/usr" ? "/etc/openmpi/openmpi-mca-params.conf"
                                                   : prefix + "/etc/openmpi-mca-params.conf",
                                  cat(host.variable("HOME").text(), "/.openmpi/mca-params.conf")}) {
    host.try_read_lines(Setting("Open MPI's parameters", file.c_str()), [&](const Line& line) {
      if (const auto [key, value] = cut(line.text, '='); trim(key) == "mca_base_env_list")
        list = trim(value);
    });
  }
  return list;
}

// It refuses -x beside such a list.
void pass_open_mpi_variables(const Host& host, const Start& start, const char* program) {
  List names;
  for (const std::string& name : start.variables()) {
    // It passes on its own unasked.
    if (!name.starts_with("OMPI_") && !name.starts_with("PRTE_MCA_")) names.push_back(name);
  }
  if (const Text list = listed_variables(host, start, program)) {
    if (!list->empty()) names.push_back(*list);
    start.set("OMPI_MCA_mca_base_env_list", join(names, ";"));
    return;
  }
  for (const std::string& name : names) start.add({"-x", name});
}

// From version 5 on, which says "mpirun (Open MPI) 5.0.7".
bool is_prrte(const MpiLauncher& launcher) {
  const auto [name, number] = cut(launcher.version, ')');
  return name.ends_with("(Open MPI") && to_integer(trim(cut(number, '.').first)) >= 5;
}

// Otherwise it refuses a host that has no ssh, or no interface but the loopback. Version 5 never
// takes the loopback.
void keep_open_mpi_here(const Host& host, const Start& start, bool takes_loopback) {
  if (start.find("ssh").empty()) start.add({"--mca", "plm_rsh_agent", "/bin/false"});
  if (takes_loopback &&
      !host.any_variable({"OMPI_MCA_oob_tcp_if_include", "OMPI_MCA_oob_tcp_if_exclude"}))
    start.add({"--mca", "oob_tcp_if_include", "lo"});
}

bool is_all_here(const Start& start) { return start.nodes() == 1 && start->here == 0; }

// Hydra goes round its list again. Intel's ignores the counts in a list, but not those in a file.
void place_hydra_ranks(const Start& start, bool is_intel) {
  const auto turns = start.round().turns;
  List names;
  for (const Start::Turn& turn : turns) names.emplace_back(start.names()[turn.node]);
  const bool is_regular =
      turns.size() == start.nodes() &&
      std::ranges::count(turns, turns.front().tasks, &Start::Turn::tasks) == std::ssize(turns);
  const std::string hosts = list_turns(start, turns, ":", ',');
  if (hosts.size() > longest_word || (is_intel && !is_regular)) {
    start.add({is_intel ? "-machinefile" : "-f", start.file(list_turns(start, turns, ":", '\n'))});
  } else if (is_intel) {
    start.add({"-hosts", join(names, ","), "-ppn", cat(turns.front().tasks)});
  } else {
    start.add({"-hosts", without_last(hosts)});
  }
}

// Left to itself it would use the scheduler's shell, whether or not that is there.
void reach_hydra_hosts(const Host& host, const Start& start) {
  if (is_all_here(start)) {
    start.add({"-bootstrap", "fork"});
    return;
  }
  // By default it copies this host's GPUs and directories to the others.
  start.add({"-genvlist", join(start.variables(), ",")});
  if (start->shell != nullptr) {
    start.add({"-bootstrap", "rsh", "-bootstrap-exec", start->shell});
    for (const char* name : {"HYDRA_LAUNCHER_EXTRA_ARGS", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"})
      start.set(name, "shell");
  } else if (!host.any_variable({"HYDRA_LAUNCHER", "HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP"})) {
    start.add({"-bootstrap", "ssh"});
  }
}

}  // namespace

// Its mpiexec does not name PALS, but lies beside palstat.
Outcome start_by_pals(const Host& host) {
  const Start start(host);
  const std::string_view program = start.find("mpiexec");
  if (program.empty() ||
      (!host.asked_by_name() && folder_of(program) != folder_of(start.find("palstat"))))
    return not_on_path("its mpiexec");
  const auto turns = start.round().turns;
  const bool fills_in_order = start->rounds == 1 && start->turn_count == start->node_count &&
                              turns.back().tasks <= turns.front().tasks &&
                              std::all_of(turns.begin(), turns.end() - 1, [&](auto turn) {
                                return turn.tasks == turns.front().tasks;
                              });
  if (!fills_in_order)
    fail(
        "it needs equally many tasks on each node, one node after another; give --per node, or -n "
        "N");
  forget_earlier_mpi_launch(host, start);
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_UNBOUND | ROSTER_TRAIT_COPIES_ENVIRONMENT);
  // It tells a task no size, binds it to one CPU, and runs a copy of the command.
  start.set("PALS_WORLD_SIZE", cat(start.total()));
  start.add({"mpiexec", "-n", cat(start.total()), "--ppn", cat(turns.front().tasks)});
  List names;
  for (const Start::Turn& turn : turns) names.emplace_back(start.names()[turn.node]);
  const std::string hosts = join(names, ",");
  start.add(hosts.size() > longest_word ? List{"--hostfile", start.file(join(names, "\n") + '\n')}
                                        : List{"--hosts", hosts});
  start.add({"--cpu-bind", "none", "--no-transfer"});
  start.add_command();
  return done();
}

Outcome start_by_open_mpi(const Host& host) {
  const Start start(host);
  const MpiLauncher launcher = find_launcher(host, true, "mpirun.openmpi");
  const char* program = launcher.program.c_str();
  if (launcher.program.empty()) return not_found(start, "its mpirun");
  forget_earlier_mpi_launch(host, start);
  // Version 4 can crash if it holds input when the tasks end. Version 5 reads twice as much at a
  // time as its daemon on another host takes.
  host.set(ROSTER_FACT_TRAITS,
           ROSTER_TRAIT_UNBOUND | ROSTER_TRAIT_SMALL_INPUT | ROSTER_TRAIT_NEEDS_SHIELD |
               (is_prrte(launcher) && !is_all_here(start) ? ROSTER_TRAIT_SHORT_READS : 0) |
               start.redirected_by({"--output", "-output", "--merge", "-merge", "--xml", "-xml"}));
  // mpirun answers SIGTERM, SIGINT and SIGHUP by killing the tasks, but passes these on.
  host.set_text(ROSTER_FACT_SIGNAL_ROUTES, "TERM=ALRM INT=ABRT+USR1 HUP=ABRT+USR2");
  host.set_text(ROSTER_FACT_SIGNAL_NOTICES,
                cat(program, ": Forwarding signal \nprterun: Forwarding signal "));
  start.add({program, "-n", cat(start.total())});
  // It would cut the domains off the scheduler's list, but not off this one. Version 4 can keep
  // them only if all names have one.
  const auto with_domain = std::ranges::count_if(
      start.names(), [](std::string_view name) { return first_label(name) != name; });
  const bool keeps_domains =
      with_domain == std::ssize(start.names()) || (with_domain > 0 && is_prrte(launcher));
  place_open_mpi_ranks(start, !keeps_domains);
  start.add({"--bind-to", "none"});
  if (keeps_domains)
    start.add(is_prrte(launcher) ? List{"--prtemca", "prte_keep_fqdn_hostnames", "1"}
                                 : List{"--mca", "orte_keep_fqdn_hostnames", "1"});
  if (geteuid() == 0) start.add({"--allow-run-as-root"});
  if (is_all_here(start)) {
    keep_open_mpi_here(host, start, !is_prrte(launcher));
  } else {
    reach_open_mpi_hosts(start, program);
    pass_open_mpi_variables(host, start, program);
  }
  start.add_command();
  return done();
}

Outcome start_by_hydra(const Host& host) {
  const Start start(host);
  const MpiLauncher hydra = find_launcher(host, false, "mpiexec.hydra");
  if (hydra.program.empty()) return not_found(start, "its mpiexec");
  forget_earlier_mpi_launch(host, start);
  const bool may_bind = host.any_variable({"HYDRA_BINDING", "I_MPI_PIN"}).exists();
  const bool is_intel = hydra.kind == Mpi::intel;
  host.set(ROSTER_FACT_TRAITS,
           ROSTER_TRAIT_ABORT_BY_PMI | (start.nodes() > 1 ? ROSTER_TRAIT_NEEDS_ALL_HOSTS : 0) |
               start.redirected_by({"-errfile", "--errfile"}) | ROSTER_TRAIT_SMALL_INPUT |
               (may_bind ? 0 : ROSTER_TRAIT_UNBOUND));
  // It dies of SIGUSR2 and SIGHUP, and a second SIGINT aborts it. Only Intel's passes on SIGCONT.
  host.set_text(ROSTER_FACT_SIGNAL_ROUTES,
                cat("USR2=QUIT+USR1 HUP=QUIT+QUIT+QUIT+USR1 INT=QUIT+QUIT+QUIT+QUIT+USR1",
                    is_intel ? "" : " CONT=QUIT+QUIT+USR1"));
  // Intel's mpirun is a script, which passes on no signal and adds hosts of its own.
  const std::string beside = cat(folder_of(start.find(hydra.program.c_str())), "/mpiexec.hydra");
  start.add({is_intel && !start.find(beside.c_str()).empty() ? beside : hydra.program, "-n",
             cat(start.total())});
  place_hydra_ranks(start, is_intel);
  reach_hydra_hosts(host, start);
  if (is_intel) {
    if (!may_bind) start.set("I_MPI_PIN", "off");
    // Otherwise its proxies start each other, and the scheduler's layout beats the line's.
    start.set("I_MPI_HYDRA_BRANCH_COUNT", "0");
    start.set("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "off");
  }
  // MPICH 4.0's -genvlist never finds the last variable of its environment.
  start.unset("ROSTER_LAST");
  start.set("ROSTER_LAST", "");
  // Hydra ends the launch where a node lacks the working directory. Each task enters that itself.
  start.add({"-wdir", "/"});
  start.add_command();
  return done();
}

}  // namespace roster::plugin
