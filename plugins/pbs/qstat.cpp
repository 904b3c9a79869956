#include "qstat.hpp"

#include <algorithm>
#include <map>

#include "adapter/json.hpp"
#include "hostlist/name.hpp"
#include "node_file.hpp"

namespace roster::plugin::pbs {
namespace {

struct Resources {
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
};

// "numa1[0]:ncpus=4:mem=1kb+numa1[1]:ncpus=2": one chunk can span several vnodes of its host.
void add_chunk(Resources& resources, std::string_view chunk) {
  for (const std::string_view item : split(chunk, "+:")) {
    const auto [name, value] = cut(item, '=');
    if (name == "ncpus") resources.cores += parse_integer(value, 0);
    if (name == "ngpus") resources.gpus += parse_integer(value, 0);
  }
}

// A vnode can have any name, so a chunk's host is the same entry of exec_host: "fir1/0*4+fir2/0".
std::map<std::string, Resources> resources_by_host(const Json& job) {
  const auto& vnodes = job.at("exec_vnode").get_ref<const std::string&>();
  const auto hosts = split(job.at("exec_host").get_ref<const std::string&>(), "+");
  auto chunks = split(vnodes, "()");
  std::erase(chunks, "+");
  if (chunks.empty() || chunks.size() != hosts.size())
    fail("exec_vnode has ", chunks.size(), " chunks, but exec_host has ", hosts.size());
  std::map<std::string, Resources> found;
  for (std::size_t i = 0; i < chunks.size(); ++i)
    add_chunk(found[std::string(cut(cut(hosts[i], '/').first, ':').first)], chunks[i]);
  return found;
}

void report_resources(const Host& host, const std::map<std::string, Resources>& by_host) {
  // A site that does not count ngpus says nothing by leaving it out.
  const bool counts_gpus = std::any_of(by_host.begin(), by_host.end(),
                                       [](const auto& entry) { return entry.second.gpus > 0; });
  int traits = started_as_task(host) ? ROSTER_TRAIT_LAUNCHED : 0;
  for (const auto& [name, resources] : by_host) {
    if (const auto node = host.find_node(name)) {
      host.set_node(*node, ROSTER_NODE_FACT_CORES, resources.cores);
      if (counts_gpus) host.set_node(*node, ROSTER_NODE_FACT_GPUS, resources.gpus);
    } else if (same_host(name, host.hostname())) {
      // A chunk with mpiprocs=0 has no line in the node file.
      traits |= ROSTER_TRAIT_HERE_GRANTED;
      host.set(ROSTER_FACT_CORES_HERE, resources.cores);
      if (counts_gpus) host.set(ROSTER_FACT_GPUS_HERE, resources.gpus);
    }
  }
  host.set(ROSTER_FACT_TRAITS, traits);
  for (const int fact : {ROSTER_FACT_CORES_HERE, ROSTER_FACT_GPUS_HERE})
    host.cite(fact, "qstat's exec_vnode");
}

// Returns the reply without the job's environment, arguments and all else that is not needed.
std::string read_job(const Host& host, const Json& reply) {
  const Json& jobs = reply.at("Jobs");
  if (!jobs.is_object() || jobs.size() != 1) fail("expected one job");
  const Json& job = jobs.front();
  report_resources(host, resources_by_host(job));
  const Json needed{{"exec_host", job.at("exec_host")}, {"exec_vnode", job.at("exec_vnode")}};
  return Json{{"Jobs", {{jobs.begin().key(), needed}}}}.dump();
}

}  // namespace

Outcome ask_qstat(const Host& host) {
  const std::string id(host.variable("PBS_JOBID").text());
  if (id.empty() || !is_digit(id.front())) return not_mine("PBS_JOBID is no job's id");
  return done_if(host.ask({"qstat", "-f", "-F", "json", id}, 0, [&](std::string_view reply) {
    // qstat copies the job's environment byte for byte, whether or not that is UTF-8.
    std::string ascii(reply);
    std::replace_if(ascii.begin(), ascii.end(), [](unsigned char c) { return c > '~'; }, '?');
    return read_json(ascii, "a job in JSON",
                     [&](const Json& document) { return read_job(host, document); });
  }));
}

}  // namespace roster::plugin::pbs
