// HTCondor: its job and machine ads, and the parallel universe's ranks.
#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "adapter/peers.hpp"
#include "adapter/table.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin {
namespace {

// An ad also holds the job's environment and arguments, so no other attribute is kept.
constexpr std::array attributes{"allowedexecuteduration",
                                "allowedjobduration",
                                "allremotehosts",
                                "clusterid",
                                "cpus",
                                "cpusprovisioned",
                                "gpus",
                                "iwd",
                                "jobbatchname",
                                "jobcurrentstartdate",
                                "machine",
                                "memory",
                                "numjobstarts",
                                "origiwd",
                                "procid",
                                "remotehosts",
                                "totalsubmitprocs"};

// One "Name = value" a line. Names are blind to case.
class Ad {
 public:
  Ad(const Host& host, const char* variable) : variable_(variable) {
    const Setting file = host.variable(variable);
    if (!file) return;
    std::string needed;
    host.keep_only(file.text(), needed);
    const auto visit = [&](const Line& line) {
      const auto [name, text] = cut(line.text, '=');
      const std::string key = lowered(trim(name));
      if (std::find(attributes.begin(), attributes.end(), key) == attributes.end()) return;
      needed += cat(line.text, '\n');
      std::string_view value = trim(text);
      if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
        value = value.substr(1, value.size() - 2);
      }
      if (value == "undefined") return;
      std::string& kept = values_[key] = value;
      for (std::size_t at = 0; (at = kept.find("\\\"", at)) != std::string::npos;)
        kept.erase(at++, 1);
    };
    host.read_lines(file, visit, Comments::keep);
    host.keep_only(file.text(), needed);
  }

  Setting operator[](std::string_view name) const {
    const auto found = values_.find(lowered(name));
    return {cat(name, " in ", variable_), found == values_.end() ? nullptr : found->second.c_str()};
  }

 private:
  const char* variable_;
  std::map<std::string, std::string> values_;
};

bool in_job(const Host& host) {
  return host.variable("_CONDOR_JOB_AD") || host.variable("BATCH_SYSTEM").text() == "HTCondor";
}
constexpr const char* outside_job = "_CONDOR_JOB_AD is not set, and BATCH_SYSTEM is not HTCondor";

// The host of each rank. RemoteHosts can be partial, so it serves only as a last resort.
std::vector<std::string_view> rank_hosts(const Ad& job) {
  const Setting list = job["AllRemoteHosts"] ? job["AllRemoteHosts"] : job["RemoteHosts"];
  return list.parse([](std::string_view text) {
    auto hosts = split(text, ",");
    for (std::string_view& slot : hosts) {
      slot.remove_prefix(slot.rfind('@') + 1);
      check_name(slot);
    }
    return hosts;
  });
}

// For `roster run` each slot is a node, with its own CPUs and GPUs, even where two share a host.
// Returns whether this node is just this slot.
bool add_slots(const Host& host, const std::vector<std::string_view>& hosts,
               std::string_view here) {
  const bool share_hosts = std::set(hosts.begin(), hosts.end()).size() < hosts.size();
  if (host.wants_scripts() && share_hosts) {
    host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_EVERY_NODE | ROSTER_TRAIT_UNNAMED);
    host.set_text(ROSTER_FACT_MAIN_HOST, hosts.front());
    host.set_text(
        ROSTER_FACT_THIS_NODE,
        add_unnamed_nodes(host, std::ssize(hosts), 1, host.variable("_CONDOR_PROCNO").number()));
    return true;
  }
  if (host.wants_scripts()) host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_EVERY_NODE);
  for (const std::string_view name : hosts) host.add_node(name, 1);
  host.set_text(ROSTER_FACT_THIS_NODE, here);
  return std::ranges::count_if(hosts, [&](auto name) { return same_host(name, here); }) == 1;
}

Count bytes_of_slot(const Ad& machine) {
  const Count mebibytes = machine["Memory"].number(1);
  return mebibytes ? Count(*mebibytes << 20) : std::nullopt;
}

// The second limit counts from the end of the input's transfer, so it ends no sooner than this.
void report_end(const Host& host, const Ad& job) {
  const Count start = job["JobCurrentStartDate"].number(0, UINT32_MAX);
  Count shortest;
  for (const char* name : {"AllowedJobDuration", "AllowedExecuteDuration"}) {
    // A limit may be an expression, which only HTCondor can work out.
    const Count limit = all_digits(job[name].text()) ? job[name].number(0, UINT32_MAX) : Count();
    if (limit <= 0 || least(shortest, limit) != limit) continue;
    shortest = limit;
    host.cite(ROSTER_FACT_END_TIME, job[name].name());
  }
  if (start && shortest) host.set(ROSTER_FACT_END_TIME, *start + *shortest);
}

