#include "task_streams.hpp"

#include <fcntl.h>

#include <cerrno>
#include <climits>
#include <filesystem>

#include "../session.hpp"

namespace roster::command {
namespace {

Descriptor open_log(const std::string& directory, const std::string& name) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  const std::string path = directory + '/' + name;
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) fail_with("cannot write '" + path + "'", error ? error.value() : errno);
  // Some shared file systems have no locks, which is no reason to fail.
  if (lockf(file.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
    fail("another launch is writing '" + path + "'; give each its own --output");
  std::ignore = ftruncate(file.get(), 0);
  return file;
}

}  // namespace

TaskStreams::TaskStreams(const StreamOptions& options, ReportWriter* reports)
    : label_(options.label ? std::to_string(options.rank) + ": " : ""), reports_(reports) {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    Output& output = outputs_[stream];
    if (options.directory)
      output.file = open_log(*options.directory,
                             std::to_string(options.rank) + (stream == 0 ? ".out" : ".err"));
    if (!options.label && (!options.whole_lines || output.file)) continue;
    Pipe pipe;
    output.pipe = std::move(pipe.read);
    output.childs_end = std::move(pipe.write);
    make_nonblocking(output.pipe);
  }
  if (options.rank > 0) {
    childs_input_ = open_null();
  } else if (options.confirms_input) {
    Pipe pipe;
    childs_input_ = std::move(pipe.read);
    input_pipe_ = std::move(pipe.write);
    make_nonblocking(input_pipe_);
    reads_input_ = true;
  }
}

ChildOptions TaskStreams::for_child() const {
  const auto end_of = [](const Output& of) {
    return (of.childs_end ? of.childs_end : of.file).get();
  };
  return {childs_input_.get(), end_of(outputs_[0]), end_of(outputs_[1])};
}

void TaskStreams::close_childs_ends() {
  childs_input_ = Descriptor();
  for (Output& output : outputs_) output.childs_end = Descriptor();
}

void TaskStreams::add_to(Poll& poll) {
  for (Output& output : outputs_) output.polled = poll.add(output.pipe.get());
  polled_input_ = poll.add(reads_input_ ? STDIN_FILENO : -1);
  poll.add(input_.empty() ? -1 : input_pipe_.get(), POLLOUT);
}

// `roster run` sends more only when this has confirmed the last, so the launcher holds little.
void TaskStreams::copy_input(const Poll& poll) {
  if (poll.is_ready(polled_input_)) reads_input_ = read_some(STDIN_FILENO, input_);
  if (!input_pipe_) return;
  const std::size_t before = input_.size();
  const bool is_read = before == 0 || write_some(input_pipe_.get(), input_);
  if (input_.size() < before)
    reports_->send(Report::Kind::input_taken, std::to_string(before - input_.size()));
  if (!is_read || (!reads_input_ && input_.empty())) input_pipe_ = Descriptor();
}

void TaskStreams::pass_on(std::size_t stream, bool is_last) {
  using Kind = Report::Kind;
  Output& output = outputs_[stream];
  if (is_last && (output.is_mid_line || !output.text.empty()) && !output.text.ends_with('\n'))
    output.text += '\n';
  const bool as_reports = reports_ != nullptr && !output.file;
  // Lines that go to a shared stream directly are kept whole up to this length.
  const std::size_t longest = as_reports ? ReportWriter::most_text_bytes : std::size_t{1} << 20;
  const int direct = output.file ? output.file.get() : STDOUT_FILENO + static_cast<int>(stream);
  std::string lines;
  const auto flush = [&] {
    if (write_error_ == 0 && !lines.empty()) write_error_ = write_all(direct, lines);
    lines.clear();
  };
  std::string_view rest = output.text;
  for (;;) {
    const std::size_t end = std::min(rest.substr(0, longest).find('\n'), longest);
    const bool ends_line = end < longest;
    if (!ends_line && rest.size() < longest) break;
    if (as_reports) {
      const auto piece = stream == 0 ? Kind::output : Kind::errors;
      const auto last_piece = stream == 0 ? Kind::output_end : Kind::errors_end;
      reports_->add(ends_line ? last_piece : piece, rest.substr(0, end));
    } else {
      // A write of up to this size does not mix with those of other processes.
      if (lines.size() + label_.size() + end >= PIPE_BUF) flush();
      if (!output.is_mid_line) lines += label_;
      lines += rest.substr(0, ends_line ? end + 1 : end);
    }
    output.is_mid_line = !ends_line;
    rest.remove_prefix(ends_line ? end + 1 : end);
  }
  flush();
  output.text.erase(0, output.text.size() - rest.size());
  if (as_reports) reports_->flush();
  if (is_last || write_error_ != 0) output.pipe = Descriptor();
}

void TaskStreams::copy(const Poll& poll) {
  copy_input(poll);
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    Output& output = outputs_[stream];
    if (poll.is_ready(output.polled)) pass_on(stream, !read_some(output.pipe.get(), output.text));
  }
}

void TaskStreams::discard_input() {
  for (const Deadline last = after(2); !has_passed(last);) {
    Poll poll;
    const std::size_t input = poll.add(STDIN_FILENO);
    poll.wait(last);
    if (std::string unread; poll.is_ready(input) && !read_some(STDIN_FILENO, unread)) return;
  }
}

void TaskStreams::finish() {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    Output& output = outputs_[stream];
    if (!output.pipe) continue;
    // One read empties a pipe.
    read_some(output.pipe.get(), output.text, std::size_t{1} << 20);
    pass_on(stream, true);
  }
}

}  // namespace roster::command
