// One application context of a launch, and the hosts that it draws on.
#pragma once

#include <functional>

#include "job/nodes.hpp"
#include "text/source.hpp"

namespace roster {

enum class BindTo : std::uint8_t { none, core, socket, numa };

struct Policy {
  enum class Kind : std::uint8_t { slot, node, seq, ppr };
  Kind kind = Kind::slot;
  // For ppr: so many ranks on each socket or NUMA domain; with none, on each node.
  std::int64_t each = 0;
  BindTo on_each = BindTo::none;
  Count cores_per_rank;  // PE
};

struct Context {
  Count ranks;  // every free slot if unset
  Text hostfile;
  Text hosts;
  // Unset, these three are as in the first context.
  std::optional<Policy> policy;
  std::optional<BindTo> bind;
  std::optional<bool> oversubscribe;
  std::string label;

  // Sets an option by its long name, such as "map-by".
  void set(std::string_view option, std::string_view value);
};

// Throws a UsageError about the value of the option with this long name.
[[noreturn]] void refuse_value(std::string_view option, const char* why);

// The nodes on offer.
struct Pool {
  // The job's nodes; an Error where they are not known.
  std::function<const NodeTable&()> nodes;
  // Inside a job, hosts must be among `nodes`, and cannot gain slots.
  bool is_job = false;
  // The map lists all of `nodes` in their order, and not just the hosts that the contexts name.
  bool keeps_all_nodes = false;

  Position here;
  Column taken;  // by other jobs' ranks

  mutable HostMatcher matcher;  // its table serves every context

  // Opens a host file.
  std::function<std::unique_ptr<Source>(const std::string& path)> open;
  // Reported, if set, when a placement follows the order of the nodes' single slots.
  std::function<void()> order_is_used;
};

struct Hosts {
  NodeTable table;
  bool are_ranks = false;  // a rank file's, whose order holds unless a policy is given
};

// The context's hosts in its own order, with the slots that it may use on each.
Hosts select_hosts(const Context& context, const Pool& pool, Warnings& warnings);

}  // namespace roster
