#include "recorder.hpp"

#include <fcntl.h>

#include <cerrno>

#include "files.hpp"

namespace roster::command {
namespace {

// What a record has beyond its command, unless the host's name is very long.
constexpr std::int64_t bytes_around_command = 80;

OutputQueue::Write write_after_output() {
  return [next_sync = Time()](int file, std::string_view records) mutable {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      if (const int error = flush_file(stream)) return error;
    }
    if (const int error = write_all(file, records); error != 0 || !has_passed(next_sync))
      return error;
    next_sync = after(1);
    return fdatasync(file) == 0 || errno == EINVAL ? 0 : errno;
  };
}

}  // namespace

Recorder::Recorder(EventLoop& loop, Console& console, const Commands& commands, Log& log,
                   std::string path, std::int64_t writers)
    : console_(console),
      commands_(commands),
      log_(log),
      path_(std::move(path)),
      file_(open_or_fail(path_, O_WRONLY | O_CREAT | O_APPEND)),
      queue_(loop, write_after_output()),
      watchers_(loop) {
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < log.size(); ++i)
    bytes += log.has_succeeded(i) ? 0 : std::ssize(commands.all()[i].text) + bytes_around_command;
  // Not every file system can reserve room.
  if (fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, std::min(bytes, 2 * bytes / writers)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    fail_with(cat("there is no room for the results in '", path_, "'"), errno);
  watchers_.at([this] { return has_due_record() ? next_write_ : Deadline(); },
               [this] { write_due_records(); });
}

void Recorder::on_event(const Event& event) {
  if (event.kind == Event::Kind::output || event.kind == Event::Kind::errors)
    last_output_[event.rank] = console_.position();
  if (event.kind != Event::Kind::result) return;
  const auto result = from_bytes<LineResult>(event.data);
  const Command& command = commands_.all().at(result.index);
  if (!result.is_retried)
    waiting_.emplace(last_output_[event.rank],
                     record_of(command, result.fate, result.host, result.milliseconds));
  if (result.fate != fate::succeeded)
    console_.on_message(cat("line ", command.line, " on ", result.host, ' ',
                            fate::describe(result.fate),
                            result.is_retried ? "; trying again" : ""));
}

bool Recorder::has_due_record() const {
  return !waiting_.empty() && console_.has_written(waiting_.begin()->first);
}

void Recorder::write_due_records() {
  std::string records;
  for (; has_due_record(); waiting_.erase(waiting_.begin())) {
    const std::string& record = waiting_.begin()->second;
    log_.take(std::string_view(record).substr(0, record.size() - 1));
    records += record;
  }
  queue_.push(file_.get(), records);
  next_write_ = after(0.05);
}

void Recorder::finish(Keeper& keeper) {
  keeper.flush();
  write_due_records();
  keeper.loop.run_until([this] { return queue_.size() == 0; });
  // This gives back the room that was not needed.
  std::ignore = ftruncate(file_.get(), lseek(file_.get(), 0, SEEK_END));
  if (const int error = has_failed() ? queue_.error() : flush_file(file_.get()))
    fail_with(cat("cannot write the lines' output, or their results in '", path_, "'"), error);
}

}  // namespace roster::command
