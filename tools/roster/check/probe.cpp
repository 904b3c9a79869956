#include "probe.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "../session.hpp"
#include "meeting.hpp"

namespace roster::command {

Words ProbeOrder::words() const {
  return {path_of_self(),
          "probe",
          token,
          std::to_string(seconds),
          std::to_string(static_cast<int>(network)),
          directory,
          program,
          script};
}

ProbeOrder ProbeOrder::parse(const Words& words) {
  if (words.size() != 6) throw Failure(bad_usage, "only `roster check` starts `roster probe`");
  return {
      words[0], std::stoll(words[1]), static_cast<Network>(std::stoi(words[2])), words[3], words[4],
      words[5]};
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
  const Request request;
  Session session(request);
  Meeting meeting{.token = order.token, .shares = order.network == ProbeOrder::Network::shares};
  std::int64_t rank = 0;
  const char* address = nullptr;
  check(roster_job_get_number(session.job(), "rank", &rank));
  check(roster_job_get_number(session.job(), "size", &meeting.size));
  check(roster_job_get_number(session.job(), "main_port", &meeting.port));
  check(roster_job_get_text(session.job(), "main_address", &address));
  if (address == nullptr) throw Failure(bad_usage, "only `roster check` starts `roster probe`");
  meeting.address = address;

  Reporter reporter(rank);
  reporter.tell(told::host, host_name());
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
