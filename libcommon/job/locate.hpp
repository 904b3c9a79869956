// Which of the job's nodes this host is, without asking DNS.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "job/nodes.hpp"

namespace roster {

struct ThisHost {
  std::string hostname;
  // Called only if the nodes are listed by address.
  std::function<std::vector<std::string>()> addresses;
};

// By name, else by one of this host's addresses, else as "localhost".
Position locate(const NameSet& nodes, const ThisHost& self);

}  // namespace roster
