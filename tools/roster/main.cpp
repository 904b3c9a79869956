#include <unistd.h>

#include <cstdio>

#include "request.hpp"

namespace roster::command {
namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;

void run(const std::vector<std::string>& arguments, Request& request) {
  request.job.installation = Installation::of_command();
  request.job.environment = environ;
  Session session(request.job);
  try {
    if (const Text help = parse_arguments(arguments, request)) {
      session.output().write(*help);
    } else {
      request.run(request, session);
    }
    session.finish();
  } catch (const Error&) {
    session.report();
    throw;
  }
}

int run_and_report(int count, char** arguments, Request& request) {
  try {
    run({arguments + 1, arguments + count}, request);
    return 0;
  } catch (const ClosedPipe&) {
    return 0;
  } catch (const std::bad_alloc&) {
    std::ignore = std::fputs("roster: out of memory\n", stderr);
    return bad_input;
  } catch (const UsageError& error) {
    say(cat(error.what(), "\nTry 'roster --help'."));
    return bad_usage;
  } catch (const ExitError& error) {
    say(error.what());
    return error.status();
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
