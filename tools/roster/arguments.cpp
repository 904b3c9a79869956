// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "handoff/host_formats.hpp"
#include "handoff/map_text.hpp"
#include "help.hpp"
#include "request.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster::command {
namespace {

using Words = std::vector<std::string>;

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

void add_word(CLI::App& app, const char* name, const char* help, Words& target) {
  add_text(app, name, "", help, [&target](const std::string& word) {
    target.push_back(word);
  })->required();
}

void add_global_options(CLI::App& app, Request& request) {
  auto& flags = request.job.flags;
  const auto take_pairs = [&flags](const CLI::results_t& values) {
    for (std::size_t i = 0; i + 1 < values.size(); i += 2)
      flags.emplace_back(values[i], values[i + 1]);
    return values.size() % 2 == 0;
  };
  app.add_option("--mca", take_pairs, "Set a parameter; 'roster info' lists them")
      ->type_name("KEY VALUE")
      ->type_size(2)
      ->take_all();
  add_text(app, "--part", "I/N", "See only the I-th of N parts of the job, from 0",
           [&flags](const std::string& part) { flags.emplace_back("part", part); });
  add_text(app, "--replay", "FILE", "Answer from a capture", request.job.replay);
  app.add_flag("--here", request.job.here, "Take only the allocation from the capture");
}

void add_count(CLI::App& app, Request& request) {
  add_text(app, "--count", "slots|cores|gpus|N", "Processes on each node", request.count);
}

void add_json(CLI::App& app, Request& request) {
  app.add_flag("--json", request.json, "Print JSON");
}

void add_map_format(CLI::App& app, Request& request) {
  add_text(app, "--format", "F", cat("One of ", map_formats, "; the first by default"),
           request.format);
}

void add_context(CLI::App& app, Request& request) {
  request.contexts.emplace_back();
  const auto set = [&request](const char* option) {
    return [&request, option](const std::string& value) {
      request.contexts.back().set(option, value);
    };
  };
  add_text(app, "-n,--np", "N", "How many ranks; every free slot by default", set("np"));
  add_text(app, "--hostfile,--machinefile", "FILE", "Use these hosts, in this order",
           set("hostfile"));
  add_text(app, "-H,--host", "LIST", "The same as a list: a:2,b:2 or a,a,b,b", set("host"));
  add_text(app, "--map-by", "POLICY", "slot (default), node, seq or ppr:N:node", set("map-by"));
  add_text(app, "--bind-to", "none|core", "Give each rank a core's CPUs", set("bind-to"));
  app.add_flag_callback(
      "--oversubscribe", [&request] { request.contexts.back().oversubscribe = true; },
      "Allow more ranks than slots");
  add_text(app, "--head", "HOST", "The launcher's own node; the job's launch node by default",
           request.head);
  add_text(app, "LABEL", "", "A name for the context", [&request](const std::string& label) {
    request.contexts.back().label = label;
  })->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void add_hosts_options(CLI::App& app, Request& request) {
  std::vector<std::string_view> names;
  for (const HostFormat& format : host_formats()) names.push_back(format.name);
  auto* format = add_text(app, "--format", "F", "One of " + join(names, ", "), request.format);
  add_count(app, request);
  add_text(app, "--template", "TEXT", "Text for each node, with {name}, {count} and {index}",
           request.entry_template)
      ->excludes(format);
  add_text(app, "--separator", "TEXT", "Between nodes; a newline by default", request.separator);
}

void add_cores_options(CLI::App& app, Request& request) {
  app.add_flag("--job", request.cores.job, "The job's CPUs on this host, even inside a task");
  app.add_flag("--physical", request.cores.physical, "Count cores, not hardware threads");
  app.add_flag("--all", request.all, "List each source");
}

struct Subcommand {
  std::string_view name;
  void (*run)(const Request&, Session&);
  const char* summary;
  const char* examples;
  void (*add_options)(CLI::App&, Request&);
};

constexpr std::array<Subcommand, 12> subcommands{{
    {"show", run_show, "Summarise the job (the default)", help::show, add_json},
    {"get", run_get, "Print one value of the model", help::get,
     [](CLI::App& app, Request& request) {
       add_word(app, "KEY", "Such as main_address", request.words);
     }},
    {"hosts", run_hosts, "Print the nodes, as a launcher wants them", help::hosts,
     add_hosts_options},
    {"cores", run_cores, "Print how many CPUs this process may use", help::cores,
     add_cores_options},
    {"info", run_info, "List plugins and parameters, and why each plugin won or lost", help::info,
     add_json},
    {"capture", run_capture, "Print what was read, for --replay and bug reports", help::capture,
     [](CLI::App&, Request&) {}},
    {"hostlist", run_hostlist, "Expand, fold and combine host lists", help::hostlist,
     [](CLI::App& app, Request& request) {
       add_text(app, "OPERATION", "", "See below", [&](const std::string& word) {
         request.operation = word;
       })->required();
       app.prefix_command();  // CLI11 would take a word such as [1-3] for a list of its own
     }},
    {"map", run_map, "Place ranks on nodes", help::map,
     [](CLI::App& app, Request& request) {
       add_context(app, request);
       add_map_format(app, request);
     }},
    {"encode", run_encode, "Place ranks and print the packed map", help::encode,
     [](CLI::App& app, Request& request) {
       add_context(app, request);
       add_text(app, "--from", "JSON", "Pack this map, in the form that map and decode print",
                request.from);
     }},
    {"decode", run_decode, "Print a packed map", help::decode,
     [](CLI::App& app, Request& request) {
       add_word(app, "FILE", "The packed map, or -", request.words);
       add_map_format(app, request);
       add_text(app, "--on", "HOST", "Only this host's ranks", request.on);
     }},
    {"env", run_env, "Print variables for torchrun, Lightning and env://", help::env,
     [](CLI::App& app, Request& request) {
       add_json(app, request);
       add_count(app, request);
     }},
    {"exec", run_exec, "Run a command with those variables: exec -- COMMAND", help::exec,
     [](CLI::App& app, Request& request) {
       add_count(app, request);
       app.prefix_command();
     }},
}};

// Parses `words`; returns the help or version text if that is what they ask for.
Text parse_with(CLI::App& app, Words words) {
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion&) {
    return "roster " ROSTER_VERSION_TEXT "\n";
  } catch (const CLI::ParseError& error) {
    fail<UsageError>(printable(error.what()));
  }
}

Text parse_subcommand(const Subcommand& subcommand, Words words, Request& request) {
  CLI::App app(subcommand.summary, cat("roster ", subcommand.name));
  subcommand.add_options(app, request);
  add_global_options(app, request);
  app.footer(subcommand.examples);
  Text help = parse_with(app, std::move(words));
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    // A command that takes any words gets unknown options among them.
    const bool ours = request.run != run_exec || request.words.empty();
    if (!help && ours && word.starts_with("--"))
      fail<UsageError>("there is no option ", excerpt(word));
    request.words.push_back(word);
  }
  return help;
}

