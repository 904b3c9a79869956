// Divides a command line into roster's options, contexts and the user's own words.
#include <algorithm>

#include "api.hpp"
#include "options.hpp"

namespace roster::command {
namespace {

// mpirun's users type long options with one dash too.
std::string with_two_dashes(const std::string& word) {
  const bool is_long = word == "-np" || word == "-host" || word == "-hostfile" ||
                       word == "-machinefile" || word == "-map-by" || word == "-bind-to" ||
                       word == "-oversubscribe";
  return is_long ? '-' + word : word;
}

// A program's words end at a lone colon, unless `--` comes before them.
Text parse_programs(const Subcommand& subcommand, const List& words, Request& request) {
  for (auto next = words.begin();; ++next) {
    const auto stop = std::find_if(next, words.end(),
                                   [](const auto& word) { return word == ":" || word == "--"; });
    List options(stop - next);
    std::transform(next, stop, options.begin(), with_two_dashes);
    if (Text help = parse_subcommand(subcommand, options, request)) return help;
    // What follows the options is the user's own, to the letter.
    auto first = stop - std::ssize(std::exchange(request.words, {}));
    if (first != stop && first->starts_with('-'))
      fail<UsageError>("there is no option '" + *first + "'");
    const bool takes_all = first != words.end() && *first == "--";
    next = takes_all ? words.end() : std::find(first, words.end(), ":");
    request.contexts.back().command.assign(takes_all ? first + 1 : first, next);
    if (next == words.end()) return std::nullopt;
  }
}

Text parse_contexts(const Subcommand& subcommand, const List& words, Request& request) {
  List context;
  for (const std::string& word : words) {
    if (word != ":") {
      context.push_back(with_two_dashes(word));
    } else if (Text help = parse_subcommand(subcommand, std::exchange(context, {}), request)) {
      return help;
    }
  }
  return parse_subcommand(subcommand, context, request);
}

}  // namespace

// Only the chosen subcommand's options are built, since this runs in every task of a job.
Text parse_arguments(List arguments, Request& request) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const bool has_front = !arguments.empty() && arguments.front().starts_with('-');
  if (Text help = has_front ? parse_front(arguments, request) : std::nullopt) return help;
  const Subcommand& subcommand = take_subcommand(arguments, request);
  if (request.run == run_map || request.run == run_encode)
    return parse_contexts(subcommand, arguments, request);
  if (request.run == run_run) return parse_programs(subcommand, arguments, request);

  // What follows -- is the user's own, to the letter.
  const auto dashes = takes_command(request) ? std::find(arguments.begin(), arguments.end(), "--")
                                             : arguments.end();
  Text help = parse_subcommand(subcommand, {arguments.begin(), dashes}, request);
  if (dashes != arguments.end())
    request.words.insert(request.words.end(), dashes + (request.words.empty() ? 1 : 0),
                         arguments.end());
  return help;
}

}  // namespace roster::command
