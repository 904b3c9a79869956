#include "task_output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

namespace roster::command {
namespace {

// A longer line is cut into several.
constexpr std::size_t longest_line = 16 << 20;
constexpr std::size_t most_backlog = 256 << 10;
// The launch may hold an unfinished event of this size for each rank.
constexpr std::size_t bytes_of_event = 8 << 10;

Descriptor open_log(const std::string& directory, const std::string& name, bool appends) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  const std::string path = directory + '/' + name;
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) fail_with("cannot write '" + path + "'", error ? error.value() : errno);
  // Some shared file systems have no locks, which is no reason to fail.
  if (lockf(file.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
    fail("another launch is writing '", path, "'; give each its own --output");
  if (!appends) std::ignore = ftruncate(file.get(), 0);
  return file;
}

}  // namespace

TaskOutput::TaskOutput(EventLoop& loop, EventSender* events)
    : loop_(loop), events_(events), direct_(loop, [](int descriptor, std::string_view bytes) {
        return descriptor > STDERR_FILENO ? write_all(descriptor, bytes)
                                          : write_lines(descriptor, bytes);
      }) {}

void TaskOutput::open(const OutputOptions& options,
                      const std::function<void(ChildOptions)>& start) {
  label_ = options.label ? cat(options.number, ": ") : "";
  if (options.directory && !std::exchange(has_refreshed_, true)) refresh_names(*options.directory);
  std::array<Descriptor, 2> write_ends;
  for (int index = 0; index < 2; ++index) {
    Stream& stream = streams_[index];
    if (options.directory)
      stream.file = open_log(*options.directory, cat(options.number, index == 0 ? ".out" : ".err"),
                             options.appends);
    if (!options.label && !options.must_arrive) continue;
    Pipe pipe;
    write_ends[index] = std::move(pipe.write);
    stream.pipe.emplace(
        loop_, std::move(pipe.read), [this, index](std::string_view piece) { take(index, piece); },
        [this, &stream] { return is_backed_up() ? 0
                                 : stream.file  ? SIZE_MAX
                                                : bytes_of_event; });
  }
  const auto end_of = [&](int index) {
    return (write_ends[index] ? write_ends[index] : streams_[index].file).get();
  };
  start({.output = end_of(0), .errors = end_of(1)});
}

std::uint64_t TaskOutput::backlog() const {
  return direct_.size() + (events_ != nullptr ? events_->queue().size() : 0);
}

bool TaskOutput::is_backed_up() const { return backlog() > most_backlog; }

void TaskOutput::take(int index, std::string_view piece) {
  Stream& stream = streams_[index];
  // The program then fails to write, as it would have by itself.
  if (direct_.error() != 0) stream.pipe->close();
  std::string lines;
  const auto add = [&](std::string_view rest, bool ends_line) {
    if (!std::exchange(stream.is_mid_line, !ends_line)) lines += label_;
    (lines += stream.line) += rest;
    stream.line.clear();
    if (ends_line) lines += '\n';
  };
  if (stream.file && label_.empty()) lines = std::exchange(piece, "");
  if (piece.empty() && (!stream.line.empty() || stream.is_mid_line)) add("", true);
  for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;
       piece.remove_prefix(end + 1))
    add(piece.substr(0, end), true);
  stream.line += piece;
  if (stream.line.size() >= longest_line) add("", !label_.empty());
  if (stream.file || events_ == nullptr) {
    direct_.push(stream.file ? stream.file.get() : STDOUT_FILENO + index, lines);
  } else if (!lines.empty()) {
    events_->send(index == 0 ? Event::Kind::output : Event::Kind::errors, lines);
  }
}

void TaskOutput::drain() {
  for (Stream& stream : streams_) {
    if (stream.pipe) stream.pipe->drain();
  }
}

int TaskOutput::finish() {
  for (Stream& stream : streams_) {
    if (stream.pipe) stream.pipe->finish();
  }
  loop_.run_until([this] { return direct_.size() == 0; });
  int error = direct_.error();
  for (Stream& stream : streams_) {
    if (error == 0 && stream.file) error = flush_file(stream.file.get());
    if (struct stat status{}; error == 0 && stream.file && stream.pipe &&
                              fstat(stream.file.get(), &status) == 0 && status.st_nlink == 0)
      error = ENOENT;
    stream.file = Descriptor();
  }
  return error;
}

}  // namespace roster::command
