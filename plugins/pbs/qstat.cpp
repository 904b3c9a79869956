#include "qstat.hpp"

#include <algorithm>
#include <map>

#include "adapter/json.hpp"
#include "adapter/time.hpp"
#include "hostlist/name.hpp"
#include "node_file.hpp"

namespace roster::plugin::pbs {
namespace {

struct Resources {
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
  std::int64_t memory = 0;
};

// A number with b, or w for words of 8 bytes, after any of k, m, g, t and p.
std::int64_t parse_size(std::string_view text) {
  constexpr std::int64_t most = std::int64_t{1} << 56;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lowered(text.substr(digits));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgtp").find(unit.front()) + 1;
  const std::size_t shift = 10 * power + (unit.ends_with('w') ? 3 : 0);
  return parse_integer(text.substr(0, digits), 0, most >> shift) << shift;
}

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

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void report_times(const Host& host, const Json& job, Json& needed) {
  host.cite(ROSTER_FACT_RESTART_COUNT, "qstat's run_count");
  if (const Json runs = job.value("run_count", Json());
      runs.is_number_unsigned() && runs > 0 && runs <= max_ranks) {
    host.set(ROSTER_FACT_RESTART_COUNT, runs.get<std::int64_t>() - 1);
    needed["run_count"] = runs;
  }
  host.cite(ROSTER_FACT_END_TIME, "qstat's stime and walltime");
  const Json::json_pointer limit("/Resource_List/walltime");
  if (!job.contains(limit) || !job.contains("stime")) return;
  needed[limit] = job[limit];
  needed["stime"] = job["stime"];
  host.apart(ROSTER_FACT_END_TIME, [&] {
    const std::int64_t start = within(
        "qstat's stime", [&] { return parse_time(text_of(job["stime"]), "%a %b %d %T %Y"); });
    needed["stime"] = start;
    host.set(ROSTER_FACT_END_TIME, start + within("qstat's walltime", [&] {
                                     return parse_duration(text_of(job[limit]));
                                   }));
  });
}

// Returns the reply without the job's environment, arguments and all else that is not needed.
std::string read_job(const Host& host, const Json& reply) {
  const Json& jobs = reply.at("Jobs");
  if (!jobs.is_object() || jobs.size() != 1) fail("expected one job");
  const Json& job = jobs.front();
  report_resources(host, resources_by_host(job));
  Json needed{{"exec_host", job.at("exec_host")}, {"exec_vnode", job.at("exec_vnode")}};
  report_times(host, job, needed);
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
