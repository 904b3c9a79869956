// What the command line asks for, and the subcommands that answer it.
#pragma once

#include <string>
#include <vector>

#include "job/job.hpp"
#include "placement/context.hpp"
#include "text/writer.hpp"

namespace roster::command {

class Session;

struct Request {
  void (*run)(const Request&, Session&) = nullptr;
  JobOptions job;

  bool json = false;
  Text format;
  Text count;
  Text entry_template;
  Text separator;
  CoreQuery cores;
  bool all = false;
  std::string operation;
  std::vector<std::string> words;
  std::vector<Context> contexts;
  Text head;
  Text from;
  Text on;
};

// Fills `request`, which also tells how far a bad command line got.
// Returns the text of --help or --version where one is asked for.
Text parse_arguments(std::vector<std::string> arguments, Request& request);

// One run of the command: its job, read on demand, and its standard output.
class Session {
 public:
  explicit Session(const JobOptions& options);

  // The first call says what the job is read for.
  Job& job(Purpose purpose = {}) { return job_ ? *job_ : job_.emplace(options_, purpose); }

  // Ends the reading: prints the warnings, or fails on them under `strict`.
  Writer& output();
  // The same for a result that holds the warnings itself.
  Writer& quiet_output();
  // For `info` and `capture`, which must work whatever the job is like.
  Writer& lenient_output();

  // Prints what is still to be said on standard error.
  void report();
  void finish();

  // Undoes what the session did to the environment, before another program inherits it.
  void restore_environment() const;

 private:
  const JobOptions& options_;
  std::optional<Job> job_;
  Writer out_;
  bool hid_hwloc_plugins_;
  std::size_t attempts_told_ = 0;
};

// Thrown when the reader of standard output has gone.
struct ClosedPipe {};

// Ends the command with this status, after a message.
class ExitError : public Error {
 public:
  ExitError(const std::string& message, int status) : Error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

void say(std::string_view message);

void run_show(const Request& request, Session& session);
void run_get(const Request& request, Session& session);
void run_hosts(const Request& request, Session& session);
void run_cores(const Request& request, Session& session);
void run_info(const Request& request, Session& session);
void run_capture(const Request& request, Session& session);
void run_hostlist(const Request& request, Session& session);
void run_map(const Request& request, Session& session);
void run_encode(const Request& request, Session& session);
void run_decode(const Request& request, Session& session);
void run_env(const Request& request, Session& session);
void run_exec(const Request& request, Session& session);

}  // namespace roster::command
