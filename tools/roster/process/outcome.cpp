#include "outcome.hpp"

#include <cerrno>
#include <system_error>

#include "../session.hpp"

namespace roster::command {
namespace {

// A longer line is cut into several.
constexpr std::size_t longest_line = std::size_t{16} << 20;

}  // namespace

void Outcome::add_piece(const Report& report, std::size_t stream, bool ends_line) {
  std::string& line = unfinished_[{report.rank, stream}] += report.text;
  if (!ends_line && line.size() < longest_line) return;
  streams_[stream] += (labels_ ? std::to_string(report.rank) + ": " : "") + line +
                      (ends_line || labels_ ? "\n" : "");
  unfinished_.erase({report.rank, stream});
}

void Outcome::pass_on_errors(std::string_view text) {
  streams_[1] += text;
  if (!text.empty()) errors_are_mid_line_ = !text.ends_with('\n');
}

void Outcome::say_on_own_line(const std::string& message) {
  if (errors_are_mid_line_) pass_on_errors("\n");
  flush();
  say(message);
}

bool Outcome::flush() {
  write_all(STDERR_FILENO, std::exchange(streams_[1], {}));
  const std::string output = std::exchange(streams_[0], {});
  if (write_error_ != 0) return false;
  write_error_ = write_all(STDOUT_FILENO, output);
  if (write_error_ != 0 && write_error_ != EPIPE)
    say("cannot write the tasks' output: " + std::generic_category().message(write_error_));
  return write_error_ == 0;
}

void Outcome::take(const Report& report) {
  using enum Report::Kind;
  if (report.kind == output || report.kind == output_end)
    add_piece(report, 0, report.kind == output_end);
  if (report.kind == errors || report.kind == errors_end)
    add_piece(report, 1, report.kind == errors_end);
  if (report.kind == warning && warned_.emplace(report.text).second)
    say_on_own_line("warning: " + std::string(report.text));
  if (report.kind != ended) return;
  const Ending ending = Ending::parse(report.text);
  ++ended_;
  has_waiting_tasks_ |= ending.waits;
  if (ending.status == 0 || blamed_) return;
  if (!ending.was_asked) {
    blamed_ = ending;
    say_on_own_line(ending.message);
  } else if (!first_of_asked_) {
    first_of_asked_ = ending;
  }
}

int Outcome::finish(int launchers_status, int signal) {
  while (!unfinished_.empty()) {
    const auto [rank, stream] = unfinished_.begin()->first;
    add_piece({.rank = rank}, stream, true);
  }
  flush();
  if (blamed_) return blamed_->status;
  if (write_error_ != 0) return write_error_ == EPIPE ? by_signal + SIGPIPE : bad_input;
  if (signal != 0) {
    if (first_of_asked_) return first_of_asked_->status;
    return have_all_ended() ? 0 : by_signal + signal;
  }
  // The launcher ended the tasks itself, as after MPI_Abort.
  if (launchers_status != 0 && (!first_of_asked_ || launchers_status != first_of_asked_->status))
    return launchers_status;
  if (!first_of_asked_) return 0;
  say_on_own_line(first_of_asked_->message);
  return first_of_asked_->status;
}

}  // namespace roster::command
