#include "launch/starters.hpp"

#include <algorithm>

#include "launch/table.hpp"
#include "text/suggest.hpp"
#include "world/client.hpp"

namespace roster {
namespace {

struct Starter {
  const roster_reader* reader;
  bool is_schedulers;
};

// The scheduler's own, and then those of plugins that are no scheduler; each by priority.
std::vector<Starter> starters(Job& job, int role) {
  const std::string& scheduler = job.scheduler().plugin;
  std::vector<Starter> found;
  for (const Plugin& plugin : job.selector().all_plugins()) {
    const auto readers = plugin.readers();
    const bool is_scheduler = std::any_of(readers.begin(), readers.end(), [](const auto* reader) {
      return reader->role == ROSTER_ROLE_ALLOCATION;
    });
    for (const roster_reader* reader : readers) {
      if (reader->role == role && (!is_scheduler || plugin.table->name == scheduler))
        found.push_back({reader, is_scheduler});
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const Starter& a, const Starter& b) {
    return std::pair(a.is_schedulers, a.reader->priority) >
           std::pair(b.is_schedulers, b.reader->priority);
  });
  return found;
}

enum class Asking : std::uint8_t { as_allowed, never };

// Nothing if it declines, and `reasons` then says why.
std::optional<Reading> try_starter(Job& job, const roster_reader& reader,
                                   const StartRequest& request, bool named, std::string& reasons,
                                   Asking asking = Asking::as_allowed) {
  const Inquiry inquiry{0, [&](unsigned flags) {
                          if (asking == Asking::never) return false;
                          return (flags & ROSTER_ASK_LOCALLY) != 0 ||
                                 job.may_ask(ROSTER_ROLE_TASK, flags);
                        }};
  Reading line = run_starter(reader, job.setup().around_task(), inquiry, request, named);
  job.notes().warn(line.warnings);
  if (line.outcome == ROSTER_BROKEN) fail(reader.name, ": ", line.explanation);
  if (line.outcome == ROSTER_READ) return line;
  reasons += cat("; ", reader.name, ": ", line.explanation);
  return std::nullopt;
}

// Leaves only the one that the parameter names, or none if that is one of roster's own.
Text narrow_to_named(Job& job, std::vector<Starter>& choices) {
  const char* named = job.parameters().text("run_launcher");
  if (named == nullptr) return std::nullopt;
  std::vector<std::string_view> names;
  names.reserve(choices.size() + 2);
  for (const Starter& choice : choices) names.emplace_back(choice.reader->name);
  names.insert(names.end(), {local_launcher, shell_launcher});
  const std::size_t index = within("parameter run_launcher", [&] {
    return choose("launcher for this job called", named, names);
  });
  choices = index < choices.size() ? std::vector{choices[index]} : std::vector<Starter>();
  return std::string(names[index]);
}

std::optional<Reading> try_shells(Job& job, std::uint32_t node, unsigned flags, Asking asking) {
  const std::vector<Starter> shells = starters(job, ROSTER_ROLE_SHELL);
  if (shells.empty()) return std::nullopt;
  const LaunchTable one_task(job, {{.first_node = static_cast<std::int32_t>(node)}}, {});
  roster_launch launch = one_task.table();
  launch.flags |= flags;
  std::string reasons;
  for (const Starter& shell : shells) {
    if (auto line =
            try_starter(job, *shell.reader, {launch, job.setup().live()}, false, reasons, asking))
      return line;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reading> schedulers_shell(Job& job, std::uint32_t node, unsigned flags) {
  return try_shells(job, node, flags, Asking::as_allowed);
}

// The line is thrown away, so its details are not worth a call to the scheduler.
bool has_schedulers_shell(Job& job, std::uint32_t node) {
  return try_shells(job, node, ROSTER_LAUNCH_DAEMON, Asking::never).has_value();
}

Launcher choose_launcher(Job& job, const StartRequest& request, bool tasks_meet) {
  const roster_launch& launch = request.launch;
  const bool is_all_here = launch.node_count == 1 && launch.here == 0;
  const bool is_alone = is_all_here && launch.tasks[0] == 1;
  std::vector<Starter> choices = starters(job, ROSTER_ROLE_START);
  const Text named = narrow_to_named(job, choices);
  std::string reasons;
  for (const auto& [reader, is_schedulers] : choices) {
    if (!is_schedulers && !named && (is_alone || (is_all_here && !tasks_meet))) break;
    if (auto line = try_starter(job, *reader, request, named.has_value(), reasons))
      return {reader->name, std::move(*line)};
  }

  const char* undo = named ? ", or unset the parameter run_launcher" : "";
  if ((launch.flags & ROSTER_LAUNCH_MPI) != 0 && !is_alone) {
    fail("no launcher can start the tasks of this MPI program as one MPI world", reasons,
         ". Put its MPI's own launcher on PATH", undo, ". If the tasks use no MPI, give --no-mpi");
  }
  const auto may_use = [&](std::string_view own) { return !named || named == own; };
  if (is_all_here && may_use(local_launcher)) return {std::string(local_launcher)};
  const bool has_shell = is_all_here || launch.shell != nullptr ||
                         find_program("ssh", request.live.entries()).has_value();
  if (has_shell && may_use(shell_launcher)) return {std::string(shell_launcher)};
  fail("no launcher can start tasks on this job's nodes", reasons,
       ". Put the scheduler's launcher or remote shell, ssh, Open MPI or MPICH on PATH", undo);
}

}  // namespace roster
