#include "launch/plan.hpp"

#include <filesystem>

#include "hostlist/expression.hpp"
#include "hostlist/name.hpp"
#include "job/network.hpp"
#include "job/rendezvous.hpp"
#include "launch/bind.hpp"
#include "launch/every_node.hpp"
#include "launch/gpu_choice.hpp"
#include "launch/libraries.hpp"
#include "launch/mpi_search.hpp"
#include "launch/passing.hpp"
#include "launch/ranks.hpp"
#include "launch/second_launcher.hpp"
#include "launch/starters.hpp"
#include "launch/supervision.hpp"
#include "launch/table.hpp"
#include "launch/variables.hpp"
#include "text/coding.hpp"

namespace roster {
namespace {

// What would stop every task is better said once, before any starts.
void refuse_what_cannot_work(Job& job, const RunRequest& request) {
  request.check();
  if (job.in_task()) {
    fail("this is already a task (rank ", *job.task_number(ROSTER_FACT_RANK), ", from ",
         job.launcher().name,
         "); call `roster run` from the job's script, or use `roster exec` here");
  }
  job.nodes();
  if (job.allocation().step() != nullptr)
    fail("this step was started inside a part; call `roster run` from the job's script");
}

// Tasks may not ask the scheduler, so all that they could want is asked for them.
void ask_for_the_tasks(Job& job) {
  for (const auto& [fact, said] : ReportedFacts(job.scheduler().reading.facts)) {
    if (said.askable) if_known(job, [&, id = fact] { return &job.reported(static_cast<int>(id)); });
  }
}

// Returns the libraries of the MPI programs.
List search_programs(Job& job, const RunRequest& request, LaunchSection& launch) {
  List all;
  for (const Program& program : request.programs) {
    launch.hides_device |= names_node_launcher(job, program.words);
    if (!request.tasks_meet) continue;
    const Findings found = search_command(job.setup().live(), program.words, !request.no_mpi);
    launch.hides_device |= names_node_launcher(job, found.words);
    all.insert(all.end(), found.libraries.begin(), found.libraries.end());
    if (found.has_several_mpis) {
      job.warn(
          "the command names programs of different MPIs; assuming the site's default or the one on "
          "PATH. If each rank is then alone, name only one, or set the parameter run_launcher");
    }
  }
  return all;
}

std::string choose_address(Job& job, std::uint32_t first_node, const Reading& written,
                           bool is_on_one_node) {
  const NodeTable& nodes = job.nodes();
  // On a platform, MASTER_ADDR is the job's first node, whoever set it.
  const std::uint32_t in_job = job.allocation().in_reading(first_node);
  if (const Text own =
          in_job > 0 && job.has_trait(ROSTER_TRAIT_PLATFORM) ? Text() : users_main_address(job)) {
    if (const Position node = HostMatcher().find(nodes.names(), *own);
        node && node != first_node && !is_loopback(*own)) {
      fail("MASTER_ADDR is ", printable(*own), ", but rank 0 will run on ", nodes.name(first_node),
           "; unset it");
    }
    if (is_loopback(*own) && !is_on_one_node) job.warn(loopback_warning(*own));
    return *own;
  }
  const NameTemplate reachable(job);
  const Text& launchers = written.text(ROSTER_FACT_MAIN_HOST);
  if (launchers && !reachable.changes_names()) return *launchers;
  if (job.why_unnamed()) {
    if (is_on_one_node) return "localhost";
    const Text& told = job.text(ROSTER_FACT_MAIN_HOST);
    if (told && in_job == 0) return *told;
    fail(*job.why_unnamed(), advice_without_names(in_job));
  }
  if (is_loopback(nodes.name(first_node)) && !is_on_one_node)
    return reachable(job.setup().hostname());
  if (const Text doubt = first_node == 0 ? name_that_may_not_resolve(job) : std::nullopt)
    job.warn(*doubt);
  return reachable(nodes.name(first_node));
}

// The words of roster's own launchers, which look after the tasks themselves.
Reading own_launchers_line(Job& job, const std::string& name, const RunRequest& request,
                           const Map& map, const std::optional<Ids>& own_ranks) {
  Reading line;
  line.words = {request.self, "spawn"};
  if (name == local_launcher) {
    line.words.emplace_back(cat("--tasks=", map.size()));
    if (own_ranks) {
      List each;
      for (const std::uint32_t rank : *own_ranks) each.push_back(cat(rank));
      line.words.emplace_back("--ranks=" + join(each, ","));
    }
  } else {
    List own;
    for (const auto& [variable, value] : variables_of_this_host(job)) own.push_back(variable);
    const Position here = job.allocation().whereabouts().here;
    line.words.emplace_back(cat("--here=", here ? std::int64_t{*here} : -1));
    line.words.emplace_back("--keep-here=" + join(own, ","));
    line.words.emplace_back(cat("--remote=exec ", shell_quoted(request.self), " spawn --serve"));
  }
  line.words.insert(line.words.end(), {"--", std::nullopt});
  // The launcher `shell` sends signals behind the input, so it must not hold much of that.
  line.facts[ROSTER_FACT_TRAITS].number =
      ROSTER_TRAIT_UNBOUND | (name == shell_launcher ? ROSTER_TRAIT_SMALL_INPUT : 0);
  line.facts[ROSTER_TEXT_FACT(ROSTER_FACT_RESERVED_WORDS)].text = "";
  return line;
}

List command_of_tasks(Job& job, const RunRequest& request, const Reading& written, bool is_own) {
  std::vector<List> programs;
  programs.reserve(request.programs.size());
  for (const Program& program : request.programs) programs.push_back(program.words);
  List words = encode_programs(programs, written.text(ROSTER_FACT_RESERVED_WORDS));
  words.insert(words.begin(), request.subcommand);
  if (is_own) return words;
  words.insert(words.begin(), request.self);
  const char* flags = job.parameters().text("run_flags");
  const auto own_flags = split(flags != nullptr ? flags : "", blanks);
  words.insert(words.begin(), own_flags.begin(), own_flags.end());
  return words;
}

void note_environment(Job& job, const RunRequest& request, const Reading& written, bool is_own,
                      Changes& changes, LaunchSection& launch) {
  if (written.has(ROSTER_TRAIT_COPIES_ENVIRONMENT)) {
    launch.script_host_variables = variables_of_this_host(job);
    for (const auto& [name, value] : launch.script_host_variables) changes.unset(name);
  } else if (!is_own) {
    launch.variables = oddly_named_variables(job);
  }
  const std::string kept = written.text(ROSTER_FACT_KEPT_VARIABLES).value_or("");
  for (const std::string& name : to_list(split(kept, " "))) {
    if (const char* value = job.setup().live().variable(name)) launch.variables[name] = value;
  }
  // A task that has a whole node is often a launcher, which knows better.
  const bool has_node = request.per == RunRequest::Per::node && !request.cores_per_task &&
                        request.programs.front().context.ranks.value_or(1) == 1;
  const Text threads = users_thread_count(job);
  launch.sets_threads = !threads && (request.bind || !has_node);
  launch.hides_device |= has_node;
  if (threads) launch.variables[thread_count_variable] = *threads;
}

void send_map(Job& job, Map map, const std::string& token, Changes& changes, CommandLine& line) {
  for (Block& block : map.blocks)
    block.first_node += static_cast<std::int32_t>(job.allocation().span().first_node);
  JobSection& section = record_job(job, std::move(map.blocks), changes);
  if (section.nodes.size() <= most_recorded_node_bytes) return;
  section.nodes_file = cat(shared_directory(job), "/.roster-", token, ".map");
  line.files.push_back({*section.nodes_file, std::exchange(section.nodes, {})});
}

LaunchPlan plan_in_script(Job& job, const RunRequest& request) {
  refuse_what_cannot_work(job, request);
  const bool is_on_every_node = job.has_trait(ROSTER_TRAIT_EVERY_NODE);
  LaunchPlan plan{.line = {.words = {"true"}}};
  if (is_on_every_node && !takes_part_in_launch(job)) return plan;
  LaunchSection launch{.main_port = main_port(job),
                       .cores_per_task = request.cores_per_task,
                       .bind = request.bind,
                       .own_gpus = request.own_gpus,
                       .pin_threads = request.pin_threads};
  ask_for_the_tasks(job);
  note_chosen_gpus(job, launch);
  Map map = place_tasks(job, request, launch);
  const LaunchTable tasks(job, map.blocks, launch);
  for (const Program& program : request.programs)
    warn_of_second_launcher(job, program.words, map.size(), tasks.table().node_count);
  const std::uint32_t first_node = map.rank(0).node;
  launch.one_task_a_slot |=
      tasks.fills_slots() && request.per == RunRequest::Per::slot && !request.cores_per_task;
  const bool has_chosen_gpus =
      (launch.gpu_positions && !launch.own_gpu_list_wins) || launch.gpu_positions_in_part;

  std::optional<Ids> own_ranks;
  if (is_on_every_node && !tasks.is_all_here()) own_ranks = ranks_of_this_node(job, map);

  Changes changes = changes_for_launcher(job, tasks.is_all_here() || own_ranks);
  if (!job.why_unnamed()) changes.set("ROSTER_NODELIST", fold(job.nodes().names().list()));
  const List names = names_to_pass_on(job, changes);
  const List libraries = search_programs(job, request, launch);
  const auto name_pointers = null_ended(names);
  const auto library_pointers = null_ended(libraries);
  roster_launch table = tasks.table();
  table.variables = name_pointers.data();
  table.libraries = library_pointers.data();
  const std::string program =
      std::filesystem::path(request.programs.front().words.front()).filename();
  if (request.subcommand == "task") table.name = program.c_str();
  if (!request.tasks_meet) table.flags |= ROSTER_LAUNCH_INDEPENDENT;
  if (launch.one_task_a_slot && !has_chosen_gpus) table.flags |= ROSTER_LAUNCH_EACH_SLOT;
  if (request.mpi || has_mpi(libraries)) table.flags |= ROSTER_LAUNCH_MPI;
  if (own_ranks && table.node_count > 1)
    check_nodes_can_start_alone(job, (table.flags & ROSTER_LAUNCH_MPI) != 0);
  plan.nodes = table.node_count;
  plan.has_node_names = !job.why_unnamed();
  if (is_on_every_node) plan.nodes_without_tasks = std::ssize(job.nodes()) - plan.nodes;
  if (own_ranks && own_ranks->empty()) return plan;
  if (own_ranks) plan.own_node = table.here;
  if (!tasks.is_all_here() && has_schedulers_shell(job, first_node))
    table.shell = request.self.c_str();

  const std::string token = new_token();
  const char* temporary = job.setup().live().variable("TMPDIR");
  const bool is_usable = temporary != nullptr && *temporary == '/' && access(temporary, W_OK) == 0;
  const std::string file_prefix = cat(is_usable ? temporary : "/tmp", "/roster-", token);
  const bool starts_alone =
      own_ranks || (is_on_every_node && (table.flags & ROSTER_LAUNCH_MPI) == 0 &&
                    job.parameters().text("run_launcher") == nullptr);
  auto [name, written] =
      starts_alone
          ? Launcher{std::string(local_launcher)}
          : choose_launcher(job, {table, job.setup().live(), file_prefix}, request.tasks_meet);
  const bool is_own = written.words.empty();
  if (is_own) written = own_launchers_line(job, name, request, map, own_ranks);
  if (written.has(ROSTER_TRAIT_NEW_JOB) && has_chosen_gpus && tasks.has(ROSTER_LAUNCH_SHARES_NODE))
    fail(name, " chooses a part's GPUs itself, so it cannot keep to your list of them; unset it");

  launch.launcher = is_own ? "roster" : name;
  launch.traits = written[ROSTER_FACT_TRAITS].number.value_or(0);
  launch.main_address = request.tasks_meet
                            ? choose_address(job, first_node, written, table.node_count == 1)
                            : "localhost";
  if (job.has_trait(ROSTER_TRAIT_PLATFORM) && !tasks.is_all_here() &&
      !is_address(launch.main_address))
    plan.awaited_name = launch.main_address;
  plan.tasks.size = own_ranks ? std::ssize(*own_ranks) : map.size();
  plan.tasks.may_hide_mpi =
      request.tasks_meet && !request.no_mpi && (table.flags & ROSTER_LAUNCH_MPI) == 0;
  plan.tasks.shares_streams = is_own;
  plan.launcher_is_local = name == local_launcher;
  plan_supervision(job, request, written, plan);
  launch.tasks = plan.tasks;
  note_environment(job, request, written, is_own, changes, launch);

  CommandLine& line = plan.line = {};
  send_map(job, std::move(map), token, changes, line);
  changes.record.launch = std::move(launch);
  line.variables = std::move(changes).finish();
  fill_in(line, written, command_of_tasks(job, request, written, is_own));
  check_sizes(line);
  return plan;
}

}  // namespace

LaunchPlan plan_launch(Job& job, const RunRequest& request) {
  if (!job.in_task() || !job.launcher().reading.has(ROSTER_TRAIT_EVERY_NODE))
    return plan_in_script(job, request);
  Job script(Job::AsScript{job});
  LaunchPlan plan = plan_in_script(script, request);
  for (const std::string& warning : script.warnings()) job.warn(warning);
  return plan;
}

}  // namespace roster
