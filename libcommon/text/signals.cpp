#include "text/signals.hpp"

#include <array>
#include <csignal>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr auto names = std::to_array<std::pair<int, const char*>>(
    {{SIGHUP, "SIGHUP"},       {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},   {SIGILL, "SIGILL"},
     {SIGTRAP, "SIGTRAP"},     {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},     {SIGFPE, "SIGFPE"},
     {SIGKILL, "SIGKILL"},     {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"},   {SIGUSR2, "SIGUSR2"},
     {SIGPIPE, "SIGPIPE"},     {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},   {SIGCHLD, "SIGCHLD"},
     {SIGCONT, "SIGCONT"},     {SIGSTOP, "SIGSTOP"}, {SIGTSTP, "SIGTSTP"},   {SIGTTIN, "SIGTTIN"},
     {SIGTTOU, "SIGTTOU"},     {SIGURG, "SIGURG"},   {SIGXCPU, "SIGXCPU"},   {SIGXFSZ, "SIGXFSZ"},
     {SIGVTALRM, "SIGVTALRM"}, {SIGPROF, "SIGPROF"}, {SIGWINCH, "SIGWINCH"}, {SIGIO, "SIGIO"},
     {SIGPWR, "SIGPWR"},       {SIGSYS, "SIGSYS"}});

}  // namespace

const char* signal_name(int number) {
  for (const auto& [known, name] : names) {
    if (known == number) return name;
  }
  return nullptr;
}

int parse_signal(std::string_view text) {
  for (const auto& [number, name] : names) {
    if (to_integer(text) == number || equal_ignoring_case(text, name) ||
        equal_ignoring_case(cat("SIG", text), name))
      return number;
  }
  fail("expected a signal such as USR1, found ", excerpt(text));
}

}  // namespace roster
