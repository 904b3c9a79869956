#include "run.hpp"

#include <netdb.h>

#include "keeper.hpp"
#include "launch/shell.hpp"
#include "launch/supervision.hpp"
#include "os/children.hpp"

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

// A pod's name resolves only once that pod runs, and the others may start first.
void await_name(Keeper& keeper, const std::string& name, std::int64_t seconds) {
  const Time start = Clock::now();
  for (bool has_spoken = false; seconds > 0; keeper.pause(0.5)) {
    addrinfo* found = nullptr;
    const int error = getaddrinfo(name.c_str(), nullptr, nullptr, &found);
    const Owned<addrinfo, freeaddrinfo> owner(found);
    if (error == 0) return;
    if (seconds_since(start) >= static_cast<double>(seconds)) {
      fail("the main address ", name, " did not resolve within ", seconds,
           " s (the parameter run_wait): ", gai_strerror(error),
           ". Check that its node runs, and under Kubernetes that a headless Service has the name "
           "of the pods' subdomain");
    }
    if (seconds_since(start) > 5 && !std::exchange(has_spoken, true))
      keeper.console.on_message(
          cat("waiting up to ", seconds, " s for the main address ", name, " to resolve"));
  }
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
  if (plan.tasks.size == 0) return;
  const auto work = [&](Keeper& keeper) {
    if (plan.awaited_name)
      await_name(keeper, *plan.awaited_name, seconds_of(session.job()->job, "run_wait"));
    Launch launch(keeper.loop, plan, {&keeper.console}, true);
    return keeper.wait_for(launch).status;
  };
  throw Exit{Keeper::run(session, work, plan.tasks.event_token && !plan.launcher_is_local)};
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
  session.apply({line});
  become(line.words);
}

}  // namespace roster::command
