#include "session.hpp"

#include <poll.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace roster::command {
namespace {

void check_written(int error) {
  if (error == EPIPE) throw ClosedPipe();
  if (error != 0) fail("cannot write the result: " + std::generic_category().message(error));
}

int say_lines(void* /*data*/, const char* bytes, std::size_t size) {
  for (std::string_view rest(bytes, size); !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1);
    say(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  return 0;
}

constexpr const char* hwloc_plugins = "HWLOC_PLUGINS_PATH";

// roster uses none of hwloc's plugins, but only this variable keeps hwloc from loading them all,
// with their X11, OpenCL and XML libraries. Returns whether it set it.
// NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread
bool hide_hwloc_plugins() {
  return getauxval(AT_SECURE) == 0 && std::getenv(hwloc_plugins) == nullptr &&
         setenv(hwloc_plugins, "/dev/null", 0) == 0;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

// SIGPIPE is ignored only meanwhile, so that `exec` passes on what it got.
int write_all(int descriptor, std::string_view bytes) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Whoever shares a pipe may have made it non-blocking.
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else {
      error = errno;
    }
  }
  std::ignore = std::signal(SIGPIPE, handler);
  return error;
}

void say(std::string_view message) {
  std::string line = "roster: " + std::string(message.substr(0, 2000));
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  write_all(STDERR_FILENO, line + '\n');
}

void print(std::string_view result) { check_written(write_all(STDOUT_FILENO, result)); }

int write_from(int descriptor, const std::function<roster_status(roster_sink, void*)>& write) {
  struct Target {
    int descriptor = -1;
    int error = 0;
  } target{descriptor};
  const roster_sink sink = [](void* data, const char* bytes, std::size_t size) {
    auto& to = *static_cast<Target*>(data);
    return to.error = write_all(to.descriptor, {bytes, size});
  };
  const roster_status status = write(sink, &target);
  if (target.error == 0) check(status);
  return target.error;
}

void print_from(const std::function<roster_status(roster_sink, void*)>& write) {
  check_written(write_from(STDOUT_FILENO, write));
}

Session::Session(const Request& request)
    : request_(request), hid_hwloc_plugins_(hide_hwloc_plugins()) {}

void Session::restore_environment() const {
  if (hid_hwloc_plugins_) unsetenv(hwloc_plugins);  // NOLINT(concurrency-mt-unsafe)
}

roster_job* Session::job(unsigned flags) {
  if (job_) return job_.get();
  if (request_.here && !request_.replay) fail<UsageError>("--here needs --replay FILE");
  const auto options = make<Owned<roster_options, roster_options_destroy>>(roster_options_create);
  check(roster_options_set_default(options.get(), "ask", "auto"));
  for (const auto& [key, value] : request_.parameters)
    check(roster_options_set_flag(options.get(), key.c_str(), value.c_str()));
  if (request_.replay)
    check(
        roster_options_set_replay(options.get(), request_.replay->c_str(), request_.here ? 1 : 0));
  options->job.arriving = is_new_task_;
  // The job copies the environment, which it may pass on to tasks.
  restore_environment();
  job_ = make<decltype(job_)>(roster_job_open, options.get(), flags);
  hide_hwloc_plugins();
  return job_.get();
}

Job& Session::open_new_task() {
  is_new_task_ = true;
  return job()->job;
}

List Session::take_warnings() {
  List warnings;
  while (const char* warning = roster_job_warning(job_.get(), warnings_taken_)) {
    warnings.emplace_back(warning);
    ++warnings_taken_;
  }
  return warnings;
}

List Session::report() {
  if (job_ && !std::exchange(traced_, true))
    roster_job_write(job_.get(), ROSTER_REPORT_TRACE, say_lines, nullptr);
  List warnings = take_warnings();
  for (const std::string& warning : warnings) say("warning: " + warning);
  return warnings;
}

}  // namespace roster::command
