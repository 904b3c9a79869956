// One run of the command: its job, opened on demand, and its two output streams.
#pragma once

#include <functional>
#include <string_view>

#include "api.hpp"
#include "capi/job.hpp"
#include "launch/task.hpp"

namespace roster::command {

// Thrown when the reader of standard output has gone.
struct ClosedPipe {};

// "roster: MESSAGE\n". Bytes that a terminal would obey are replaced.
std::string message_line(std::string_view message);
// Writes that to standard error.
void say(std::string_view message);
void print(std::string_view result);
void print_from(const std::function<roster_status(roster_sink, void*)>& write);

class Session {
 public:
  explicit Session(const Request& request);
  // For a process that roster itself has started.
  Session();

  // The first call's flags count.
  roster_job* job(unsigned flags = 0);
  // For the process that a launcher has just started, whose record still has the launch.
  Job& open_new_task();
  // Calls `read` with libcommon's own Job. Under the parameter `strict`, its warnings are an Error.
  auto use(const auto& read) { return capi::use(job(), read); }

  // Gives this process the CPUs and the environment variables that its programs are to have.
  void apply(const TaskStart& start);

  // Says the warnings that are new, and under `verbose` what was tried. Returns the former.
  List report();
  // Takes those warnings, for a result that holds them itself.
  List take_warnings();

  // Undoes what the session did to the environment, before another program inherits it.
  void restore_environment() const;

 private:
  const Request& request_;
  Owned<roster_job, roster_job_destroy> job_;
  bool hid_hwloc_plugins_;
  std::int64_t warnings_taken_ = 0;
  bool is_new_task_ = false;
  bool traced_ = false;
};

}  // namespace roster::command
