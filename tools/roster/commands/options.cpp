// The only file that includes CLI11, which is slow to compile.
#include "options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "api.hpp"
#include "help.hpp"

namespace roster::command {

struct Subcommand {
  const char* name;
  void (*run)(const Request&, Session&);
  const char* summary;
  const char* examples;
  void (*add_options)(CLI::App&, Request&);
};

namespace {

std::string listed(const List& words) { return CLI::detail::join(words, ", "); }

CLI::Option* add_text(CLI::App& app, const std::string& names, const char* value_name,
                      const std::string& help,
                      const std::function<void(const std::string&)>& take) {
  const auto take_each = [take](const CLI::results_t& values) {
    std::for_each(values.begin(), values.end(), take);
    return true;
  };
  return app.add_option(names, take_each, help)->type_name(value_name)->take_all();
}

CLI::Option* add_text(CLI::App& app, const std::string& names, const char* value_name,
                      const std::string& help, Text& target) {
  return add_text(app, names, value_name, help,
                  [&target](const std::string& value) { target = value; });
}

void add_word(CLI::App& app, const char* name, const char* help, List& target) {
  add_text(app, name, "", help, [&target](const std::string& word) {
    target.push_back(word);
  })->required();
}

void add_global_options(CLI::App& app, Request& request) {
  auto& flags = request.parameters;
  const auto take_pairs = [&flags](const CLI::results_t& values) {
    for (std::size_t i = 0; i + 1 < values.size(); i += 2)
      flags.emplace_back(values[i], values[i + 1]);
    return values.size() % 2 == 0;
  };
  app.add_option("--mca", take_pairs, "Set a parameter; 'roster info' lists them")
      ->type_name("KEY VALUE")
      ->type_size(2)
      ->take_all();
  add_text(app, "--part", "I/N", "Split the job into N parts and use part I, from 0, or parts I-J",
           [&flags](const std::string& part) { flags.emplace_back("part", part); });
  add_text(app, "--replay", "FILE", "Read the job from a file that 'roster capture' wrote",
           request.replay);
  app.add_flag("--here", request.here, "With --replay, read only the allocation from it");
}

void add_count(CLI::App& app, Request& request) {
  add_text(app, "--count", "slots|cores|gpus|N", "Processes on each node", request.count);
}

void add_json(CLI::App& app, Request& request) {
  app.add_flag("--json", request.json, "Print JSON");
}

void add_map_format(CLI::App& app, Request& request) {
  add_text(app, "--format", "F",
           "One of " + listed(all_of(roster_map_format)) + "; the first by default",
           request.format);
}

// Takes an option's value for the latest context or program.
auto setter(Request& request, const char* option) {
  return [&request, option](const std::string& value) {
    request.contexts.back().options.emplace_back(option, value);
  };
}

void add_switch(CLI::App& app, Request& request, const char* option, const char* help) {
  app.add_flag_callback(
      std::string("--") + option, [take = setter(request, option)] { take("true"); }, help);
}

void add_hosts_of_context(CLI::App& app, Request& request) {
  const auto set = [&request](const char* option) { return setter(request, option); };
  add_text(app, "--hostfile,--machinefile", "FILE", "Use these hosts, in this order",
           set("hostfile"));
  add_text(app, "-H,--host", "LIST", "The same as a list: a:2,b:2 or a,a,b,b", set("host"));
  add_switch(app, request, "oversubscribe", "Allow more ranks than slots");
}

void add_context(CLI::App& app, Request& request) {
  request.contexts.emplace_back();
  add_text(app, "-n,--np", "N", "How many ranks; every free slot by default",
           setter(request, "np"));
  add_hosts_of_context(app, request);
  add_text(app, "--map-by", "POLICY",
           "slot (default), node, seq or ppr:N:node|socket|numa; add :PE=C for C cores a rank",
           setter(request, "map-by"));
  add_text(app, "--bind-to", "none|core|socket|numa",
           "Bind each rank to a core, socket or NUMA node", setter(request, "bind-to"));
  add_text(app, "--head", "HOST", "The launcher's own node; the job's launch node by default",
           request.head);
  add_text(app, "LABEL", "", "A name for the context", [&request](const std::string& label) {
    request.contexts.back().label = label;
  })->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void add_hosts_options(CLI::App& app, Request& request) {
  auto* format = add_text(app, "--format", "F", "One of " + listed(all_of(roster_host_format)),
                          request.format);
  add_count(app, request);
  add_text(app, "--template", "TEXT", "Text for each node, with {name}, {count} and {index}",
           request.entry_template)
      ->excludes(format);
  add_text(app, "--separator", "TEXT", "Text between nodes; a newline by default",
           request.separator);
}

void add_cores_options(CLI::App& app, Request& request) {
  app.add_flag("--job", request.of_job, "The job's CPUs on this host, even inside a task");
  app.add_flag("--physical", request.physical, "Count cores, not hardware threads");
  app.add_flag("--all", request.all, "List each limit and where it comes from");
}

void add_memory_options(CLI::App& app, Request& request) {
  app.add_flag("--job", request.of_job, "The job's memory on this host, even inside a task");
  add_text(app, "--unit", "K|M|G", "KiB, MiB or GiB, rounded down; bytes by default", request.unit);
  app.add_flag("--all", request.all, "List each limit and where it comes from");
}

void add_dry_run(CLI::App& app, Request& request) {
  app.add_flag("--dry-run", request.dry_run, "Print the command line, and start nothing");
  app.prefix_command();
}

void add_bind_options(CLI::App& app, Request& request) {
  app.add_option("-n,--tasks", request.tasks,
                 "Tasks on this host; by default one per slot, or those running")
      ->type_name("N");
  app.add_option("-c,--cores-per-task", request.cores_per_task,
                 "Cores for each task; an even share by default")
      ->type_name("C");
  add_text(app, "--topology", "FILE", "Plan for the machine of this hwloc XML file",
           [&](const std::string& file) { request.parameters.emplace_back("topology", file); });
  add_text(app, "--cpus", "LIST", "Use these CPUs, such as 0-7,64-71", request.cpus);
  add_json(app, request);
}

constexpr const char* bind_help = "Bind each task as 'roster bind' shows";
constexpr const char* own_gpus_help = "With --bind, hide the other tasks' GPUs";
constexpr const char* pin_threads_help = "With --bind, pin each OpenMP thread to a core";

void add_run_options(CLI::App& app, Request& request) {
  request.contexts.emplace_back();
  const auto set = [&request](const char* option) { return setter(request, option); };
  add_text(app, "--per", "slot|node|gpu", "Start one task per slot (the default), node or GPU",
           set("per"));
  add_text(app, "-n,--np", "N", "The number of tasks: in all, or per node or GPU with --per",
           set("np"));
  add_text(app, "-c,--cores-per-task", "C", "CPUs for each task; as many tasks as fit by default",
           set("cores-per-task"));
  add_hosts_of_context(app, request);
  add_text(app, "--map-by", "POLICY", "slot, node, seq or ppr:N:node|socket|numa", set("map-by"));
  add_switch(app, request, "bind", bind_help);
  add_switch(app, request, "own-gpus", own_gpus_help);
  add_switch(app, request, "pin-threads", pin_threads_help);
  add_switch(app, request, "label", "Start each line of output with the task's rank");
  add_text(app, "--output", "DIR", "Write each task's output to DIR/RANK.out and DIR/RANK.err",
           set("output"));
  add_text(app, "--signal", "SIG@SECONDS", "Send SIG to each task SECONDS before the time limit",
           set("signal"));
  add_switch(app, request, "mpi",
             "The command is an MPI program, though roster sees no sign of that");
  add_switch(app, request, "no-mpi", "The command is no MPI program, whatever it names");
  add_dry_run(app, request);
}

void add_each_options(CLI::App& app, Request& request) {
  request.contexts.emplace_back();
  const auto set = [&request](const char* option) { return setter(request, option); };
  add_text(app, "FILE", "", "A command on each line, or - for standard input",
           [&](const std::string& file) { request.words.push_back(file); })
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_text(app, "--per", "slot|node|gpu",
           "Run one line at a time per slot (the default), node or GPU", set("per"));
  add_text(app, "-n,--np", "N", "The lines to run at once: in all, or per node or GPU with --per",
           set("np"));
  add_text(app, "-c,--cores-per-task", "C", "CPUs for each line", set("cores-per-task"));
  add_switch(app, request, "oversubscribe", "Allow more lines at a time than slots");
  constexpr std::int64_t most_parts = 4096;
  app.add_option("--parts", request.parts, "Run N lines at a time here, each in a part of the job")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, most_parts).description(""));
  add_text(app, "--log", "DIR", "A directory that all nodes share; FILE.log by default",
           request.log);
  app.add_flag("--again", request.again, "Also run the lines that have succeeded");
  app.add_option("--retries", request.retries, "Try a failed line up to N more times")
      ->type_name("N")
      ->check(CLI::Range(0, 1000).description(""));
  app.add_option("--timeout", request.timeout,
                 "Kill a line after this time, and count it as failed")
      ->type_name("SECONDS")
      ->check([](const std::string& text) {
        char* end = nullptr;
        const double seconds = std::strtod(text.c_str(), &end);
        return *end == '\0' && seconds >= 0.001 && seconds <= 1e8
                   ? ""
                   : "expected a number of seconds above 0";
      });
  app.add_flag("--label", request.label,
               "Start each line of output with the number of its command");
  add_text(app, "--output", "DIR", "Write each line's output to DIR/LINE.out and DIR/LINE.err",
           request.output);
  app.add_flag("--status", request.status, "Print the progress from the log, and run nothing");
}

void add_exec_options(CLI::App& app, Request& request) {
  add_count(app, request);
  auto* bind = app.add_flag("--bind", request.bind, bind_help);
  app.add_flag("--own-gpus", request.own_gpus, own_gpus_help)->needs(bind);
  app.add_flag("--pin-threads", request.pin_threads, pin_threads_help)->needs(bind);
  app.prefix_command();
}

void add_get_options(CLI::App& app, Request& request) {
  add_word(app, "KEY", "One of those below, or warnings", request.words);
  add_text(app, "--default", "VALUE", "Print this if the fact is not known", request.fallback);
  app.footer([] {
    std::string keys = "Keys:\n";
    for (std::int64_t i = 0; const roster_fact* fact = roster_fact_at(i); ++i) {
      std::string name = fact->name;
      name.resize(16, ' ');
      name += std::array{"text    ", "number  ", "list    "}.at(fact->type - ROSTER_TYPE_TEXT);
      if (fact->scope != ROSTER_SCOPE_NODE) keys += "  " + name + fact->help + '\n';
    }
    return keys;
  });
}

// `roster --help` starts a group before each of these commands.
constexpr std::array<std::pair<std::string_view, const char*>, 3> groups{
    {{"show", "Commands for running jobs:\n"},
     {"map", "\nCommands for writing a library or runtime:\n"},
     {"info", "\nCommands for administering a site:\n"}}};

constexpr std::array<Subcommand, 19> subcommands{{
    {"show", run_show, "Summarise the job (the default)", help::show, add_json},
    {"run", run_run, "Start a command's tasks on the job's nodes: run -- COMMAND", help::run,
     add_run_options},
    {"each", run_each, "Run each line of a file on the job's nodes, and resume it: each FILE",
     help::each, add_each_options},
    {"check", run_check, "Find what would hang or slow the job: check [-- COMMAND]", help::check,
     [](CLI::App& app, Request& request) {
       add_json(app, request);
       app.prefix_command();
     }},
    {"get", run_get, "Print one fact about the job, such as main_address: get KEY", help::get,
     add_get_options},
    {"cores", run_cores, "Print how many CPUs this process may use", help::cores,
     add_cores_options},
    {"memory", run_memory, "Print how much memory this process may use", help::memory,
     add_memory_options},
    {"gpus", run_gpus, "Print how many GPUs this process can use", help::gpus,
     [](CLI::App&, Request&) {}},
    {"hosts", run_hosts, "Print the nodes, as a list or as a launcher's host file", help::hosts,
     add_hosts_options},
    {"hostlist", run_hostlist, "Expand, fold and combine host lists", help::hostlist,
     [](CLI::App& app, Request& request) {
       add_text(app, "OPERATION", "", "See below", [&](const std::string& word) {
         request.operation = word;
       })->required();
       app.prefix_command();  // CLI11 would take a word such as [1-3] for a list of its own
     }},
    {"env", run_env, "Print the environment variables that PyTorch and Lightning read", help::env,
     [](CLI::App& app, Request& request) {
       add_json(app, request);
       add_count(app, request);
     }},
    {"exec", run_exec, "Run a command with them set: exec -- COMMAND", help::exec,
     add_exec_options},
    {"shell", run_shell, "Run a command on another node, like ssh: shell HOST COMMAND", help::shell,
     add_dry_run},
    {"bind", run_bind, "Show the cores, GPUs and network card of each task on this host",
     help::bind, add_bind_options},
    {"map", run_map, "Print which rank would run on which node", help::map,
     [](CLI::App& app, Request& request) {
       add_context(app, request);
       add_map_format(app, request);
     }},
    {"encode", run_encode, "Print that placement as a packed binary map", help::encode,
     [](CLI::App& app, Request& request) {
       add_context(app, request);
       add_text(app, "--from", "JSON", "Pack this map, in the form that map and decode print",
                request.from);
     }},
    {"decode", run_decode, "Print a packed map as text", help::decode,
     [](CLI::App& app, Request& request) {
       add_word(app, "FILE", "The packed map, or -", request.words);
       add_map_format(app, request);
       add_text(app, "--on", "HOST", "Only this host's ranks", request.on);
     }},
    {"info", run_info, "List facts, plugins and parameters, and where each came from", help::info,
     add_json},
    {"capture", run_capture,
     "Print all that roster reads about the job, for --replay and bug reports", help::capture,
     [](CLI::App&, Request&) {}},
}};

[[noreturn]] void refuse_option(const CLI::App& app, const std::string& word) {
  List known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const std::string& meant =
      known.at(choose_among("option", word.substr(0, word.find('=')), known));
  fail<UsageError>("there is no option '" + word + "' here; did you mean '" + meant + "'?");
}

// Parses `words`; returns the help or version text if that is what they ask for.
Text parse_with(CLI::App& app, List words) {
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion&) {
    return std::string("roster ") + roster_version() + '\n';
  } catch (const CLI::ParseError& error) {
    for (const std::string& word : app.remaining()) {
      if (word.starts_with("--") && word != "--" && !app.get_prefix_command())
        refuse_option(app, word);
    }
    fail<UsageError>(error.what());
  }
}

}  // namespace

