#include "probe.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "../session.hpp"
#include "meeting.hpp"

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

List ProbeOrder::words() const {
  return {path_of_self(),
          "probe",
          token,
          std::to_string(seconds),
          std::to_string(static_cast<int>(network)),
          directory,
          program,
          script,
          threads};
}

ProbeOrder ProbeOrder::parse(const List& words) {
  if (words.size() != 7) fail<UsageError>("only `roster check` starts `roster probe`");
  return {words[0],
          std::stoll(words[1]),
          static_cast<Network>(std::stoi(words[2])),
          words[3],
          words[4],
          words[5],
          words[6]};
}

void Reporter::tell(std::string_view kind, std::string_view text) {
  // A line that fits a pipe's buffer is written whole.
  constexpr std::size_t most_bytes = 2000;
  std::string line = std::to_string(rank_) + ' ' + std::string(kind) + ' ' +
                     std::string(text.substr(0, most_bytes));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  write_all(STDOUT_FILENO, line += '\n');
  if (kind != told::step && kind != told::trying) findings_ += line;
}

void probe(const ProbeOrder& order) {
  alarm(order.seconds);
  set_variable("OMP_NUM_THREADS", order.threads.c_str());
  const Request request;
  Session session(request);
  Meeting meeting{.token = order.token, .shares = order.network == ProbeOrder::Network::shares};
  std::int64_t rank = 0;
  const char* address = nullptr;
  check(roster_job_get_number(session.job(), "rank", &rank));
  check(roster_job_get_number(session.job(), "size", &meeting.size));
  check(roster_job_get_number(session.job(), "main_port", &meeting.port));
  check(roster_job_get_text(session.job(), "main_address", &address));
  if (address == nullptr) fail<UsageError>("only `roster check` starts `roster probe`");
  meeting.address = address;

  Reporter reporter(rank);
  reporter.tell(told::host, host_name());
  if (meeting.shares) {
    std::int64_t slots = 0;
    check(roster_job_get_number(session.job(), "num_slots", &slots));
    reporter.tell(told::nodes, std::to_string(meeting.size));
    reporter.tell(told::slots, std::to_string(slots));
  }
  const bool meets = order.network != ProbeOrder::Network::untried;
  const bool listens = meets && rank == 0 && start_listener(meeting, reporter);
  inspect_node(session.job(), order, reporter);
  for (const std::string& warning : session.take_warnings()) reporter.tell(told::note, warning);
  reporter.tell(told::checked);
  if (listens || (meets && rank > 0)) reach_listener(meeting, reporter);
  wait(nullptr);
  throw Exit{0};
}

}  // namespace roster::command
