#include "probe.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "commands/session.hpp"
#include "launch/bind.hpp"
#include "meeting.hpp"
#include "os/children.hpp"

namespace roster::command {

namespace {

bool is_python(const std::filesystem::path& program) {
  return program.filename().string().starts_with("python");
}

bool runs_scripts(const std::filesystem::path& program) {
  const std::set<std::string> names{"torchrun", "Rscript", "julia", "sh", "bash", "perl", "java"};
  return names.contains(program.filename()) || is_python(program);
}

// Such as -c, -ec or -um, after which comes code or a module's name. -W and -X carry a value.
bool replaces_script(const std::string& word) {
  return word.find_first_not_of('-') == 1 && word[1] != 'W' && word[1] != 'X' &&
         word.find_first_of("cm") != std::string::npos;
}

// An interpreter's script is as much the command as the interpreter. Another such word may name a
// file that is yet to be written, so it counts only if this host has it.
std::string script_among(const List& command) {
  const std::set<std::string> endings{".py", ".R", ".r", ".jl", ".sh", ".pl", ".jar"};
  bool is_script_next = runs_scripts(command.front());
  std::error_code unknown;
  for (std::size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (!endings.contains(std::filesystem::path(word).extension())) {
      const bool is_number = word.find_first_not_of("0123456789") == std::string::npos;
      const bool is_value = is_number || (is_python(command.front()) &&
                                          (command[i - 1] == "-W" || command[i - 1] == "-X"));
      if (replaces_script(word) || !(word.starts_with('-') || is_value)) is_script_next = false;
      if (command[i - 1] == "-m" && word == "torch.distributed.run") is_script_next = true;
    } else if ((is_script_next && !word.starts_with('-') && word.find(' ') == std::string::npos) ||
               std::filesystem::is_regular_file(word, unknown)) {
      return word;
    }
  }
  return "";
}

}  // namespace

void ProbeOrder::look_for(const List& command) {
  if (command.empty()) return;
  if (command.front().empty()) fail<UsageError>("the command is an empty word");
  // env would find the program by another PATH, or after options of its own.
  const auto rest = std::find_if(command.begin() + 1, command.end(), [](const std::string& word) {
    return word.find('=') == std::string::npos || word.starts_with("PATH=");
  });
  const bool skips_env = command.front() == "env" && rest != command.end() && !rest->empty() &&
                         !rest->starts_with('-') && !rest->starts_with("PATH=");
  const List own(skips_env ? rest : command.begin(), command.end());
  program = own.front();
  script = script_among(own);
}

Reporter::Reporter(const std::string& event_token, std::int64_t rank)
    : report{.rank = rank, .row = {host_name()}, .has_started = true},
      events_(loop, EventEncoder(event_token, rank, 1), false) {}

void Reporter::send(const ProbeReport& any) {
  events_.send(Event::Kind::result, to_bytes(any));
  loop.run_until([this] { return events_.queue().size() == 0; });
}

int run_probe(const List& words) {
  const auto order = from_word<ProbeOrder>(words.front());
  alarm(order.seconds);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  set_variable(thread_count_variable, order.threads);
  Session session;
  const auto number = [&](const char* key) {
    std::int64_t value = 0;
    check(roster_job_get_number(session.job(), key, &value));
    return value;
  };
  const char* address = nullptr;
  check(roster_job_get_text(session.job(), "main_address", &address));
  if (address == nullptr) fail<UsageError>("only `roster check` starts `roster probe`");
  const Meeting meeting{order.password, order.network == ProbeOrder::Network::shares, address,
                        number("main_port"), number("size")};

  Reporter reporter(order.event_token, number("rank"));
  ProbeReport& report = reporter.report;
  if (meeting.shares) {
    report.nodes = meeting.size;
    report.slots = number("num_slots");
  }
  const bool meets = order.network != ProbeOrder::Network::untried;
  if (meets && report.rank == 0) report.listens = start_listener(meeting, report.row.problems);
  inspect_node(session.job(), order, reporter);
  for (const std::string& warning : session.take_warnings()) report.row.notes.push_back(warning);
  report.has_checked = true;
  reporter.send();
  if (report.listens.value_or(meets)) reach_listener(meeting, reporter);
  wait(nullptr);
  return 0;
}

}  // namespace roster::command
