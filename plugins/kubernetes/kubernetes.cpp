// Jobs of pods on Kubernetes, by their variables and names alone. A pod may not ask the API server.
#include "adapter/table.hpp"
#include "pod.hpp"

namespace roster::plugin::kubernetes {
namespace {

// Each group is a job. Its leader is SET-G, and worker I is SET-G-I in the same domain.
bool read_leader_worker_set(const Host& host) {
  const Setting size = host.variable("LWS_GROUP_SIZE");
  const std::string leader(host.variable("LWS_LEADER_ADDRESS").text());
  if (!size || leader.empty()) return false;
  const auto [group, domain] = cut(leader, '.');
  if (report_job(host, std::string(group))) return true;
  Peers peers{.source = size.name(),
              .names = {leader},
              .count = *size.number(1, max_nodes),
              .here = host.variable("LWS_WORKER_INDEX").number()};
  for (std::int64_t worker = 1; worker < peers.count; ++worker)
    peers.names.push_back(cat(group, '-', worker, domain.empty() ? "" : ".", domain));
  report_peers(host, peers);
  return true;
}

// Nothing tells an array from pods that work together, nor how many there are.
bool read_indexed_job(const Host& host) {
  const Setting index = host.any_variable({"JOB_COMPLETION_INDEX", "VC_TASK_INDEX"});
  const Setting nodes = host.parameter("ras_kubernetes_nodes");
  if (!index && nodes)
    fail(nodes.name(),
         " is set, but JOB_COMPLETION_INDEX is not; give the Job completionMode: Indexed");
  if (!index) return false;
  const PodName own(host.hostname());
  std::string job = own.index && own.index == to_integer(index.text()) ? own.stem : "";
  if (job.ends_with("-node-0")) job.resize(job.rfind("-node-0"));
  if (report_job(host, job)) return true;
  // A manifest may set PyTorch's variables by hand, as does Volcano's plugin `pytorch`.
  const bool has_address = static_cast<bool>(host.variable("MASTER_ADDR"));
  Peers peers = nodes         ? Peers{.source = nodes.name(),
                                      .count = *nodes.number(1, max_nodes),
                                      .here = index.number()}
                : has_address ? pods_by_rank(host)
                              : Peers();
  if (nodes || (peers.count > 1 && peers.here &&
                (peers.here == index.number() || index.name() == "VC_TASK_INDEX"))) {
    name_indexed_pods(host, peers);
    if (peers.names.empty() && peers.count > 1 && !has_address) {
      host.warn(
          "this pod has no subdomain, or is on the host's network, so the pods' names are not "
          "known; "
          "give them a subdomain and a headless Service of that name, or set MASTER_ADDR");
    }
    report_peers(host, peers);
    return true;
  }
  host.tell(ROSTER_FACT_ARRAY_INDEX, index);
  Peers first{.count = 1, .here = own.index};
  name_indexed_pods(host, first);
  if (!first.names.empty()) {
    host.warn(
        "this pod of an Indexed Job has a subdomain, but is taken for an element of an array; "
        "if the pods are one job, set ROSTER_MCA_ras_kubernetes_nodes to their count");
  }
  report_lone_node(host);
  return true;
}

// A pod that is one of several must not pass for a job of its own.
bool read_job_without_ranks(const Host& host) {
  const Setting size = host.any_variable({"PET_NNODES", "LWS_GROUP_SIZE", "VC_WORKER_NUM"});
  if (!size || size.text() == "1" || host.parameter("ras_kubernetes_nodes")) return false;
  if (size.name() == "VC_WORKER_NUM" && host.variable("MASTER_ADDR")) return false;
  if (report_job(host, "")) return true;
  host.warn_of(ROSTER_FACT_NODES, size.name(), " is ", excerpt(size.text()),
               ", but neither this pod's name nor its variables tell its place among them");
  return true;
}

Outcome read_allocation(const Host& host) {
  if (!host.variable("KUBERNETES_SERVICE_HOST"))
    return not_mine("KUBERNETES_SERVICE_HOST is not set");
  for (const auto read : {read_mpi_job, read_leader_worker_set, read_volcano_job, read_pytorch_job,
                          read_trainer_job, read_job_without_ranks, read_indexed_job}) {
    if (read(host)) return done();
  }
  return not_mine("this pod has no variable of an Indexed Job or of an operator");
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "kubernetes", 15)};

constexpr std::array parameters{
    parameter(ROSTER_PARAMETER_INTEGER, "ras_kubernetes_nodes", nullptr, nullptr,
              "makes an Indexed Job one job of so many pods, and no array")};

}  // namespace
}  // namespace roster::plugin::kubernetes

ROSTER_WAKES_ON("KUBERNETES_SERVICE_HOST");
ROSTER_PLUGIN_PLACED_BY(
    "PET_* JAX_NUM_PROCESSES JAX_PROCESS_ID JAX_COORDINATOR_ADDRESS *HYDRA_HOST_FILE "
    "OMPI_MCA_orte_*",
    "kubernetes", roster::plugin::kubernetes::readers, roster::plugin::kubernetes::parameters)
