// IBM Spectrum LSF and OpenLava, and jsrun's ranks.
#include <algorithm>
#include <map>

#include "adapter/table.hpp"
#include "hostlist/name.hpp"
#include "text/idset.hpp"

namespace roster::plugin {
namespace {

using EntryVisitor = std::function<void(std::string_view name, std::int64_t slots)>;

void read_pairs(std::string_view text, const EntryVisitor& visit) {
  for (auto name = take_word(text); !name.empty(); name = take_word(text)) {
    const std::string_view count = take_word(text);
    if (count.empty()) fail("expected a slot count after ", excerpt(name));
    visit(name, parse_integer(count, 1));
  }
}

void read_names(std::string_view text, const EntryVisitor& visit) {
  for (auto name = take_word(text); !name.empty(); name = take_word(text)) visit(name, 1);
}

// The first that is set; failing that, one that is set to nothing, which is a broken job.
Setting find_list(const Host& host) {
  const auto names = {"LSB_MCPU_HOSTS", "LSB_HOSTS", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"};
  Setting list = host.any_variable(names);
  for (const char* name : names) {
    if (!list.exists()) list = host.variable(name);
  }
  return list;
}

void read_entries(const Host& host, const Setting& list, const EntryVisitor& visit) {
  if (list.name().ends_with("FILE")) {
    host.read_lines(list, [&](const Line& line) { visit(line.text, line.repeats); });
  } else {
    const auto read = list.name() == "LSB_MCPU_HOSTS" ? read_pairs : read_names;
    list.parse([&](std::string_view text) { read(text, visit); });
  }
}

bool has_csm_or_jsm(const Host& host) {
  return static_cast<bool>(
      host.any_variable({"CSM_ALLOCATION_ID", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
                         "JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE"}));
}

// LSF does not mark a launch node; only sites that run CSM or JSM have one.
bool first_host_only_launches(const Host& host) {
  const Setting choice = host.parameter("ras_lsf_launch_node");
  return choice && choice.text() != "auto" ? choice.text() == "first" : has_csm_or_jsm(host);
}

void add_nodes(const Host& host, const Setting& list) {
  const bool hold_first = first_host_only_launches(host);
  std::string first;
  std::int64_t held = 0;
  bool added = false;
  read_entries(host, list, [&](std::string_view name, std::int64_t slots) {
    if (hold_first && (held == 0 || name == first)) {
      check_name(name);
      first = name;
      held += slots;
    } else {
      host.add_node(name, slots);
      added = true;
    }
  });
  if (added) {
    host.set_text(ROSTER_FACT_LAUNCH_NODE, first);
  } else if (held > 0) {
    host.add_node(first, held);
  } else {
    fail(list.name(), " names no host");
  }
}

// The rank file may interleave hosts. It need not exist on every one of them.
void read_rank_order(const Host& host, const Setting& list) {
  const Setting file = host.variable("LSB_DJOB_RANKFILE");
  if (!file || file.name() == list.name()) return;
  host.try_read_lines(file, [&](const Line& line) {
    check_name(line.text);
    if (const auto node = host.find_node(line.text)) host.add_turn(*node, line.repeats);
  });
}

// A line for each task: "host cpu,list [numa,list policy]".
void read_affinity(const Host& host) {
  const Setting file = host.variable("LSB_AFFINITY_HOSTFILE");
  if (!file) return;
  struct Bound {
    Ids cpus;
    std::int64_t fewest = max_ranks;
  };
  std::map<std::int64_t, Bound> nodes;
  const auto unreadable = host.try_read_lines(file, [&](const Line& line) {
    std::string_view rest = line.text;
    const std::string_view name = take_word(rest);
    check_name(name);
    const auto node = host.find_node(name);
    const Ids cpus = parse_ids(take_word(rest));
    if (!node || cpus.empty()) return;
    Bound& bound = nodes[*node];
    bound.fewest = std::min(bound.fewest, std::ssize(cpus));
    bound.cpus.insert(bound.cpus.end(), cpus.begin(), cpus.end());
    std::sort(bound.cpus.begin(), bound.cpus.end());
    bound.cpus.erase(std::unique(bound.cpus.begin(), bound.cpus.end()), bound.cpus.end());
  });
  if (unreadable) host.warn(*unreadable, "; assuming one core for each slot");
  for (const auto& [node, bound] : nodes) {
    host.set_node(node, ROSTER_NODE_FACT_CORES, std::ssize(bound.cpus));
    host.set_node(node, ROSTER_NODE_FACT_TASK_CORES, bound.fewest);
  }
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("LSB_JOBID");
  const Setting list = find_list(host);
  if (list || (id && list.exists())) {
    add_nodes(host, list);
    read_rank_order(host, list);
    read_affinity(host);
  } else if (const auto slots = id ? host.variable("LSB_DJOB_NUMPROC").number(1) : std::nullopt) {
    host.add_node(host.hostname(), *slots);
    host.warn("LSF gave no host list; assuming that all ", *slots,
              " slots of LSB_DJOB_NUMPROC are on this host");
  } else if (id && has_csm_or_jsm(host)) {
    fail(
        "the job has no host list: none of LSB_MCPU_HOSTS, LSB_HOSTS, LSB_DJOB_HOSTFILE and "
        "LSB_DJOB_RANKFILE is set");
  } else {
    return host.no_job(id, "LSB_MCPU_HOSTS");
  }
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  if (const auto number = id.number(0, UINT32_MAX)) {
    // The port that Lightning picks, so that the two agree.
    const std::int64_t index = host.variable("LSB_JOBINDEX").number().value_or(0);
    host.set(ROSTER_FACT_MAIN_PORT, (*number + index) % 1000 + 10000);
  }
  return done();
}

Outcome read_task(const Host& host) {
  return host.read_task({"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK",
                         "JSM_NAMESPACE_LOCAL_SIZE"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "lsf", 55),
                             reader<read_task>(ROSTER_ROLE_TASK, "jsrun", 65)};

constexpr std::array parameters{
    parameter(ROSTER_PARAMETER_CHOICE, "ras_lsf_launch_node", "auto", "auto,first,none",
              "whether LSF's first host only launches; auto says so under CSM or JSM")};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON(
    "LSB_JOBID LSB_MCPU_HOSTS LSB_HOSTS LSB_DJOB_HOSTFILE LSB_DJOB_RANKFILE JSM_NAMESPACE_RANK");
ROSTER_PLUGIN("lsf", roster::plugin::readers, roster::plugin::parameters)
