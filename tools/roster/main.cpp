#include <unistd.h>

#include <cstdio>

#include "check/probe.hpp"
#include "each/worker.hpp"
#include "remote/remote.hpp"
#include "supervise/task.hpp"

namespace roster::command {
namespace {

constexpr int bad_usage = 2;

// The command needs no rights but its user's, and `exec` must pass on no others.
void drop_privileges() {
  const uid_t user = getuid();
  const gid_t group = getgid();
  if (user == geteuid() && group == getegid()) return;
  if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0)
    fail("cannot give up the rights of a set-uid program");
}

int run_and_report(const List& arguments);

// NOLINTBEGIN(misc-no-recursion): a new process starts over, with its own arguments
int spawn(const List& words) {
  const auto dashes = std::ranges::find(words, "--");
  const auto value_of = [&](std::string_view flag) {
    const auto found =
        std::find_if(words.begin(), dashes, [&](auto& word) { return word.starts_with(flag); });
    return found != dashes ? Text(found->substr(flag.size())) : std::nullopt;
  };
  const auto list_of = [&](std::string_view flag) {
    return to_list(split(value_of(flag).value_or(""), ","));
  };
  if (value_of("--serve")) return serve_node(run_and_report);
  if (dashes == words.end()) fail<UsageError>("only `roster run` starts `roster spawn`");
  const List task(dashes + 1, words.end());
  if (const Text tasks = value_of("--tasks="))
    return spawn_here(parse_integer(*tasks, 1), list_of("--ranks="), task, run_and_report);
  return spawn_on_nodes(parse_integer(value_of("--here=").value_or(""), -1),
                        list_of("--keep-here="), value_of("--remote=").value_or(""), task);
}

// The subcommands that only roster itself starts. Nothing for any other.
std::optional<int> run_internal(const List& arguments) {
  const std::map<std::string, int (*)(const List&)> subcommands{
      {"task", run_task},
      {"work", run_worker},
      {"probe", run_probe},
      {"spawn", spawn},
      {"spool",
       [](const List& words) {
         return run_through_spool(words[0], words.at(1), {words.begin() + 2, words.end()});
       }},
      {"shield",
       [](const List& words) -> int {
         raise_shield();
         become(words);
       }},
      {"relay", [](const List& words) { return relay_spool(words[0]); }}};
  if (arguments.size() < 2 || !subcommands.contains(arguments.front())) return std::nullopt;
  open_standard_streams();
  return subcommands.at(arguments.front())({arguments.begin() + 1, arguments.end()});
}

int run(const List& arguments, Request& request) {
  drop_privileges();
  if (const auto status = run_internal(arguments)) return *status;
  Session session(request);
  try {
    if (const Text help = parse_arguments(arguments, request)) {
      print(*help);
    } else {
      request.run(request, session);
    }
    session.report();
    return 0;
  } catch (const Error&) {
    session.report();
    throw;
  }
}

int run_and_report(const List& arguments) {
  Request request;
  int status = EXIT_FAILURE;
  try {
    return run(arguments, request);
  } catch (const Exit& exit) {
    return exit.status;
  } catch (const ClosedPipe&) {
    return 0;
  } catch (const UsageError& error) {
    say(error.what());
    std::ignore = std::fprintf(stderr, "Try '%s --help'.\n", request.help_command.c_str());
    status = bad_usage;
  } catch (const StatusError& error) {
    say(error.what());
    status = error.status;
  } catch (const std::bad_alloc&) {
    std::ignore = std::fputs("roster: out of memory\n", stderr);
  } catch (const std::exception& error) {
    say(error.what());
  }
  // `eval` of nothing would succeed.
  if (request.run == run_env && !request.json) std::puts("false");
  return status;
}
// NOLINTEND(misc-no-recursion)

}  // namespace
}  // namespace roster::command

int main(int count, char** arguments) {
  return roster::command::run_and_report({arguments + 1, arguments + count});
}
