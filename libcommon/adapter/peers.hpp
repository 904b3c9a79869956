// Jobs whose nodes are containers or machines that each run the script, and are taken to be alike.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin {

inline constexpr int traits_of_peers =
    ROSTER_TRAIT_EVERY_NODE | ROSTER_TRAIT_PLATFORM | ROSTER_TRAIT_CORES_AT_LEAST;

struct Peers {
  std::string source;  // the variables or the file that tell of them
  List names;          // empty if only their count is known
  std::int64_t count = std::ssize(names);
  Count here;
  Count gpus;  // of each
};

// Unless torchrun is told the slots, a lone node has one for each CPU, as with no scheduler.
// Several have one each: every node must work out the same ranks, and their CPUs may differ after
// all.
void report_peers(const Host& host, const Peers& peers);
// A job of just this host, such as an element of an array.
void report_lone_node(const Host& host);

// Stand-ins for names that are not known. Returns this node's, if it has an index.
std::string add_unnamed_nodes(const Host& host, std::int64_t count, std::int64_t slots, Count here);

// In a pod with no CPU limit, the machine's CPUs are those of all its pods.
void warn_of_unlimited_pod(const Host& host);
// The names that Kubernetes gave this pod in /etc/hosts. Empty if it gave none.
List own_names_in_hosts_file(const Host& host);

}  // namespace roster::plugin
