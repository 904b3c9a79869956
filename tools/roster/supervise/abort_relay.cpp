#include "abort_relay.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>

namespace roster::command {
namespace {

Descriptor copy_of(int descriptor) { return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

}  // namespace

AbortRelay::AbortRelay(EventLoop& loop, int descriptor, std::string request, TaskOutput& output)
    : launcher_(copy_of(descriptor)), watchers_(loop) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with("cannot make a socket", errno);
  dup2(Descriptor(ends[1]).get(), descriptor);
  upward_.emplace(loop, copy_of(launcher_.get()));
  downward_.emplace(loop, copy_of(ends[0]));
  from_launcher_.emplace(loop, copy_of(launcher_.get()),
                         [this](std::string_view piece) { downward_->push(piece); });
  from_program_.emplace(loop, Descriptor(ends[0]),
                        [this, &output, request = std::move(request)](std::string_view piece) {
                          if (held_.empty() && piece.find(request) == std::string_view::npos) {
                            upward_->push(piece);
                            return;
                          }
                          held_ += piece;
                          output.drain();
                        });
  // The launcher may look at this channel before its pipe, so it must have read that too.
  watchers_.at(
      [this] { return held_.empty() ? Deadline() : next_look_; },
      [this, &output] {
        next_look_ = after(0.002);
        int unread = 0;
        if (output.backlog() > 0 || (ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0))
          return;
        upward_->push(std::exchange(held_, ""));
      });
}

}  // namespace roster::command
