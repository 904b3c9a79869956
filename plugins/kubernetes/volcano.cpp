// Volcano's jobs, whose pods are JOB-ROLE-I. Each of its plugins, which a job opts into, adds
// variables.
#include "hostlist/name.hpp"
#include "pod.hpp"

namespace roster::plugin::kubernetes {
namespace {

struct Role {
  std::string job;
  List hosts;
};

List hosts_of_role(const Host& host, std::string role) {
  for (char& c : role)
    c = c == '-' ? '_' : static_cast<char>(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
  const auto hosts = split(host.variable(cat("VC_", role, "_HOSTS")).text(), ",");
  return {hosts.begin(), hosts.end()};
}

// Both the job's name and the role's may have dashes.
std::optional<Role> role_of(const Host& host, std::string_view pod) {
  const std::string stem = PodName(pod).stem;
  for (std::size_t dash = stem.find('-'); dash != std::string::npos;
       dash = stem.find('-', dash + 1)) {
    List hosts = hosts_of_role(host, stem.substr(dash + 1));
    if (std::ranges::any_of(hosts, [&](const std::string& name) { return same_host(name, pod); }))
      return Role{stem.substr(0, dash), std::move(hosts)};
  }
  return std::nullopt;
}

// Roles have no order, so only a master's is joined to another, and comes first.
List hosts_of_job(const Host& host, const Role& own) {
  const auto of_address = role_of(host, host.variable("MASTER_ADDR").text());
  List hosts = of_address ? of_address->hosts : hosts_of_role(host, "master");
  const List workers = hosts_of_role(host, "worker");
  if (!of_address && own.hosts != hosts && own.hosts != workers) return own.hosts;
  const List& others = own.hosts == hosts ? workers : own.hosts;
  if (others != hosts) hosts.insert(hosts.end(), others.begin(), others.end());
  return hosts;
}

}  // namespace

bool read_volcano_job(const Host& host) {
  const auto own = role_of(host, host.hostname());
  if (!own) return false;
  // Under the plugin `mpi`, only the master runs the script.
  if (const Setting workers = host.variable("MPI_HOST")) {
    if (report_job(host, own->job, ROSTER_TRAIT_PLATFORM)) return true;
    host.cite(ROSTER_FACT_NODES, workers.name());
    workers.parse([&](std::string_view list) {
      for (const std::string_view name : split(list, ",")) host.add_node(name, 1);
    });
    return true;
  }
  if (report_job(host, own->job)) return true;
  Peers peers{.source = "Volcano's VC_*_HOSTS", .names = hosts_of_job(host, *own)};
  const auto is_own = [&](const std::string& name) { return same_host(name, host.hostname()); };
  peers.here = std::ranges::find_if(peers.names, is_own) - peers.names.begin();
  // The plugin `pytorch` numbers the pods of roles whose names roster cannot know.
  const Peers ranked = host.variable("MASTER_ADDR") ? pods_by_rank(host) : Peers();
  report_peers(host, ranked.count > peers.count && ranked.here ? ranked : peers);
  return true;
}

}  // namespace roster::plugin::kubernetes
