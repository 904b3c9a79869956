#include "adapter/peers.hpp"

#include "hostlist/name.hpp"

namespace roster::plugin {

std::string add_unnamed_nodes(const Host& host, std::int64_t count, std::int64_t slots,
                              Count here) {
  for (std::int64_t node = 0; node < count; ++node) host.add_node(cat("unnamed-", node), slots);
  return here ? cat("unnamed-", *here) : "";
}

void report_peers(const Host& host, const Peers& peers) {
  host.cite(ROSTER_FACT_NODES, peers.source);
  within(peers.source, [&] {
    if (peers.count < 1 || peers.count > max_nodes)
      fail("expected 1 to ", max_nodes, " nodes, found ", peers.count);
    if (peers.here >= peers.count)
      fail("this node's index ", *peers.here, " is not below the ", peers.count, " nodes");
    const bool is_alone = peers.count == 1;
    const std::int64_t cores = host.core_count();
    // "auto", "cpu" and "gpu" leave the count to torchrun.
    const Setting told = host.variable("PET_NPROC_PER_NODE");
    const std::int64_t slots = all_digits(told.text()) ? *told.number(1) : is_alone ? cores : 1;
    host.set(ROSTER_FACT_CORES_HERE, cores);
    host.cite(ROSTER_FACT_CORES_HERE, "the machine and its cgroup");
    const List names =
        peers.names.empty() && is_alone ? List{std::string(host.hostname())} : peers.names;
    const Count here = is_alone && peers.names.empty() ? 0 : peers.here;
    for (std::int64_t node = 0; node < std::ssize(names); ++node) {
      if (host.add_node(names[node], slots) != node) fail(excerpt(names[node]), " is listed twice");
      if (node == here) host.set_text(ROSTER_FACT_THIS_NODE, names[node]);
    }
    if (names.empty())
      host.set_text(ROSTER_FACT_THIS_NODE, add_unnamed_nodes(host, peers.count, slots, here));
    host.set(ROSTER_FACT_TRAITS, traits_of_peers | (names.empty() ? ROSTER_TRAIT_UNNAMED : 0));
    for (std::int64_t node = 0; peers.gpus && node < peers.count; ++node)
      host.set_node(node, ROSTER_NODE_FACT_GPUS, *peers.gpus);
  });
  // The parts' ports follow from the one that the platform gave the whole job.
  host.tell(ROSTER_FACT_MAIN_PORT, host.variable("MASTER_PORT"), 1, UINT16_MAX);
  warn_of_unlimited_pod(host);
}

void report_lone_node(const Host& host) { report_peers(host, {.source = "this host", .count = 1}); }

List own_names_in_hosts_file(const Host& host) {
  constexpr const char* path = "/etc/hosts";
  constexpr std::string_view heading = "# Kubernetes-managed hosts file";
  bool is_managed = false;
  List names;
  host.keep_only(path, "");
  const auto visit = [&](const Line& line) {
    is_managed |= line.text.starts_with(heading);
    const auto words = split(line.text, blanks);
    const auto is_own = [&](std::string_view name) { return same_host(name, host.hostname()); };
    if (!is_managed || !names.empty() || std::none_of(words.begin() + 1, words.end(), is_own))
      return;
    names.assign(words.begin() + 1, words.end());
    host.keep_only(path, cat(heading, '\n', line.text, '\n'));
  };
  host.try_read_lines(Setting(path, path), visit, Comments::keep);
  return names;
}

// The variable alone may be a copy, so only those who ask for CPUs hear of it then.
void warn_of_unlimited_pod(const Host& host) {
  if (!host.variable("KUBERNETES_SERVICE_HOST") || host.has_cpu_quota()) return;
  const std::string warning =
      "this pod has no CPU limit, so roster counts all the CPUs that it can run on, which other "
      "pods may share; set resources.limits.cpu";
  host.warn_of(ROSTER_FACT_USABLE_CORES, warning);
  if (!own_names_in_hosts_file(host).empty()) host.warn_of(ROSTER_FACT_CORES_HERE, warning);
}

}  // namespace roster::plugin
