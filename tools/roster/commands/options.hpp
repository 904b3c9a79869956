// The subcommands and their options. Each parser returns the text of --help or --version where one
// is asked for.
#pragma once

#include "request.hpp"

namespace roster::command {

struct Subcommand;

// Takes the global options off the front of `words`.
Text parse_front(List& words, Request& request);

// Takes its name out of `words`, and notes it in `request`. With no name it is `show`.
const Subcommand& take_subcommand(List& words, Request& request);

// Leaves the words that are not options in `request.words`.
Text parse_subcommand(const Subcommand& subcommand, List words, Request& request);

// Whether the subcommand's last words are a command of the user's.
bool takes_command(const Request& request);

}  // namespace roster::command
