// The reply to TORQUE's `qstat -x`.
#include <map>

#include "adapter/time.hpp"
#include "adapter/xml.hpp"
#include "qstat.hpp"

namespace roster::plugin::pbs {
namespace {

// An attribute, or a resource that the job asked for. `needed` gains it, for a capture.
std::string take(std::string_view xml, const char* name, std::string& needed) {
  std::string text = element(xml, cat('<', name, '>'));
  if (!text.empty()) needed += cat('<', name, '>', text, "</", name, '>');
  return text;
}

// "gpu1/0-1,4+oak2/0", or in older versions an entry for each processor.
std::map<std::string, std::int64_t> processors_by_host(std::string_view exec_host) {
  std::map<std::string, std::int64_t> found;
  for (const std::string_view entry : split(exec_host, "+")) {
    const auto [name, processors] = cut(entry, '/');
    found[std::string(name)] += std::ssize(parse_ids(processors));
  }
  return found;
}

// As the server's own cgroup limits are: `mem` is the whole job's and is divided evenly among the
// nodes, `pmem` is each processor's, and the larger counts. Their virtual kin are a limit too.
void report_memory(const Host& host, const std::map<std::string, std::int64_t>& hosts,
                   std::string_view resources, std::string& needed) {
  const auto size = [&](const char* name) {
    const std::string text = take(resources, name, needed);
    return text.empty() ? 0 : within(cat("qstat's ", name), [&] { return parse_size(text); });
  };
  const std::pair resident{size("mem"), size("pmem")};
  const std::pair address_space{size("vmem"), size("pvmem")};
  const bool by_processors = !take(resources, "procs", needed).empty();
  std::int64_t all_processors = 0;
  for (const auto& [name, processors] : hosts) all_processors += processors;
  for (const auto& [name, processors] : hosts) {
    Count bytes;
    for (const auto& [of_job, of_processor] : {resident, address_space}) {
      const std::int64_t share = by_processors && processors > 0
                                     ? of_job / all_processors * processors
                                     : of_job / std::ssize(hosts);
      const std::int64_t most =
          std::max(share, of_processor * std::min(processors, INT64_MAX / (of_processor + 1)));
      if (most > 0) bytes = least(bytes, most);
    }
    if (const Count node = host.find_node(name); node && bytes)
      host.set_node(*node, ROSTER_NODE_FACT_MEMORY, *bytes);
  }
}

}  // namespace

std::string read_torque_reply(const Host& host, std::string_view reply) {
  const std::string_view job = inside(reply, "Job");
  std::string needed;
  const std::string id = take(job, "Job_Id", needed);
  const auto hosts = processors_by_host(take(job, "exec_host", needed));
  if (id.empty() || hosts.empty() || reply.find("</Job>") == std::string_view::npos)
    fail("expected a running job in XML");
  Host::check_job(id, host.variable("PBS_JOBID").text());
  List names;
  for (const auto& [name, processors] : hosts) names.push_back(name);
  host.check_hosts(names);
  report_runs(host, take(job, "start_count", needed), "qstat's start_count");
  const std::string start = take(job, "start_time", needed);

  const std::string_view resources = inside(job, "Resource_List");
  needed += "<Resource_List>";
  host.cite(ROSTER_FACT_END_TIME, "qstat's start_time and walltime");
  host.apart(ROSTER_FACT_END_TIME, [&] {
    const std::string limit = take(resources, "walltime", needed);
    if (start.empty() || limit.empty()) return;
    within("qstat's start_time and walltime", [&] {
      host.set(ROSTER_FACT_END_TIME, parse_integer(start, 0, UINT32_MAX) + parse_duration(limit));
    });
  });
  host.cite(ROSTER_FACT_MEMORY_PER_NODE, "qstat's mem and pmem");
  host.apart(ROSTER_FACT_MEMORY_PER_NODE, [&] { report_memory(host, hosts, resources, needed); });
  return cat("<Job>", needed, "</Resource_List></Job>");
}

}  // namespace roster::plugin::pbs
