// A command line, with all that its caller has to prepare for it.
#pragma once

#include "job/job.hpp"

namespace roster {

struct CommandLine {
  std::vector<Variable> variables;  // of two for one name, the later holds
  List words;
  std::vector<LaunchFile> files;
};

// Puts `command` in its place among the words that a plugin wrote.
void fill_in(CommandLine& line, const Reading& written, const List& command);

// `environment` has entries of the form NAME=value.
List changed_environment(List environment, const std::vector<Variable>& changes);

// Refuses a word or a variable that the kernel would not take.
void check_sizes(const CommandLine& line);

// With `brief`, the record's value is left out, since no person can read it.
std::string as_shell_code(const CommandLine& line, bool brief);

// The arguments of `roster task`. A word that the launcher has `reserved` is percent-encoded.
List encode_programs(const std::vector<List>& programs, const Text& reserved);
List decode_program(const List& words, std::size_t program);

// A name that no other launch has, for its files and its tasks' reports.
std::string new_token();

// The working directory, or the parameter run_directory: a place that all nodes are to share.
std::string shared_directory(Job& job);
std::string working_directory(Job& job);

}  // namespace roster
