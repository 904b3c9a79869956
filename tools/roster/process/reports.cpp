#include "reports.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <sstream>
#include <thread>

#include "../session.hpp"

namespace roster::command {
namespace {

// A launcher reads a fixed number of bytes at a time, and so would cut a report behind a backlog.
void wait_until_read() {
  struct stat stream{};
  if (fstat(STDERR_FILENO, &stream) != 0 || !S_ISFIFO(stream.st_mode)) return;
  auto pause = std::chrono::microseconds(20);
  int unread = 0;
  for (const auto last = after(30); !has_passed(last);) {
    pollfd reader{STDERR_FILENO, 0, 0};
    if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0 || poll(&reader, 1, 0) > 0)
      return;
    std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::microseconds(10000));
  }
}

}  // namespace

std::string Ending::text() const {
  return std::to_string(status) + (was_asked ? " 1" : " 0") + (waits ? " 1 " : " 0 ") + message;
}

Ending Ending::parse(std::string_view text) {
  Ending ending;
  std::istringstream fields{std::string(text)};
  std::getline(fields >> ending.status >> ending.was_asked >> ending.waits >> std::ws,
               ending.message);
  return ending;
}

void ReportWriter::add(Report::Kind kind, std::string_view text) {
  std::string line = report_mark + token_ + static_cast<char>(kind) + std::to_string(rank_) + ' ';
  line += text.substr(0, most_text_bytes);
  std::ranges::replace(line, '\n', ' ');
  // Only a write of this size is never mixed with another's.
  if (waiting_.size() + line.size() + 1 > PIPE_BUF) flush();
  // An empty report ends any unfinished line of the task's, which would count toward the length.
  if (waiting_.empty()) waiting_ = report_mark + token_ + '\n';
  (waiting_ += line) += '\n';
}

void ReportWriter::flush() {
  if (waiting_.empty()) return;
  if (!shares_stream_) wait_until_read();
  write_all(STDERR_FILENO, std::exchange(waiting_, {}));
}

void ReportWriter::send(Report::Kind kind, std::string_view text) {
  add(kind, text);
  flush();
}

void ReportReader::take(std::string& bytes, const std::function<void(const Report&)>& use,
                        const std::function<void(std::string_view)>& pass_on) const {
  std::string_view rest = bytes;
  for (std::size_t from = 0;;) {
    const std::size_t mark = std::min(rest.find(report_mark, from), rest.size());
    const std::string_view candidate = rest.substr(mark);
    if (!start_.starts_with(candidate.substr(0, start_.size()))) {
      from = mark + 1;
      continue;
    }
    if (mark > 0) pass_on(rest.substr(0, mark));
    rest = candidate;
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) break;
    const std::string_view line = rest.substr(start_.size(), end - start_.size());
    if (const std::size_t space = line.find(' '); space != std::string_view::npos && space > 0) {
      use({static_cast<Report::Kind>(line.front()), std::strtoll(line.data() + 1, nullptr, 10),
           line.substr(space + 1)});
    }
    rest.remove_prefix(end + 1);
    from = 0;
  }
  bytes.erase(0, bytes.size() - rest.size());
}

std::vector<int> Routes::carriers_of(int signal) const {
  const auto found = std::ranges::find(routes_, signal, [](auto& route) { return route.first; });
  return found != routes_.end() ? found->second : std::vector{signal};
}

int Routes::receive(int carrier) {
  received_.push_back(carrier);
  for (const auto& [signal, carriers] : routes_) {
    if (carriers == received_) {
      received_.clear();
      return signal;
    }
    if (std::ranges::mismatch(received_, carriers).in1 == received_.end()) return 0;
  }
  received_.clear();
  return carrier;
}

}  // namespace roster::command