Text parse_contexts(const Subcommand& subcommand, const Words& words, Request& request) {
  Words context;
  for (const std::string& word : words) {
    if (word != ":") {
      // mpirun's users type long options with one dash too.
      const bool long_option = word == "-np" || word == "-host" || word == "-hostfile" ||
                               word == "-machinefile" || word == "-map-by" || word == "-bind-to" ||
                               word == "-oversubscribe";
      context.push_back(long_option ? '-' + word : word);
    } else if (Text help = parse_subcommand(subcommand, std::exchange(context, {}), request)) {
      return help;
    }
  }
  return parse_subcommand(subcommand, context, request);
}

// Where the subcommand stands: after the global options and their values.
Words::iterator find_subcommand(Words& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-')) {
    const std::ptrdiff_t values =
        *word == "--mca" ? 2 : (*word == "--part" || *word == "--replay" ? 1 : 0);
    word += std::min(values + 1, words.end() - word);
  }
  return word;
}

Text parse_without_subcommand(const Words& words, Request& request) {
  CLI::App app("Tells which nodes, slots, cores and rank the batch scheduler gave this job.",
               "roster");
  app.set_version_flag("--version", ROSTER_VERSION_TEXT);
  add_global_options(app, request);
  add_json(app, request);
  for (const Subcommand& subcommand : subcommands) {
    app.add_subcommand(std::string(subcommand.name), subcommand.summary)->group("Commands");
  }
  app.footer(help::roster);
  request.run = run_show;
  return parse_with(app, words);
}

}  // namespace

// Only the chosen subcommand's options are built, since this runs in every task of a job.
Text parse_arguments(Words arguments, Request& request) {
  const auto name = find_subcommand(arguments);
  if (name == arguments.end()) return parse_without_subcommand(arguments, request);
  const auto* subcommand =
      std::find_if(subcommands.begin(), subcommands.end(),
                   [&](const Subcommand& known) { return known.name == *name; });
  if (subcommand == subcommands.end()) {
    std::vector<std::string_view> known;
    known.reserve(subcommands.size());
    for (const Subcommand& each : subcommands) known.push_back(each.name);
    fail<UsageError>("there is no command ", excerpt(*name), suggest(*name, known));
  }
  arguments.erase(name);
  request.run = subcommand->run;
  if (request.run == run_map || request.run == run_encode)
    return parse_contexts(*subcommand, arguments, request);

  // What follows -- is the user's own, to the letter.
  const auto dashes = request.run == run_exec ? std::find(arguments.begin(), arguments.end(), "--")
                                              : arguments.end();
  Text help = parse_subcommand(*subcommand, {arguments.begin(), dashes}, request);
  if (dashes != arguments.end())
    request.words.insert(request.words.end(), dashes + (request.words.empty() ? 1 : 0),
                         arguments.end());
  return help;
}

}  // namespace roster::command
