#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "handoff/json.hpp"
#include "handoff/variables.hpp"
#include "request.hpp"

namespace roster::command {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;

std::vector<Variable> variables_for(const Request& request, Session& session) {
  const auto rule = request.count ? std::optional(CountRule::parse(*request.count)) : std::nullopt;
  return handoff_variables(session.job(), rule);
}

}  // namespace

void run_env(const Request& request, Session& session) {
  const auto variables = variables_for(request, session);
  Writer& out = session.output();
  if (!request.json) {
    out.write(as_shell_lines(variables));
    return;
  }
  const char* before = "{\n";
  for (const auto& [name, value] : variables) {
    if (value)
      out.write(std::exchange(before, ",\n"), "  ", json_string(name), ": ", json_value(value));
  }
  out.write("\n}\n");
}

void run_exec(const Request& request, Session& session) {
  if (request.words.empty()) fail<UsageError>("expected: roster exec -- COMMAND [ARGUMENT...]");
  const auto variables = variables_for(request, session);
  if (const Text& misplaced = session.job().rendezvous().misplaced) {
    std::erase(session.job().warnings(), *misplaced);
    fail(*misplaced);
  }
  session.output();

  session.restore_environment();
  for (const auto& [name, value] : variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
    if ((value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str())) != 0)
      throw std::bad_alloc();
  }
  std::vector<std::string> words = request.words;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  throw ExitError(
      cat("cannot run ", excerpt(words[0]), ": ", std::generic_category().message(error)),
      error == ENOENT ? not_found : cannot_run);
}

}  // namespace roster::command
