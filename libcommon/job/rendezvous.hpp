// The address and port that every task of a job arrives at without talking to another.
#pragma once

#include "job/model.hpp"

namespace roster {

struct Rendezvous {
  Text address;
  std::int64_t port = 0;
  // Set if this is rank 0 and the others will look for it on another node.
  Text misplaced;
};

// `address` and `port` are the user's MASTER_ADDR and MASTER_PORT, or null.
Rendezvous find_rendezvous(const Allocation& allocation, const Task& task, const char* address,
                           const char* port, Warnings& warnings);

}  // namespace roster
