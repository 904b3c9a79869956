// What the command line asks for, and the subcommands that answer it.
#pragma once

#include "text/values.hpp"

namespace roster::command {

using Settings = std::vector<std::pair<std::string, std::string>>;

class Session;

struct ContextOptions {
  Settings options;
  Text label;
  List command;  // of a program of `roster run`
};

struct Request {
  void (*run)(const Request&, Session&) = nullptr;
  std::string help_command = "roster";  // whose --help explains a mistake
  Settings parameters;
  Text replay;
  bool here = false;

  bool json = false;
  Text fallback;
  Text format;
  Text count;
  Text entry_template;
  Text separator;
  bool of_job = false;
  Text unit;
  bool physical = false;
  bool all = false;
  bool dry_run = false;
  bool pin_threads = false;
  bool bind = false;
  bool own_gpus = false;
  std::optional<std::int64_t> tasks;
  std::optional<std::int64_t> cores_per_task;
  Text cpus;
  std::string operation;
  List words;
  std::vector<ContextOptions> contexts;
  Text head;
  Text from;
  Text on;

  Text log;
  Text output;
  bool again = false;
  bool status = false;
  bool label = false;
  std::int64_t parts = 0;
  std::int64_t retries = 0;
  double timeout = 0;
};

// Fills `request`, which also tells how far a bad command line got.
// Returns the text of --help or --version where one is asked for.
Text parse_arguments(List arguments, Request& request);

void run_show(const Request& request, Session& session);
void run_get(const Request& request, Session& session);
void run_hosts(const Request& request, Session& session);
void run_cores(const Request& request, Session& session);
void run_memory(const Request& request, Session& session);
void run_gpus(const Request& request, Session& session);
void run_info(const Request& request, Session& session);
void run_capture(const Request& request, Session& session);
void run_hostlist(const Request& request, Session& session);
void run_map(const Request& request, Session& session);
void run_encode(const Request& request, Session& session);
void run_decode(const Request& request, Session& session);
void run_bind(const Request& request, Session& session);
void run_env(const Request& request, Session& session);
void run_exec(const Request& request, Session& session);
void run_run(const Request& request, Session& session);
void run_each(const Request& request, Session& session);
void run_check(const Request& request, Session& session);
void run_shell(const Request& request, Session& session);

}  // namespace roster::command
