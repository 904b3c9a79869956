#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <list>
#include <set>
#include <system_error>

#include "meeting.hpp"

namespace roster::command {
namespace {

constexpr std::size_t most_bytes_of_a_probe = 64 << 10;

// As PyTorch's store does, it takes every address of both families where it can. errno tells why
// not.
Descriptor listen_on(std::int64_t port) {
  constexpr int kind = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
  const int yes = 1;
  const int no = 0;
  const sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  const sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
  Descriptor door(socket(AF_INET6, kind, 0));
  const bool is_six =
      door && setsockopt(door.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no) == 0;
  if (!is_six) door = Descriptor(socket(AF_INET, kind, 0));
  setsockopt(door.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  reset_on_close(door);
  const int result = is_six
                         ? bind(door.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six)
                         : bind(door.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four);
  return result == 0 && listen(door.get(), SOMAXCONN) == 0 ? std::move(door) : Descriptor();
}

class Listener {
 public:
  Listener(const Meeting& meeting, Descriptor door) : meeting_(meeting), door_(std::move(door)) {}

  void serve() {
    while (door_ || !guests_.empty()) {
      Poll poll;
      std::size_t index = poll.add(door_.get());
      for (const Guest& guest : guests_) {
        poll.add(guest.socket.get());
        poll.add(has_news_for(guest) ? guest.socket.get() : -1, POLLOUT);
      }
      poll.wait(std::nullopt);
      for (Guest& guest : guests_) {
        if (poll.is_ready(++index) && !hear(guest)) guest.socket = Descriptor();
        if (poll.is_ready(++index) && guest.socket) send_news(guest);
      }
      guests_.remove_if(
          [&](const Guest& guest) { return !guest.socket || (!door_ && !guest.is_probe); });
      while (Descriptor socket{accept4(door_.get(), nullptr, nullptr, SOCK_NONBLOCK)})
        guests_.push_back({std::move(socket)});
    }
  }

 private:
  struct Guest {
    Descriptor socket;
    bool is_probe = false;
    std::string text;
    std::size_t bytes_heard = 0;
    std::size_t bytes_sent = 0;
  };

  bool has_news_for(const Guest& guest) const {
    return guest.is_probe && guest.bytes_sent < news_.size();
  }

  void send_news(Guest& guest) const {
    const ssize_t sent = send(guest.socket.get(), news_.data() + guest.bytes_sent,
                              news_.size() - guest.bytes_sent, MSG_NOSIGNAL);
    if (sent > 0) guest.bytes_sent += sent;
  }

  // A probe starts with a line "TOKEN RANK". False if the guest has left, or is to be sent away.
  bool hear(Guest& guest) {
    const std::size_t before = guest.text.size();
    if (!read_some(guest.socket.get(), guest.text)) return false;
    guest.bytes_heard += guest.text.size() - before;
    if (guest.bytes_heard > most_bytes_of_a_probe) return false;
    std::string lines = guest.text.substr(0, guest.text.rfind('\n') + 1);
    guest.text.erase(0, lines.size());
    if (!guest.is_probe && !lines.empty()) {
      if (!lines.starts_with(meeting_.token + ' ')) return false;
      guest.is_probe = true;
      const std::size_t end = lines.find('\n') + 1;
      arrived_.insert(lines.substr(0, end));
      lines.erase(0, end);
      // The last one may start the real launch as soon as it has its answer.
      if (std::ssize(arrived_) == meeting_.size) door_ = Descriptor();
    }
    news_ += lines;
    return true;
  }

  const Meeting& meeting_;
  Descriptor door_;
  std::list<Guest> guests_;
  std::set<std::string> arrived_;
  std::string news_{listeners_greeting};  // what every probe is sent
};

}  // namespace

void reset_on_close(const Descriptor& socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool start_listener(const Meeting& meeting, Reporter& reporter) {
  Descriptor door = listen_on(meeting.port);
  if (!door) {
    const int error = errno;
    const std::string port = "the main port " + std::to_string(meeting.port);
    reporter.tell(told::problem,
                  error == EADDRINUSE
                      ? port +
                            " is in use. End the program that has it (`ss -ltnp` names it), or "
                            "set MASTER_PORT to a free one."
                      : "no task can listen on " + port + " (" +
                            std::generic_category().message(error) +
                            "). Set MASTER_PORT to another, above 1023.");
    reporter.tell(told::deaf);
    return false;
  }
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) fail_with("cannot start the listener", errno);
  if (id > 0) {
    reporter.tell(told::listens);
    return true;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  allow_more_descriptors();
  if (getppid() == parent) Listener(meeting, std::move(door)).serve();
  _exit(0);
}

}  // namespace roster::command
