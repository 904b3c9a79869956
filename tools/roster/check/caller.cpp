#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <set>
#include <system_error>

#include "../session.hpp"
#include "meeting.hpp"

namespace roster::command {
namespace {

constexpr double seconds_for_a_try = 1.5;
constexpr int longest_pause_ms = 320;

bool await(const Descriptor& socket, short events, const Deadline& deadline) {
  Poll poll;
  poll.add(socket.get(), events);
  poll.wait(deadline);
  return poll.is_ready(0);
}

// 0, or an errno value.
int connect_in_time(const Descriptor& socket, const addrinfo& address) {
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  int error = errno;
  if (error != EINPROGRESS) return error;
  if (!await(socket, POLLOUT, after(seconds_for_a_try))) return ETIMEDOUT;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

class Caller {
 public:
  Caller(const Meeting& meeting, Reporter& reporter)
      : meeting_(meeting), reporter_(reporter), port_(std::to_string(meeting.port)) {}

  void call() {
    note_obstacle("the main address " + meeting_.address +
                  " took too long to resolve. Have the node's name service repaired, or set "
                  "MASTER_ADDR to an IP address.");
    for (int pause_ms = 5; !try_all_addresses();
         pause_ms = std::min(2 * pause_ms, longest_pause_ms))
      poll(nullptr, 0, pause_ms);
    reporter_.tell(told::reached);
    if (meeting_.shares) exchange_reports();
  }

 private:
  // Errors that take turns would otherwise look like progress.
  void note_obstacle(const std::string& text) {
    if (obstacles_.insert(text).second) reporter_.tell(told::trying, text);
  }

  std::string advice(int error, std::string_view number) const {
    if (error == ECONNREFUSED && (number == "127.0.0.1" || number == "::1"))
      return "That address is this node itself. Unset MASTER_ADDR, or set it to an address of the "
             "first node that the others can reach.";
    if (meeting_.shares && error == ECONNREFUSED)
      return "The first node must run `roster check` too, and start within check_timeout seconds.";
    return std::string(error == ECONNREFUSED ? "The name leads to another host, or a firewall "
                                               "rejects that port."
                                             : "No route leads there, or a firewall drops it.") +
           " Choose a network that all nodes share, with MASTER_ADDR or the parameter "
           "name_template, or an open port with MASTER_PORT.";
  }

  bool try_all_addresses() {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (getaddrinfo(meeting_.address.c_str(), port_.c_str(), &hints, &first) != 0) {
      note_obstacle("the main address " + meeting_.address + " does not resolve. " +
                    (meeting_.shares
                         ? "Its node must be running, and under Kubernetes a headless "
                           "Service must have the name of the pods' subdomain."
                         : "Correct MASTER_ADDR or the parameter name_template, if one is set; "
                           "otherwise set MASTER_ADDR to an address of the first node."));
      return false;
    }
    const Owned<addrinfo, freeaddrinfo> found(first);
    Text first_obstacle;
    for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
      const Text obstacle = try_address(*address);
      if (!obstacle) return true;
      if (!first_obstacle) note_obstacle(first_obstacle.emplace(*obstacle));
    }
    return false;
  }

  Text try_address(const addrinfo& address) {
    std::array<char, NI_MAXHOST> number{};
    getnameinfo(address.ai_addr, address.ai_addrlen, number.data(), number.size(), nullptr, 0,
                NI_NUMERICHOST);
    const std::string place =
        "the main address " + meeting_.address +
        (meeting_.address == number.data() ? "" : " (" + std::string(number.data()) + ')') +
        ", port " + port_;
    socket_ = Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    reset_on_close(socket_);
    if (const int error = connect_in_time(socket_, address))
      return "cannot connect to " + place + ": " + std::generic_category().message(error) + ". " +
             advice(error, number.data());
    std::string other = "something other than this job's first node answers at " + place +
                        ". See where that name leads, or set MASTER_PORT to another port.";
    write_all(socket_.get(), meeting_.token + ' ' + std::to_string(reporter_.rank()) + '\n');
    if (!await(socket_, POLLIN, after(seconds_for_a_try))) note_obstacle(other);
    text_.clear();
    while (text_.size() < listeners_greeting.size() && read_more()) {
    }
    if (!text_.starts_with(listeners_greeting)) return other;
    text_.erase(0, listeners_greeting.size());
    return std::nullopt;
  }

  bool read_more() {
    return await(socket_, POLLIN, std::nullopt) && read_some(socket_.get(), text_);
  }

  void exchange_reports() {
    write_all(socket_.get(), reporter_.findings());
    const std::string own = std::to_string(reporter_.rank());
    const std::string own_host = own + ' ' + std::string(told::host) + ' ';
    bool has_heard_itself = false;
    std::set<std::string> reached;
    do {
      std::size_t start = 0;
      for (std::size_t end = 0; (end = text_.find('\n', start)) != std::string::npos;
           start = end + 1) {
        const std::string line = text_.substr(start, end + 1 - start);
        const std::string rank = line.substr(0, line.find(' '));
        if (rank != own) write_all(STDOUT_FILENO, line);
        // The findings start with the host's name, which two pods may share.
        if (line.starts_with(own_host) &&
            (!reporter_.findings().starts_with(line) || std::exchange(has_heard_itself, true)))
          reporter_.tell(told::twin,
                         line.substr(own_host.size(), line.size() - own_host.size() - 1));
        if (line.substr(rank.size()).starts_with(' ' + std::string(told::reached)))
          reached.insert(rank);
      }
      text_.erase(0, start);
    } while (std::ssize(reached) < meeting_.size && read_more());
  }

  const Meeting& meeting_;
  Reporter& reporter_;
  std::string port_;
  std::set<std::string> obstacles_;
  Descriptor socket_;
  std::string text_;
};

}  // namespace

void reach_listener(const Meeting& meeting, Reporter& reporter) {
  Caller(meeting, reporter).call();
}

}  // namespace roster::command
