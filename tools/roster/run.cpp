// The commands that start other programs on the job's nodes.
#include <algorithm>
#include <sstream>

#include "check/probe.hpp"
#include "each/worker.hpp"
#include "launch/shell.hpp"
#include "launch/supervision.hpp"
#include "process/process.hpp"

namespace roster::command {
namespace {

void print_line(const CommandLine& line) {
  print(as_shell_code(line, isatty(STDOUT_FILENO) != 0) + '\n');
}

// After `--` all is one command, but mpirun's users may not expect that.
void warn_of_second_program(const List& words) {
  const auto colon = std::ranges::adjacent_find(words, [](const auto& first, const auto& second) {
    return first == ":" && (second == "-n" || second == "-np" || second == "--np");
  });
  if (colon != words.end())
    say("warning: after --, ':' is an argument of the command. For several programs, leave out "
        "the --: roster run -n 1 ./first : -n 2 ./second");
}

Text value_after(const std::string& flag, const List& words) {
  for (const std::string& word : words) {
    if (word == "--") break;
    if (word.starts_with(flag)) return word.substr(flag.size());
  }
  return std::nullopt;
}

List list_after(const std::string& flag, const List& words) {
  List items;
  std::istringstream list(value_after(flag, words).value_or(""));
  for (std::string item; std::getline(list, item, ',');) items.push_back(item);
  return items;
}

}  // namespace

RunRequest request_for(const std::vector<ContextOptions>& programs) {
  RunRequest run{.self = path_of_self(), .event_token = new_token()};
  for (const ContextOptions& program : programs) {
    run.programs.push_back({program.command});
    for (const auto& [option, value] : program.options) run.set(option, value);
  }
  return run;
}

void run_run(const Request& request, Session& session) {
  for (const ContextOptions& program : request.contexts) warn_of_second_program(program.command);
  RunRequest run = request_for(request.contexts);
  if (request.dry_run) run.event_token.reset();
  const LaunchPlan plan = session.use([&](Job& job) { return plan_launch(job, run); });
  if (request.dry_run) {
    print_line(plan.line);
    return;
  }
  const List warnings = session.report();
  if (plan.tasks.size == 0) return;
  if (plan.awaited_name) await_name(*plan.awaited_name, seconds_of(session.job()->job, "run_wait"));
  session.restore_environment();
  set_variables(plan.line.variables);
  run_launcher(plan, warnings);
}

// As for ssh, the words are joined into shell code.
void run_shell(const Request& request, Session& session) {
  List words = request.words;
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (words.size() < 2) fail<UsageError>("expected: roster shell HOST COMMAND...");
  std::string code = words[1];
  for (std::size_t i = 2; i < words.size(); ++i) code += ' ' + words[i];
  const CommandLine line =
      session.use([&](Job& job) { return shell_line(job, path_of_self(), words[0], code); });
  if (request.dry_run) {
    print_line(line);
    return;
  }
  session.report();
  session.restore_environment();
  set_variables(line.variables);
  become(line.words);
}

void run_own_step(const List& arguments) {
  if (arguments.size() < 2) return;
  const List rest(arguments.begin() + 1, arguments.end());
  if (arguments.front() == "task") supervise_task(rest);
  if (arguments.front() == "work") work(WorkOrder::parse(rest));
  if (arguments.front() == "probe") probe(ProbeOrder::parse(rest));
  if (arguments.front() == "spool" && rest.size() > 2) run_through_spool(rest);
  if (arguments.front() == "relay") relay_spool(rest.front());
  if (arguments.front() != "spawn") return;
  open_standard_streams();
  if (value_after("--serve", rest)) serve_node();
  const auto dashes = std::ranges::find(rest, "--");
  if (dashes == rest.end()) return;
  const List words(dashes + 1, rest.end());
  if (const Text tasks = value_after("--tasks=", rest))
    spawn_here(std::stoll(*tasks), list_after("--ranks=", rest), words);
  spawn_on_nodes(std::stoll(value_after("--here=", rest).value_or("-1")),
                 list_after("--keep-here=", rest), value_after("--remote=", rest).value_or(""),
                 words);
}

}  // namespace roster::command
