#include "launch/launch.hpp"

#include <algorithm>
#include <map>

#include "hostlist/name.hpp"
#include "job/capture.hpp"
#include "job/network.hpp"
#include "job/rendezvous.hpp"
#include "job/visible.hpp"
#include "launch/bind.hpp"
#include "launch/tasks.hpp"
#include "launch/variables.hpp"
#include "text/suggest.hpp"
#include "world/carried.hpp"

namespace roster {
namespace {

constexpr std::string_view no_launcher = "local";

struct Starter {
  const roster_reader* reader;
  bool is_schedulers;
};

// The scheduler's own, and then those of plugins that are no scheduler; each by priority.
std::vector<Starter> starters(Job& job, int role) {
  const roster_plugin* scheduler = job.scheduler().winner->plugin;
  std::vector<Starter> found;
  for (const Plugin& plugin : job.selector().all_plugins()) {
    const auto readers = plugin.readers();
    const bool is_scheduler = std::any_of(readers.begin(), readers.end(), [](const auto* reader) {
      return reader->role == ROSTER_ROLE_ALLOCATION;
    });
    for (const roster_reader* reader : readers) {
      if (reader->role == role && (!is_scheduler || plugin.table == scheduler))
        found.push_back({reader, is_scheduler});
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const Starter& a, const Starter& b) {
    return std::pair(a.is_schedulers, a.reader->priority) >
           std::pair(b.is_schedulers, b.reader->priority);
  });
  return found;
}

// Nothing if it declines, and `reasons` then says why.
std::optional<Reading> try_starter(Job& job, const roster_reader& reader,
                                   const roster_launch& launch, bool named, std::string& reasons) {
  const Inquiry inquiry{0, [&](unsigned flags) {
                          return (flags & ROSTER_ASK_LOCALLY) != 0 ||
                                 job.may_ask(ROSTER_ROLE_TASK, flags);
                        }};
  Reading line =
      run_starter(reader, job.setup().around_task(), inquiry, launch, job.setup().live(), named);
  job.notes().warn(line.warnings);
  if (line.outcome == ROSTER_BROKEN) fail(reader.name, ": ", line.explanation);
  if (line.outcome == ROSTER_READ) return line;
  reasons += cat("; ", reader.name, ": ", line.explanation);
  return std::nullopt;
}

std::optional<Reading> schedulers_shell(Job& job, std::uint32_t node) {
  const TaskLayout layout(job, node);
  std::string reasons;
  for (const Starter& shell : starters(job, ROSTER_ROLE_SHELL)) {
    if (auto line = try_starter(job, *shell.reader, layout.table(), false, reasons)) return line;
  }
  return std::nullopt;
}

// Nothing where the tasks are to be started with no launcher.
std::optional<Reading> choose_launcher(Job& job, const TaskLayout& layout,
                                       const roster_launch& launch) {
  std::vector<Starter> choices = starters(job, ROSTER_ROLE_START);
  const char* named = job.parameters().text("run_launcher");
  if (named != nullptr) {
    std::vector<std::string_view> names;
    names.reserve(choices.size() + 1);
    for (const Starter& choice : choices) names.emplace_back(choice.reader->name);
    names.push_back(no_launcher);
    const std::size_t index = within("parameter run_launcher",
                                     [&] { return choose("launcher for this job", named, names); });
    choices = index < choices.size() ? std::vector{choices[index]} : std::vector<Starter>();
  }
  std::string reasons;
  for (const auto& [reader, is_schedulers] : choices) {
    if (!is_schedulers && named == nullptr && layout.is_all_here() && layout.total() == 1) break;
    if (auto line = try_starter(job, *reader, launch, named != nullptr, reasons)) return line;
  }
  if (layout.is_all_here() && (named == nullptr || choices.empty())) return std::nullopt;
  fail("no launcher can start tasks on this job's nodes", reasons,
       ". Put the scheduler's launcher, Open MPI or MPICH on PATH",
       named != nullptr ? ", or unset the parameter run_launcher" : "");
}

// srun and mpirun end a command at a colon and look everywhere for MCA flags, and Flux fills in
// templates.
bool is_launchers_syntax(const std::string& word) {
  return word.empty() || word == ":" || word == ";" ||
         (word.starts_with('-') && word.ends_with("mca")) || word.find("{{") != std::string::npos ||
         word.find('\n') != std::string::npos;
}

// As `exec --encoded` reads it.
std::string encoded(std::string_view word) {
  std::string text = "+";
  for (const char c : word) {
    if (is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z') || c == '/' || c == '.') {
      text += c;
    } else {
      append_number(text += '%', static_cast<unsigned char>(c), 2, 16);
    }
  }
  return text;
}

List task_command(const TaskCommand& command, const TaskLayout& layout, const Reading* launcher) {
  const auto has = [&](int trait) { return launcher != nullptr && launcher->has(trait); };
  const bool encode =
      launcher != nullptr && std::ranges::any_of(command.words, is_launchers_syntax);
  List words{command.self, "exec"};
  if (command.bind) {
    words.emplace_back("--bind");
  } else if (layout.shares_node() && !has(ROSTER_TRAIT_NEW_JOB)) {
    words.emplace_back("--own-cpus");
  }
  if (command.own_gpus) words.emplace_back("--own-gpus");
  if (layout.total() > 1 && has(ROSTER_TRAIT_HIGHEST_STATUS | ROSTER_TRAIT_ABORT_BY_PMI))
    words.emplace_back(has(ROSTER_TRAIT_ABORT_BY_PMI) ? "--watch=pmi" : "--watch=status");
  if (encode) words.emplace_back("--encoded");
  words.emplace_back("--");
  for (const std::string& word : command.words) words.push_back(encode ? encoded(word) : word);
  return words;
}

void fill_in(LaunchLine& line, const Reading& written, const List& command) {
  line.variables.insert(line.variables.end(), written.variables.begin(), written.variables.end());
  for (const Text& word : written.words) {
    if (word) {
      line.words.push_back(*word);
    } else {
      line.words.insert(line.words.end(), command.begin(), command.end());
    }
  }
  const auto check = [](std::size_t size, std::string_view what) {
    if (size > max_argument_bytes)
      fail(what, " would pass the kernel's limit of ", max_argument_bytes,
           " bytes; give your launcher a file from `roster hosts` instead");
  };
  for (const std::string& word : line.words) check(word.size(), "a word of the launch line");
  for (const auto& [name, value] : line.variables)
    check(name.size() + 1 + value.value_or("").size(), name);
}

// This call's flags, its part and the job itself; and the undoing of any `roster env` or binding.
std::vector<Variable> variables_for_tasks(Job& job) {
  Exports exports(job.environment());
  describe_part(exports, job);
  std::vector<Variable> variables = std::move(exports).finish();
  for (Variable& variable : undo_binding(job)) variables.push_back(std::move(variable));
  for (const auto& [key, given] : job.parameters().assignments()) {
    if (given.from_flag && key != "part")
      variables.push_back({cat(parameter_prefix, key), given.value});
  }
  const std::string capture =
      job.notes().quietly([&] { return capture_of(job, user_variables()); });
  variables.push_back({carried_variable, pack_carried(capture)});
  return variables;
}

// A launcher's hosts have their own, from the scheduler or the login.
bool is_about_this_host(Job& job, std::string_view name) {
  const auto visibility = visibility_variables();
  if (std::find(visibility.begin(), visibility.end(), name) != visibility.end())
    return !job.has_trait(ROSTER_TRAIT_DECLARED);
  for (const std::string_view own :
       {"HOSTNAME", "HOST", "TMPDIR", "TMP", "DISPLAY", "SHLVL", "_", "ROSTER_MCA_hostname"}) {
    if (name == own) return true;
  }
  return name.starts_with("SSH_") || name.starts_with("XDG_SESSION") || name == "XDG_RUNTIME_DIR";
}

List names_to_pass_on(Job& job, const std::vector<Variable>& changes) {
  std::map<std::string_view, bool> is_set;
  for (const std::string_view entry : job.setup().live().entries())
    is_set[cut(entry, '=').first] = true;
  for (const auto& [name, value] : changes) is_set[name] = value.has_value();
  List names;
  for (const auto& [name, set] : is_set) {
    if (set && is_identifier(name) && !is_about_this_host(job, name)) names.emplace_back(name);
  }
  return names;
}

bool user_chose_address(Job& job) {
  const char* own = job.environment()["MASTER_ADDR"];
  return own != nullptr && *own != '\0';
}

// What would stop every task is better said once, before any starts.
void refuse_what_cannot_work(Job& job, const List& command) {
  if (command.empty()) fail<UsageError>("expected: roster run -- COMMAND [ARGUMENT...]");
  if (job.in_task()) {
    fail("this is already a task (rank ", *job.task_number(ROSTER_FACT_RANK), ", from ",
         job.launcher().name(),
         "); call `roster run` from the job's script, or use `roster exec` here");
  }
  job.nodes();
  job.notes().quietly([&] { return main_port(job); });
}

}  // namespace

LaunchLine launch_line(Job& job, std::string_view per, const TaskCommand& command) {
  refuse_what_cannot_work(job, command.words);
  const TaskLayout layout(job, per);
  LaunchLine line{variables_for_tasks(job)};
  const NameTemplate reachable(job);
  if (layout.first_node() != 0 && !user_chose_address(job))
    line.variables.push_back({"MASTER_ADDR", reachable(job.nodes().name(layout.first_node()))});

  const List passed_on = names_to_pass_on(job, line.variables);
  std::vector<const char*> names;
  names.reserve(passed_on.size() + 1);
  for (const std::string& name : passed_on) names.push_back(name.c_str());
  names.push_back(nullptr);
  roster_launch launch = layout.table();
  launch.variables = names.data();
  if (!layout.is_all_here() && schedulers_shell(job, layout.first_node()))
    launch.shell = command.self.c_str();

  const auto written = choose_launcher(job, layout, launch);
  if (!written) {
    line.words = task_command(command, layout, nullptr);
    line.copies = layout.total();
    return line;
  }
  const auto unset = [&](const std::string& name) {
    line.variables.push_back({name, std::nullopt});
  };
  if (!layout.is_all_here() && job.parameters().text("hostname") != nullptr)
    unset(cat(parameter_prefix, "hostname"));
  if (written->has(ROSTER_TRAIT_NEW_JOB)) {
    for (const std::string& name :
         List{carried_variable, enclosing_part_variable, cat(parameter_prefix, "part")})
      unset(name);
  }
  if (const Text& host = written->text(ROSTER_FACT_MAIN_HOST);
      host && !user_chose_address(job) && !reachable.changes_names())
    line.variables.push_back({"MASTER_ADDR", host});

  const char* flags = job.parameters().text("run_flags");
  const auto own_flags = split(flags != nullptr ? flags : "", blanks);
  List words = task_command(command, layout, &*written);
  words.insert(words.begin(), own_flags.begin(), own_flags.end());
  fill_in(line, *written, words);
  return line;
}

LaunchLine shell_line(Job& job, const std::string& host, const std::string& code) {
  check_name(host);
  const NodeTable& nodes = job.nodes();
  const NameTemplate reachable(job);
  Position node = HostMatcher().find(nodes.names(), host);
  for (std::uint32_t each = 0; !node && each < nodes.size(); ++each) {
    if (reachable(nodes.name(each)) == host) node = each;
  }
  if (!node) fail(excerpt(host), " is no node of this job; `roster hosts` lists them");
  LaunchLine line;
  if (const auto written = schedulers_shell(job, *node)) {
    fill_in(line, *written, {code});
  } else {
    line.words = {"ssh", host, code};
  }
  return line;
}

}  // namespace roster
