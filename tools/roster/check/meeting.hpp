// The probes meet at the job's main address and port, as the ranks of a training would.
#pragma once

#include "probe.hpp"

namespace roster::command {

struct Meeting {
  std::string password;
  bool shares = false;
  std::string address;
  std::int64_t port = 0;
  std::int64_t size = 0;
};

// Listens in a child, which ends once all have come, or with this process. False if it cannot.
bool start_listener(const Meeting& meeting, List& problems);

// Tries until it gets through. Where reports are shared, it then passes on the other nodes'.
void reach_listener(const Meeting& meeting, Reporter& reporter);

inline constexpr std::string_view listener_greeting = "roster check\n";

// The port is then free at once, where an orderly close would hold it for a minute.
void reset_on_close(const Descriptor& socket);

}  // namespace roster::command
