#include <unistd.h>

#include <cstdio>

#include "process/system.hpp"
#include "session.hpp"

namespace roster::command {
namespace {

// The command needs no rights but its user's, and `exec` must pass on no others.
void drop_privileges() {
  const uid_t user = getuid();
  const gid_t group = getgid();
  if (user == geteuid() && group == getegid()) return;
  if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0)
    fail("cannot give up the rights of a set-uid program");
}

void run(const List& arguments, Request& request) {
  drop_privileges();
  run_own_step(arguments);
  Session session(request);
  try {
    if (const Text help = parse_arguments(arguments, request)) {
      print(*help);
    } else {
      request.run(request, session);
    }
    session.report();
  } catch (const Error&) {
    session.report();
    throw;
  }
}

int run_and_report(int count, char** arguments, Request& request) {
  try {
    run({arguments + 1, arguments + count}, request);
    return 0;
  } catch (const Exit& exit) {
    return exit.status;
  } catch (const ClosedPipe&) {
    return 0;
  } catch (const UsageError& error) {
    say(error.what());
    std::ignore = std::fprintf(stderr, "Try '%s --help'.\n", request.help_command.c_str());
    return bad_usage;
  } catch (const StatusError& error) {
    say(error.what());
    return error.status;
  } catch (const std::bad_alloc&) {
    std::ignore = std::fputs("roster: out of memory\n", stderr);
    return bad_input;
  } catch (const std::exception& error) {
    say(error.what());
    return bad_input;
  }
}

}  // namespace
}  // namespace roster::command

int main(int count, char** arguments) {
  using namespace roster::command;
  Request request;
  const int status = run_and_report(count, arguments, request);
  // `eval` of nothing would succeed.
  if (status != 0 && request.run == run_env && !request.json) std::puts("false");
  return status;
}
