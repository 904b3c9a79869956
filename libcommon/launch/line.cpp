#include "launch/line.hpp"

#include <fnmatch.h>

#include <filesystem>
#include <random>

#include "text/coding.hpp"

namespace roster {
namespace {

constexpr char encoded_mark = '+';
constexpr std::string_view next_program = "++";

bool is_reserved(const std::string& word, const Text& patterns) {
  if (word.empty() || word.starts_with(encoded_mark)) return true;
  if (!patterns) return word.starts_with('-') || word == ":" || shell_quoted(word) != word;
  return std::ranges::any_of(split(*patterns, " "), [&](std::string_view pattern) {
    return fnmatch(std::string(pattern).c_str(), word.c_str(), 0) == 0;
  });
}

bool is_kept(char c) { return is_plain_in_shell(c) && c != encoded_mark; }

}  // namespace

void fill_in(CommandLine& line, const Reading& written, const List& command) {
  line.variables.insert(line.variables.end(), written.variables.begin(), written.variables.end());
  line.files.insert(line.files.end(), written.files.begin(), written.files.end());
  for (const Text& word : written.words) {
    if (word) {
      line.words.push_back(*word);
    } else {
      line.words.insert(line.words.end(), command.begin(), command.end());
    }
  }
}

List changed_environment(List environment, const std::vector<Variable>& changes) {
  for (const Variable& change : changes) {
    std::erase_if(environment,
                  [&](const std::string& entry) { return cut(entry, '=').first == change.name; });
    if (change.value) environment.push_back(cat(change.name, '=', *change.value));
  }
  return environment;
}

void check_sizes(const CommandLine& line) {
  const auto check = [](std::size_t size, std::string_view what) {
    if (size > max_argument_bytes)
      fail(what, " would pass the kernel's limit of ", max_argument_bytes, " bytes");
  };
  for (const std::string& word : line.words) check(word.size(), "a word of the launch line");
  for (const auto& [name, value] : line.variables)
    check(name.size() + 1 + value.value_or("").size(), name);
}

std::string as_shell_code(const CommandLine& line, bool brief) {
  std::string unset;
  std::string set;
  std::map<std::string, Text> latest;
  for (const auto& [name, value] : line.variables) latest[name] = value;
  for (const auto& [name, value] : latest) {
    if (!value) {
      unset += cat("-u ", shell_quoted(name), ' ');
    } else {
      set += shell_quoted(cat(name, '=', brief && name == record_variable ? "..." : *value)) + ' ';
    }
  }
  std::string code = latest.empty() ? "" : cat("env ", unset, set);
  for (const std::string& word : line.words) code += shell_quoted(word) + ' ';
  code.pop_back();
  return code;
}

List encode_programs(const std::vector<List>& programs, const Text& reserved) {
  List words;
  for (const List& program : programs) {
    if (!words.empty()) words.emplace_back(next_program);
    for (const std::string& word : program)
      words.push_back(is_reserved(word, reserved) ? encoded_mark + percent_encoded(word, is_kept)
                                                  : word);
  }
  return words;
}

List decode_program(const List& words, std::size_t program) {
  List found;
  std::size_t current = 0;
  for (const std::string& word : words) {
    if (word == next_program) {
      ++current;
    } else if (current == program) {
      found.push_back(word.starts_with(encoded_mark) ? percent_decoded(word.substr(1)) : word);
    }
  }
  if (found.empty()) fail("the launcher gave this task no command");
  return found;
}

std::string new_token() {
  std::random_device random;
  std::string token;
  for (int half = 0; half < 2; ++half) append_number(token, random(), 8, 16);
  return token;
}

// The shell's spelling comes first, since a link may lead to the same place on every node.
std::string working_directory(Job& job) {
  std::error_code error;
  const char* spelt = job.setup().live().variable("PWD");
  if (spelt != nullptr && *spelt == '/' && std::filesystem::equivalent(spelt, ".", error))
    return spelt;
  std::string path = std::filesystem::current_path(error);
  if (error) fail("cannot tell the working directory: ", error.message());
  return path;
}

std::string shared_directory(Job& job) {
  const char* chosen = job.parameters().text("run_directory");
  return std::filesystem::path(working_directory(job)) / (chosen != nullptr ? chosen : ".");
}

}  // namespace roster
