#include "console.hpp"

#include <sys/stat.h>

#include "commands/session.hpp"

namespace roster::command {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool streams_are_one_file() {
  struct stat output{};
  struct stat errors{};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

// Another launch may write to the same pipe.
int write_stream(int stream, std::string_view bytes) {
  struct stat status{};
  return fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode) ? write_lines(stream, bytes)
                                                                 : write_all(stream, bytes);
}

}  // namespace

Console::Console(EventLoop& loop, const List& warnings)
    : is_one_file_(streams_are_one_file()),
      queues_{OutputQueue(loop, write_stream), OutputQueue(loop, write_stream)},
      warned_(warnings.begin(), warnings.end()) {}

void Console::on_event(const Event& event) {
  if (event.kind == Event::Kind::output) on_text(STDOUT_FILENO, event.data);
  if (event.kind == Event::Kind::errors) on_text(STDERR_FILENO, event.data);
  if (event.kind == Event::Kind::warning && warned_.insert(event.data).second)
    on_message("warning: " + event.data);
}

void Console::push(int stream, std::string_view text) {
  queues_[stream == STDOUT_FILENO && !is_one_file_ ? 0 : 1].push(stream, text);
}

void Console::on_text(int stream, std::string_view text) {
  if (text.empty()) return;
  const bool is_beside_status = stream == STDERR_FILENO || is_one_file_;
  if (is_beside_status && !status_.empty() && !is_mid_line_) push(STDERR_FILENO, erase_line);
  push(stream, text);
  if (!is_beside_status) return;
  is_mid_line_ = !text.ends_with('\n');
  if (!is_mid_line_) push(STDERR_FILENO, status_);
}

void Console::on_message(std::string_view message) {
  on_text(STDERR_FILENO, (is_mid_line_ ? "\n" : "") + message_line(message));
}

void Console::show_status(std::string line) {
  if (!is_mid_line_ && line != status_) push(STDERR_FILENO, erase_line + line);
  status_ = std::move(line);
}

}  // namespace roster::command
