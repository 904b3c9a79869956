// Kubeflow's Trainer v2, PyTorchJob and MPI Operator.
#include "hostlist/hostfile.hpp"
#include "pod.hpp"

namespace roster::plugin::kubernetes {
namespace {

bool cut_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

// Nothing for an elastic job, which has MIN:MAX.
Count fixed_count(const Setting& nodes) {
  const auto [least, most] = cut(nodes.text(), ':');
  if (!most.empty() && least != most) return std::nullopt;
  return Setting(nodes.name(), std::string(least).c_str()).number(1, max_nodes);
}

void report_elastic_job(const Host& host) {
  host.warn_of(
      ROSTER_FACT_NODES,
      "PET_NNODES is a range, so the job is elastic and has no fixed nodes; start torchrun "
      "itself, and `roster exec` below it");
}

void check_count_of_parameter(const Host& host, const Peers& peers) {
  host.check_count(host.parameter("ras_kubernetes_nodes"), peers.count, "nodes by " + peers.source);
}

void report_port(const Host& host) {
  host.tell(ROSTER_FACT_MAIN_PORT, host.variable("PET_MASTER_PORT"), 1, UINT16_MAX);
}

// Trainer v2 calls its pods JOB-node-0-I, in the subdomain JOB.
void name_trainers_pods(const Host& host, const std::string& address, Peers& peers) {
  const PodName first(address);
  PodName own(host.hostname());
  std::string job = own.stem;
  if (first.index == 0 && (first.stem == own.stem || first.stem.ends_with("-node-0"))) {
    peers.names = numbered_names(first, peers.count);
  } else if (!address.empty()) {
    host.set_text(ROSTER_FACT_MAIN_HOST, address);
  } else if (own.index == peers.here && cut_suffix(job, "-node-0")) {
    own.domain = '.' + job;
    peers.names = numbered_names(own, peers.count);
  } else {
    name_indexed_pods(host, peers);
  }
}

}  // namespace

// JOB-master-0 and then JOB-worker-0 and so on, each with a Service of its name. From version 1.7
// WORLD_SIZE may count processes, but PET_NNODES is there too.
bool read_pytorch_job(const Host& host) {
  const PodName own(host.hostname());
  const std::string_view address = host.any_variable({"PET_MASTER_ADDR", "MASTER_ADDR"}).text();
  // Some controllers give the master itself no other address.
  const PodName master = address == "localhost" ? own : PodName(address);
  const Setting nodes = host.variable("PET_NNODES");
  std::string job = master.stem;
  const bool has_master = master.index == 0 && cut_suffix(job, "-master");
  if (!has_master) {
    job = own.stem;
    if (!cut_suffix(job, "-worker") || !nodes || host.variable("JOB_COMPLETION_INDEX"))
      return false;
  }
  // `roster run` replaces the counts, and its tasks must still know which job they are in.
  if (!nodes && !host.variable("WORLD_SIZE") && !host.is_glance()) return false;
  if (report_job(host, job)) return true;
  if (nodes && !fixed_count(nodes)) {
    report_elastic_job(host);
    return true;
  }
  Peers peers = nodes ? Peers{.source = nodes.name(),
                              .count = *fixed_count(nodes),
                              .here = host.variable("PET_NODE_RANK").number()}
                      : pods_by_rank(host);
  if (!peers.here && own.index && own.stem == job + "-worker")
    peers.here = *own.index + (has_master ? 1 : 0);
  if (!peers.here && own.stem == master.stem) peers.here = 0;
  if (has_master) peers.names.push_back(master.with_index(0));
  for (std::int64_t worker = 0; std::ssize(peers.names) < peers.count; ++worker)
    peers.names.push_back(cat(job, "-worker-", worker, has_master ? master.domain : ""));
  report_port(host);
  report_peers(host, peers);
  return true;
}

// With torchrun's variables or JAX's, which a user may also have given to an Indexed Job.
bool read_trainer_job(const Host& host) {
  const Setting nodes = host.any_variable({"PET_NNODES", "JAX_NUM_PROCESSES"});
  const bool is_jax = nodes.name() != "PET_NNODES";
  const Setting index =
      host.any_variable({is_jax ? "JAX_PROCESS_ID" : "PET_NODE_RANK", "JOB_COMPLETION_INDEX"});
  if (!nodes || !index) return false;
  const auto [coordinator, port] = cut(host.variable("JAX_COORDINATOR_ADDRESS").text(), ':');
  const std::string address(is_jax ? coordinator
                                   : host.any_variable({"PET_MASTER_ADDR", "MASTER_ADDR"}).text());
  // On the host's network, a pod has the machine's name.
  const PodName own(host.hostname());
  std::string job = host.variable("PET_MASTER_ADDR") || is_jax ? PodName(address).stem : own.stem;
  cut_suffix(job, "-node-0");
  if (report_job(host, job)) return true;
  if (!fixed_count(nodes)) {
    report_elastic_job(host);
    return true;
  }
  Peers peers{.source = nodes.name(), .count = *fixed_count(nodes), .here = index.number()};
  name_trainers_pods(host, address, peers);
  check_count_of_parameter(host, peers);
  report_port(host);
  if (is_jax)
    host.tell(ROSTER_FACT_MAIN_PORT, Setting("JAX_COORDINATOR_ADDRESS", std::string(port).c_str()),
              1, UINT16_MAX);
  report_peers(host, peers);
  return true;
}

// Only the launcher runs the script, and starts the tasks over ssh as on a cluster.
bool read_mpi_job(const Host& host) {
  const Setting file = host.any_variable(
      {"OMPI_MCA_orte_default_hostfile", "I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE"});
  const std::string_view name = host.hostname();
  const std::size_t role = std::min(name.rfind("-launcher"), name.rfind("-worker-"));
  const bool is_launcher = host.variable("K_MPI_JOB_ROLE").text() == "launcher" ||
                           name.find("-launcher-") != std::string_view::npos;
  if (!file || !is_launcher) return false;
  if (report_job(host, std::string(name.substr(0, role)), ROSTER_TRAIT_PLATFORM)) return true;
  host.cite(ROSTER_FACT_NODES, file.name());
  file.parse([&](std::string_view path) {
    read_host_file(*host.open(path), path,
                   [&](const Mention& mention) { host.add_node(mention.name, mention.slots); });
  });
  warn_of_unlimited_pod(host);
  return true;
}

}  // namespace roster::plugin::kubernetes
