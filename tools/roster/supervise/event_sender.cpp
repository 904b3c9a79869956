#include "event_sender.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include <climits>
#include <thread>

namespace roster::command {
namespace {

// A launcher reads PIPE_BUF bytes at a time or more, and so would cut an event behind a backlog.
bool fits_one_read(int stream, std::size_t size) {
  int unread = 0;
  ioctl(stream, FIONREAD, &unread);
  return unread + size <= PIPE_BUF;
}

void wait_until_read(int stream, std::size_t size, const std::atomic<double>& patience) {
  const Time start = Clock::now();
  auto pause = std::chrono::microseconds(20);
  for (pollfd reader{stream, 0, 0}; !fits_one_read(stream, size);) {
    if (poll(&reader, 1, 0) > 0 || seconds_since(start) > patience) return;
    std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::microseconds(20000));
  }
}

}  // namespace

EventSender::EventSender(EventLoop& loop, EventEncoder encoder, bool shares_stream)
    : encoder_(std::move(encoder)),
      queue_(loop, [shares_stream, patience = patience_](int stream, std::string_view bytes) {
        struct stat status{};
        const bool waits =
            !shares_stream && fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode);
        return write_lines(stream, bytes, [&](std::size_t size) {
          if (waits) wait_until_read(stream, size, *patience);
        });
      }) {}

// A stream with no backlog takes a short event at once, which spares most tasks the queue's thread.
void EventSender::send(Event::Kind kind, std::string_view data) {
  const std::string lines = encoder_.encode(kind, data);
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  const bool has_room = queue_.size() == 0 && queue_.error() == 0 &&
                        fits_one_read(stream.fd, lines.size()) && poll(&stream, 1, 0) > 0;
  if (!has_room || write_all(stream.fd, lines) != 0) queue_.push(stream.fd, lines);
}

}  // namespace roster::command
