#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <list>
#include <set>
#include <system_error>

#include "meeting.hpp"
#include "os/children.hpp"
#include "os/pipes.hpp"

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
  Descriptor server(socket(AF_INET6, kind, 0));
  const bool is_six =
      server && setsockopt(server.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no) == 0;
  if (!is_six) server = Descriptor(socket(AF_INET, kind, 0));
  setsockopt(server.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  reset_on_close(server);
  const int result =
      is_six ? bind(server.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six)
             : bind(server.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four);
  return result == 0 && listen(server.get(), SOMAXCONN) == 0 ? std::move(server) : Descriptor();
}

class Listener {
 public:
  Listener(const Meeting& meeting, Descriptor socket)
      : meeting_(meeting), socket_(std::move(socket)) {
    watchers_.on_ready([this] { return socket_.get(); }, POLLIN,
                       [this] {
                         while (Descriptor accepted{accept4(socket_.get(), nullptr, nullptr, 0)})
                           add(std::move(accepted));
                       });
  }

  void serve() {
    loop_.run_until([this] {
      clients_.remove_if([this](const Client& client) {
        return !client.reader->is_open() || (!socket_ && !client.is_probe);
      });
      return !socket_ && clients_.empty();
    });
  }

 private:
  struct Client {
    std::optional<PipeReader> reader;
    std::optional<PipeWriter> writer;
    bool is_probe = false;
    std::string text;
  };

  void add(Descriptor socket) {
    Client& client = clients_.emplace_back();
    client.writer.emplace(loop_, Descriptor(dup(socket.get())));
    client.reader.emplace(loop_, std::move(socket),
                          [this, &client](std::string_view piece) { hear(client, piece); });
  }

  // A probe starts with a line "PASSWORD RANK". Where reports are shared, its own is the next.
  void hear(Client& client, std::string_view piece) {
    client.text += piece;
    std::string lines = client.text.substr(0, client.text.rfind('\n') + 1);
    client.text.erase(0, lines.size());
    const bool is_stranger =
        !client.is_probe && !lines.empty() && !lines.starts_with(meeting_.password + ' ');
    if (is_stranger || client.text.size() > most_bytes_of_a_probe) client.reader->close();
    if (lines.empty() || !client.reader->is_open()) return;
    if (!std::exchange(client.is_probe, true)) {
      const std::size_t end = lines.find('\n') + 1;
      arrived_.insert(lines.substr(0, end));
      lines.erase(0, end);
      // The last one may start the real launch as soon as it has its answer.
      if (std::ssize(arrived_) == meeting_.size) socket_ = Descriptor();
      client.writer->push(news_);
    }
    news_ += lines;
    for (Client& other : clients_) {
      if (other.is_probe) other.writer->push(lines);
    }
  }

  const Meeting& meeting_;
  Descriptor socket_;
  EventLoop loop_{false};
  std::list<Client> clients_;
  std::set<std::string> arrived_;
  std::string news_{listener_greeting};  // what every probe is sent
  Watchers watchers_{loop_};
};

}  // namespace

void reset_on_close(const Descriptor& socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool start_listener(const Meeting& meeting, List& problems) {
  Descriptor server = listen_on(meeting.port);
  if (!server) {
    const int error = errno;
    const std::string port = "the main port " + std::to_string(meeting.port);
    problems.push_back(
        error == EADDRINUSE
            ? port +
                  " is in use. End the program that has it (`ss -ltnp` names it), or "
                  "set MASTER_PORT to a free one."
            : "no task can listen on " + port + " (" + std::generic_category().message(error) +
                  "). Set MASTER_PORT to another, above 1023.");
    return false;
  }
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) fail_with("cannot start the listener", errno);
  if (id > 0) return true;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  allow_more_descriptors();
  if (getppid() == parent) Listener(meeting, std::move(server)).serve();
  _exit(0);
}

}  // namespace roster::command
