#include "os/pipes.hpp"

#include <fcntl.h>

#include <cerrno>

namespace roster {

PipeReader::PipeReader(EventLoop& loop, Descriptor from, Take take, const Room& room)
    : from_(std::move(from)), take_(std::move(take)), watchers_(loop) {
  if (from_.get() != STDIN_FILENO) fcntl(from_.get(), F_SETFL, O_NONBLOCK);
  watchers_.on_ready([this, room] { return room() > 0 ? from_.get() : -1; }, POLLIN,
                     [this, room] {
                       if (const std::size_t most = room()) read(most);
                     });
}

bool PipeReader::read(std::size_t most) {
  std::string piece;
  if (!read_some(from_.get(), piece, most)) close();
  if (!piece.empty() || !is_open()) take_(piece);
  return !piece.empty();
}

// A pipe holds a mebibyte at most, and its writer may never stop.
bool PipeReader::drain() {
  int left = 17;
  while (left > 0 && is_open() && read(SIZE_MAX)) --left;
  return left > 0;
}

void PipeReader::finish() {
  drain();
  if (!is_open()) return;
  close();
  take_({});
}

void PipeReader::close() {
  if (from_.get() == STDIN_FILENO) from_.release();
  from_ = Descriptor();
}

PipeWriter::PipeWriter(EventLoop& loop, Descriptor to, std::function<void(std::size_t)> on_written)
    : to_(std::move(to)), on_written_(std::move(on_written)), watchers_(loop) {
  fcntl(to_.get(), F_SETFL, O_NONBLOCK);
  watchers_.on_ready([this] { return unsent_.empty() ? -1 : to_.get(); }, POLLOUT,
                     [this] { write(); });
}

void PipeWriter::push(std::string_view bytes) {
  unsent_ += bytes;
  write();
}

void PipeWriter::close_when_written() {
  is_closing_ = true;
  write();
}

void PipeWriter::write() {
  const ssize_t written = unsent_.empty() ? 0 : ::write(to_.get(), unsent_.data(), unsent_.size());
  const bool is_broken = written < 0 && errno != EAGAIN;
  unsent_.erase(0, is_broken ? unsent_.size() : std::max<ssize_t>(written, 0));
  if (is_broken || (is_closing_ && unsent_.empty())) to_ = Descriptor();
  if (written > 0) on_written_(written);
}

}  // namespace roster
