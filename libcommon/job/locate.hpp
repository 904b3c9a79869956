// Which of the job's nodes this host is, without asking DNS.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "job/model.hpp"

namespace roster {

struct Identity {
  std::string hostname;
  // Called only if the nodes are listed by address.
  std::function<std::vector<std::string>()> addresses;
};

// By name, else by one of this host's addresses, else as "localhost".
Position locate(const NameSet& nodes, const Identity& self);

// This machine's interface addresses, in their usual spelling.
std::vector<std::string> interface_addresses();

// Cuts domains off, but not off an address, nor where two names would become one.
void shorten_names(Allocation& allocation);

}  // namespace roster
