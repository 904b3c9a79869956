#include "pod.hpp"

#include "hostlist/name.hpp"

namespace roster::plugin::kubernetes {

PodName::PodName(std::string_view name)
    : stem(first_label(name)), domain(name.substr(stem.size())) {
  const std::size_t dash = stem.rfind('-');
  if (dash == std::string::npos || !all_digits(stem.substr(dash + 1))) return;
  index = to_integer(stem.substr(dash + 1));
  stem.resize(dash);
}

bool report_job(const Host& host, const std::string& name, int traits) {
  for (const int fact : {ROSTER_FACT_JOB_ID, ROSTER_FACT_JOB_NAME}) {
    host.set_text(fact, name);
    host.cite(ROSTER_TEXT_FACT(fact), "the pods' names");
  }
  host.set(ROSTER_FACT_TRAITS, traits);
  return host.is_glance();
}

List numbered_names(const PodName& first, std::int64_t count) {
  List names;
  for (std::int64_t index = 0; index < count; ++index) names.push_back(first.with_index(index));
  return names;
}

Peers pods_by_rank(const Host& host) {
  const bool is_worker = static_cast<bool>(host.variable("TORCHELASTIC_RUN_ID"));
  const Setting size = host.variable(is_worker ? "GROUP_WORLD_SIZE" : "WORLD_SIZE");
  return {.source = size.name(),
          .count = size.number(1, max_nodes).value_or(0),
          .here = host.variable(is_worker ? "GROUP_RANK" : "RANK").number()};
}

// A pod with a subdomain has the name HOST.SUBDOMAIN.NAMESPACE.svc.CLUSTER.
void name_indexed_pods(const Host& host, Peers& peers) {
  List own = own_names_in_hosts_file(host);
  own.emplace_back(host.hostname());
  for (const std::string& name : own) {
    PodName pod(name);
    const auto labels = split(pod.domain, ".");
    if (pod.index != peers.here || labels.size() < 3 || labels[2] != "svc") continue;
    pod.domain = cat('.', labels[0]);
    peers.names = numbered_names(pod, peers.count);
    return;
  }
  // On the host's network a pod has the machine's name, which is no id that all pods share.
  constexpr std::int64_t usual_port = 29500;
  if (peers.count > 1) host.set(ROSTER_FACT_MAIN_PORT, usual_port);
}

}  // namespace roster::plugin::kubernetes
