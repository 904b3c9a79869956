// The host of each rank, under the distribution that the user spells out.
#pragma once

#include "counts.hpp"
#include "hostlist/hostlist.hpp"

namespace roster::plugin::slurm {

bool is_arbitrary(const Host& host);

struct Order {
  HostList hosts;  // of each rank
  Counts tasks;    // on each node
};

// From SLURM_HOSTFILE, else SLURM_ARBITRARY_NODELIST. Either may be left over from another launch,
// so it must put `ranks` on exactly these nodes, and as `tasks` has them unless that is empty.
std::optional<Order> read_order(const Host& host, const HostList& nodes,
                                std::optional<std::int64_t> ranks, const Counts& tasks);

}  // namespace roster::plugin::slurm
