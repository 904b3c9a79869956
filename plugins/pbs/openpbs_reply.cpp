// The reply to `qstat -f -F json`. It holds the user's variables, arguments and job name as they
// were typed, so it often is no JSON, and the few attributes that roster needs are looked up by
// name.
#include <algorithm>
#include <map>

#include "adapter/time.hpp"
#include "hostlist/name.hpp"
#include "node_file.hpp"
#include "qstat.hpp"

namespace roster::plugin::pbs {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// All that follows `"key":`, by the first or the last of them. Empty if there is none.
std::string_view after_key(std::string_view text, std::string_view key, bool last = false) {
  const std::string quoted = cat('"', key, '"');
  std::string_view found;
  for (std::size_t at = text.find(quoted); at != nowhere && (last || found.empty());
       at = text.find(quoted, at + 1)) {
    const std::size_t colon = text.find_first_not_of(blanks, at + quoted.size());
    if (colon != nowhere && text[colon] == ':') found = text.substr(colon + 1);
  }
  return trim(found);
}

// A variable may have an attribute's name, so the one that is farthest from the variables counts.
std::string_view after_attribute(std::string_view job, std::string_view name) {
  const std::string_view before = after_key(job.substr(0, job.find("\"Variable_List\"")), name);
  return before.empty() ? after_key(job, name, true) : before;
}

// The string or number at the start of `text`. None of those that are read has an escape but "\/".
std::string first_value(std::string_view text) {
  std::string value(text.starts_with('"') ? cut(text.substr(1), '"').first
                                          : trim(text.substr(0, text.find_first_of(",}"))));
  std::erase(value, '\\');
  return value;
}

struct Resources {
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
  std::int64_t memory = 0;
};

// "numa1[0]:ncpus=4:mem=1kb+numa1[1]:ncpus=2": one chunk can span several vnodes of its host.
void add_chunk(Resources& resources, std::string_view chunk) {
  for (const std::string_view item : split(chunk, "+:")) {
    const auto [name, value] = cut(item, '=');
    if (name == "ncpus") resources.cores += parse_integer(value, 0);
    if (name == "ngpus") resources.gpus += parse_integer(value, 0);
    if (name == "mem")
      resources.memory = std::min(resources.memory + parse_size(value), INT64_MAX / 2);
  }
}

// A vnode can have any name, so a chunk's host is the same entry of exec_host: "fir1/0*4+fir2/0".
std::map<std::string, Resources> resources_by_host(std::string_view exec_host,
                                                   std::string_view exec_vnode) {
  const auto hosts = split(exec_host, "+");
  auto chunks = split(exec_vnode, "()");
  std::erase(chunks, "+");
  if (chunks.empty() || chunks.size() != hosts.size())
    fail("exec_vnode has ", chunks.size(), " chunks, but exec_host has ", hosts.size());
  std::map<std::string, Resources> found;
  for (std::size_t i = 0; i < chunks.size(); ++i)
    add_chunk(found[std::string(cut(cut(hosts[i], '/').first, ':').first)], chunks[i]);
  return found;
}

void report_resources(const Host& host, const std::map<std::string, Resources>& by_host) {
  List names;
  for (const auto& [name, resources] : by_host) names.push_back(name);
  host.check_hosts(names);
  // A site that does not count ngpus says nothing by leaving it out.
  const bool counts_gpus = std::any_of(by_host.begin(), by_host.end(),
                                       [](const auto& entry) { return entry.second.gpus > 0; });
  int traits = started_as_task(host) ? ROSTER_TRAIT_LAUNCHED : 0;
  for (const auto& [name, resources] : by_host) {
    if (const auto node = host.find_node(name)) {
      host.set_node(*node, ROSTER_NODE_FACT_CORES, resources.cores);
      if (counts_gpus) host.set_node(*node, ROSTER_NODE_FACT_GPUS, resources.gpus);
      if (resources.memory > 0) host.set_node(*node, ROSTER_NODE_FACT_MEMORY, resources.memory);
    } else if (same_host(name, host.hostname())) {
      // A chunk with mpiprocs=0 has no line in the node file.
      traits |= ROSTER_TRAIT_HERE_GRANTED;
      host.set(ROSTER_FACT_CORES_HERE, resources.cores);
      if (counts_gpus) host.set(ROSTER_FACT_GPUS_HERE, resources.gpus);
      if (resources.memory > 0) host.set(ROSTER_FACT_MEMORY_HERE, resources.memory);
    }
  }
  host.set(ROSTER_FACT_TRAITS, traits);
  for (const int fact : {ROSTER_FACT_CORES_HERE, ROSTER_FACT_GPUS_HERE, ROSTER_FACT_MEMORY_HERE,
                         ROSTER_FACT_MEMORY_PER_NODE})
    host.cite(fact, "qstat's exec_vnode");
}

std::string member(std::string_view key, std::string_view value) {
  return value.empty() ? "" : cat('"', key, "\":\"", value, "\",");
}

std::string report_end(const Host& host, std::string_view job) {
  host.cite(ROSTER_FACT_END_TIME, "qstat's stime and walltime");
  const std::string limit =
      first_value(after_key(cut(after_attribute(job, "Resource_List"), '}').first, "walltime"));
  std::string start = first_value(after_attribute(job, "stime"));
  if (limit.empty() || start.empty()) return "";
  host.apart(ROSTER_FACT_END_TIME, [&] {
    const std::int64_t seconds =
        within("qstat's stime", [&] { return parse_time(start, "%a %b %d %T %Y"); });
    start = cat(seconds);
    host.set(ROSTER_FACT_END_TIME,
             seconds + within("qstat's walltime", [&] { return parse_duration(limit); }));
  });
  return cat(member("stime", start), R"("Resource_List":{"walltime":")", limit, "\"},");
}

}  // namespace

std::string read_openpbs_reply(const Host& host, std::string_view reply) {
  const std::string_view job = trim(cut(after_key(reply, "Jobs"), '{').second);
  const std::string id = first_value(job);
  const std::string hosts = first_value(after_attribute(job, "exec_host"));
  const std::string vnodes = first_value(after_attribute(job, "exec_vnode"));
  if (hosts.empty() || vnodes.empty() || !job.ends_with('}')) fail("expected a job in JSON");
  Host::check_job(id, host.variable("PBS_JOBID").text());
  report_resources(host, resources_by_host(hosts, vnodes));
  const std::string runs = first_value(after_attribute(job, "run_count"));
  report_runs(host, runs, "qstat's run_count");
  std::string needed = cat(member("exec_host", hosts), member("exec_vnode", vnodes),
                           member("run_count", runs), report_end(host, job));
  needed.pop_back();
  return cat(R"({"Jobs":{")", id, "\":{", needed, "}}}");
}

}  // namespace roster::plugin::pbs
