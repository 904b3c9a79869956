#include "session.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "os/children.hpp"
#include "os/descriptors.hpp"

namespace roster::command {
namespace {

// SIGPIPE is ignored only meanwhile, so that `exec` passes on what it got.
int write_stream(int descriptor, std::string_view bytes) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  const int error = write_all(descriptor, bytes);
  std::ignore = std::signal(SIGPIPE, handler);
  return error;
}

void check_written(int error) {
  if (error == EPIPE) throw ClosedPipe();
  if (error != 0) fail_with("cannot write the result", error);
}

int say_lines(void* /*data*/, const char* bytes, std::size_t size) {
  for (std::string_view rest(bytes, size); !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1);
    say(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  return 0;
}

const Request& no_options() {
  static const Request request;
  return request;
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

std::string message_line(std::string_view message) {
  std::string line = cat("roster: ", message.substr(0, 2000));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return line + '\n';
}

void say(std::string_view message) { write_stream(STDERR_FILENO, message_line(message)); }

void print(std::string_view result) { check_written(write_stream(STDOUT_FILENO, result)); }

void print_from(const std::function<roster_status(roster_sink, void*)>& write) {
  int error = 0;
  const roster_sink sink = [](void* data, const char* bytes, std::size_t size) {
    return *static_cast<int*>(data) = write_stream(STDOUT_FILENO, {bytes, size});
  };
  const roster_status status = write(sink, &error);
  check_written(error);
  check(status);
}

Session::Session(const Request& request)
    : request_(request), hid_hwloc_plugins_(hide_hwloc_plugins()) {}

Session::Session() : Session(no_options()) {}

void Session::apply(const TaskStart& start) {
  start.affinity.set(job()->job);
  restore_environment();
  for (const auto& [name, value] : start.line.variables) set_variable(name, value);
}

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
