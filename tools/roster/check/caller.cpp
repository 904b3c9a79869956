#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <set>
#include <system_error>

#include "meeting.hpp"
#include "text/strings.hpp"

namespace roster::command {
namespace {

constexpr double seconds_for_a_try = 1.5;
constexpr double longest_pause = 0.32;

class Caller {
 public:
  Caller(const Meeting& meeting, Reporter& reporter)
      : meeting_(meeting), reporter_(reporter), port_(std::to_string(meeting.port)) {}

  void call() {
    note_obstacle("the main address " + meeting_.address +
                  " took too long to resolve. Have the node's name service repaired, or set "
                  "MASTER_ADDR to an IP address.");
    for (double pause = 0.005; !try_all_addresses(); pause = std::min(2 * pause, longest_pause))
      reporter_.loop.run_for(pause);
    report_.row.connects = true;
    reporter_.send();
    if (meeting_.shares) exchange_reports();
  }

 private:
  // Errors that take turns would otherwise look like progress.
  void note_obstacle(const std::string& text) {
    if (!obstacles_.insert(text).second) return;
    report_.obstacle = text;
    reporter_.send();
  }

  bool await(short events, const Deadline& deadline) {
    bool is_ready = false;
    Watchers watchers(reporter_.loop);
    watchers.on_ready([this] { return socket_.get(); }, events, [&] { is_ready = true; });
    return reporter_.loop.run_until([&] { return is_ready; }, deadline);
  }

  // 0, or an errno value.
  int connect_in_time(const addrinfo& address) {
    if (connect(socket_.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
    int error = errno;
    if (error != EINPROGRESS) return error;
    if (!await(POLLOUT, after(seconds_for_a_try))) return ETIMEDOUT;
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    return error;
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
    if (const int error = connect_in_time(address))
      return "cannot connect to " + place + ": " + std::generic_category().message(error) + ". " +
             advice(error, number.data());
    std::string other = "something other than this job's first node answers at " + place +
                        ". See where that name leads, or set MASTER_PORT to another port.";
    write_all(socket_.get(), cat(meeting_.password, ' ', report_.rank, '\n'));
    if (!await(POLLIN, after(seconds_for_a_try))) note_obstacle(other);
    text_.clear();
    while (text_.size() < listener_greeting.size() && read_more()) {
    }
    if (!text_.starts_with(listener_greeting)) return other;
    text_.erase(0, listener_greeting.size());
    return std::nullopt;
  }

  bool read_more() { return await(POLLIN, std::nullopt) && read_some(socket_.get(), text_); }

  void exchange_reports() {
    const std::string own = to_word(report_);
    write_all(socket_.get(), own + '\n');
    bool has_heard_itself = false;
    std::set<std::int64_t> reached;
    do {
      const std::string lines = text_.substr(0, text_.rfind('\n') + 1);
      text_.erase(0, lines.size());
      for (const std::string_view line : split(lines, "\n")) {
        const auto other = from_word<ProbeReport>(line);
        reached.insert(other.rank);
        // Two pods may share a name, as well as a rank.
        if (line == own && !std::exchange(has_heard_itself, true)) continue;
        if (other.rank == report_.rank) report_.twin = other.row.name;
        reporter_.send(other.rank == report_.rank ? report_ : other);
      }
    } while (std::ssize(reached) < meeting_.size && read_more());
  }

  const Meeting& meeting_;
  Reporter& reporter_;
  ProbeReport& report_ = reporter_.report;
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
