#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "session.hpp"

namespace roster::command {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;

// The job has its own copy of the environment, so this one may change meanwhile.
void apply(void* failed, const char* name, const char* value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
  if ((value != nullptr ? setenv(name, value, 1) : unsetenv(name)) != 0)
    *static_cast<bool*>(failed) = true;
}

}  // namespace

void run_env(const Request& request, Session& session) {
  print_from([&](auto sink, void* data) {
    return roster_job_write_variables(session.job(), or_null(request.count), request.json ? 1 : 0,
                                      sink, data);
  });
}

void run_exec(const Request& request, Session& session) {
  if (request.words.empty())
    throw Failure(bad_usage, "expected: roster exec -- COMMAND [ARGUMENT...]");
  const char* misplaced = nullptr;
  check(roster_job_get_text(session.job(), "misplaced", &misplaced));
  if (misplaced != nullptr) throw Failure(bad_input, misplaced);
  bool failed = false;
  check(roster_job_variables(session.job(), or_null(request.count), apply, &failed));
  if (failed) throw std::bad_alloc();
  session.report();

  session.restore_environment();
  const auto arguments = null_ended(request.words);
  execvp(arguments[0], const_cast<char* const*>(arguments.data()));
  const int error = errno;
  throw Failure(error == ENOENT ? not_found : cannot_run,
                "cannot run '" + request.words[0] + "': " + std::generic_category().message(error));
}

}  // namespace roster::command
