// A pod's name resolves only once that pod runs, and the others may start first.
#include <netdb.h>

#include "process.hpp"
#include "system.hpp"

namespace roster::command {
namespace {

constexpr double seconds_between_tries = 0.5;
constexpr double seconds_in_silence = 5;

// 0, or an error of getaddrinfo.
int resolve(const std::string& name) {
  addrinfo* found = nullptr;
  const int error = getaddrinfo(name.c_str(), nullptr, nullptr, &found);
  if (error == 0) freeaddrinfo(found);
  return error;
}

}  // namespace

void await_name(const std::string& name, std::int64_t limit) {
  const std::string seconds = cat(limit);
  const Deadline end = after(limit);
  const Deadline speak_at = after(seconds_in_silence);
  bool has_spoken = false;
  if (seconds == "0" || resolve(name) == 0) return;
  // The first process of a container gets no signal that it does not ask for.
  const Signals signals;
  const std::string waiting =
      "waiting up to " + seconds + " s for the main address " + name + " to resolve";
  const std::string too_late = "the main address " + name + " did not resolve within " + seconds +
                               " s (the parameter run_wait): ";
  while (const int error = resolve(name)) {
    if (has_passed(end)) {
      fail(too_late + gai_strerror(error) +
           ". Check that its node runs, and under Kubernetes that a "
           "headless Service has the name of the pods' subdomain");
    }
    if (!has_spoken && has_passed(speak_at)) {
      say(waiting);
      has_spoken = true;
    }
    Poll poll;
    poll.add(signals.descriptor());
    poll.wait(after(seconds_between_tries));
    while (const int signal = signals.take()) {
      if (asks_to_end(signal)) throw Exit{by_signal + signal};
    }
  }
}

}  // namespace roster::command
