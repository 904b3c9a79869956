// The commands that start other programs on the job's nodes.
#include <algorithm>
#include <sstream>

#include "check/probe.hpp"
#include "each/worker.hpp"
#include "process/process.hpp"

namespace roster::command {
namespace {

using Run = Owned<roster_run, roster_run_destroy>;

void print_line(const Line& line) {
  print_from([&](auto sink, void* data) {
    return roster_line_write(line.get(), isatty(STDOUT_FILENO), sink, data);
  });
}

// After `--` all is one command, but mpirun's users may not expect that.
void warn_of_second_program(const Words& words) {
  const auto colon = std::ranges::adjacent_find(words, [](const auto& first, const auto& second) {
    return first == ":" && (second == "-n" || second == "-np" || second == "--np");
  });
  if (colon != words.end())
    say("warning: after --, ':' is an argument of the command. For several programs, leave out "
        "the --: roster run -n 1 ./first : -n 2 ./second");
}

Text value_after(const std::string& flag, const Words& words) {
  for (const std::string& word : words) {
    if (word == "--") break;
    if (word.starts_with(flag)) return word.substr(flag.size());
  }
  return std::nullopt;
}

Words list_after(const std::string& flag, const Words& words) {
  Words items;
  std::istringstream list(value_after(flag, words).value_or(""));
  for (std::string item; std::getline(list, item, ',');) items.push_back(item);
  return items;
}

}  // namespace

Line plan_launch(Session& session, const std::vector<Context>& programs, bool reports) {
  const auto run = make<Run>(roster_run_create, path_of_self().c_str());
  for (const Context& program : programs) {
    check(roster_run_add_program(run.get(), null_ended(program.command).data()));
    for (const auto& [option, value] : program.options)
      check(roster_run_set(run.get(), option.c_str(), value.c_str()));
  }
  if (reports) check(roster_run_set(run.get(), "reports", "true"));
  return {roster_job_plan_run, session.job(), run.get()};
}

void run_run(const Request& request, Session& session) {
  for (const Context& program : request.contexts) warn_of_second_program(program.command);
  const Line line = plan_launch(session, request.contexts, !request.dry_run);
  if (request.dry_run) {
    print_line(line);
    return;
  }
  const Words warnings = session.report();
  if (line.setting("size") == "0") return;
  if (const Text name = line.setting("awaited_name")) await_name(*name, *line.setting("wait"));
  session.restore_environment();
  line.set_variables();
  run_launcher(line, warnings);
}

// As for ssh, the words are joined into shell code.
void run_shell(const Request& request, Session& session) {
  Words words = request.words;
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (words.size() < 2) throw Failure(bad_usage, "expected: roster shell HOST COMMAND...");
  std::string code = words[1];
  for (std::size_t i = 2; i < words.size(); ++i) code += ' ' + words[i];
  const Line line(roster_job_plan_shell, session.job(), path_of_self().c_str(), words[0].c_str(),
                  code.c_str());
  if (request.dry_run) {
    print_line(line);
    return;
  }
  session.report();
  session.restore_environment();
  line.set_variables();
  line.setting("spool") ? run_through_spool(line) : become(line.words());
}

void run_own_step(const Words& arguments) {
  if (arguments.size() < 2) return;
  const Words rest(arguments.begin() + 1, arguments.end());
  if (arguments.front() == "task") supervise_task(rest);
  if (arguments.front() == "work") work(WorkOrder::parse(rest));
  if (arguments.front() == "probe") probe(ProbeOrder::parse(rest));
  if (arguments.front() == "relay") relay_spool(rest.front());
  if (arguments.front() != "spawn") return;
  open_standard_streams();
  if (value_after("--serve", rest)) serve_node();
  const auto dashes = std::ranges::find(rest, "--");
  if (dashes == rest.end()) return;
  const Words words(dashes + 1, rest.end());
  if (const Text tasks = value_after("--tasks=", rest))
    spawn_here(std::stoll(*tasks), list_after("--ranks=", rest), words);
  spawn_on_nodes(std::stoll(value_after("--here=", rest).value_or("-1")),
                 list_after("--keep-here=", rest), value_after("--remote=", rest).value_or(""),
                 words);
}

}  // namespace roster::command
