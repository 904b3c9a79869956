#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "request.hpp"

namespace roster::command {
namespace {

// Returns 0 or errno. SIGPIPE is ignored only meanwhile, so that `exec` passes on what it got.
int write_all(int descriptor, std::string_view bytes) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) {
      error = errno;
    } else {
      bytes.remove_prefix(written);
    }
  }
  std::ignore = std::signal(SIGPIPE, handler);
  return error;
}

constexpr const char* hwloc_plugins = "HWLOC_PLUGINS_PATH";

// roster uses none of hwloc's plugins, but only this variable keeps hwloc from loading them all,
// with their X11, OpenCL and XML libraries. Returns whether it set it.
// NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread
bool hide_hwloc_plugins() {
  return !is_privileged() && std::getenv(hwloc_plugins) == nullptr &&
         setenv(hwloc_plugins, "/dev/null", 0) == 0;
}
// NOLINTEND(concurrency-mt-unsafe)

void write_result(std::string_view bytes) {
  const int error = write_all(STDOUT_FILENO, bytes);
  if (error == EPIPE) throw ClosedPipe();
  if (error != 0) fail("cannot write the result: ", std::generic_category().message(error));
}

}  // namespace

void say(std::string_view message) { write_all(STDERR_FILENO, cat("roster: ", message, '\n')); }

Session::Session(const JobOptions& options)
    : options_(options), out_(write_result), hid_hwloc_plugins_(hide_hwloc_plugins()) {}

void Session::restore_environment() const {
  if (hid_hwloc_plugins_) unsetenv(hwloc_plugins);  // NOLINT(concurrency-mt-unsafe)
}

Writer& Session::output() {
  quiet_output();
  return lenient_output();
}

Writer& Session::quiet_output() {
  try {
    if (job_) job_->enforce_strict();
  } catch (const Error&) {
    job_->warnings().clear();  // they are in the message
    throw;
  }
  return out_;
}

Writer& Session::lenient_output() {
  report();
  return out_;
}

void Session::report() {
  if (!job_) return;
  const auto attempts =
      job_->parameters().is_on("verbose") ? job_->attempts() : std::vector<Attempt>();
  for (; attempts_told_ < attempts.size(); ++attempts_told_) {
    const Attempt& attempt = attempts[attempts_told_];
    say(cat(attempt.role, ' ', attempt.name, " (priority ", attempt.priority,
            "): ", attempt.outcome, ": ", attempt.reason));
  }
  for (const std::string& warning : std::exchange(job_->warnings(), {})) say("warning: " + warning);
}

void Session::finish() {
  report();
  out_.flush();
}

}  // namespace roster::command