bool takes_command(const Request& request) {
  return request.run == run_exec || request.run == run_run || request.run == run_shell ||
         request.run == run_check;
}

Text parse_subcommand(const Subcommand& subcommand, List words, Request& request) {
  CLI::App app(subcommand.summary, std::string("roster ") + subcommand.name);
  subcommand.add_options(app, request);
  add_global_options(app, request);
  app.footer(subcommand.examples);
  Text help = parse_with(app, std::move(words));
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    // A command that takes any words gets unknown options among them.
    const bool ours = !takes_command(request) || request.words.empty();
    if (!help && ours && word.starts_with("--")) refuse_option(app, word);
    request.words.push_back(word);
  }
  return help;
}

Text parse_front(List& words, Request& request) {
  CLI::App app("Tells which nodes, slots, cores and rank the batch scheduler gave this job.",
               "roster");
  app.set_version_flag("--version", roster_version());
  add_global_options(app, request);
  app.prefix_command();
  app.footer([] {
    std::string text;
    for (const Subcommand& subcommand : subcommands) {
      for (const auto& [first, heading] : groups) text += first == subcommand.name ? heading : "";
      std::string name = subcommand.name;
      name.resize(12, ' ');
      text += "  " + name + subcommand.summary + '\n';
    }
    return text + '\n' + help::roster;
  });
  app.get_formatter()->label("OPTIONS", "OPTIONS] [COMMAND");
  Text help = parse_with(app, words);
  words = app.remaining();
  return help;
}

const Subcommand& take_subcommand(List& words, Request& request) {
  const auto name = std::find_if(words.begin(), words.end(),
                                 [](const std::string& word) { return !word.starts_with('-'); });
  const Subcommand* subcommand = &subcommands.front();
  if (name != words.end()) {
    List known;
    for (const Subcommand& each : subcommands) known.emplace_back(each.name);
    subcommand = &subcommands.at(choose_among("command", *name, known));
    words.erase(name);
  }
  request.run = subcommand->run;
  request.help_command = std::string("roster ") + subcommand->name;
  return *subcommand;
}

}  // namespace roster::command