// Where files are transferred, Iwd becomes the scratch directory.
void report_grant(const Host& host, const Ad& job) {
  host.tell_text(ROSTER_FACT_JOB_NAME, job["JobBatchName"]);
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, job["OrigIwd"] ? job["OrigIwd"] : job["Iwd"]);
  host.tell(ROSTER_FACT_RESTART_COUNT, job["NumJobStarts"]);
  host.apart(ROSTER_FACT_END_TIME, [&] { report_end(host, job); });
}

Outcome read_allocation(const Host& host) {
  if (!in_job(host)) return not_mine(outside_job);
  const Ad job(host, "_CONDOR_JOB_AD");
  const Ad machine(host, "_CONDOR_MACHINE_AD");
  const std::string_view here = machine["Machine"] ? machine["Machine"].text() : host.hostname();
  const Setting size = host.variable("_CONDOR_NPROCS");

  host.tell_text(ROSTER_FACT_JOB_ID, job["ClusterId"]);
  host.tell_text(ROSTER_FACT_SCRATCH, host.variable("_CONDOR_SCRATCH_DIR"));
  if (host.is_glance()) return done();

  auto hosts = rank_hosts(job);
  if (hosts.empty() && size.number(1) > 1) {
    fail("_CONDOR_NPROCS is ", size.text(), " but _CONDOR_JOB_AD has no AllRemoteHosts");
  }
  if (hosts.empty()) hosts.push_back(here);
  host.check_count(size, std::ssize(hosts), "slots in AllRemoteHosts");
  const bool is_one_slot_here = add_slots(host, hosts, here);

  // The ads describe this slot alone, so the host's share is known only if it has no other.
  const auto cpus = (machine["Cpus"] ? machine["Cpus"] : job["CpusProvisioned"]).number(1);
  host.set(ROSTER_FACT_TASK_CORES, cpus);
  host.set(ROSTER_FACT_THREADS, cpus);
  if (is_one_slot_here) {
    host.set(ROSTER_FACT_CORES_HERE, cpus);
    host.set(ROSTER_FACT_GPUS_HERE, to_integer(machine["GPUs"].text()));
    host.apart(ROSTER_FACT_MEMORY_HERE, [&] {
      host.set(ROSTER_FACT_MEMORY_HERE, bytes_of_slot(machine));
      host.cite(ROSTER_FACT_MEMORY_HERE, machine["Memory"].name());
    });
  }
  // The nodes of one parallel job differ in ProcId, yet must agree on the port.
  if (!size) host.set(ROSTER_FACT_ARRAY_INDEX, job["ProcId"].number());
  // A lone job has a ProcId too.
  if (size || (job["ProcId"].text() == "0" && to_integer(job["TotalSubmitProcs"].text()) <= 1)) {
    host.set(ROSTER_FACT_ARRAY_ELEMENT, -1);
  } else {
    host.tell(ROSTER_FACT_ARRAY_ELEMENT, job["ProcId"]);
  }
  report_grant(host, job);
  return done();
}

Outcome read_task(const Host& host) {
  if (!in_job(host)) return not_mine(outside_job);
  const auto rank = host.variable("_CONDOR_PROCNO").number();
  if (!rank && host.variable("ROSTER_RANK")) return not_mine("roster started this task");
  if (!rank) return done();  // no task, whatever rank the pilot job around it has
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_EVERY_NODE);
  // A container may lack the ad, and the rank does not need it.
  if (!host.can_open(host.variable("_CONDOR_JOB_AD")))
    return host.read_task({"_CONDOR_PROCNO", "_CONDOR_NPROCS"});
  const Ad job(host, "_CONDOR_JOB_AD");
  host.apart(ROSTER_FACT_TASK_MEMORY, [&] {
    host.set(ROSTER_FACT_TASK_MEMORY, bytes_of_slot(Ad(host, "_CONDOR_MACHINE_AD")));
  });
  const auto hosts = rank_hosts(job);
  if (*rank < std::ssize(hosts) && host.variable("_CONDOR_NPROCS").number() == std::ssize(hosts)) {
    const auto own = hosts.begin() + *rank;
    host.set(ROSTER_FACT_LOCAL_RANK, std::count(hosts.begin(), own, *own));
    host.set(ROSTER_FACT_LOCAL_SIZE, std::count(hosts.begin(), hosts.end(), *own));
  }
  return host.read_task({"_CONDOR_PROCNO", "_CONDOR_NPROCS"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "htcondor", 80),
                             reader<read_task>(ROSTER_ROLE_TASK, "htcondor", 55)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("_CONDOR_JOB_AD BATCH_SYSTEM");
ROSTER_PLUGIN_PLACED_BY("_CONDOR_PROCNO _CONDOR_NPROCS", "htcondor", roster::plugin::readers)
