#include "event_sender.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include <thread>

namespace roster::command {
namespace {

// A launcher reads a fixed number of bytes at a time, and so would cut an event behind a backlog.
void wait_until_read(int stream, const std::atomic<double>& patience) {
  const Time start = Clock::now();
  auto pause = std::chrono::microseconds(20);
  int unread = 0;
  for (pollfd reader{stream, 0, 0}; ioctl(stream, FIONREAD, &unread) == 0 && unread > 0;) {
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
        return write_lines(stream, bytes, [&] {
          if (waits) wait_until_read(stream, *patience);
        });
      }) {}

}  // namespace roster::command
