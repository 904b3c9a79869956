// The commands that become a launcher.
#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "process.hpp"
#include "session.hpp"

namespace roster::command {
namespace {

struct Line {
  std::vector<std::pair<std::string, Text>> variables;
  Words words;

  static void set(void* line, const char* name, const char* value) {
    static_cast<Line*>(line)->variables.emplace_back(name,
                                                     value != nullptr ? Text(value) : std::nullopt);
  }
  static void add(void* line, const char* word) {
    static_cast<Line*>(line)->words.emplace_back(word);
  }
};

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_./:=,+@%-").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return text + '\'';
}

// Leaves out the job itself and the record of exports, which no person can read.
std::string as_shell_code(const Line& line) {
  std::string unset;
  std::string set;
  const std::map<std::string, Text> latest(line.variables.rbegin(), line.variables.rend());
  for (const auto& [name, value] : latest) {
    if (name == "ROSTER_JOB" || name.starts_with("ROSTER_EXPORTED")) continue;
    (value ? set : unset) += value ? quoted(name + '=' + *value) + ' ' : "-u " + quoted(name) + ' ';
  }
  std::string code = unset.empty() && set.empty() ? "" : "env " + unset + set;
  for (const std::string& word : line.words) code += quoted(word) + ' ';
  code.back() = '\n';
  return code;
}

void print_copies(Line line, std::int64_t copies) {
  line.variables.emplace_back("ROSTER_SIZE", std::to_string(copies));
  line.variables.emplace_back("ROSTER_RANK", "");
  for (std::int64_t rank = 0; rank < copies; ++rank) {
    line.variables.back().second = std::to_string(rank);
    print(as_shell_code(line));
  }
}

void carry_out(const Line& line, std::int64_t copies, const Request& request, Session& session) {
  if (request.dry_run) {
    copies > 0 ? print_copies(line, copies) : print(as_shell_code(line));
    return;
  }
  session.report();
  session.restore_environment();
  for (const auto& [name, value] : line.variables) {
    if (!set_variable(name.c_str(), or_null(value))) throw std::bad_alloc();
  }
  copies > 0 ? become_copies(line.words, copies) : become(line.words);
}

}  // namespace

void run_run(const Request& request, Session& session) {
  // Started as `ld.so roster`, the process's own file is the loader, and there is no AT_BASE.
  const std::string self = std::filesystem::canonical(
      getauxval(AT_BASE) != 0 ? "/proc/self/exe" : program_invocation_name);
  Line line;
  std::int64_t copies = 0;
  const unsigned flags =
      (request.bind ? ROSTER_RUN_BIND : 0) | (request.own_gpus ? ROSTER_BIND_OWN_GPUS : 0);
  check(roster_job_launch_line(session.job(ROSTER_RECORD), request.per.value_or("slot").c_str(),
                               flags, self.c_str(), null_ended(request.words).data(), Line::set,
                               Line::add, &line, &copies));
  carry_out(line, copies, request, session);
}

// As for ssh, the words are joined into shell code.
void run_shell(const Request& request, Session& session) {
  if (request.words.size() < 2) throw Failure(bad_usage, "expected: roster shell HOST COMMAND...");
  std::string code = request.words[1];
  for (std::size_t i = 2; i < request.words.size(); ++i) code += ' ' + request.words[i];
  Line line;
  check(roster_job_shell_line(session.job(), request.words[0].c_str(), code.c_str(), Line::set,
                              Line::add, &line));
  carry_out(line, 0, request, session);
}

}  // namespace roster::command
